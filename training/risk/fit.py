"""Fit the risk model: for each kind of finding, logistic regressions for its risk and for its suggestion.

Each finding is one observation. It is positive if it covers what a label changed, and negative in a correct headline.
The calibration and the thresholds come from cross-validation, because a model is overconfident on its training data.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from headweight.auditing.checks import load_checks
from headweight.auditing.finding import STORY, SURE, Finding
from headweight.auditing.risk import ERROR_PRIOR, RISK_MODEL, RiskModel
from headweight.auditing.suggestions import apply_suggestions
from headweight.base.arrays import Array
from headweight.corpus.analyze import hash_strings
from headweight.text.folding import fold_strings
from headweight.text.quantities import find_numeric_mentions
from headweight.text.vocabulary import get_synonyms
from training.corpora import CORPORA
from training.risk.examples import Example, Headline, build_examples
from training.risk.regression import Regression
from training.workspace import Workspace

FOLD_COUNT = 5
PUBLISHED_FLAG_RATE = 0.02
# By the strict test of `_restores_faithful`, and before the tests of `auditing/suggestions.py`, which raise it.
SUGGESTION_PRECISION = 0.93
# The weight of a finding by its headline's origin. All errors together weigh `ERROR_WEIGHT` times the correct ones.
ORIGIN_WEIGHTS = {
    "faithful": 0.12,
    "published": 1.0,
    "unsound": 0.0,
    "other outlet": 0.15,
    "swapped": 0.13,
    "altered": 0.6,
}
ERROR_WEIGHT = 0.2
# Published hard news sets the threshold, so a false positive there costs the most recall.
HARD_NEWS_WEIGHT = 7.5
HARD_NEWS_SWAP_WEIGHT = 5.0


class Observations(NamedTuple):
    """The findings of the kinds that have features, as parallel arrays."""

    findings: list[Finding]
    example_index: Array
    is_error: Array
    weight: Array
    fold: Array


def fit_model(workspace: Workspace) -> None:
    """Fit `risk.json`. Print the cross-validated flag rates, and the recall without each kind of finding."""
    examples = build_examples(workspace)
    model, risks = fit_risk_model(examples)
    click.echo(f"threshold {model.flag_above}; risk without a finding {model.unseen}")
    is_flagged = np.max(list(risks.values()), axis=0) >= model.flag_above
    flags: dict[str, list[bool]] = {}
    for (headline, *_), flag in zip(examples, is_flagged, strict=True):
        flags.setdefault(f"{headline.corpus}, {headline.origin}", []).append(flag)
        if headline.origin == "wrong":
            flags.setdefault(f"wrong, {headline.label['kind']}", []).append(flag)
    for group, group_flags in sorted(flags.items()):
        click.echo(f"{group:32} {np.mean(group_flags):6.1%} of {len(group_flags):,}")
    is_wrong = np.array([example.headline.origin == "wrong" for example in examples])
    for removed in ("nothing", *sorted(risks)):
        risk = np.max([values for kind, values in risks.items() if kind != removed], axis=0)
        click.echo(f"without {removed:24} {np.mean(risk[is_wrong] >= _find_threshold(examples, risk)):6.1%} of errors")
    workspace.save_model(model, RISK_MODEL)


def fit_risk_model(examples: list[Example]) -> tuple[RiskModel, dict[str, Array]]:
    """Return the model, and by kind of finding, the cross-validated risk of each example."""
    observations = _build_observations(examples)
    findings, example_index, is_error, weight, fold = observations
    features = [
        {**f.features, **examples[row].headline_features} for f, row in zip(findings, example_index, strict=True)
    ]
    regression = Regression([finding.kind for finding in findings], features)
    log_odds = regression.cross_validate(is_error, weight, fold)

    max_log_odds = np.full(len(examples), -20.0)
    np.maximum.at(max_log_odds, example_index, log_odds)
    scale, shift, unseen = _calibrate(max_log_odds, np.array([example.headline.origin for example in examples]))
    by_kind = {kind: np.full(len(examples), -50.0) for kind in load_checks()}
    for finding, row, value in zip(findings, example_index, scale * log_odds + shift, strict=True):
        by_kind[finding.kind][row] = max(by_kind[finding.kind][row], value)
    for row, example in enumerate(examples):
        for finding in example.findings:
            if not (check := load_checks()[finding.kind]).features or finding.features.get(SURE):
                by_kind[finding.kind][row] = max(by_kind[finding.kind][row], check.log_odds)
    risks = {kind: unseen + (1 - unseen) * expit(values) for kind, values in by_kind.items()}
    threshold = _find_threshold(examples, np.max(list(risks.values()), axis=0))
    weights = regression.to_weights(scale * regression.fit(is_error, weight), shift)
    return RiskModel(weights, threshold, round(unseen, 4), *_fit_suggestions(examples, observations)), risks


def covers_edit(finding: Finding, label: Mapping[str, Any]) -> bool:
    """Return whether `finding`, in the label's wrong headline, is about the characters that the label changed."""
    old, new = label["old"], label["new"]
    prefix = _measure_common_prefix(old, new)
    suffix = _measure_common_prefix(old[prefix:][::-1], new[prefix:][::-1])
    offset = label["faithful"].index(old)
    start, end = offset + prefix, offset + len(new) - suffix
    # These kinds mark a predicate, and the edit is to the words after it.
    tolerance = 2 if finding.kind in ("negation", "hedge", "understated") else int(start == end)
    is_swap = label["kind"] == "role" and (sorted(old) == sorted(new) or len(set(old) & set(new)) > 4)
    is_relevant = is_swap if finding.kind == "role" else finding.kind != STORY
    return is_relevant and finding.start < end + tolerance and finding.end > start - tolerance


