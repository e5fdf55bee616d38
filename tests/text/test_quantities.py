from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headweight.text.dates import find_dated_weekdays, list_possible_weekdays
from headweight.text.folding import fold_strings
from headweight.text.quantities import find_numeric_mentions


def parse(text):
    return [(mention.amount.value, mention.amount.unit) for mention in find_numeric_mentions(fold_strings([text])[0])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("２・５倍", [(2.5, "倍")]),
        ("二・五倍", [(2.5, "倍")]),
        ("1・2万人", [(12_000, "人")]),
        ("1・2位", [(1, "位"), (2, "位")]),
        ("3・4人", [(3, "人"), (4, "人")]),
        ("G1・7勝", [(1, "勝"), (7, "勝")]),
        ("2年半", [(2.5, "年")]),
        ("2年半ば", [(2, "年")]),
        ("9時半", [(9, "時"), (30, "分")]),
        ("9:05", [(9, "時"), (5, "分")]),
        ("連敗は「4」で止まった", [(4, "連敗")]),
        ("3つの団体", [(3, "団体")]),
        ("J1千葉", [(1, "千")]),
        ("数千円", []),
    ],
)
def test_a_number_gets_its_value_and_unit(text, expected):
    assert parse(text) == expected


@settings(max_examples=50)
@given(st.dates(date(1990, 1, 1), date(2090, 1, 1)), st.integers(-100, 100))
def test_a_date_near_the_publication_has_exactly_its_calendar_weekday(published, shift):
    day = published + timedelta(shift)
    weekday = "日月火水木金土"[int(day.strftime("%w"))]
    (dated,) = find_dated_weekdays(f"{day.month}月{day.day}日({weekday})")
    assert list_possible_weekdays(dated, "", published) == {dated.weekday}
