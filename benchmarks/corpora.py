"""The benchmarks' input files, generated on first use in a work directory."""

import csv
import gzip
import html
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from training.corpora import load_articles

FIELDS = ["id", "headline", "body", "published"]
FORMATS = ("jsonl", "jsonl.gz", "json", "parquet", "csv", "cp932.csv", "utf16.txt", "xlsx", "directory")
Rows = Iterator[dict[str, str]]


@dataclass(frozen=True)
class Corpora:
    """Each method returns the path of an input file, and creates the file if it does not exist."""

    data: Path  # holds the source files of the corpora
    work: Path
    seed: int

    def get_wikinews(self) -> Path:
        """Return Wikinews as JSON Lines."""
        return self._write_lines("wikinews", iter(load_articles("wikinews", self.data).values()))

    def get_livedoor(self) -> Path:
        """Return livedoor as JSON Lines, the only format that the peers read."""
        articles = load_articles("livedoor", self.data).values()
        return self._write_lines("livedoor", ({name: row[name] for name in FIELDS[:3]} for row in articles))

    def generate(self, count: int, first_id: int = 0) -> Path:
        """Return `count` articles generated from Wikinews, or Wikinews itself if `count` is its size."""
        if count == 3425 and not first_id:
            return self.get_wikinews()
        options = ["--seed", str(self.seed + count + first_id), "--first-id", str(first_id)]
        tool = [sys.executable, Path(__file__).with_name("scale_corpus.py"), self.get_wikinews(), str(count)]
        return self._create_once(
            f"{count}-from-{first_id}.jsonl", lambda path: subprocess.run([*tool, path, *options], check=True)
        )

    def generate_with_shared_word(self, count: int) -> Path:
        return self._write_lines(
            f"word-{count}", (r | {"headline": "速報 " + r["headline"]} for r in _read_rows(self.generate(count)))
        )

    def generate_with_wire_copies(self, count: int, copies: int) -> Path:
        story = {name: next(_read_rows(self.generate(count)))[name] for name in ("headline", "body")}
        rows = (
            row | story if n % (count // copies) == 0 else row for n, row in enumerate(_read_rows(self.generate(count)))
        )
        return self._write_lines(f"wire-{count}", rows)

    def generate_corrections(self, count: int, edits: int, deletions: int) -> tuple[Path, Path]:
        """Return edited articles and a file of ids to delete, both spread evenly over the corpus of size `count`."""
        changed = list(islice(_read_rows(self.generate(count)), 0, None, count // (edits + deletions)))
        ids = "".join(f"{row['id']}\n" for row in changed[edits : edits + deletions])
        edited = (row | {"headline": "訂正 " + row["headline"]} for row in changed[:edits])
        return self._write_lines(f"edits-{count}", edited), self._create_once(
            f"gone-{count}.txt", lambda path: path.write_text(ids)
        )

    def convert(self, count: int, suffix: str) -> Path:
        if suffix == "jsonl":
            return self.generate(count)
        return self._create_once(f"format-{count}.{suffix}", lambda path: _convert(self.generate(count), path, suffix))

    def _write_lines(self, name: str, rows: Rows) -> Path:
        def write(path: Path) -> None:
            with path.open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)

        return self._create_once(f"{name}.jsonl", write)

    def _create_once(self, name: str, write: Callable[[Path], object]) -> Path:
        path = self.work / f"seed{self.seed}-{name}"
        if not path.exists():
            write(partial := path.with_name(f"partial-{path.name}"))
            partial.rename(path)
        return path


def _read_rows(path: Path) -> Rows:
    with path.open(encoding="utf-8") as file:
        yield from ({name: row[name] for name in FIELDS} for row in map(json.loads, file))


def _render_html(body: str) -> str:
    """Mark up `body` as a CMS would: two sentences a paragraph, a link, a picture with a caption, and a script."""
    first, *rest = re.findall("(?:[^。]+。?){1,2}", html.escape(body))
    figure = '<figure class="photo"><img src="/a.jpg" alt=""><figcaption>現場の様子</figcaption></figure>'
    paragraphs = "\n".join(f"<p>{paragraph}</p>" for paragraph in rest)
    linked = first.replace("、", '<a href="https://example.com/1">、</a>', 1)
    return f"<p>&#12288;{linked}</p>\n{figure}\n{paragraphs}\n<script>track(1);</script>"


def _convert(source: Path, path: Path, suffix: str) -> None:
    rows = list(_read_rows(source))
    table = [FIELDS, *(list(row.values()) for row in rows)]
    if suffix == "jsonl.gz":
        path.write_bytes(gzip.compress(source.read_bytes(), 1))
    elif suffix == "json":
        path.write_text(json.dumps(rows, ensure_ascii=False), encoding="utf-8")
    elif suffix == "html.jsonl":
        with path.open("w", encoding="utf-8") as file:
            file.writelines(
                json.dumps(row | {"body": _render_html(row["body"])}, ensure_ascii=False) + "\n" for row in rows
            )
    elif suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=10_000)
    elif suffix == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
        book.save(path)
    elif suffix == "directory":
        path.mkdir()
        for row in rows:
            (path / f"{row['id']}.txt").write_text(row["body"], encoding="utf-8")
    else:
        encoding, delimiter = {"csv": ("utf-8-sig", ","), "cp932.csv": ("cp932", ","), "utf16.txt": ("utf-16", "\t")}[
            suffix
        ]
        with path.open("w", encoding=encoding, errors="replace", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(table)
