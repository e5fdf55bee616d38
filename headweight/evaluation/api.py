"""`headweight.evaluate`, and the corpus preparation that `headweight.fit` shares with it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar, Unpack, get_args

import msgspec
import numpy as np
import pyarrow as pa

from headweight import __version__
from headweight.base.arrays import Array
from headweight.base.errors import HeadweightError
from headweight.base.options import LlmOptions, Location
from headweight.base.progress import log
from headweight.base.settings import NeighborSettings, Settings, resolve_model_location
from headweight.evaluation.article_scores import ARTICLE_SCORES
from headweight.evaluation.audit import AuditMetrics, evaluate_audit
from headweight.evaluation.bootstrap import RESAMPLES
from headweight.evaluation.dataset import MIN_TRAINING_ARTICLES, Dataset, build_dataset, sample_rows
from headweight.evaluation.matching import MatchTable, evaluate_matching, get_measured_rows
from headweight.evaluation.references import REFERENCE_COLUMNS, parse_reference_columns
from headweight.evaluation.slips import SlipMetrics, evaluate_slips, read_labels, select_test_labels
from headweight.evaluation.summaries import BASELINE_METHODS, PUBLISHED_WEIGHTINGS, SummaryMetrics, evaluate_summaries
from headweight.evaluation.summary_task import build_summary_task
from headweight.evaluation.systems import read_systems
from headweight.local.options import Articles, build_llm_settings
from headweight.local.parallel import run_tasks
from headweight.local.session import load_input
from headweight.matching.model import load_headline_model
from headweight.readers import ReadCounts
from headweight.readers.schema import RECORDS
from headweight.summaries.salience import SummaryModel, load_summary_model
from headweight.text.lexicon import Lexicon, load_lexicon

T = TypeVar("T")
Part = Literal["headlines", "slips", "summaries"]
MAX_ARTICLES = 4000
_SMALL_SAMPLE_SIZE = 200


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`. A part is None if it was not requested, or could not be measured; `notes` say why."""

    version: str
    tokenizer: str
    settings: Settings
    seed: int
    resamples: int
    tally: ReadCounts
    articles: int
    held_out: int | None  # the size of the test split; None if the whole corpus is measured
    matching: dict[str, MatchTable] | None
    audit: AuditMetrics | None
    slips: SlipMetrics | None
    summaries: SummaryMetrics | None
    notes: list[str]
    scores: pa.Table = field(repr=False)  # `ARTICLE_SCORES`

    def to_json(self) -> bytes:
        """Serialize every field except `scores`."""
        metrics = {name: value for name, value in vars(self).items() if name != "scores"}
        return msgspec.json.format(msgspec.json.encode(metrics, enc_hook=lambda number: number.item())) + b"\n"


class PreparedCorpus(NamedTuple):
    """A tokenized corpus, and the counts of the rows that were read for it."""

    dataset: Dataset
    tally: ReadCounts


def evaluate(
    articles: Articles,
    *,
    labels: Articles | None = None,
    deep: bool | None = None,
    deep_model: Location | None = None,
    only: Part | None = None,
    compare: str | Sequence[str] | None = None,
    seed: int = 0,
    **options: Unpack[LlmOptions],
) -> Evaluation:
    """Measure the matcher, the audit and the summaries on the test split of a corpus.

    Args:
        articles: The corpus, with the optional columns `references`, `gold_sentences` and `split`.
        labels: Wrong headlines to measure the audit on: `id` and `wrong`, and optionally `faithful`, `kind`, `evidence`
            and `split`.
        deep: Audit with the entailment model.
        deep_model: Another entailment model's name or directory.
        only: Measure only this part.
        compare: Columns of `articles` that hold another method's summaries or term weights.
        seed: Seeds the samples and the bootstrap.
        **options: See `LlmOptions`. A language model is measured on `labels`.

    Returns:
        The metrics of each part, with 95% intervals. docs/evaluation.md defines them.

    Raises:
        HeadweightError: An argument or the input is invalid, or no part has enough articles to measure.
    """
    if only not in (None, *get_args(Part)):
        raise HeadweightError(f"only must be headlines, slips or summaries, got {only!r}")
    if only == "slips" and labels is None:
        raise HeadweightError("--only slips needs --labels, a file of labelled slips")
    if options.get("llm") and (labels is None or only in ("headlines", "summaries")):
        raise HeadweightError("--llm is measured on labelled slips: give --labels, and no --only other than slips")
    validate_seed(seed)
    settings = build_llm_settings(options)
    settings = settings.replace(headlines={"deep": deep, "deep_model": resolve_model_location(deep_model)})
    settings = settings.replace(evaluation={"compare": [compare] if isinstance(compare, str) else compare or None})
    columns = settings.evaluation.compare
    if reserved := {*RECORDS.names, *REFERENCE_COLUMNS, *BASELINE_METHODS, *PUBLISHED_WEIGHTINGS}.intersection(columns):
        raise HeadweightError(f"cannot compare a column named `{min(reserved)}`, which is reserved: rename it")
    lexicon = load_lexicon(settings.text)
    matcher = load_headline_model(settings) if only in (None, "headlines") else None
    summarizer = load_summary_model(settings) if only in (None, "summaries") else None
    dataset, tally = prepare_corpus(articles, settings, tuple(dict.fromkeys(columns)) if summarizer else ())
    # No model can have been fitted on a corpus this small, so nothing needs to be held out.
    measures_all = not dataset.has_declared_split and dataset.train.sum() < MIN_TRAINING_ARTICLES
    measured = dataset.test | measures_all
    notes: list[str] = []
    parts: dict[str, Callable[[], Any]] = {}
    if matcher and (sample := try_step(notes, lambda: _sample_headline_articles(dataset, measured, seed, notes))):
        log.info("evaluating headlines")
        sample.corpus.get_postings(NeighborSettings())  # Built once, for both parts to inherit.
        parts["matching"] = partial(evaluate_matching, sample, settings, matcher, seed)
        parts["audit"] = partial(evaluate_audit, sample, settings, matcher, seed)
    if summarizer:
        log.info("evaluating summaries")
        parts["summaries"] = partial(_evaluate_summary_part, dataset, measured, settings, summarizer, lexicon, seed)
    slips = None
    if labels is not None and only != "summaries":
        log.info("evaluating the audit on labelled slips")
        slips = evaluate_slips(
            dataset.get_blocks(), select_test_labels(read_labels(labels, dataset.articles, settings)), settings, seed
        )
    # A fork would lose the entailment model's threads.
    workers = 1 if settings.headlines.entailment_model else settings.workers
    pa.default_memory_pool().release_unused()  # Otherwise each fork writes to the free pages, which copies them.
    results = dict(zip(parts, run_tasks(list(parts.values()), workers), strict=True))
    matching, audit = map(results.get, ("matching", "audit"))
    summaries, scores, summary_notes = results.get("summaries", (None, ARTICLE_SCORES.empty_table(), []))
    notes += summary_notes
    if not (matching or slips or summaries):
        raise HeadweightError(f"nothing can be measured: {'; '.join(notes)}")
    if measured.sum() < _SMALL_SAMPLE_SIZE:
        notes.append(f"with only {measured.sum()} articles the intervals are wide, and small differences mean nothing")
    held_out = None if measures_all else int(measured.sum())
    metadata = (__version__, lexicon.signature, settings.redact_secrets(), seed, RESAMPLES, tally)
    return Evaluation(*metadata, len(measured), held_out, matching, audit, slips, summaries, notes, scores)


