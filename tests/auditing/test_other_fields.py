"""Findings in subheadlines, captions and bodies. The articles are model-written."""

import pytest

import headweight
from headweight.text.captions import CAPTION_MARK

HEADLINE = "汐見野市の工場で火災"
BODY = "汐見野市の工場で火災があり、4人がけがをした。運営会社の佐々木社長は補償を約束した。"


def list_other_findings(**article):
    article = {"headline": HEADLINE, "body": BODY} | article
    (row,) = headweight.audit([article])
    assert (row["findings"], row["flagged"]) == ([], bool(row["other_findings"]))
    for finding in row["other_findings"]:
        text = article["subheadline" if finding["field"] == "subheadline" else "body"]
        assert text[finding["start"] : finding["end"]] == finding["text"]
    return [(finding["field"], finding["kind"], finding["text"]) for finding in row["other_findings"]]


@pytest.mark.parametrize(
    ("subheadline", "expected"),
    [
        ("4人けが", []),
        ("住民に不安の声", []),
        ("5人けが", [("subheadline", "number", "5人")]),
        ("4人けが\n社長が保証を約束", [("subheadline", "misconversion", "保証")]),
    ],
)
def test_each_subheadline_is_checked(subheadline, expected):
    assert list_other_findings(subheadline=subheadline) == expected


@pytest.mark.parametrize("label", [CAPTION_MARK, "【写真】"])
@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("黒煙を上げる工場＝5日午後3時、本社ヘリから（山田一郎撮影）", []),
        ("5人がけがをした工場", [("caption", "number", "5人")]),
        ("補償を約束した高橋社長", [("caption", "name", "高橋社長")]),
        ("火災があった汐見野町の工場", [("caption", "place", "汐見野町")]),
    ],
)
def test_a_caption_may_add_facts_but_not_contradict_the_body(label, caption, expected):
    assert list_other_findings(body=f"{BODY}\n\n{label}{caption}") == expected


# By the calendar, 9 June 2024 was a Sunday, 9 June 2023 a Friday, and 5 January 2025 a Sunday.
@pytest.mark.parametrize(
    ("written", "published", "is_wrong"),
    [
        ("6月9日（日）", "2024-06-01", False),
        ("6月9日（土）", "2024-06-01", True),
        ("６月９日土曜日", "2024-06-01", True),
        ("6/9（土）", "2024-06-01", True),
        ("9日㈯", "2024-06-01", True),
        ("9日（日・祝）", "2024-06-01", False),
        ("6月9日（土）", None, False),
        ("2024年6月9日（土）", None, True),
        ("令和6年6月9日（土）", None, True),
        ("2023年6月9日（金）", "2024-06-01", False),
        ("1月5日（日）", "2024-12-20", False),
        ("1月5日（金）", "2024-12-20", True),
    ],
)
def test_a_weekday_in_the_body_must_match_its_date(written, published, is_wrong):
    found = list_other_findings(body=f"{BODY}説明会は{written}に開く。", published=published)
    assert found == [("body", "weekday", written)] * is_wrong


def test_a_date_may_take_its_year_from_the_text_before_it():
    assert list_other_findings(body=f"{BODY}昨年も6月9日（金）に火災があった。", published="2024-06-01") == []
