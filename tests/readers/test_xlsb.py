"""Excel's binary workbooks, put together record by record."""

import struct
import zipfile

import pytest

import headweight

BODY = "雨が降った。" * 30


def encode_record(kind, content=b""):
    def encode_varint(value):
        return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + encode_varint(value // 128)

    return encode_varint(kind) + encode_varint(len(content)) + content


def encode_string(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def write_workbook(path, cells):
    """By row and column, from 0. None is a cell that is only formatted."""
    rows = b"".join(
        encode_record(0, struct.pack("<I13x", row))
        + encode_record(
            1 if text is None else 6, struct.pack("<II", column, 0) + (b"" if text is None else encode_string(text))
        )
        for (row, column), text in cells.items()
    )
    sheet = encode_record(156, struct.pack("<II", 0, 1) + encode_string("rId1") + encode_string("記事"))
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("[Content_Types].xml", "<Types/>")
        book.writestr("_rels/.rels", make_relationship("officeDocument", "xl/workbook.bin"))
        book.writestr("xl/_rels/workbook.bin.rels", make_relationship("worksheet", "worksheets/sheet1.bin"))
        book.writestr("xl/workbook.bin", sheet + encode_record(144) + encode_record(132))
        book.writestr(
            "xl/worksheets/sheet1.bin", encode_record(148, bytes(16)) + encode_record(145) + rows + encode_record(146)
        )
    return path


def make_relationship(kind, target):
    kind = f"http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
    return f'<Relationships><Relationship Id="rId1" Type="{kind}" Target="{target}"/></Relationships>'


def test_a_far_cell_that_is_only_formatted_does_no_harm(tmp_path):
    path = write_workbook(tmp_path / "a.xlsb", {(0, 0): "本文", (1, 0): BODY, (1_048_575, 16_383): None})
    assert headweight.summarize(path, ratio=1).table["summary"].to_pylist() == [BODY]


def test_a_stray_cell_far_away_is_refused(tmp_path):
    path = write_workbook(tmp_path / "a.xlsb", {(0, 0): "本文", (1, 0): BODY, (1_048_575, 16_383): " "})
    with pytest.raises(headweight.HeadweightError, match="Cell limit exceeded"):
        headweight.summarize(path)
