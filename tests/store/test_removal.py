import pyarrow as pa
import pyarrow.parquet as pq

from headweight.store.removal import Removal, remove_rows_from_file
from headweight.tables import TABLES


def to_parquet(rows):
    pq.write_table(rows, sink := pa.BufferOutputStream())
    return sink.getvalue()


def apply_removal(table, rows, stale, deleted=()):
    ids = (pa.array(list(group), pa.string()) for group in ([*stale, *deleted], deleted))
    content = remove_rows_from_file(to_parquet(rows), Removal(TABLES[table], *ids))
    return content and pq.read_table(pa.BufferReader(content))


def make_neighbors(**lists):
    rows = [
        {"id": article_id, "neighbors": [{"id": o, "similarity": 0.5} for o in others]}
        for article_id, others in lists.items()
    ]
    return pa.Table.from_pylist(rows, TABLES["neighbors"].schema)


def test_a_replaced_article_loses_its_row_and_a_deleted_one_its_references_in_other_rows_too():
    rows = make_neighbors(a="bc", b="ac", c="ab", d="")
    assert apply_removal("neighbors", rows, "a") == make_neighbors(b="ac", c="ab", d="")
    assert apply_removal("neighbors", rows, "a", deleted="c") == make_neighbors(b="a", d="")
    assert apply_removal("neighbors", make_neighbors(a="bz"), "", deleted="z") == make_neighbors(a="b")


def test_a_file_that_names_none_of_the_ids_stays():
    assert apply_removal("neighbors", make_neighbors(a="bc"), "b", deleted="z") is None


def test_only_the_rival_s_columns_are_blanked():
    rival = {"rival_id": "z", "rival_headline": "見出し", "rival_fit": 0.5}
    rows = pa.Table.from_pylist([{"id": "a", **rival, "rival_desk": "社会部"}])
    expected = {"id": "a", **dict.fromkeys(rival), "rival_desk": "社会部"}
    assert apply_removal("headlines", rows, "", deleted="z").to_pylist() == [expected]


def test_a_file_that_loses_every_row_can_be_read_again():
    removal = Removal(TABLES["neighbors"], pa.array(["a"]), pa.array(["a"]))
    emptied = pa.py_buffer(remove_rows_from_file(to_parquet(make_neighbors(a="b")), removal))
    assert pq.read_table(pa.BufferReader(emptied)) == make_neighbors()
    assert remove_rows_from_file(emptied, removal) is None
