import json

import pytest

from headweight import HeadweightError
from tests.readers.support import CASES, FIRE, FIRE_HEADLINE, load_files, load_rows, read_rows

ROWS = [{"id": str(number), "date": f"2024-03-{number}", "body": FIRE} for number in range(10, 30)]
FEEDS = {
    "a.jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS),
    "body-last.csv": "id,date,body\n" + "".join("{id},{date},{body}\n".format(**row) for row in ROWS),
    "date-last.tsv": "id\tbody\tdate\n" + "".join("{id}\t{body}\t{date}\n".format(**row) for row in ROWS),
    "quoted.csv": "id,body\n" + "".join('{id},"{body}"\n'.format(**row) for row in ROWS),
}


@pytest.mark.parametrize("name", FEEDS)
def test_a_cut_anywhere_in_a_row_fails_the_run(write, name):
    content = FEEDS[name].encode()
    last_line = content.rindex(b"\n", 0, -1) + 1
    for end in range(last_line + 1, len(content) - 1):
        if not content[:end].endswith(("。".encode(), b"\t")) or name == "a.jsonl":  # Those could be whole.
            with pytest.raises(HeadweightError, match=r"line 2[01]: the file is truncated"):
                read_rows(write(name, content[:end]))


@pytest.mark.parametrize("name", FEEDS)
def test_a_whole_file_needs_no_final_line_break(write, name):
    assert len(load_files(write(name, FEEDS[name].rstrip())).articles) == len(ROWS)


def test_a_user_who_accepts_any_share_of_rejects_gets_the_cut_line_as_one(write):
    counts = load_files(write("a.jsonl", FEEDS["a.jsonl"][:-9]), max_reject_share=1).tally
    assert (counts.accepted, counts.rejected) == (19, 1)


@pytest.mark.parametrize(("name", "encoding"), [("movabletype.txt", "utf-8"), ("mainichi.txt", "cp932")])
def test_a_cut_export_fails_the_run(write, name, encoding):
    text = (CASES / name).read_bytes().decode(encoding)
    with pytest.raises(HeadweightError, match="truncated"):
        read_rows(write(name, text[: text.rindex("負担")].encode(encoding)))


def test_a_cut_page_is_rejected(write):
    text = (CASES / "page-date.html").read_text(encoding="utf-8")
    assert read_rows(write("a.html", text[: text.index("漁協") + 2]))[0]["cause"].startswith("truncated")


@pytest.mark.parametrize("field", ["headline", "body"])
@pytest.mark.parametrize(
    ("written", "decoded"),
    [
        *(("utf-8", codec) for codec in ("latin-1", "cp1252", "cp932", "ascii")),
        *(("cp932", codec) for codec in ("latin-1", "cp1252", "utf-8")),
        *(("euc_jp", codec) for codec in ("latin-1", "cp932", "utf-8")),
        ("iso2022_jp", "ascii"),
    ],
)
def test_mojibake_fails_the_run_with_its_cause(field, written, decoded):
    row = {"headline": "汐見野の工場で火災があり3人がけが", "body": FIRE}
    row[field] = row[field].encode(written).decode(decoded, "replace")
    with pytest.raises(HeadweightError, match=f"mojibake: the {field} looks like"):
        load_rows([row], max_reject_share=0.1)


@pytest.mark.parametrize(
    "text",
    [
        "L’été à Besançon a été très chaud — déjà « trop », dit-on…",
        "Điều này đã được xác nhận ở Hà Nội.",
        "Что случилось? 무슨 일이야? 发生了什么?",
        "ｼｵﾐﾉｼ､ｺｳｼﾞｮｳﾃﾞｶｻｲ･3ﾆﾝｹｶﾞ｡",
        "¥100 ¥200 ¥300 ¥400 ¥500",
        f"「縺ゅ縺ｮ繧」のような文字化けが起きた。{FIRE}",
    ],
)
def test_other_languages_and_quoted_mojibake_are_accepted(text):
    assert load_rows([{"headline": FIRE_HEADLINE, "body": text}]).tally.rejected == 0
