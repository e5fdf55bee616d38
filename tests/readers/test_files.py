import csv
import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings
from headweight.readers import MAX_CHARS, RECORDS, read_ids, read_records
from tests.readers.support import read_rows

DEFAULTS = InputSettings()


def summarize_record(row):
    if row["cause"]:
        return row["line"], row["cause"].partition(":")[0]
    return row["line"], row["id"], row["headline"], row["body"], row["published"] and f"{row['published']:%F %R}"


def test_each_file_gives_its_expected_rows(cases):
    assert {path: list(map(summarize_record, read_rows(path))) for path in cases} == cases


def test_batches_are_valid_bounded_and_numbered_through(write):
    path = write("a.jsonl", "".join(f'{{"id": {n}, "body": "{"雨" * 30}"}}\n' for n in range(1, 4502)))
    batches = list(read_records([path], DEFAULTS))
    assert [len(batch) for batch in batches] == [2000, 2000, 501]
    for batch in batches:
        batch.validate(full=True)
        assert batch.schema == RECORDS
        assert batch["id"].to_pylist() == list(map(str, batch["line"].to_pylist()))


def test_a_reject_has_its_file_line_and_raw_text(write):
    path = write("a.jsonl", b'{"body": "ok"}\r\n{"body": "a\xff"}\r\n')
    reject = read_rows(path)[1]
    assert (reject["file"], reject["line"], reject["raw"]) == (path, 2, '{"body": "a\\udcff"}')


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,body\na,雨\nb,"閉じない\nc,雪\n', "a.csv line 3: a quote never closes"),
        ("a.csv", 'id,body\nb,"閉じない\nc,"雪"\n', "a.csv line 2: a quote never closes"),
        ("a.csv", "番号,中身\n1,雨\n", "no body column among .*中身.*--column body=NAME"),
        ("a.txt", "番号\t中身\n1\t雨\n".encode("utf-16"), "--column body=NAME"),
        ("a.csv", "body,Body\na,b\n", "two columns"),
        ("a.json", '[\n{"body": "雨"},\n{"body": "切', "a.json line 3: invalid JSON"),
        ("a.json", '[\n{"body": "雨"},\n', "never closes"),
        ("a.jsonl.gz", gzip.compress(b'{"body": "a"}\n' * 99, mtime=0)[:-9], "cannot read"),
        ("a.parquet", b"PAR1\x15cut", "cannot read"),
        ("a.xlsx", b"PK\x03\x04cut", "cannot read"),
        ("a.xml", '<?xml version="1.0"?><記事><本文>雨。</本文></記事>', r"XML of an unknown kind \(<記事>\)"),
        ("a.txt", "<articles><a>雨。</a></articles>", "XML of an unknown kind"),
        ("a.rss", "<rss><channel>\n<item><title>切", "a.rss line 2: invalid XML"),
        ("a.xls", "<html><body><table></table></body></html>", "not a workbook"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\x02", "not text"),
    ],
)
def test_an_unreadable_file_is_a_one_line_error(write, name, content, message):
    with pytest.raises(HeadweightError, match=message) as error:
        read_rows(write(name, content))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("name", ["absent.csv", "*.absent", "", "s3a://bucket/a.csv"])
def test_input_that_names_no_data_is_an_error(tmp_path, name):
    with pytest.raises(HeadweightError, match=r"no such file|no data files|only Spark"):
        read_rows(name if ":" in name else str(tmp_path / name))


def test_directories_and_globs_give_data_files_only(write, tmp_path):
    for name in ("a/1.txt", "b/1.txt", "_c.txt", "a/LICENSE.txt", "_SUCCESS", ".x.txt", "~$b.xlsx", "p.jpg"):
        write(name, "雨。")
    assert sorted(row["id"][:-9] for row in read_rows(str(tmp_path))) == ["_c", "a/1", "b/1"]
    assert [row["id"][:-9] for row in read_rows(f"{tmp_path}/*/*.txt")] == ["a/1", "b/1"]
    assert [row["id"][:-9] for row in read_rows(f"file://{tmp_path}/a/LICENSE.txt")] == ["LICENSE"]


@pytest.mark.parametrize("table", ["日付\t内容\n1日\t訓練\n", "| 日付 | 内容 |\n| 1日 | 訓練 |\n"])
def test_an_article_that_holds_a_table_stays_one_article(write, table):
    text = f"市は訓練の日程を発表した。\n\n{table}"
    assert [row["body"] for row in read_rows(write("a.txt", text))] == [text]


def test_a_file_name_used_again_for_another_text_is_another_article(write):
    first, again, other = (read_rows(write("draft.txt", text))[0]["id"] for text in ("雨。", "雨。", "雪。"))
    assert first == again != other


def test_standard_input_takes_any_format(cases, monkeypatch):
    for path, expected in cases.items():
        if path.endswith(("cp932.csv", "book.xlsx", "zoned.parquet", "a.jsonl.gz", "array.json", "corpus.tar.gz")):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(path).read_bytes())))
            assert list(map(summarize_record, read_rows("-"))) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
