from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings
from headweight.readers import ARTICLES, REJECTS, ReadCounts, convert_to_records, load_articles
from headweight.readers.schema import WITHDRAWALS

LENIENT = InputSettings(max_reject_share=1)
JAPAN = timezone(timedelta(hours=9))


def load_rows(data, settings=LENIENT, **options):
    return load_articles(convert_to_records(data, settings, **options), settings)


def build_record(**row):
    return next(convert_to_records([{"body": "雨"} | row], LENIENT)).to_pylist()[0]


@pytest.mark.parametrize(
    "value",
    [
        *("2024-01-05", "2024/1/5", "2024.1.5", "20240105", "２０２４年１月５日（金）", "2024年1月5日 金曜日"),
        *("令和6年1月5日", "R6.1.5", "㋿6年1月5日", "令和六年一月五日", "Jan 5, 2024", "5 January 2024"),
        *(20240105, 45296, 1704380400, 1704380400000, datetime(2024, 1, 4, 15, tzinfo=UTC)),
    ],
)
def test_a_day_starts_at_midnight_in_japan(value):
    assert build_record(date=value)["published"] == datetime(2024, 1, 5, tzinfo=JAPAN)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-01-05 15:04", (2024, 1, 5, 15, 4)),
        ("2024-01-05T06:04:00Z", (2024, 1, 5, 15, 4)),
        ("2024/1/5 3:04:05 PM", (2024, 1, 5, 15, 4, 5)),
        ("2024年1月5日(金) 午後3時4分", (2024, 1, 5, 15, 4)),
        ("2024年1月5日 25:30", (2024, 1, 6, 1, 30)),
        ("Fri, 05 Jan 2024 01:04:00 -0500", (2024, 1, 5, 15, 4)),
        ("202401051504", (2024, 1, 5, 15, 4)),
        ("199901050600", (1999, 1, 5, 6, 0)),
        ("2024年1月5日(金) 15:04配信", (2024, 1, 5, 15, 4)),
        ("最終更新：2024/01/05 15:04 (JST)", (2024, 1, 5, 15, 4)),
        ("【公開日】令和6年1月5日 午後3時4分ごろ", (2024, 1, 5, 15, 4)),
        ("Tue, 05 Jan 99 06:04:00 GMT", (1999, 1, 5, 15, 4)),
        ("2024年1月5日 正午", (2024, 1, 5, 12)),
        ("2024年1月5日正午配信", (2024, 1, 5, 12)),
        ("2024年1月5日 午後3時半", (2024, 1, 5, 15, 30)),
        ("2024年01月05日　東京朝刊　27頁", (2024, 1, 5)),
        ("2024/1/5付 汐見新聞 夕刊", (2024, 1, 5)),
        ("2024.1.5（夕刊）", (2024, 1, 5)),
        ("2024（令和6）年1月5日", (2024, 1, 5)),
        ("令和6年(2024年)1月5日", (2024, 1, 5)),
        ("2024/1/5 7:01 (2時間前更新)", (2024, 1, 5, 7, 1)),
        ("令和元年5月1日", (2019, 5, 1)),
        ("平成三十一年四月二十日", (2019, 4, 20)),
        ("13/1/2024", (2024, 1, 13)),
        ("1/13/2024", (2024, 1, 13)),
    ],
)
def test_times_and_eras_are_read(text, expected):
    assert build_record(date=text)["published"] == datetime(*expected, tzinfo=JAPAN)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        *((text, "ambiguous date") for text in ("01/02/2024", "24/1/5")),
        *((value, "unreadable date") for value in ("2024-02-30", "2024", "0001-01-01", True, [2024])),
    ],
)
def test_no_date_is_guessed(value, cause):
    assert build_record(date=value)["cause"].startswith(cause)


@pytest.mark.parametrize(
    "text",
    [
        "2020/1/30 7:01 (2020/1/30 9:49更新)",
        "2020/1/30 07:01（最終更新 1/30 09:49）",
        "2020年1月30日(木) 7時01分（1月30日(木) 9時49分更新）",
        "2020/1/30 7:01 (9:49更新)",
        "公開：2020/01/30 07:01 更新：2020/01/30 09:49",
        "2020年1月30日 7:01 公開 2020年1月30日 9:49 更新",
    ],
)
def test_a_noted_update_becomes_the_revision_time(text):
    record = build_record(date=text)
    assert (f"{record['published']:%F %R}", f"{record['updated']:%F %R}") == ("2020-01-30 07:01", "2020-01-30 09:49")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["雨だ。", "「雪。」と言う。"], "雨だ。「雪。」と言う。"),
        (np.array(["雨だ。風だ。", "雪だ。"]), "雨だ。風だ。\n雪だ。"),
        (["■天気", None, "雨だ。"], "■天気\n雨だ。"),
    ],
)
def test_a_body_may_be_a_list_of_sentences_or_paragraphs(parts, expected):
    assert build_record(body=parts)["body"] == expected


@pytest.mark.parametrize(("url", "is_id"), [("https://example.com/news/1", True), ("https://example.com/", False)])
def test_an_articles_url_is_its_id_if_it_has_no_other(url, is_id):
    assert build_record(url=url)["id"] == (url if is_id else build_record()["id"])
    assert build_record(url=url, id="a")["id"] == "a"


