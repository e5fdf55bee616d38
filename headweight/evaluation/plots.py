"""Draw an evaluation as PNG files."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from headweight.evaluation.api import Evaluation
from headweight.evaluation.audit import AuditMetrics
from headweight.evaluation.bootstrap import Estimate
from headweight.evaluation.matching import MatchTable
from headweight.evaluation.summaries import RATIOS, SummaryTable, Sweep

_COLOURS = {"fitted": "#0072b2", "lead": "#d55e00"}
_DEFAULT_COLOUR = "#666666"


def save_plots(result: Evaluation, output_directory: Path) -> None:
    """Write one file for each part of `result` to `output_directory`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, figure in _draw_figures(result):
        figure.savefig(output_directory / f"{name}.png", dpi=120)


def _draw_figures(result: Evaluation) -> Iterator[tuple[str, Figure]]:
    if result.matching:
        yield "headlines", _plot_matching(result.matching)
    if result.audit:
        yield "audit", _plot_calibration(result.audit)
    if result.summaries:
        yield "summaries", _plot_summaries(result.summaries.tables[0])
        yield "neighbors", _plot_sweep(result.summaries.sweep)


def _plot_matching(tables: dict[str, MatchTable]) -> Figure:
    panels = {f"{name}: {table.candidates:,} headlines": table.accuracy for name, table in tables.items()}
    return _plot_panels("How often an article's own headline is picked", "accuracy", panels)


def _plot_summaries(table: SummaryTable) -> Figure:
    panels = {
        f"{length} of the characters": {method: scores[length] for method, scores in table.scores.items()}
        for length in RATIOS
    }
    return _plot_panels(f"Summaries at equal length, {table.articles:,} articles", table.measure, panels)


def _plot_panels(title: str, measure: str, panels: Mapping[str, Mapping[str, Estimate]]) -> Figure:
    """Draw one panel for each entry of `panels`, with a row for each method and its 95% interval."""
    figure = Figure((11, 1.8 + 0.25 * max(map(len, panels.values()))), layout="constrained")
    figure.suptitle(title)
    for axes, (name, scores) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        colours = [_COLOURS.get(method, _DEFAULT_COLOUR) for method in scores]
        values, lows, highs = _stack_estimates(scores.values())
        axes.hlines(range(len(scores)), lows, highs, colours)
        axes.scatter(values, range(len(scores)), color=colours, zorder=3)
        axes.set_yticks(range(len(scores)), list(scores))
        axes.set(title=name, xlabel=measure, ylim=(len(scores) - 0.5, -0.5))
        axes.locator_params("x", nbins=5)
        axes.grid(alpha=0.3)
    return figure


def _plot_sweep(sweep: Sweep) -> Figure:
    figure, axes = _create_axes(f"Summaries at {sweep.length}, by the size of Ds")
    sizes = list(sweep.scores["fitted"])
    for method, scores in sweep.scores.items():
        values, lows, highs = _stack_estimates(scores.values())
        axes.plot(sizes, values, "o-", label=method)
        axes.fill_between(sizes, lows, highs, alpha=0.15)
    axes.set(xscale="log", xlabel="articles in Ds", ylabel=sweep.measure)
    axes.set_xticks(sizes, list(map(str, sizes)))
    axes.minorticks_off()
    figure.legend(loc="outside lower center", ncols=len(sweep.scores), frameon=False)
    return figure


def _plot_calibration(audit: AuditMetrics) -> Figure:
    figure, axes = _create_axes("Calibration of the audit")
    axes.plot([0, 1], [0, 1], ":", color=_DEFAULT_COLOUR, label="perfect")
    axes.plot(*zip(*((item.fit, item.true_share) for item in audit.calibration), strict=True), "o-", label="measured")
    axes.set(xlabel="fit", ylabel="share of headlines that are true")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def _create_axes(title: str) -> tuple[Figure, Axes]:
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.add_subplot(title=title)
    axes.grid(alpha=0.3)
    return figure, axes


def _stack_estimates(estimates: Iterable[Estimate]) -> np.ndarray:
    """Return the values, the lower bounds and the upper bounds as three rows."""
    return np.array([(item.value, item.low, item.high) for item in estimates]).T