@pytest.mark.parametrize("padding", range(3))
def test_encodings_are_detected_wherever_the_sample_ends(write, encoding, padding):
    body = "x" * padding + "髙橋氏①～㈱。" * 12_000
    assert read_rows(write("a.csv", f"本文\n{body}\n".encode(encoding)))[0]["body"] == body


def test_excels_unicode_text_of_one_column_is_a_table(write):
    assert [row["body"] for row in read_rows(write("a.txt", "本文\r\n雨\r\n雪\r\n".encode("utf-16")))] == ["雨", "雪"]


def test_the_encoding_can_be_given(write):
    path = write("a.txt", "髙①".encode("cp932"))
    assert read_rows(path, encoding="Shift_JIS")[0]["body"] == "髙①"
    assert "--encoding" in read_rows(path, encoding="utf-8")[0]["cause"]
    with pytest.raises(HeadweightError, match="--encoding hex: unknown"):
        read_rows(path, encoding="hex")


def test_columns_can_be_named(write):
    path = write("a.csv", "text,中身\n題,雨\n")
    row = read_rows(path, columns={"body": "中身", "headline": "text"})[0]
    assert (row["headline"], row["body"]) == ("題", "雨")
    with pytest.raises(HeadweightError, match="--column id=NAME"):
        read_rows(path, columns={"id": "番号"})
    with pytest.raises(HeadweightError, match="--column body=NAME"):
        read_rows(path, columns={"body": "中味"})


@pytest.mark.parametrize(("name", "form"), [("a.jsonl", '{"body": "%s"}'), ("a.csv", "body\n%s"), ("a.txt", "%s")])
def test_the_length_limit_counts_characters(write, name, form):
    assert len(read_rows(write(name, form % ("雨" * MAX_CHARS)))[0]["body"]) == MAX_CHARS
    for excess in (1, 50_000):
        (reject,) = read_rows(write(name, form % ("雨" * (MAX_CHARS + excess))))
        assert reject["cause"].startswith("too long")
        assert len(reject["raw"]) == 20_001


def test_a_long_json_array_keeps_its_line_numbers(write):
    articles = [{"body": "雨" * 900}] * 3000
    assert [row["line"] for row in read_rows(write("a.json", json.dumps(articles, indent=1)))] == list(
        range(2, 9002, 3)
    )


def test_candidates_need_only_a_headline(write):
    listed = read_rows(write("a.txt", "1,234円に上昇\n\n雨, 続く\n"), required="headline")
    assert [(row["line"], row["headline"], row["body"]) for row in listed] == [
        (1, "1,234円に上昇", ""),
        (3, "雨, 続く", ""),
    ]
    table = read_rows(write("a.csv", "id,title,date\n1,雨,昨日\n2,,\n"), required="headline")
    assert list(map(summarize_record, table)) == [(2, "1", "雨", "", None), (3, "no headline")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "\ufeff007\r\n\r\n b \r\n007"),
        ("a.txt", "id\n007\nb\n"),
        ("a.csv", '"007"\n"b"\n'),
        ("a.csv", "理由,ID\n誤報,007\n重複,b\n"),
        ("a.jsonl", '{"id": "007"}\n{"id": "b"}\n'),
    ],
)
def test_ids_are_read_as_written(write, name, content):
    assert read_ids(write(name, content), DEFAULTS) == ["007", "b"]


def test_a_row_without_an_id_is_not_given_one_to_delete(write):
    with pytest.raises(HeadweightError, match="line 2: no id"):
        read_ids(write("a.csv", "id,body\n,雨\n"), DEFAULTS)


def test_reading_imports_nothing_heavy(cases):
    code = (
        "import sys; from headweight.readers import *; from headweight.base.settings import InputSettings as S;"
        "load_articles(read_records(sys.argv[1:], S()), S(max_reject_share=1));"
        "print({'pyspark', 'python_calamine'} & set(sys.modules))"
    )
    paths = [path for path in cases if path.endswith((".jsonl", ".csv"))]
    assert subprocess.check_output([sys.executable, "-c", code, *paths], text=True).strip() == "set()"


@settings(max_examples=60)
@given(st.lists(st.text(',;\t"\r\n \\あ髙a{[', min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_any_bodies_survive_a_csv_file(tmp_path_factory, bodies, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "body"), *enumerate(bodies)])
    assert [row["body"] for row in read_rows(str(path))] == bodies


@settings(max_examples=150)
@given(st.binary(max_size=40), st.sampled_from([b"", b'{"body":', b"[{", b"id,body\n", b"\xff\xfe", b"\x1f\x8b"]))
def test_any_bytes_give_records_or_a_clear_error(tmp_path_factory, tail, start):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(start + tail)
    try:
        rows = read_rows(str(path))
    except HeadweightError as error:
        rows = [{"cause": str(error), "body": None}]
    assert all(bool(row["cause"]) != bool(row["body"]) for row in rows)
