"""Fit `combination.json`, which weighs the tuned model against the checks, on the development articles."""

import random
import shelve
from functools import partial

import click
import numpy as np
import xxhash
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from headweight.auditing.entailment.model import CHECKED, COMBINATION, Combination, DeepModel, build_features
from headweight.auditing.entailment.scorers import TUNING, load_scorer
from headweight.auditing.entailment.scores import ENTAILMENT, TokenScores, attach_scores
from headweight.auditing.finding import MEANING, STORY
from headweight.auditing.risk import BIAS, ERROR_PRIOR, RiskModel, compute_log_odds, compute_risk, load_risk_model
from headweight.base.arrays import Array
from headweight.base.settings import ENTAILMENT_MODEL, Settings
from training.corpora import CORPORA
from training.entailment.examples import is_development
from training.risk.examples import Example, Headline, build_examples
from training.workspace import Workspace

PUBLISHED_FLAG_RATE = 0.02
FAITHFUL_FLAG_RATE = 0.03
# Of each corpus. The model takes a quarter of a second for each.
_MAX_HEADLINES = {"published": 350, "unsound": 20, "faithful": 120, "wrong": 200, "swapped": 20}
_SWAPPED_WEIGHT = 0.3
_UNSEEN = 0.01


def fit_model(workspace: Workspace) -> None:
    """Fit the file, and print its flag rates. The model's scores are cached in the work directory."""

    def select_headlines(headlines: list[Headline]) -> list[Headline]:
        held_out = [headline for headline in headlines if is_development(headline.id)]
        random.Random(workspace.seed).shuffle(held_out)
        groups = ([row for row in held_out if row.origin == origin][:count] for origin, count in _MAX_HEADLINES.items())
        return [headline for group in groups for headline in group]

    cache_path = workspace.work_directory / f"deep-scores-{xxhash.xxh3_64_hexdigest(TUNING.read_bytes())}"
    with shelve.open(str(cache_path)) as cache:
        examples = build_examples(workspace, select_headlines, partial(attach_scores, partial(_score_tokens, cache)))
    risk_model = load_risk_model(Settings())
    origins, corpora = np.array([(headline.origin, headline.corpus) for headline, *_ in examples]).T
    weights = _fit_weights(examples, origins, risk_model)
    risks = _compute_risks(examples, risk_model, weights)
    is_published = np.isin(origins, ("published", "unsound"))
    thresholds = [np.quantile(risks[is_published & (corpora == name)], 1 - PUBLISHED_FLAG_RATE) for name in CORPORA]
    threshold = float(max(np.quantile(risks[origins == "faithful"], 1 - FAITHFUL_FLAG_RATE), *thresholds))
    for origin, corpus in sorted(set(zip(origins, corpora, strict=True))):
        flags = risks[(origins == origin) & (corpora == corpus)] >= threshold
        click.echo(f"{f'{origin}, {corpus}':32} {flags.mean():6.1%} of {len(flags):,}")
    workspace.save_model(Combination(weights, round(threshold, 3), _UNSEEN), COMBINATION)


def _score_tokens(cache: shelve.Shelf[TokenScores], headline: str, sentences: list[str]) -> TokenScores:
    key = xxhash.xxh3_128_hexdigest("\0".join([headline, *sentences]).encode())
    if key not in cache:
        cache[key] = load_scorer(ENTAILMENT_MODEL).score_tokens(headline, sentences)
    return cache[key]


def _fit_weights(examples: list[Example], origins: Array, risk_model: RiskModel) -> dict[str, float]:
    """A headline is wrong if any of its findings is, so its odds are the sum of theirs."""
    columns = {f"{kind}.{BIAS}": index for index, kind in enumerate(sorted({*risk_model.weights, MEANING}))}
    observations = [
        (row, build_features(finding, compute_log_odds(finding, headline_features, risk_model), headline_features))
        for row, (_, findings, headline_features) in enumerate(examples)
        for finding in findings
        if ENTAILMENT in finding.features and f"{finding.kind}.{BIAS}" in columns
    ]
    cells = [
        (value, index, columns.setdefault(name, len(columns)))
        for index, (_, features) in enumerate(observations)
        for name, value in features.items()
    ]
    values, *indices = zip(*cells, strict=True)
    matrix = sparse.csr_matrix((values, indices), (len(observations), len(columns)))
    rows = np.array([row for row, _ in observations])
    is_error = np.isin(origins, ("wrong", "swapped"))
    weight = np.select([origins == "swapped", origins == "unsound"], [_SWAPPED_WEIGHT, 0.0], 1.0)
    # The penalty pulls towards believing the checks, and the model, about their own findings.
    prior = np.array([float(name in (CHECKED, f"{STORY}.{CHECKED}", f"{MEANING}.{ENTAILMENT}")) for name in columns])
    penalty = np.array([_get_penalty(name) for name in columns])
    shift = np.log(np.sum(origins == "wrong") / np.sum(~is_error) * (1 - ERROR_PRIOR) / ERROR_PRIOR)

    def compute_loss(coefficients: Array) -> tuple[float, Array]:
        finding_odds = np.exp(np.minimum(matrix @ coefficients + shift, 50))
        odds = np.bincount(rows, finding_odds, len(examples)) + _UNSEEN * np.exp(shift)
        gradient = (weight * (expit(np.log(odds)) - is_error) / odds)[rows] * finding_odds
        loss = weight @ (np.log1p(odds) - is_error * np.log(odds)) + penalty @ (coefficients - prior) ** 2
        return loss, matrix.T @ gradient + 2 * penalty * (coefficients - prior)

    solution = minimize(compute_loss, prior, jac=True, method="L-BFGS-B").x
    return {name: round(float(value), 3) for name, value in sorted(zip(columns, solution, strict=True))}


def _get_penalty(name: str) -> float:
    kind, _, feature = name.rpartition(".")
    if kind in ("", MEANING, STORY):
        return 0.05 if feature == BIAS else 1.0
    return 2.0 if feature == BIAS else 30.0


def _compute_risks(examples: list[Example], risk_model: RiskModel, weights: dict[str, float]) -> Array:
    model = DeepModel(ENTAILMENT_MODEL, Combination(weights, 0.0, _UNSEEN))
    risks = []
    for _, findings, headline_features in examples:
        rule_log_odds = [compute_log_odds(finding, headline_features, risk_model) for finding in findings]
        log_odds = model.compute_log_odds(findings, rule_log_odds, headline_features)
        risks.append(compute_risk(max(log_odds, default=-50), _UNSEEN))
    return np.array(risks)
