"""Measure summaries against the test split's three-line digests.

Each figure is character-bigram recall, as a multiple of the recall of the article's first characters at equal length.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa

from headweight.base.settings import Settings, SummarySettings
from headweight.evaluation.comparisons import STANDARD_LENGTHS, build_comparison, score_at_equal_length
from headweight.evaluation.dataset import Dataset
from headweight.evaluation.summary_task import build_summary_task
from headweight.fitting.summary import build_training_examples, fit_examples
from headweight.local.corpus import build_corpus
from headweight.retrieval.context import NeighborContext
from headweight.summaries.salience import SummaryModel, load_summary_model
from headweight.summaries.summarize import summarize_block
from headweight.text.lexicon import Lexicon
from headweight.text.terms import terms_of
from training.summary.fit import load_digest_datasets
from training.tables import format_estimate
from training.workspace import Workspace

FEATURE_GROUPS = {
    "position": ["first_sentence", "last_sentence", "offset", "in_subhead"],
    "the weight of sentences": ["company", "lead_fit"],
    "count and centrality": ["count", "centrality"],
    "`Ds`": ["theme_weight", "headline_echo"],
}
NEIGHBORS = Settings().neighbors
PEER_CHARACTERS = 200


class DigestBenchmark:
    """The test articles of one corpus that have a digest."""

    def __init__(self, dataset: Dataset) -> None:
        self.task = build_summary_task(dataset, dataset.test, len(dataset.test), Lexicon(), 0)
        self.context = self.task.build_context(NEIGHBORS, headlines=True, links=True)
        self.scorer = self.task.build_scorer(self.context)

    def score_model(
        self, settings: SummarySettings, model: SummaryModel, contexts: Sequence[NeighborContext] = ()
    ) -> str:
        """Summarize in `contexts`, or by default in the whole corpus with headlines, and return the table cell."""
        rows = pa.Table.from_batches(
            [summarize_block(context, model, settings) for context in contexts or [self.context]]
        )
        return self.score_summaries(rows["summary"].to_pylist())

    def score_summaries(self, summaries: list[str]) -> str:
        """Return the table cell: the multiple of lead's recall, the recall, and the mean length."""
        lead = {"lead": np.arange(len(self.scorer.texts))}
        scores = score_at_equal_length("system", summaries, lead, self.scorer, self.task.reference_texts)
        result = build_comparison("system", summaries, scores, 0)
        recall = result.scores["system"]["character-bigrams"].value
        return f"{format_estimate(result.over_lead['character-bigrams'])}; {recall:.3f} in {result.characters:.0f}"

    def build_single_contexts(self) -> list[NeighborContext]:
        """Return each article as a corpus of its own, as when a draft is summarized without a store."""
        articles = (self.task.block.slice(row, 1) for row in range(len(self.task.block)))
        return [build_corpus([article]).build_neighbor_context(article, NEIGHBORS) for article in articles]


def write_summary_table(workspace: Workspace) -> None:
    """Write the table of summaries by length and input, with sumy's methods as peers."""
    datasets = load_digest_datasets(workspace)
    columns = [dict(_iter_summary_cells(DigestBenchmark(dataset))) for dataset in datasets.values()]
    rows = ([label, *(column[label] for column in columns)] for label in columns[0])
    workspace.write_table("summaries", [["Summary", *datasets], *rows])


def write_ablation_table(workspace: Workspace) -> None:
    """Write the table of digests from models that were fitted with another seed, or without a group of features."""
    datasets = load_digest_datasets(workspace)
    benchmarks = list(map(DigestBenchmark, datasets.values()))
    examples = [build_training_examples(dataset, Settings(), workspace.seed) for dataset in datasets.values()]
    models = {"Another seed": fit_examples(examples, workspace.seed + 1)}
    models |= {
        f"Without {title}": fit_examples(examples, workspace.seed, group) for title, group in FEATURE_GROUPS.items()
    }
    name, settings = next(iter(STANDARD_LENGTHS.items()))
    rows = ([title, *(each.score_model(settings, model) for each in benchmarks)] for title, model in models.items())
    workspace.write_table("summary-ablations", [[f"`{name}`", *datasets], *rows])


def _iter_summary_cells(benchmark: DigestBenchmark) -> Iterator[tuple[str, str]]:
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.summarizers.text_rank import TextRankSummarizer

    model = load_summary_model(Settings())
    inputs = {
        "": [],
        ", without headlines": [benchmark.task.build_context(NEIGHBORS, headlines=False)],
        ", each article alone": benchmark.build_single_contexts(),
    }
    for name, settings in STANDARD_LENGTHS.items():
        for suffix, contexts in inputs.items():
            yield f"`{name}`{suffix}", benchmark.score_model(settings, model, contexts)
    yield "`--lines 1 --chars 60`", benchmark.score_model(SummarySettings(lines=1, chars=60), model)
    yield "`--chars 200 --method hgs`", benchmark.score_model(SummarySettings(method="hgs", chars=200), model)
    for name, summarizer in {"LexRank": LexRankSummarizer(), "TextRank": TextRankSummarizer()}.items():
        summaries = _summarize_with_sumy(benchmark, summarizer)
        yield f"{name}, {PEER_CHARACTERS} characters", benchmark.score_summaries(summaries)


def _summarize_with_sumy(benchmark: DigestBenchmark, summarizer: Callable[..., object]) -> list[str]:
    """Give sumy headweight's prose sentences and terms, and take its best sentences that fit `PEER_CHARACTERS`."""
    from sumy.models.dom import Sentence

    texts = benchmark.scorer.texts
    tokenizer = SimpleNamespace(to_words=lambda index: tuple(terms_of(texts[int(index)])))
    summaries = []

    def select_sentences(rated: list[Any]) -> list[Any]:
        selected: list[int] = []
        for index in (int(str(info.sentence)) for info in rated):
            if sum(len(texts[each]) for each in (*selected, index)) <= PEER_CHARACTERS:
                selected.append(index)
        summaries.append("".join(texts[index] for index in sorted(selected)))
        return []

    sentences = benchmark.scorer.sentences
    for first, last in pairwise(sentences.starts):
        prose = [Sentence(str(index), tokenizer) for index in range(first, last) if sentences.prose[index]]
        with np.errstate(all="ignore"):
            summarizer(SimpleNamespace(sentences=prose), select_sentences)
    return summaries