def test_a_subheadline_changes_the_digest_but_not_the_derived_id():
    plain, first, second = build_record(), build_record(袖見出し=["甲", "乙"]), build_record(subtitle="丙")
    assert (first["subheadline"], first["id"]) == ("甲\n乙", plain["id"])
    assert len({plain["digest"], first["digest"], second["digest"]}) == 3


def test_the_digest_and_the_derived_id_never_change():
    expected = xxhash.xxh3_128_hexdigest("題".encode() + b"\xff" + "雨".encode() + b"\xff1704380400000000")
    row = build_record(title="題", date="2024/1/5")
    assert (row["digest"], row["id"]) == (expected, expected[:20])


def test_a_lone_surrogate_rejects_its_row_only():
    loaded = load_rows(["雨\ud842", "雪"])
    assert loaded.articles["body"].to_pylist() == ["雪"]
    assert loaded.rejects["cause"][0].as_py().startswith("invalid text")


def test_lists_tables_and_frames_give_the_same_articles():
    rows = [
        {"id": 1, "title": "題", "text": " 雨\n", "date": datetime(2024, 1, 5)},
        {"id": None, "title": None, "text": "雪", "date": None},
    ]
    expected = load_rows(rows).articles
    assert expected.schema == ARTICLES
    assert expected["body"].to_pylist() == [" 雨\n", "雪"]
    frame = pd.DataFrame(rows)
    for data in (pa.Table.from_pylist(rows), frame, frame.convert_dtypes(), frame.set_index("id")):
        assert load_rows(data).articles == expected
    assert load_rows(frame.to_dict("records")).articles == expected


@pytest.mark.parametrize("data", ["雨", {"body": "雨"}, None])
def test_data_that_is_no_collection_of_rows_is_refused(data):
    with pytest.raises(HeadweightError, match="expected a list"):
        load_rows(data)


def test_extra_columns_are_carried_as_json():
    rows = [{"body": "雨", "references": np.array(["甲", "乙"])}, {"body": "雪", "Split": "test"}, {"body": "雪"}, {}]
    articles = load_rows(rows, extras=["references", "split"]).articles
    assert articles["references"].to_pylist() == ['["甲", "乙"]', None]
    assert articles["split"].to_pylist() == [None, '"test"']


def test_no_rows_give_empty_tables():
    assert load_rows([]) == (ARTICLES.empty_table(), REJECTS.empty_table(), ReadCounts(), WITHDRAWALS.empty_table())


def test_the_latest_text_of_an_id_wins_and_copies_collapse():
    new = {"id": "a", "body": "新", "date": "2024-01-06"}
    loaded = load_rows([{"id": "a", "body": "無"}, "他", new, {"id": "a", "body": "旧", "date": "2024-01-05"}, new])
    assert loaded.articles["body"].to_pylist() == ["他", "新"]
    assert loaded.rejects["line"].to_pylist() == [1, 4]
    assert "旧" in loaded.rejects["raw"][1].as_py()
    assert str(loaded.tally) == "read 5 rows: 3 accepted (1 of them identical duplicates), 2 rejected"


ROWS = st.fixed_dictionaries(
    {"id": st.sampled_from("ab"), "body": st.sampled_from(["", "雨", "雪"]), "date": st.sampled_from([None, 19600101])}
)


@given(st.lists(ROWS, max_size=8).flatmap(lambda rows: st.tuples(st.just(rows), st.permutations(rows))))
def test_deduplication_accounts_for_every_row_in_any_order(orders):
    first, second = map(load_rows, orders)
    assert first.articles.sort_by("id") == second.articles.sort_by("id")
    assert first.tally == second.tally
    assert len(first.articles) == len({row["id"] for row in orders[0] if row["body"]})
    assert len(first.articles) + first.tally.duplicates + len(first.rejects) == len(orders[0])


def test_rejects_above_the_share_fail_the_run():
    rows = [*"あいうえおかきくけ", ""]
    assert load_rows(rows, InputSettings()).tally == ReadCounts(10, 9, 0, 1)
    with pytest.raises(HeadweightError, match=r"<data> line 9 \(no body.*--max-reject-share"):
        load_rows(rows[1:], InputSettings())


def test_the_fast_path_gives_the_records_of_the_general_path():
    headline = "朝凪町の図書館が開館"
    body = "朝凪町の図書館が9日、開館した。"
    invalid = [None, "", " ", 7, "の\udc80"]
    values_by_column = {
        "id": [" a ", "a" * 2_001, *invalid],
        "headline": [f" {headline} ", "縺ゅ＞縺縺医♀縺", "の" * 10_001, *invalid],
        "body": [f"{headline}\n{body}", headline, f"<p>{body}</p>", f"1<2 {body}", "の" * 2_000_001, *invalid],
        "published": ["2020/1/30 7:01 (2020/1/30 9:49更新)", "不明", "-", *invalid],
    }
    undated = {"id": "a", "headline": headline, "body": body}
    dated = undated | {"published": "2024-01-05"}
    aliased = dated | {"title": "別の見出し", "date": "2024-01-06", "url": "https://example.com/a"}
    rows = [undated, dated, aliased]
    rows += [row | {name: value} for row in rows for name, values in values_by_column.items() for value in values]
    # A null `updated` column selects the general path, and changes only a reject's `raw`.
    actual, expected = (
        pa.Table.from_batches(convert_to_records(data, LENIENT)).drop_columns("raw").to_pylist()
        for data in (rows, [row | {"updated": None} for row in rows])
    )
    assert actual == expected
