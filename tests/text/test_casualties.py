import pytest

from headweight.text.casualties import parse_casualties
from headweight.text.quantities import find_numeric_mentions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2人が死亡し、3人がけが", [(2, ["dead"]), (3, ["injured"])]),
        ("死者は5人、けが人は10人", [(5, ["dead"]), (10, ["injured"])]),
        ("死者・不明100人", [(100, ["dead", "missing"])]),
        ("男性と女性が死亡し、けが人はいない", [(2, ["dead"])]),
        ("2人が救助され、このうち男性が死亡", [(2, ["rescued"]), (1, ["dead"])]),
    ],
)
def test_each_group_gets_its_size_and_outcomes(text, expected):
    groups = parse_casualties(text, find_numeric_mentions(text))
    assert [(group.size, [outcome.lastgroup for outcome in group.outcomes]) for group in groups] == expected
