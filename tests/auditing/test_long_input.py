"""The checks read the whole body, at a cost that is linear in it. The articles are model-written."""

import cProfile
import pstats
import tracemalloc

import pytest

import headweight

LEAD = "汐見野市の工場で3日、火災があった。"
FILLER = "市の担当者は今後の対応を説明した。関係者は安全対策の見直しが必要だと話している。"


def audit_one(headline, body, **options):
    (row,) = headweight.audit([{"headline": headline, "body": body}], workers=1, **options)
    return row


@pytest.mark.parametrize("filler_count", [150, 900])  # 6,000 and 36,000 characters
@pytest.mark.parametrize(
    ("headline", "early", "deciding", "expected"),
    [
        ("で4人けが", "昨年の火災では2人がけがをした。", "この火災で従業員4人がけがをした。", None),
        ("で5人けが", "", "この火災で従業員4人がけがをした。", "4人"),
        ("で33人死亡", "", "従業員33人のうち23人が死亡した。", "23人"),
        ("、再建案を可決", "市議会は昨年、別の案を否決した。", "市議会は火災を受けた再建案を可決した。", None),
        ("、再建案を可決", "", "市議会は火災を受けた再建案を否決した。", "否決"),
        ("、高橋社長が謝罪", "", "工場を運営する会社の佐々木社長は火災について謝罪した。", "佐々木社長"),
        ("、佐々木社長が謝罪", "隣の会社の高橋社長は驚いたと述べた。", "運営会社の佐々木社長は火災を謝罪した。", None),
    ],
)
def test_a_late_sentence_decides_the_verdict(headline, early, deciding, expected, filler_count):
    body = LEAD + early + FILLER * filler_count + deciding
    row = audit_one(f"汐見野市の工場火災{headline}", body)
    marks = [(body[f["mark_start"] : f["mark_end"]], f["evidence"]) for f in row["findings"]]
    assert marks == ([(expected, deciding)] if expected else [])


def test_a_number_after_many_others_supports_the_headline():
    body = "".join(f"{n}番の箱は{n % 7 + 1}個ある。" for n in range(3000)) + "倉庫の火災で4人がけがをした。"
    assert audit_one("倉庫の火災で4人けが", body)["unsupported"] == []


def count_calls(headline, body):
    profile = cProfile.Profile()
    profile.runcall(audit_one, headline, body)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("unit", ["人死傷", "号", "年"])
def test_the_work_on_many_numbers_is_linear_in_the_body(unit):
    headline = "、".join(f"{9001 + 2 * n}{unit}" for n in range(10))
    small, large = ("、".join(f"{n + 2}{unit}" for n in range(count)) + "。" for count in (200, 800))
    audit_one(headline, large)  # fills the caches
    assert count_calls(headline, large) < 4.5 * count_calls(headline, small)


def test_candidates_share_their_article_s_body():
    body = LEAD + FILLER * 500

    def measure_peak(count):
        tracemalloc.start()
        rows = headweight.audit([body], candidates=[f"工場火災で{n}人けが" for n in range(count)], workers=1)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(rows) == count
        return peak

    measure_peak(1)  # loads the models
    assert measure_peak(100) < 2 * measure_peak(1)


@pytest.mark.parametrize(("length", "expected"), [(200, []), (201, ["length"])])
def test_a_headline_too_long_to_check_does_not_pass(length, expected):
    body = LEAD + FILLER * 6
    assert [finding["kind"] for finding in audit_one(body[:length], f"本文。{body}")["findings"]] == expected
