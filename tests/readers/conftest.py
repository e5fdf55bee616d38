"""Files as users save them, each with the rows that it must give. The articles are fiction."""

import bz2
import gzip
import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from tests.readers.newsroom import build_newsroom_cases
from tests.readers.support import make_parquet, make_tar, make_workbook, make_zip

SPECIAL = "髙橋氏①～㈱"
MIDNIGHT = "2024-01-05 00:00"


def build_file_cases():
    """name: (content, rows). An accepted row is (line, id, headline, body, Japan time), a reject (line, cause)."""
    one = '{"id": "a", "body": "雨。"}\n'
    rain = [(1, "a", None, "雨。", None)]
    excel = f"ID,見出し,本文,日付\r\n007,{SPECIAL},{SPECIAL}。,2024/1/5\r\n"
    special = [(2, "007", SPECIAL, f"{SPECIAL}。", MIDNIGHT)]
    dated = {"id": ["a"], "body": ["雨。"]}
    six = [(1, "a", None, "雨。", "2024-01-05 06:00")]
    instant = datetime(2024, 1, 4, 21, tzinfo=UTC)
    livedoor = "http://news.example/1/\n2024-01-05T06:00:00+0900\n見出し\n　本文。\n\n続き。\n"
    damaged = pa.array([b"\xff", "雨。".encode(), None], pa.binary()).view(pa.string())
    return {
        "cp932.csv": (excel.encode("cp932"), special),
        "utf8.csv": (excel, special),
        "bom.csv": (excel.encode("utf-8-sig"), special),
        "unicode.txt": (excel.replace(",", "\t").encode("utf-16"), special),
        "semicolons.tsv": (excel.replace(",", ";"), special),
        "euc.csv": ("id,本文\na,雨が降る。\n".encode("euc_jp"), [(2, "a", None, "雨が降る。", None)]),
        "quoting.csv": (
            'id,body\na,"一行目\r\n二行目"\nb,"彼は""雨""と言った"\nc,"末尾\\"\nd,普通\n',
            [
                (2, "a", None, "一行目\r\n二行目", None),
                (4, "b", None, '彼は"雨"と言った', None),
                (5, "c", None, "末尾\\", None),
                (6, "d", None, "普通", None),
            ],
        ),
        "order1.csv": ("id,title,text\na,題,文\n", [(2, "a", "題", "文", None)]),
        "order2.csv": (" Text , ＩＤ ,TITLE\n文, a,題\n", [(2, "a", "題", "文", None)]),
        "titled.csv": ("記事一覧,,\n\n,,\nid,本文,\n,,\na,雨。,\nid,本文,\n", [(6, "a", None, "雨。", None)]),
        "ragged.csv": ("id,body\na,1,234円\nb,\nc\n", [(2, "too many cells"), (3, "no body"), (4, "no body")]),
        "broken.jsonl": (
            f'{{"id": "x", "body": "切れ\n{{"id": "y", "bdoy": "雨"}}\n\n{{"body": {{"a": 1}}}}\n7\n{one}',
            [(1, "invalid JSON"), (2, "no body"), (4, "not text"), (5, "not an object"), (6, *rain[0][1:])],
        ),
        "two.jsonl": (one.strip() + '{"id": "b", "body": "雪。"}', [*rain, (1, "b", None, "雪。", None)]),
        "_a.jsonl": (one, rain),
        "odd [1] {a,b} 50% #?.jsonl": (one, rain),
        "06:00.jsonl": (one, rain),
        "記事.jsonl": (one, rain),
        "windows.jsonl": (f"\ufeff{one.strip()}\r\n\r\n", rain),
        "utf16.jsonl": (one.encode("utf-16"), rain),
        "cp932.jsonl": ((one * 2).encode("cp932"), [(1, "invalid text"), (2, "invalid text")]),
        "bad-byte.jsonl": (b'{"body": "a\xff"}\n' + one.encode(), [(1, "invalid text"), (2, *rain[0][1:])]),
        "only-bad-byte.jsonl": (b'{"body": "a\xb1"}\n', [(1, "invalid text")]),
        "surrogate.jsonl": ('{"body": "\\ud842雨"}\n' + one, [(1, "invalid text"), (2, *rain[0][1:])]),
        "nan.jsonl": ('{"id": 7.0, "title": NaN, "body": "雨。"}\n', [(1, "7", None, "雨。", None)]),
        "dates.jsonl": (
            "".join(
                json.dumps({"id": "a", "body": "雨。", "date": text}) + "\n"
                for text in ("2024年1月5日", "2024-01-05T06:00:00+09:00", "01/02/2024", "昨日", "1890-01-05T00:00Z")
            ),
            [
                (1, "a", None, "雨。", MIDNIGHT),
                (2, *six[0][1:]),
                (3, "ambiguous date"),
                (4, "unreadable date"),
                (5, "a", None, "雨。", "1890-01-05 09:00"),
            ],
        ),
        "a.jsonl.gz": (gzip.compress(one.encode()), rain),
        "a.jsonl.bz2": (bz2.compress(one.encode()), rain),
        "not-gzip.jsonl.gz": (one, rain),
        "array.json": (f"[\n{one},\nnull\n]", [(2, *rain[0][1:]), (4, "not an object")]),
        "pretty.json": (json.dumps(json.loads(one), indent=2), rain),
        "wrapped.json": (f'{{"count": 1, "articles": [{one.strip()}]}}', rain),
        "naive.parquet": (make_parquet(dated | {"date": pa.array([datetime(2024, 1, 5, 6)], pa.timestamp("ns"))}), six),
        "zoned.parquet": (make_parquet(dated | {"date": pa.array([instant], pa.timestamp("ms", "UTC"))}), six),
        "int96.parquet": (
            make_parquet(dated | {"date": [instant]}, use_deprecated_int96_timestamps=True, store_schema=False),
            six,
        ),
        "day.parquet": (
            make_parquet({"Text": pa.array(["雨。"]).dictionary_encode(), "ID": [7], "date": [date(2024, 1, 5)]}),
            [(1, "7", None, "雨。", MIDNIGHT)],
        ),
        "damaged.parquet": (
            make_parquet({"id": ["x", "a", "y"], "body": damaged}, row_group_size=1),
            [(1, "invalid text"), (2, *rain[0][1:]), (3, "no body")],
        ),
        "nested.parquet": (make_parquet({"body": [{"a": 1}]}), [(1, "not text")]),
        "book.xlsx": (
            make_workbook(
                [["一覧"], [], ["ID", "本文", "日付"], ["007", "雨。", date(2024, 1, 5)], [8, "雪。"]], [["メモ"]]
            ),
            [(4, "007", None, "雨。", MIDNIGHT), (5, "8", None, "雪。", None)],
        ),
        "draft.txt": ("[速報] 1,234円\r\n本文\r\n", [(1, "draft-9f318e3f", None, "[速報] 1,234円\r\n本文\r\n", None)]),
        "yearless.csv": ("id,本文,日付\na,雨。,1月5日\n", [(2, "a", None, "雨。", None)]),
        "corpus.tar.gz": (
            make_tar({"text/README.txt": "説明", "text/a/LICENSE.txt": "許諾", "text/a/a-1.txt": livedoor}),
            [(1, "a-1", "見出し", "　本文。\n\n続き。\n", "2024-01-05 06:00")],
        ),
        "export.zip": (make_zip({"a.csv": excel.encode("cp932"), "__MACOSX/._a.csv": b"\0\5"}), special),
    }


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """Each case's path and its right rows."""
    directory = tmp_path_factory.mktemp("cases")
    rows = {}
    for name, (content, expected) in (build_file_cases() | build_newsroom_cases()).items():
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
        rows[str(directory / name)] = expected
    return rows


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write
