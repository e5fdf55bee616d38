import gzip
import io
import json
import os
import tracemalloc
import zipfile

import openpyxl
import pytest

from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings
from headweight.readers import read_records
from headweight.readers.formats import json_documents
from tests.readers.newsroom import ARTICLE_PAGE, BODY, FIRST, NINJS, POST, RSS2, SECOND
from tests.readers.support import read_rows


def make_sheet(cells):
    book = openpyxl.Workbook()
    for address, value in ({"A1": "id", "B1": "body", "B2": "雨。"} | cells).items():
        book.active[address] = value
    book.save(sink := io.BytesIO())
    return sink.getvalue()


def test_a_column_can_be_a_dotted_path(write):
    path = write("a.json", json.dumps([{"doc": {"parts": [{"Text": "<p>雨。</p>"}]}, "a.b": "題", "a": {"b": "他"}}]))
    (row,) = read_rows(path, columns={"body": "doc.parts.0.text", "headline": "a.b"})
    assert (row["headline"], row["body"]) == ("題", "雨。")


def test_a_formats_own_fields_can_be_kept_or_replaced(write):
    assert read_rows(write("a.rss", RSS2), keep=("url",))[0]["kept"] == [("url", "https://example.com/m1")]
    assert read_rows(write("a.html", ARTICLE_PAGE), columns={"id": "url"})[0]["id"] == "https://example.com/m1"
    assert read_rows(write("a.json", json.dumps(POST)), columns={"body": "content.rendered"})[0]["body"] == BODY
    assert read_rows(write("b.json", json.dumps(NINJS[0])), columns={"body": "body_text"})[0]["body"] == FIRST + SECOND


def test_a_saved_pages_frames_are_not_articles(write, tmp_path):
    for name in ("a.html", "a_files/frame.html", "b_files/b.html"):
        write(name, ARTICLE_PAGE)
    assert [row["id"][:-9] for row in read_rows(tmp_path)] == ["a", "b_files/b"]


def test_xml_entities_are_never_expanded(write):
    outside = write("outside.txt", "別の文書")
    feed = (
        f'<!DOCTYPE rss [<!ENTITY x SYSTEM "file://{outside}">]><rss><item><description>&x;</description></item></rss>'
    )
    (row,) = read_rows(write("a.xml", feed))
    assert row["cause"].startswith("XML entity")
    assert "別の文書" not in row["raw"]


def test_a_long_feed_is_read_whole_and_a_damaged_byte_costs_one_item(write):
    items = (
        f"<item><guid>{n}</guid><description>雨&hellip;<![CDATA[&amp;{n}]]></description></item>" for n in range(5000)
    )
    rows = read_rows(write("a.xml", f"<rss>{''.join(items)}</rss>".encode().replace(b"<guid>7<", b"<guid>\xff<")))
    assert [row["body"] for row in rows] == [None if n == 7 else f"雨…&{n}" for n in range(5000)]


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc_jp"])
def test_one_damaged_byte_leaves_the_other_rows_as_they_were(write, encoding):
    start = f"id,body\na,{FIRST}\nb,".encode(encoding)
    last = SECOND.encode(encoding)
    for offset in range(0, len(last), 3):
        for byte in (b"", b"\x80", b"\xa0", b"\xb1", b"\xff"):
            assert read_rows(write("a.csv", start + last[:offset] + byte + last[offset + 1 :]))[0]["body"] == FIRST


@pytest.mark.parametrize("encoding", ["cp932", "utf-8"])
def test_japanese_names_in_a_zip_give_readable_ids(write, encoding):
    name = "記事/表彰式.txt".encode(encoding)
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        archive.writestr("x" * len(name), "雨。")
    assert read_rows(write("a.zip", sink.getvalue().replace(b"x" * len(name), name)))[0]["id"][:-9] == "記事/表彰式"


