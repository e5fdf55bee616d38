import pytest
from hypothesis import given
from hypothesis import strategies as st

import headweight
from headweight.auditing.house import Accepted, House, format_house_file, load_house

FIRE = {"id": "a", "headline": "工場火災で5人けが", "body": "工場の火災で4人がけがをした。"}


def test_an_abbreviation_counts_where_the_body_has_it_in_full():
    house = House({"汐見市": "新汐見ニュータウン"})
    bodies = ["新汐見ニュータウンで断水があった。汐見町の浄水場が止まった。", "樫ノ浦市で断水があった。"]
    articles = [{"headline": "汐見市で断水", "body": body} for body in bodies]
    assert [row["flagged"] for row in headweight.audit(articles)] == [True, True]
    assert [row["flagged"] for row in headweight.audit(articles, house=house)] == [False, True]


@pytest.mark.parametrize(
    ("entry", "flagged"),
    [
        (Accepted("number", "5人"), False),
        (Accepted("number", "5人", "a"), False),
        (Accepted("number", "5人", "b"), True),
        (Accepted("number", "5人", "a", "an older revision"), True),
        (Accepted("name", "5人"), True),
    ],
)
def test_an_accepted_finding_stays_quiet_only_where_it_was_accepted(tmp_path, entry, flagged):
    (path := tmp_path / "house.toml").write_text(format_house_file(House(accepted=[entry])), encoding="utf-8-sig")
    (row,) = headweight.audit([FIRE], house=path)
    assert (row["flagged"], row["unsupported"]) == (flagged, ["5人"] * flagged)


@given(st.text(), st.text())
def test_any_text_survives_the_file(tmp_path_factory, short, text):
    house = House({short: [text]}, [Accepted("name", text)])
    (path := tmp_path_factory.getbasetemp() / "house.toml").write_bytes(format_house_file(house).encode())
    assert load_house(path) == house


@pytest.mark.parametrize(
    ("text", "cause"), [("青電 青葉電機", "UTF-8 TOML"), ('[[accepted]]\nkind="x"\ntext=""', "kind 'x'")]
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, cause):
    (path := tmp_path / "house.toml").write_text(text, encoding="utf-8")
    with pytest.raises(headweight.HeadweightError, match=cause):
        load_house(path)
