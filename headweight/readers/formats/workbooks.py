"""Reads xlsx, xlsb, xls and ods workbooks."""

import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import IO, NamedTuple

from headweight.base.errors import HeadweightError
from headweight.readers.columns import ReadOptions
from headweight.readers.formats.grids import MAX_HEADER_ROW, read_grid_rows, score_header
from headweight.readers.rows import Row
from headweight.readers.schema import MAX_CELLS, MAX_ROW_CHARS
from headweight.readers.streams import BUFFER_BYTES

log = logging.getLogger(__name__)

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_ODS_ELEMENT = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])([^>]*+)>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,9})"')
_LONG_VALUE = re.compile(rb"<v>\d{16,}</v>")
_LONG_NUMBER = re.compile(rb'<c((?: (?!t=)\w+="[^"]*")*)(?: t="n")?((?: (?!t=)\w+="[^"]*")*)>(?=<v>\d{16,}</v>)')


class SheetExtent(NamedTuple):
    """A sheet's last filled column and row, and whether a cell has a number of over 15 digits."""

    columns: int
    rows: int
    has_long_numbers: bool = False


def read_workbook_rows(
    stream: IO[bytes], archive: zipfile.ZipFile | None, file: str, options: ReadOptions
) -> Iterator[Row]:
    """Yield the rows of every visible sheet that has the required column. `archive` is None for xls.

    Raises:
        HeadweightError: The workbook is damaged, or is over `MAX_CELLS`.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    extents = [] if archive is None else _measure_extents(archive)
    _check_size(extents, file)
    with ExitStack() as stack:
        if archive is not None and any(extent.has_long_numbers for extent in extents):
            stream = stack.enter_context(tempfile.TemporaryFile())
            _copy_with_long_numbers_as_text(archive, stream)
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        except CalamineError as error:
            raise HeadweightError(f"{file}: cannot read the workbook ({error})") from error
    grids = {name: sheet.iter_rows() for name, sheet in sheets.items() if sheet.start is not None}
    top_rows = {name: list(islice(grid, MAX_HEADER_ROW)) for name, grid in grids.items()}
    tables = [name for name, top in top_rows.items() if any(score_header(row, options)[0] for row in top)]
    for name, grid in grids.items():
        if tables and name not in tables:
            log.warning("skipped the sheet %r of %s: it has no %s column", name, file, options.required)
        else:
            cells = ((line, row, None) for line, row in enumerate(chain(top_rows[name], grid), 1))
            yield from read_grid_rows(cells, f"{file}#{name}" if len(tables) > 1 else file, options)


def _check_size(extents: list[SheetExtent], file: str) -> None:
    """Raise `HeadweightError` above `MAX_CELLS`: calamine allocates every cell up to the last filled one."""
    cells = 0
    for columns, rows, _ in extents:
        if (cells := cells + columns * rows) > MAX_CELLS:
            raise HeadweightError(
                f"{file}: a sheet reaches {_format_column_name(columns)}{rows}, which is over the limit of "
                f"{MAX_CELLS:,} cells a workbook; delete the stray cells, or save it as CSV"
            )


def _measure_extents(archive: zipfile.ZipFile) -> list[SheetExtent]:
    if "content.xml" in archive.namelist():
        return list(_measure_ods_extents(archive.open("content.xml")))
    return [_measure_xlsx_extent(archive.open(name)) for name in filter(_SHEET.fullmatch, archive.namelist())]


def _measure_xlsx_extent(sheet: IO[bytes]) -> SheetExtent:
    columns = rows = 0
    has_long_numbers = False
    for chunk in _iter_cell_chunks(sheet):
        if filled := _FILLED_CELL.findall(chunk):
            columns = max(columns, *map(_parse_column_name, {letters for letters, _ in filled}))
            rows = max(rows, *(int(row) for _, row in filled))
        has_long_numbers = has_long_numbers or bool(_LONG_VALUE.search(chunk))
    return SheetExtent(columns, rows, has_long_numbers)


def _measure_ods_extents(content: IO[bytes]) -> Iterator[SheetExtent]:
    """Yield the extent of each sheet. An ods row or cell has no address, and may have a repeat count."""
    column = row = columns = rows = 0
    for chunk in _iter_cell_chunks(content, b">"):
        for kind, attributes in _ODS_ELEMENT.findall(chunk):
            repeats = int(repeated[1]) if (repeated := _ODS_REPEATS.search(attributes)) else 1
            if kind == b"-cell":
                column += repeats
                if b"value-type=" in attributes:
                    columns = max(columns, column)
                    rows = row
            elif kind == b"-row":
                column = 0
                row += repeats
            else:
                yield SheetExtent(columns, rows)
                row = columns = rows = 0
    yield SheetExtent(columns, rows)


def _copy_with_long_numbers_as_text(archive: zipfile.ZipFile, target: IO[bytes]) -> None:
    """Copy `archive` with long numbers typed as text. calamine would round them to floats, and change an id."""
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            with archive.open(name) as source, copy.open(name, "w", force_zip64=True) as member:
                if _SHEET.fullmatch(name):
                    member.writelines(
                        _LONG_NUMBER.sub(rb'<c\1\2 t="str">', chunk) for chunk in _iter_cell_chunks(source)
                    )
                else:
                    shutil.copyfileobj(source, member)


def _iter_cell_chunks(sheet: IO[bytes], end: bytes = b"c>") -> Iterator[bytes]:
    """Yield the XML in chunks that end with `end`, so that no cell is split."""
    buffer = b""
    while more := sheet.read(BUFFER_BYTES):
        complete, found, buffer = (buffer + more).rpartition(end)
        yield complete + found
        if len(buffer) > MAX_ROW_CHARS:
            yield buffer
            buffer = b""
    yield buffer


def _format_column_name(number: int) -> str:
    higher, last = divmod(number - 1, 26)
    return _format_column_name(higher) + chr(ord("A") + last) if number else ""


def _parse_column_name(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
