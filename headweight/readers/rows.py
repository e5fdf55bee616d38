"""The rows that the format readers yield, and the lookup of a row's fields."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from headweight.readers.columns import ALIASES, HEADER_FIELDS, ReadOptions, is_ninjs
from headweight.readers.values import is_empty

# File name, line number, content, and the source text if there is one. The content is a mapping of column names
# to values, or one of the classes below; anything else is rejected.
Row = tuple[str, int, Any, str | bytes | None]
_MISSING_COLUMN = object()
# A format that has these fields supplies them itself. An XML leaf or a <meta> of that name means something else.
_FORMAT_ONLY_FIELDS = ("subheadline", "revision", "url")


class InvalidRow(NamedTuple):
    """A row that could not be parsed. It becomes a reject with this `cause`."""

    cause: str


class SkippedItem:
    """A valid item that is not an article, such as a wire's picture. It is only counted."""


class ParsedItem(NamedTuple):
    """A row of a format that defines its own fields.

    Attributes:
        fields: Values by the keys of `ALIASES`. The body is already plain text.
        columns: Further values, which `--column` and `--keep` can name.
        origin: See `origins.py`.
        previous_id: The id that version 0.1 gave this item, if it differs.
        patch: See `patches.py`.
    """

    fields: dict[str, Any]
    columns: Mapping[str, Any] = {}
    origin: bytes | None = None
    previous_id: str | None = None
    patch: bytes | None = None


class RowLayout:
    """The column of each field, resolved once for all rows whose keys are `names`."""

    def __init__(self, names: Sequence[Any], options: ReadOptions) -> None:
        self._columns = list(options.locate_fields(names).values())
        self._best_names = [columns[0].name if columns else _MISSING_COLUMN for columns in self._columns]
        self._searched = [
            (index, columns)
            for index, columns in enumerate(self._columns)
            if columns[1:] or (columns and columns[0].path)
        ]
        self._is_mapped = [field in options.settings.columns for field in ALIASES]
        self._has_columns = any(self._columns)
        self.has_content = "content" in names
        self.is_ninjs = is_ninjs(names)
        # The columns of the id, headline, body and date, if no other column can affect a row that fills them.
        self.plain_names: list[Any] | None = None
        used_fields = {field for field, columns in zip(options.accepted_names, self._columns, strict=True) if columns}
        is_flat = not any(columns[0].path for columns in self._columns if columns)
        is_generic = not (self.is_ninjs or self.has_content or options.extras or options.keep)
        if is_flat and is_generic and {"id", "headline", "body"} <= used_fields <= {*HEADER_FIELDS, "url"}:
            self.plain_names = self._best_names[:4]

    def has_field(self, index: int) -> bool:
        """Return whether the rows have a column for the field at `index` of `ReadOptions.accepted_names`."""
        return bool(self._columns[index])

    def get_row_values(self, row: Mapping[Any, Any]) -> list[Any]:
        """Return the values in the order of `ReadOptions.accepted_names`. An empty column yields to the next alias."""
        values = list(map(row.get, self._best_names))
        for index, (best, *alternatives) in self._searched:
            values[index] = best.get_value(row)
            if is_empty(values[index]):
                found = (column.get_value(row) for column in alternatives)
                filled = (value for value in found if not is_empty(value) and not isinstance(value, dict | list))
                values[index] = next(filled, values[index])
        return values

    def get_item_values(self, item: ParsedItem) -> list[Any]:
        """Like `get_row_values`. The format's own fields take precedence, except over a column the user mapped."""
        if not self._has_columns:
            return [*map(item.fields.get, ALIASES), *[None] * (len(self._columns) - len(ALIASES))]
        values = self.get_row_values(item.columns)
        for index, field in enumerate(ALIASES):
            value = item.fields.get(field)
            is_overridden = self._is_mapped[index] and not is_empty(values[index])
            if (value is not None or field in _FORMAT_ONLY_FIELDS) and not is_overridden:
                values[index] = value
        return values
