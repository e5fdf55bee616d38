"""Print an evaluation as tables."""

from typing import get_args

from headweight.base.settings import View, Weighting
from headweight.cli.terminal import print_lines, print_table
from headweight.evaluation.api import Evaluation
from headweight.evaluation.audit import AuditMetrics
from headweight.evaluation.bootstrap import Estimate
from headweight.evaluation.comparisons import Comparison
from headweight.evaluation.matching import ERROR_KINDS, METHODS, MatchTable
from headweight.evaluation.slips import SlipMetrics
from headweight.evaluation.summaries import PUBLISHED_WEIGHTINGS, RATIOS, SummaryTable, Sweep

_INDENT = "  "


def show_evaluation(result: Evaluation) -> None:
    """Print every part of `result` that was measured, and its notes."""
    measured = "all of them" if result.held_out is None else f"the test split of {result.held_out:,}"
    print_lines(
        f"headweight {result.version} on {result.articles:,} articles, measuring {measured}",
        f"tokenizer {result.tokenizer}; Ds of {result.settings.neighbors.neighbor_count + 1}"
        f" by {result.settings.neighbors.retrieval}; models: {result.settings.model or 'shipped'}",
        f"Brackets hold 95% intervals from {result.resamples:,} resamples of the articles, seed {result.seed}.",
    )
    if result.matching:
        _show_matching(result.matching)
    if result.audit:
        _show_audit(result.audit)
    if result.slips:
        _show_slips(result.slips)
    if result.summaries:
        for table in result.summaries.tables:
            _show_summaries(table)
        _show_sweep(result.summaries.sweep)
        for comparison in result.summaries.comparisons:
            _show_comparison(comparison)
    if result.notes:
        print_lines("", "Notes", *(f"{_INDENT}- {note}" for note in result.notes))


def format_estimate(estimate: Estimate | None) -> str:
    """Format a value with its interval, or `-` for None."""
    return "-" if estimate is None else f"{estimate.value:.3f} [{estimate.low:.3f}, {estimate.high:.3f}]"


def _show_matching(tables: dict[str, MatchTable]) -> None:
    print_lines("", "Headlines: how often an article's own is picked")
    sizes = ["articles / headlines", *(f"{table.articles:,} / {table.candidates:,}" for table in tables.values())]
    rows = [[method, *(format_estimate(table.accuracy[method]) for table in tables.values())] for method in METHODS]
    print_table(["pool", *tables], [sizes, *rows], _INDENT)
    print_lines("", f"Headlines: errors, as {' / '.join(kind.replace('_', ' ') for kind in ERROR_KINDS)}")
    rows = [
        [method, *(" / ".join(str(table.errors[method][kind]) for kind in ERROR_KINDS) for table in tables.values())]
        for method in METHODS
    ]
    print_table(["pool", *tables], rows, _INDENT)


def _show_audit(metrics: AuditMetrics) -> None:
    print_lines("", "Audit: the share of headlines flagged")
    rows = [
        [case.replace("_", " "), count, format_estimate(metrics.flagged.get(case))]
        for case, count in metrics.cases.items()
    ]
    print_table(["headline", "cases", "flagged"], rows, _INDENT)
    print_lines(
        f"{_INDENT}AUROC, true against swapped: {format_estimate(metrics.auroc)}",
        f"{_INDENT}calibration error: {metrics.calibration_error:.3f}",
    )


def _show_slips(metrics: SlipMetrics) -> None:
    if metrics.without_llm:
        _show_slips(metrics.without_llm)
    checker = "Audit with the language model" if metrics.without_llm else "Audit"
    print_lines("", f"{checker}: the share of labelled slips caught")
    rows = [[kind, count, format_estimate(metrics.caught[kind])] for kind, count in metrics.slips.items()]
    print_table(["kind", "slips", "caught"], rows, _INDENT)
    print_lines(
        f"{_INDENT}false alarms, on {metrics.faithful:,} faithful headlines: {format_estimate(metrics.false_alarms)}",
        f"{_INDENT}slips caught whose evidence is the labelled sentence: {format_estimate(metrics.evidence)}",
    )


def _show_summaries(table: SummaryTable) -> None:
    headlines = "with" if table.headlines else "without"
    print_lines("", f"Summaries: {table.measure} at equal length, {headlines} headlines, {table.articles:,} articles")
    rows = [
        [method, *map(format_estimate, table.scores[method].values())]
        for method in table.scores
        if method not in PUBLISHED_WEIGHTINGS
    ]
    rows.append(["fitted / lead", *(format_estimate(table.fitted_over_lead.get(length)) for length in RATIOS)])
    print_table(["length", *RATIOS], rows, _INDENT)
    if PUBLISHED_WEIGHTINGS.keys() <= table.scores.keys():
        for length in RATIOS:
            print_lines("")
            rows = [
                [weighting, *(format_estimate(table.scores[f"{weighting} {view}"][length]) for view in get_args(View))]
                for weighting in get_args(Weighting)
            ]
            print_table([f"at {length}", *get_args(View)], rows, _INDENT)


def _show_comparison(metrics: Comparison) -> None:
    size = f"{metrics.characters:.0f} characters, {metrics.articles:,} articles"
    print_lines("", f"Summaries: at the length of {metrics.name}, {size}")
    measures = list(metrics.scores["lead"])
    rows = [[method, *map(format_estimate, scores.values())] for method, scores in metrics.scores.items()]
    rows.append([f"{metrics.name} / lead", *(format_estimate(metrics.over_lead.get(measure)) for measure in measures)])
    print_table(["measure", *measures], rows, _INDENT)


def _show_sweep(sweep: Sweep) -> None:
    print_lines("", f"Summaries: {sweep.measure} at {sweep.length}, by the size of Ds")
    rows = [
        [size, *(format_estimate(scores[size]) for scores in sweep.scores.values())] for size in sweep.scores["fitted"]
    ]
    print_table(["size", *sweep.scores], rows, _INDENT)
