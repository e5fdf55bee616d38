import pandas as pd
import pytest

import headweight
from headweight.readers.repeated_headlines import remove_repeated_headline
from tests.readers.support import FIRE, FIRE_HEADLINE, WRONG_HEADLINE, load_rows, select_fields


@pytest.mark.parametrize(
    ("before", "repeat", "after"),
    [
        ("", FIRE_HEADLINE, "\n"),
        ("", WRONG_HEADLINE, "\r\n\r\n"),
        ("", "汐見野の工場で火災　５人けが", "\n"),
        ("", "工場火災で従業員5人けが　汐見野", "\n"),
        ("", f"{FIRE_HEADLINE}。", "\n"),
        ("", f"【見出し】{WRONG_HEADLINE}", "\n"),
        ("", f"# {WRONG_HEADLINE}", "\n\n"),
        ("\n　", WRONG_HEADLINE, "\n"),
        ("社会\n2024年3月9日\n", WRONG_HEADLINE, "\n山田記者\n"),
        ("⟦写真説明⟧燃える工場。\n\n", WRONG_HEADLINE, "\n\n"),
        ("", FIRE_HEADLINE, "　"),
        ("", f"【{FIRE_HEADLINE}】", ""),
        ("", FIRE_HEADLINE, ""),
    ],
)
def test_a_repeat_in_plain_text_becomes_spaces(before, repeat, after):
    loaded = load_rows([{"headline": FIRE_HEADLINE, "body": before + repeat + after + FIRE}])
    assert select_fields(loaded, "body") == [(before + " " * len(repeat) + after + FIRE,)]


def test_a_headline_split_over_lines_and_a_subheadline_are_removed():
    row = {"headline": FIRE_HEADLINE, "subheadline": "消防が原因調査へ"}
    body = f"<h1>汐見野の工場で火災<br>3人けが</h1><h2>消防が原因調査へ</h2><p>{FIRE}</p>"
    assert select_fields(load_rows([row | {"body": body}]), "body") == [(FIRE,)]


@pytest.mark.parametrize(
    ("headline", "body"),
    [
        (FIRE_HEADLINE, FIRE),
        (FIRE_HEADLINE, "汐見野市の工場で9日、火災\nがあり、従業員3人がけがを\nした。"),
        (FIRE_HEADLINE, "汐見野の工場で火災があり3人がけがをした\n\n消防が原因を調べている"),
        (FIRE_HEADLINE, f"・従業員3人けが\n・工場は全焼\n{FIRE}"),
        (FIRE_HEADLINE, f"【朝凪支局】\n{FIRE}"),
        (FIRE_HEADLINE, f"{FIRE}\n{FIRE_HEADLINE}\n{FIRE}"),
        ("市は橋の工事を始めた", "市は橋の工事を始めた。\n来春に終わる。"),
        ("朝凪町長選挙", "朝凪町長選挙は9日、告示された。"),
    ],
)
def test_prose_is_never_removed(headline, body):
    assert remove_repeated_headline(body, [headline]) is body


@pytest.mark.parametrize(
    "body", [FIRE_HEADLINE, WRONG_HEADLINE, f"<p>{FIRE_HEADLINE}</p>", f"{FIRE_HEADLINE} - 汐見新聞"]
)
def test_a_body_that_is_only_the_headline_is_rejected(body):
    assert load_rows([{"headline": FIRE_HEADLINE, "body": body}]).rejects["cause"].to_pylist() == [
        "no body: it only repeats the headline"
    ]


def test_the_derived_id_is_that_of_the_body_as_given():
    body = f"{FIRE_HEADLINE}\n{FIRE}"
    first, second = load_rows([{"headline": FIRE_HEADLINE, "body": text} for text in (body, FIRE)]).articles["id"]
    assert first != second


@pytest.mark.parametrize("wrap", [list, pd.DataFrame])
def test_a_pasted_draft_gets_the_verdict_of_its_body_alone(wrap):
    headlines = {"wrong": WRONG_HEADLINE, "right": FIRE_HEADLINE}
    rows = [{"id": key, "headline": text, "body": f"{WRONG_HEADLINE}\n{FIRE}"} for key, text in headlines.items()]
    wrong, right = headweight.audit(wrap(rows))
    assert (wrong["flagged"], right["flagged"]) == (True, False)
    (finding,) = wrong["findings"]
    assert "3人" in rows[0]["body"][finding["evidence_start"] : finding["evidence_end"]]


def test_a_text_files_first_line_is_no_evidence_for_candidates(write):
    path = write("draft.txt", f"操業中に出火し5人負傷\n{FIRE}")
    rows = headweight.audit(path, candidates=[WRONG_HEADLINE, FIRE_HEADLINE])
    assert [row["flagged"] for row in rows] == [True, False]
