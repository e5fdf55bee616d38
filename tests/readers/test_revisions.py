import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import headweight
from headweight.base.settings import InputSettings
from headweight.readers import convert_to_records, load_articles, read_records
from headweight.readers.origins import infer_format1_origin, resolve_stored_ids

DEFAULTS = InputSettings()
FLOOD = "青葉川の堤防で5日、復旧工事が始まった。県は来年3月の完成を目指す。工費は12億円を見込む。"
CORRECTED = FLOOD.replace("12億", "21億")
FESTIVAL = "汐見野市の夏祭りが8日に開かれ、3万人が花火を楽しんだ。市は来年も同じ会場で開く。"


def load_rows(rows, settings=DEFAULTS):
    return load_articles(convert_to_records(rows, settings), settings)


@pytest.mark.parametrize("name", ["updated", "Modified", "versioncreated", "更新日時", "updated_at"])
def test_the_later_revision_wins_whatever_its_date_of_publication(name):
    rows = [
        {"id": "a", "body": "新", "date": "2024-01-05", name: "2024-01-07"},
        {"id": "a", "body": "旧", "date": "2024-01-06", name: "2024-01-06"},
    ]
    loaded = load_rows(rows)
    assert loaded.articles["body"].to_pylist() == ["新"]
    assert str(loaded.tally) == "read 2 rows: 2 accepted (1 of them superseded by a later revision), 0 rejected"


def test_a_revision_time_and_kept_columns_leave_the_digest_as_it_was():
    plain = load_rows([{"body": "雨"}]).articles
    dated = load_rows([{"body": "雨", "updated": "2024-01-05", "url": "u"}], InputSettings(keep=("url",))).articles
    assert dated["digest"] == plain["digest"]


def test_a_flag_called_modified_is_no_time():
    assert load_rows([{"body": "雨", "modified": True}]).articles["updated"].to_pylist() == [None]


@pytest.mark.parametrize(
    ("status", "when", "survives"),
    [("canceled", "2024-01-06", False), ("Withheld", None, False), ("stat:canceled", "2024-01-04", True)],
)
def test_a_withdrawal_needs_no_body_and_gives_way_only_to_a_later_revision(status, when, survives):
    loaded = load_rows(
        [{"id": "a", "body": "雨", "updated": "2024-01-05"}, {"id": "a", "status": status, "updated": when}]
    )
    assert loaded.articles["id"].to_pylist() == ["a"] * survives
    assert loaded.withdrawals["id"].to_pylist() == ["a"] * (not survives)


def test_a_table_may_hold_only_withdrawals(write):
    loaded = load_articles(read_records([write("a.csv", "id,pubstatus\na,canceled\n")], DEFAULTS), DEFAULTS)
    assert loaded.withdrawals["id"].to_pylist() == ["a"]


@given(st.permutations(range(8)), st.lists(st.tuples(st.sampled_from("ab"), st.booleans()), min_size=8, max_size=8))
def test_each_id_ends_as_its_last_revision_in_any_order(order, events):
    rows = [
        {
            "id": key,
            "body": f"第{day}報",
            "updated": f"2024-01-1{day}",
            "pubstatus": "canceled" if is_withdrawn else "usable",
        }
        for day, (key, is_withdrawn) in enumerate(events)
    ]
    last = {row["id"]: row for row in rows}.values()
    loaded = load_rows([rows[at] for at in order] * 2)
    assert set(loaded.articles["body"].to_pylist()) == {row["body"] for row in last if row["pubstatus"] == "usable"}
    assert set(loaded.withdrawals["id"].to_pylist()) == {row["id"] for row in last if row["pubstatus"] == "canceled"}


def test_kept_columns_follow_their_article_into_every_row():
    rows = [
        {"id": "a", "body": FLOOD, "URL": "u", "meta": {"tags": ["県", "川"]}, "weight": 7.0},
        {"id": "b", "body": FESTIVAL},
    ]
    result = headweight.keywords(rows, top=2, keep=["url", "meta.tags", "weight", "body"])
    assert result.table.select(["url", "meta.tags", "input_weight", "body"]).to_pylist() == [
        *[{"url": "u", "meta.tags": '["県", "川"]', "input_weight": "7", "body": FLOOD}] * 2,
        *[{"url": None, "meta.tags": None, "input_weight": None, "body": FESTIVAL}] * 2,
    ]


def test_a_table_without_the_column_to_keep_is_an_error(write):
    with pytest.raises(headweight.HeadweightError, match="no column 'url' to keep"):
        headweight.summarize(write("a.csv", "id,body\na,雨。\n"), keep="url")


@pytest.mark.parametrize(
    ("name", "text", "replaces"),
    [
        ("a/draft.txt", CORRECTED, True),
        ("a/draft.txt", FLOOD + FESTIVAL, True),
        ("a/draft.txt", FESTIVAL, False),
        ("b/draft.txt", CORRECTED, False),
        ("b/draft.txt", FLOOD, True),
    ],
)
def test_a_file_replaces_its_stored_revision_and_no_other(write, name, text, replaces):
    known = pa.Table.from_batches(read_records([write("a/draft.txt", FLOOD)], DEFAULTS))
    (again,) = resolve_stored_ids(read_records([write(name, text)], DEFAULTS), known)
    assert (again["id"][0] == known["id"][0]) == replaces


@pytest.mark.parametrize(("text", "replaces"), [(CORRECTED, True), (FESTIVAL, False)])
def test_a_file_of_the_first_store_format_is_known_by_its_name_and_wording(write, text, replaces):
    stored_id = next(read_records([write("draft.txt", FLOOD)], DEFAULTS))["id"][0].as_py()
    assert infer_format1_origin("draft-0123abcd", FLOOD) is None
    known = pa.table({"id": [stored_id], "origin": [infer_format1_origin(stored_id, FLOOD)]})
    (again,) = resolve_stored_ids(read_records([write("draft.txt", text)], DEFAULTS), known)
    assert (again["id"][0].as_py() == stored_id) == replaces
