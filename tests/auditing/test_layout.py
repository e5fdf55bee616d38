"""How a headline or body is laid out must not change what its numbers are."""

import pytest

import headweight
from headweight.text.folding import fold

QUAKE = "汐見市で8日、震度5の地震があり、3人がけがをした。市によると、いずれも軽傷だという。"
FIRE = "樫ノ浦の工場で爆発があり、従業員4人がけがをした。警察が原因を調べている。"


@pytest.mark.parametrize("gap", ["、", " ", "　", " 　", "\n", "\r\n"])
def test_numbers_side_by_side_stay_two_numbers(gap):
    (row,) = headweight.audit([{"headline": f"汐見市で震度5{gap}3人けが", "body": QUAKE}])
    assert (row["unsupported"], row["flagged"]) == ([], False)


@pytest.mark.parametrize("links", ["", "\n\n■関連記事\n・工場爆発で5人けが"])
def test_a_link_list_supports_no_number(links):
    (row,) = headweight.audit([{"headline": "樫ノ浦の工場で爆発、5人けが", "body": FIRE + links}])
    assert (row["unsupported"], row["flagged"]) == (["5人"], True)


def test_folding_joins_marks_and_keeps_each_character_s_place():
    folded = fold(["Ａ ｶﾞｳﾞ5 ・3", "", "ﾞ 4"])
    assert "".join(map(chr, folded.code)) == "aガヴ5・34"
    assert folded.starts.tolist() == [0, 6, 6, 7]
    assert folded.source.tolist() == [0, 2, 4, 6, 7, 9, 12]