def prepare_corpus(articles: Articles, settings: Settings, columns: tuple[str, ...] = ()) -> PreparedCorpus:
    """Read, split and tokenize a corpus, keeping its reference columns and the extra `columns`.

    Raises:
        HeadweightError: The corpus is empty or too large, or a reference column is invalid.
    """
    rows, counts = read_corpus(articles, settings, columns)
    return PreparedCorpus(build_dataset(rows, settings), counts)


def read_corpus(articles: Articles, settings: Settings, columns: tuple[str, ...] = ()) -> tuple[pa.Table, ReadCounts]:
    """Return the rows that `prepare_corpus` starts from, and the counts of the rows that were read."""
    loaded = load_input(articles, settings, extras=REFERENCE_COLUMNS + columns)
    if not len(loaded.articles):
        raise HeadweightError(f"there are no articles: {loaded.tally}")
    return parse_reference_columns(loaded.articles), loaded.tally


def validate_seed(seed: int) -> None:
    """Raise `HeadweightError` if `seed` is negative."""
    if seed < 0:
        raise HeadweightError(f"seed must be at least 0, got {seed}")


def try_step(notes: list[str], step: Callable[[], T]) -> T | None:
    """Return the result of `step`. If it raises `HeadweightError`, append the message to `notes` and return None."""
    try:
        return step()
    except HeadweightError as error:
        notes.append(str(error))
        return None


def _sample_headline_articles(dataset: Dataset, measured: Array, seed: int, notes: list[str]) -> Dataset:
    """Return `dataset` with a sample of the `measured` articles that have a headline as its test split."""
    rows = get_measured_rows(replace(dataset, train=~measured, has_declared_split=True))
    if len(rows) > MAX_ARTICLES:
        notes.append(_make_sampling_note("headlines"))
    train = np.ones(len(measured), np.bool_)
    train[sample_rows(rows, MAX_ARTICLES, seed)] = False
    return replace(dataset, train=train, has_declared_split=True)


def _evaluate_summary_part(
    dataset: Dataset, measured: Array, settings: Settings, model: SummaryModel, lexicon: Lexicon, seed: int
) -> tuple[SummaryMetrics | None, pa.Table, list[str]]:
    """Return the summaries' metrics, or None if too few articles have references; per-article scores; and notes."""
    notes: list[str] = []
    task = build_summary_task(dataset, measured, MAX_ARTICLES, lexicon, seed)
    systems = read_systems(dataset.articles.take(task.rows), task.block, settings.evaluation.compare)
    if not (result := try_step(notes, lambda: evaluate_summaries(task, settings.neighbors, model, systems, seed))):
        return None, ARTICLE_SCORES.empty_table(), notes
    metrics, scores = result
    if systems.summaries and not metrics.comparisons:
        notes.append("your summaries are not measured: that needs `references`")
    return metrics, scores, notes + _make_summary_notes(metrics, len(task.rows), settings)


def _make_summary_notes(metrics: SummaryMetrics, article_count: int, settings: Settings) -> list[str]:
    notes = [_make_sampling_note("summaries")] if article_count == MAX_ARTICLES else []
    if metrics.headline_is_reference:
        notes.append("there are no `references` or `gold_sentences`, so each headline is hidden and is the reference")
        if settings.neighbors.retrieval == "headline":
            notes.append("with the headlines hidden, retrieval by headline finds no similar articles for summaries")
    elif all(table.measure != "sentence-f" for table in metrics.tables):
        notes.append("the sentence F-measure is not measured: it needs `gold_sentences`")
    elif all(table.measure != "rouge-1" for table in metrics.tables):
        notes.append("ROUGE is not measured: it needs `references`")
    return notes


def _make_sampling_note(part: Part) -> str:
    return f"{part} are measured on a seeded sample of {MAX_ARTICLES:,} articles, against the whole corpus"
