"""Runs the checks on pairs of headline and body. Their findings are weighed later, in `verdicts.py`."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from headweight.auditing.checks import load_checks
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import Finding
from headweight.auditing.house import House
from headweight.auditing.pairs import PairFeatures
from headweight.auditing.unsupported import Unsupported, collect_unsupported
from headweight.base.arrays import Array
from headweight.base.settings import Settings
from headweight.matching.features import FEATURES
from headweight.matching.model import compute_story_logits, load_headline_model

_MATCHING_FEATURES = ("found_share", "hiragana_share", "lead_share", "bigram_share")
HEADLINE_FEATURES = (*_MATCHING_FEATURES, "own_story", "other_story", "misfit", "exclaims")
_MAX_LOGIT = 6.0
_CONTEXT_BATCH_SIZE = 128


def run_checks(
    pairs: PairFeatures,
    fully: Array,
    for_fit: Array | None = None,
    house: House | None = None,
    review: Callable[[AuditContext, list[Finding]], list[Finding]] | None = None,
) -> list[list[Finding]]:
    """Return the findings of each row of `pairs`, however unlikely they are.

    Args:
        pairs: The headlines and their bodies.
        fully: A mask of the rows that get every check.
        for_fit: A mask of further rows that get only the checks that affect the fit.
        house: The newsroom's exceptions, whose findings are removed.
        review: Applied to each fully checked row's findings; the entailment model adds its own this way.
    """
    found: list[list[Finding]] = [[] for _ in fully]
    block = pairs.neighbor_context.queries.block
    contexts = pairs.iter_contexts(fully, for_fit)
    # One check runs over several headlines before the next, which keeps its code and patterns in the CPU's cache.
    while batch := list(islice(contexts, _CONTEXT_BATCH_SIZE)):
        fully_checked = [(row, context) for row, context in batch if not context.for_fit]
        for check in load_checks().values():
            for row, context in batch if check.unsupported else fully_checked:
                found[row] += check.find(context)
        if review:
            for row, context in fully_checked:
                found[row] = review(context, found[row])
        if house and (house.accepted or house.abbreviations):
            for row, context in batch:
                article, digest = (block[name][pairs.article[row]].as_py() for name in ("id", "digest"))
                found[row] = house.filter_findings(found[row], context, article, digest)
    return found


def find_unsupported(pairs: PairFeatures, house: House | None = None) -> Unsupported:
    """Return the unsupported numbers and names of all rows, without running the other checks."""
    rows = np.ones(len(pairs.article), np.bool_)
    return collect_unsupported(run_checks(pairs, ~rows, rows, house))


def iter_headline_features(pairs: PairFeatures, rows: Array, details: Unsupported) -> Iterator[dict[str, float]]:
    """Yield, for each of `rows`, the risk model's features of the headline as a whole.

    They come from the shipped headline model, which the risk model was fitted with, so a refitted one changes no flag.
    """
    model = load_headline_model(Settings())
    story = compute_story_logits(pairs.features, model)
    fit = details.compute_logits(story, model)
    columns = {name: pairs.features[rows, FEATURES.index(name)] for name in _MATCHING_FEATURES}
    columns |= {
        "own_story": np.clip(story[rows], 0, _MAX_LOGIT) / _MAX_LOGIT,
        "other_story": np.clip(-story[rows], 0, _MAX_LOGIT) / _MAX_LOGIT,
        "misfit": np.clip(-fit[rows], -_MAX_LOGIT, 2 * _MAX_LOGIT) / _MAX_LOGIT,
        "exclaims": np.asarray(pc.match_substring_regex(pairs.labels["headline"].take(rows), "[!?！？]")),
    }
    for values in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, values, strict=True))
