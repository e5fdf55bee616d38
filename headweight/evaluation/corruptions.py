"""Generate wrong headlines from true ones, to fit and to measure the audit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.pairs import PairFeatures
from headweight.base.arrays import Array, flatten_values, get_list_offsets, get_parent_indices
from headweight.base.ranking import select_top_candidates
from headweight.base.settings import NeighborSettings, Settings
from headweight.corpus.analyze import analyze_block
from headweight.evaluation.dataset import Dataset
from headweight.local.corpus import build_corpus
from headweight.matching.candidates import has_headline
from headweight.retrieval.context import NeighborContext
from headweight.text.lexicon import load_lexicon
from headweight.text.normalize import normalize
from headweight.text.tagger import Kind

TRUE, SWAPPED, NUMBER, NAME = range(4)
# The mix that `fit` is calibrated for: as many wrong headlines as true ones.
PRIOR = {TRUE: 0.5, SWAPPED: 0.47, NUMBER: 0.02, NAME: 0.01}
_ROUND_COUNT = 6
_DIGITS = re.compile("[0-9]{1,12}")


class Trial(NamedTuple):
    """Headlines to audit against one block, each with its article's `row` and its `case`, a key of `PRIOR`."""

    pairs: PairFeatures
    row: Array
    case: Array


def find_nearest_neighbors(dataset: Dataset, rows: Array) -> tuple[Array, Array]:
    """Return, for each of `rows`, the row of the most similar other body, or -1, and the cosine with it."""
    settings = NeighborSettings()
    nearest = []
    cosines = []
    for block in dataset.get_blocks(rows):
        best = select_top_candidates(dataset.corpus.build_neighbor_context(block, settings).neighbors, "similarity", 1)
        row = np.full(len(block), -1)
        cosine = np.zeros(len(block))
        row[best["article"].to_numpy()] = pc.index_in(best["id"], dataset.analyzed["id"]).to_numpy()
        cosine[best["article"].to_numpy()] = best["similarity"].to_numpy()
        nearest.append(row)
        cosines.append(cosine)
    return np.concatenate(nearest), np.concatenate(cosines)