def test_a_long_id_in_a_workbook_is_exact_or_rejected(write):
    source = zipfile.ZipFile(io.BytesIO(make_sheet({"A2": 777, "A3": 2.024010506000012e16, "B3": "雪。"})))
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b">777<", b">20240105060000123<"))
    exact, rounded = read_rows(write("a.xlsx", sink.getvalue()))
    assert exact["id"] == "20240105060000123"
    assert rounded["cause"].startswith("rounded id")


def test_a_workbooks_lines_count_from_its_first_row(write):
    book = make_sheet({"A1": None, "B1": None, "B2": None, "C4": "body", "C5": "雨。"})
    assert [row["line"] for row in read_rows(write("a.xlsx", book))] == [5]


def test_a_distant_cell_is_named(write):
    with pytest.raises(HeadweightError, match="XFD2000"):
        read_rows(write("a.xlsx", make_sheet({"XFD2000": " "})))


def test_a_stray_cell_in_an_ods_file_is_named(write):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr(
            "content.xml",
            '<table:table><table:table-row table:number-rows-repeated="1999"/><table:table-row>'
            '<table:table-cell table:number-columns-repeated="16383"/><table:table-cell office:value-type="string"/>',
        )
    with pytest.raises(HeadweightError, match="XFD2000"):
        read_rows(write("a.ods", sink.getvalue()))


def test_an_oversized_line_is_rejected_without_being_buffered(write):
    oversized = gzip.compress(b'{"body": "') + gzip.compress(b"a" * 10**7) * 20 + gzip.compress(b'"}\n{"body": "b"}\n')
    path = write("a.jsonl.gz", oversized)
    tracemalloc.start()
    rows = read_rows(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [(row["line"], row["body"]) for row in rows] == [(1, None), (2, "b")]
    assert peak < 10**8


def test_an_oversized_headline_is_rejected(write):
    (row,) = read_rows(write("a.csv", f"title,body\n{'雨' * 10_001},雨。\n"))
    assert row["cause"].startswith("too long: the headline")


@pytest.mark.parametrize("indent", [None, 1])
def test_a_wrapper_may_be_longer_than_a_row_may(write, monkeypatch, indent):
    monkeypatch.setattr(json_documents, "MAX_ROW_CHARS", 5000)
    wrapper = {"tags": [{"a": 1}], "articles": [{"id": n, "body": "雨" * 99} for n in range(900)], "next": {"page": 2}}
    assert [row["id"] for row in read_rows(write("a.json", json.dumps(wrapper, indent=indent)))] == list(
        map(str, range(900))
    )
    with pytest.raises(HeadweightError, match="over the limit"):
        read_rows(write("a.json", json.dumps([{"body": "雨" * 5000}], indent=indent)))


@pytest.mark.parametrize("line", ['{"body": "%s"}\n', "%s\n"], ids=["json", "csv"])
def test_a_file_that_shrinks_while_it_is_read_is_an_error(write, line):
    path = write("a.csv", ("" if "{" in line else "body\n") + line % ("雨" * 99) * 9000)
    batches = read_records([path], InputSettings())
    next(batches)
    os.truncate(path, 0)
    with pytest.raises(HeadweightError, match="shrank"):
        list(batches)


@pytest.mark.parametrize(("encoding", "first_byte"), [("euc_jp", 0xA1), ("iso2022_jp", 0x21)])
def test_vendor_characters_are_read_in_every_japanese_encoding(write, encoding, first_byte):
    # 髙 is at row 92, cell 66, and ㈱ at row 13, cell 74. The placeholders are 亜 and 唖, the first two kanji.
    content = f"id,body\na,{FIRST}亜橋氏と唖。\n".encode(encoding)
    for placeholder, character in (((15, 0), (91, 65)), ((15, 1), (12, 73))):
        content = content.replace(*(bytes(first_byte + index for index in pair) for pair in (placeholder, character)))
    (row,) = read_rows(write("a.csv", content), encoding=None if encoding == "euc_jp" else encoding)
    assert row["body"] == f"{FIRST}髙橋氏と㈱。"
