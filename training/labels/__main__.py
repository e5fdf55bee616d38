"""Add a file to a label set, or print a label set with its text restored."""

import json
import sys
from pathlib import Path
from typing import TextIO

import click

from headweight.base.errors import HeadweightError
from training.corpora import encode_json_lines
from training.labels import load_labels, save_labels


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("label_set")
@click.option("--add", "source", type=click.File(encoding="utf-8"), help="Pack this JSON Lines file into the set.")
def main(data_directory: Path, label_set: str, source: TextIO | None) -> None:
    try:
        if source:
            save_labels(map(json.loads, source), label_set, Path(source.name).stem, data_directory)
        else:
            sys.stdout.buffer.write(encode_json_lines(load_labels(label_set, data_directory)))
    except HeadweightError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