def generate_trials(
    dataset: Dataset, rows: Array, settings: Settings, seed: int, corpus_size: int | None = None
) -> Iterator[Trial]:
    """Yield each row's true headline and its corruptions, in a corpus without the article whose headline is swapped in.

    With `corpus_size`, the rows form corpora of about that size instead, as when a command runs without a store.
    """
    nearest, _ = find_nearest_neighbors(dataset, rows)
    cases = _generate_cases(dataset, rows, nearest, settings, np.random.default_rng(seed))
    rounds = _ROUND_COUNT if corpus_size is None else max(1, len(rows) // corpus_size)
    for targets, removed in _partition_rounds(rows, nearest, rounds):
        block = dataset.analyzed.take(targets)
        corpus = build_corpus([block]) if corpus_size else dataset.exclude_from_corpus(removed[removed >= 0])
        context = corpus.build_neighbor_context(block, settings.neighbors)
        del corpus  # Free its index before the next one is built.
        yield _build_trial(context, targets, cases)


def compute_prior_weights(case: Array) -> Array:
    """Return sample weights that sum to 1 and mix the cases as in `PRIOR`."""
    weights = np.array(list(PRIOR.values()))[case] / np.bincount(case)[case]
    return weights / weights.sum()  # type: ignore[no-any-return]


def _build_trial(context: NeighborContext, targets: Array, cases: pa.RecordBatch) -> Trial:
    target_cases = cases.filter(np.isin(cases["row"].to_numpy(), targets))
    row = target_cases["row"].to_numpy()
    return Trial(
        PairFeatures(context, target_cases.append_column("article", pa.array(np.searchsorted(targets, row)))),
        row,
        target_cases["case"].to_numpy(),
    )


def _partition_rounds(rows: Array, nearest: Array, count: int) -> Iterator[tuple[Array, Array]]:
    """Split `rows` into at least `count` groups. Yield each with its `nearest` rows, none of which is in the group."""
    groups: list[tuple[set[int], set[int]]] = [(set(), set()) for _ in range(count)]
    for index, (row, neighbor) in enumerate(zip(rows.tolist(), nearest.tolist(), strict=True)):
        choices = (groups[(index + step) % len(groups)] for step in range(len(groups)))
        group = next((group for group in choices if row not in group[1] and neighbor not in group[0]), None)
        if group is None:
            groups.append(group := (set(), set()))
        group[0].add(row)
        group[1].add(neighbor)
    return ((np.array(sorted(targets)), np.array(sorted(removed))) for targets, removed in groups if targets)


def _generate_cases(
    dataset: Dataset, rows: Array, nearest: Array, settings: Settings, generator: np.random.Generator
) -> pa.RecordBatch:
    """Return `headline`, `headline_terms`, `row` and `case` for every headline that can be made for `rows`."""
    headlines = dataset.analyzed["headline"].to_pylist()
    is_headlined = has_headline(dataset.analyzed)
    terms = dataset.analyzed["headline_terms"]
    is_name = np.isin(flatten_values(terms, "kind"), (Kind.PLACE, Kind.NAME))
    names: dict[int, list[str]] = {}
    name_rows = get_parent_indices(get_list_offsets(terms))[is_name].tolist()
    for row, name in zip(name_rows, flatten_values(terms, "term")[is_name], strict=True):
        names.setdefault(row, []).append(name)
    all_names = [name for row_names in names.values() for name in row_names if len(name) > 1]
    cases = []
    bodies = normalize(dataset.analyzed["body"].take(rows).to_pylist())
    for row, neighbor, body in zip(rows.tolist(), nearest.tolist(), bodies, strict=True):
        headline = normalize([headlines[row]])[0]
        swapped = neighbor >= 0 and is_headlined[neighbor] and headlines[neighbor] != headlines[row]
        texts_by_case = (
            headlines[row],
            headlines[neighbor] if swapped else None,
            corrupt_number(headline, generator),
            _corrupt_name(headline, names.get(row, []), body, all_names, generator),
        )
        cases += [(row, case, text) for case, text in enumerate(texts_by_case) if text]
    row_of, case_of, texts = zip(*cases, strict=True)
    blank = pa.array([""] * len(texts))
    columns = {"id": blank, "headline": pa.array(texts), "body": blank, "digest": blank}
    published = pa.nulls(len(texts), dataset.analyzed["published"].type)
    analyzed = analyze_block(pa.record_batch(columns | {"published": published}), load_lexicon(settings.text))
    labels = {name: analyzed[name] for name in ("headline", "headline_terms")}
    all_cases = pa.record_batch(labels | {"row": np.array(row_of), "case": np.array(case_of)})
    return all_cases.filter(_is_valid_corruption(dataset, all_cases))


def _is_valid_corruption(dataset: Dataset, cases: pa.RecordBatch) -> Array:
    """Return a mask that drops an altered number unless the body states the old number and not the new one."""
    kept = cases["case"].to_numpy() != NUMBER
    altered = np.flatnonzero(~kept)
    originals = dataset.analyzed.select(["headline_terms", "keys"]).take(cases["row"].take(altered))
    for case, new_terms, old_terms, body in zip(
        altered, cases["headline_terms"].take(altered), *originals.columns, strict=True
    ):
        new, old = (set(terms.values.field("key").to_pylist()) for terms in (new_terms, old_terms))
        stated = set(body.as_py())
        kept[case] = bool(old - new) and old - new <= stated and not new - old <= stated
    return kept  # type: ignore[no-any-return]


def corrupt_number(headline: str, generator: np.random.Generator) -> str | None:
    """Return `headline` with one number shifted by up to 3, doubled, or changed in one digit; None if it has none."""
    if not (numbers := list(_DIGITS.finditer(headline))):
        return None
    number = numbers[generator.integers(len(numbers))]
    value = int(number[0])
    digit_value = 10 ** int(generator.integers(len(number[0])))
    digit = value // digit_value % 10
    retyped = value + digit_value * ((digit + int(generator.integers(1, 10))) % 10 - digit)
    changes = [value + int(generator.choice([-2, -1, 1, 2, 3])), value * 2, retyped]
    changed = changes[generator.integers(len(changes))]
    return f"{headline[: number.start()]}{changed if changed > 0 else value + 1}{headline[number.end() :]}"


def _corrupt_name(
    headline: str, headline_names: list[str], body: str, names: list[str], generator: np.random.Generator
) -> str | None:
    """Replace one of `headline_names` that `body` contains with one of `names` that it lacks; None if that fails."""
    supported = [name for name in headline_names if len(name) > 1 and name in body]
    if not supported or (other := names[generator.integers(len(names))]) in body:
        return None
    return headline.replace(supported[generator.integers(len(supported))], other, 1)
