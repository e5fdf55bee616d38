"""What a step reads from and writes to."""

import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import click

from headweight.base.models import Model, save_model
from headweight.base.settings import Settings
from headweight.evaluation.api import prepare_corpus
from headweight.evaluation.dataset import Dataset
from headweight.local.session import Session, open_session
from training import tables
from training.corpora import CORPORA, Row, load_articles
from training.labels import hash_labels, load_labels

REPOSITORY = Path(__file__).parents[1]


@dataclass
class Workspace:
    """A step's access to the data and the source tree. It records the hash of all data that the step loads."""

    data_directory: Path  # holds the source files of the corpora
    work_directory: Path = REPOSITORY / "build" / "training"  # for intermediate files, which outlive a run
    seed: int = 0
    root: Path = REPOSITORY  # whose manual is rewritten
    data_hashes: dict[str, str] = field(default_factory=dict)
    deviations: list[str] = field(default_factory=list)  # figures outside their published intervals

    def load_articles(self, corpus: str) -> dict[str, Row]:
        """Return the articles of `corpus`, a key of `CORPORA`, by id. Each has its `split`."""
        self.data_hashes[corpus] = CORPORA[corpus].sha256
        return load_articles(corpus, self.data_directory)

    def load_labels(self, label_set: str) -> list[Row]:
        """Return the labels of every split of `label_set`, each with its `body`."""
        labels = load_labels(label_set, self.data_directory)
        self.data_hashes[f"labels/{label_set}"] = hash_labels(label_set)
        self.data_hashes |= {name: CORPORA[name].sha256 for name in CORPORA.keys() & {row["corpus"] for row in labels}}
        return labels

    def open_session(self, corpus: str) -> Session:
        """Tokenize `corpus` as the commands do, with its link lists left in."""
        return open_session(list(self.load_articles(corpus).values()), Settings())

    def load_dataset(self, corpus: str) -> Dataset:
        """Tokenize `corpus` as `headweight evaluate` does, without link lists and copied headlines."""
        return prepare_corpus(list(self.load_articles(corpus).values()), Settings()).dataset

    def save_model(self, model: Model, shipped_path: Path) -> None:
        """Overwrite the shipped model, with the seed, the commit and the hashes of the data loaded so far."""
        data_hashes = dict(sorted(self.data_hashes.items()))
        save_model(model, shipped_path, data_hashes=data_hashes, seed=self.seed, commit=describe_commit(self.root))

    def write_table(self, name: str, rows: Iterable[Sequence[object]], *, keep_other_columns: bool = False) -> None:
        """Print a table, and put it in the manual between the markers for `name`.

        Args:
            name: The name in the page's `<!-- table: NAME -->` line.
            rows: The headings, and then the rows. The first cell of a row is its unique label.
            keep_other_columns: Keep the published columns that `rows` lacks, because another step measures them.
        """
        (corner, *headings), *body = ([str(cell) for cell in row] for row in rows)
        measured = {label: dict(zip(headings, cells, strict=True)) for label, *cells in body}
        published = tables.read_table(self.root, name)
        if keep_other_columns:
            headings = list(dict.fromkeys([*next(iter(published.values()), {}), *headings]))
            measured = {label: {**published.get(label, {}), **cells} for label, cells in measured.items()}
        markdown = tables.render_table(
            [
                [corner, *headings],
                *([label, *(cells.get(h, "") for h in headings)] for label, cells in measured.items()),
            ]
        )
        click.echo(markdown)
        self.deviations += (
            f"{name}: {line}" for line in tables.find_deviations(published, tables.parse_table(markdown))
        )
        tables.replace_table(self.root, name, markdown)


def describe_commit(root: Path) -> str | None:
    """Return the commit that `root` has checked out, with `-dirty` if its code or labels differ; None outside git."""
    if not (root / ".git").exists():
        return None

    def run_git(*arguments: str) -> str:
        return subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True, text=True).stdout

    is_dirty = bool(run_git("status", "--porcelain", "--", "headweight", "training", ":!*.json"))
    return run_git("rev-parse", "HEAD").strip() + "-dirty" * is_dirty
