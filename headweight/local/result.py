"""The return type of the Python API."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from headweight.llm.usage import LlmUsage
from headweight.readers import ReadCounts

_PREVIEW_ROW_COUNT = 20
# Nested columns that are too long for a preview.
_HIDDEN_COLUMNS = ("sentences", "lines", "explanation")


@dataclass(frozen=True, repr=False)
class Result:
    """A table of results, with an account of the input. Iterating or indexing it gives rows as dicts.

    Attributes:
        table: The rows, as an Arrow table.
        rejects: The rejected input rows, with their `file`, `line`, `cause` and `raw` text.
        tally: The counts of input rows that were read, accepted and rejected.
        signature: The tokenizer and dictionary that produced the result.
        articles: The accepted articles, as they were read.
        llm_usage: The counts of requests, tokens and failures, if a language model was used.
    """

    table: pa.Table
    rejects: pa.Table
    tally: ReadCounts
    signature: str
    articles: pa.Table | None = None
    llm_usage: LlmUsage | None = None

    def get_bodies(self, ids: list[str]) -> dict[str, str]:
        """Return the body of each of these articles, by id. A result's offsets refer to this text."""
        if self.articles is None:
            return {}
        selected = self.articles.select(["id", "body"]).filter(
            pc.is_in(self.articles["id"], pa.array(ids, pa.string()))
        )
        return dict(zip(*(column.to_pylist() for column in selected.columns), strict=True))

    def to_pandas(self) -> Any:
        """Return the rows as a pandas DataFrame."""
        return self.table.to_pandas()

    def to_pylist(self) -> list[dict[str, Any]]:
        """Return the rows as a list of dicts."""
        return list(self.table.to_pylist())

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.table.to_batches():
            yield from batch.to_pylist()

    def __getitem__(self, rows: int | slice) -> Any:
        if isinstance(rows, slice):
            return self.table[rows].to_pylist()
        return self.table.slice(range(len(self))[rows], 1).to_pylist()[0]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.table.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self._select_preview().to_pylist()), self._format_caption()])

    def _repr_html_(self) -> str:
        preview = self._select_preview()
        header = "".join(f"<th>{name}</th>" for name in preview.column_names)
        rows = "".join(f"<tr>{''.join(map(_format_html_cell, row.values()))}</tr>" for row in preview.to_pylist())
        # The classes keep Jupyter from reading $...$ in an article as mathematics.
        classes = "tex2jax_ignore mathjax_ignore"
        table = f'<table class="{classes}"><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>'
        return f"{table}<p>{self._format_caption()}</p>"

    def _select_preview(self) -> pa.Table:
        return self.table.select([name for name in self.table.column_names if name not in _HIDDEN_COLUMNS])[
            :_PREVIEW_ROW_COUNT
        ]

    def _format_caption(self) -> str:
        return f"{min(len(self), _PREVIEW_ROW_COUNT)} of {len(self):,} rows shown; {self.tally}"


def _format_html_cell(value: object) -> str:
    if isinstance(value, float):
        return f"<td>{value:.3f}</td>"
    text = "、".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    return f'<td style="text-align:left">{escape(text)}</td>'