def _measure_common_prefix(first: str, second: str) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _build_observations(examples: list[Example]) -> Observations:
    headlines = [example.headline for example in examples]
    correct = (
        ORIGIN_WEIGHTS[h.origin] * _get_corpus_weight(h) for h in headlines if h.origin in ("faithful", "published")
    )
    # A kind of label weighs as the square root of its count, so that the rare kinds are learned too.
    counts = Counter(headline.label["kind"] for headline in headlines if headline.origin == "wrong")
    unit = ERROR_WEIGHT * sum(correct) / sum(count**0.5 for count in counts.values())
    error_weights = {kind: unit / count**0.5 for kind, count in counts.items()}
    pairs = [
        (row, f) for row, example in enumerate(examples) for f in example.findings if load_checks()[f.kind].features
    ]
    example_index = np.array([row for row, _ in pairs])
    return Observations(
        [finding for _, finding in pairs],
        example_index,
        np.array([headline.origin in ("wrong", "swapped", "altered") for headline in headlines])[example_index],
        np.array([_compute_weight(examples[row], finding, error_weights) for row, finding in pairs]),
        (hash_strings([headline.id for headline in headlines]) % FOLD_COUNT)[example_index],
    )


def _get_corpus_weight(headline: Headline) -> float:
    return HARD_NEWS_WEIGHT if (headline.corpus, headline.origin) == ("wikinews", "published") else 1.0


def _compute_weight(example: Example, finding: Finding, error_weights: dict[str, float]) -> float:
    """Return the sample weight of `finding`, which is 0 where its label is unknown."""
    corpus, _, text, origin, label = example.headline
    if origin == "wrong":
        return error_weights[label["kind"]] * covers_edit(finding, label)
    weight = ORIGIN_WEIGHTS[origin] * _get_corpus_weight(example.headline)
    if origin == "swapped":
        # Features have teasers for headlines, so a low fit must count for more in hard news.
        return weight * (finding.kind == STORY) * (HARD_NEWS_SWAP_WEIGHT if corpus == "wikinews" else 1)
    if origin == "altered":
        is_altered = text[finding.start : finding.end] not in label["faithful"]
        return weight * (is_altered and finding.kind == "number" and "counterpart" in finding.features)
    if origin == "other outlet":
        # It may state facts that this body lacks, so it is a negative only for the other kinds.
        is_on_topic = example.headline_features["own_story"] > 0.2
        return weight * (is_on_topic and finding.kind not in (STORY, "name", "number", "unit"))
    return weight


