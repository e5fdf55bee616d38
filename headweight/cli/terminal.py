"""Terminal output. Control characters in article text are never printed."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

_LINE_BREAKS = re.compile("[\r\n\u2028\u2029]+")
# Escape sequences, and the marks that reverse the direction of the text after them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def sanitize_text(text: object) -> str:
    """Return `text` on one line, with control characters replaced by U+FFFD."""
    return _CONTROLS.sub("\ufffd", _LINE_BREAKS.sub(" ", str(text)).replace("\t", " "))


def print_lines(*lines: object) -> None:
    """Print each argument, sanitized, on its own line."""
    sys.stdout.write("".join(f"{sanitize_text(line)}\n" for line in lines))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Print columns aligned by display width, with numbers right-aligned. Put long text in the last column."""
    values = list(rows)
    numeric = [any(isinstance(row[column_index], int | float) for row in values) for column_index in range(len(header))]
    lines = [list(header), *([_format_cell(value) for value in row] for row in values)]
    widths = [max(map(_measure_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = (" " * (width - _measure_width(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (gap + cell if right else cell + gap for cell, gap, right in zip(line, gaps, numeric, strict=True))
        print_lines(indent + "  ".join(cells).rstrip())


def _format_cell(value: object) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else sanitize_text(value)


def _measure_width(text: str) -> int:
    """Return the width in terminal cells: 2 for a wide character, and 0 for a combining or invisible one."""
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in visible)
