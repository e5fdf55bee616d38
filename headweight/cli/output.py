"""Writes a result table to `-o FILE`, or to standard output for `--json`."""

import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from headweight.cli.excel import write_csv
from headweight.cli.options import F
from headweight.local.writing import replace_atomically

if TYPE_CHECKING:
    import pyarrow as pa

_FORMATS = (".parquet", ".jsonl", ".csv")


def write_table(table: "pa.Table", target: str, signature: str) -> None:
    """Write `table` atomically, in the format of `target`'s suffix. Parquet metadata records `signature`."""
    suffix = Path(target).suffix.lower()
    with replace_atomically(target) as path:
        if suffix == ".parquet":
            import pyarrow.parquet as pq

            pq.write_table(table.replace_schema_metadata({"headweight.tokenizer": signature}), path)
        elif suffix == ".jsonl":
            with path.open("wb") as file:
                file.writelines(msgspec.json.Encoder().encode_lines(rows.to_pylist()) for rows in table.to_batches())
        else:
            write_csv(table, path)


def print_json(rows: Iterable[Mapping[str, Any]]) -> None:
    """Print `rows` as JSON Lines."""
    sys.stdout.writelines(f"{msgspec.json.encode(row).decode()}\n" for row in rows)


def _validate_output_format(context: click.Context, option: click.Parameter, target: str | None) -> str | None:
    if target is not None and Path(target).suffix.lower() not in _FORMATS:
        raise click.BadParameter(f"the file name must end in {', '.join(_FORMATS)}")
    return target


def make_file_option(*names: str, help_text: str) -> Callable[[F], F]:
    """Return an option for an output file whose suffix must name a supported format."""
    return click.option(*names, metavar="FILE", type=click.Path(), callback=_validate_output_format, help=help_text)