def _fit_suggestions(examples: list[Example], observations: Observations) -> tuple[dict[str, dict[str, float]], float]:
    """Return the weights of the suggestion model, and the log odds from which it reaches `SUGGESTION_PRECISION`.

    A suggestion is right if it restores the faithful headline. In a correct headline, every suggestion is wrong.
    """
    pairs = zip(observations.findings, observations.example_index, observations.weight, strict=True)
    rows = [
        i
        for i, (f, row, weight) in enumerate(pairs)
        if f.suggestion and weight and examples[row].headline.origin in ("wrong", "faithful", "published")
    ]
    findings = [observations.findings[row] for row in rows]
    headlines = [examples[index].headline for index in observations.example_index[rows]]
    is_right = np.array(list(map(_restores_faithful, headlines, findings)))
    regression = Regression([finding.kind for finding in findings], [finding.features for finding in findings])
    weight = np.array([_get_corpus_weight(headline) for headline in headlines])
    log_odds = regression.cross_validate(is_right, weight, observations.fold[rows])
    order = np.argsort(-log_odds)
    precision = np.cumsum(is_right[order]) / np.arange(1, len(order) + 1)
    count = np.flatnonzero(precision >= SUGGESTION_PRECISION).max()
    click.echo(f"{count + 1:,} suggestions are offered, of which {is_right[order[: count + 1]].sum():,} are right")
    return regression.to_weights(regression.fit(is_right, weight)), round(float(log_odds[order[count]]), 2)


def _restores_faithful(headline: Headline, finding: Finding) -> bool:
    """Return whether the suggestion gives the faithful headline, but for synonyms and the way numbers are written."""
    if headline.origin != "wrong":
        return False
    texts = [apply_suggestions(headline.text, [finding]), headline.label["faithful"], finding.suggestion or ""]
    corrected, faithful, suggestion = fold_strings(texts)
    if any(corrected.replace(suggestion, word) == faithful for word in (suggestion, *get_synonyms(suggestion))):
        return True
    values, expected = ([each.amount.value for each in find_numeric_mentions(text)] for text in (corrected, faithful))
    is_number = headline.label["kind"].startswith("number") and len(values) == len(expected)
    return is_number and all(
        a == b or (b > 999 and abs(a - b) < 0.1 * b) for a, b in zip(values, expected, strict=True)
    )


def _find_threshold(examples: list[Example], risks: Array) -> float:
    """Return the lowest risk that flags at most `PUBLISHED_FLAG_RATE` of each corpus's published headlines."""
    corpus = np.array([h.corpus if h.origin in ("published", "unsound") else "" for h, *_ in examples])
    return round(float(max(np.quantile(risks[corpus == name], 1 - PUBLISHED_FLAG_RATE) for name in CORPORA)), 3)


def _calibrate(log_odds: Array, origin: Array) -> tuple[float, float, float]:
    """Return the scale and shift of `log_odds`, and the risk without a finding, if `ERROR_PRIOR` of all are wrong."""
    is_error, is_correct = origin == "wrong", np.isin(origin, ("faithful", "published"))
    weight = is_error * ERROR_PRIOR / is_error.sum() + is_correct * (1 - ERROR_PRIOR) / is_correct.sum()

    def compute_loss(values: Array) -> float:
        risk = expit(values[2]) + (1 - expit(values[2])) * expit(values[0] * log_odds + values[1])
        return float(-weight @ np.log(np.where(is_error, risk, 1 - risk) + 1e-12))

    scale, shift, unseen = minimize(compute_loss, np.array([1.0, 0.0, -3.5]), method="Nelder-Mead", tol=1e-6).x
    return float(scale), float(shift), float(expit(unseen))
