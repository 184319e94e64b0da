"""Drawing the study's figures: the paper's 5 to 8, and 10."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from sketchspace.common.types import Array
from sketchspace.model.protocol import STEPS
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.drawing import STYLE, Drawn, saved
from sketchspace.study.formatting import metric_title
from sketchspace.study.protocol import LAMBDAS
from sketchspace.study.results import BOTH, Results
from sketchspace.study.rows import CHANCE
from sketchspace.study.scoring import CMC_RANKS

# More curves than these cannot be told apart in one panel, least of all in grey.
_LINES: tuple[dict[str, Any], ...] = (
    {"color": "#111111", "linestyle": "-", "marker": "o"},
    {"color": "#0072b2", "linestyle": "--", "marker": "s", "markerfacecolor": "white"},
    {"color": "#d55e00", "linestyle": "-.", "marker": "^"},
    {"color": "#007a59", "linestyle": (0, (1, 1)), "marker": "D", "markerfacecolor": "white"},
)


@rc_context(STYLE)
def figures(results: Results, tests: Comparisons) -> list[Drawn]:
    drawn, title = [], metric_title(results.main_metrics[0])
    if not results.study.single:
        caption = f"{title} over the splits. Boxes span the quartiles."
        drawn.append(saved("box-plots", caption, _boxes(results)))
    elif tests.intervals:
        caption = f"{title}, with its 95% interval. The dotted line is chance."
        drawn.append(saved("intervals", caption, _intervals(results, tests)))
    others = " Faint lines are the other rows." * (len(results.rows) > len(_LINES))
    figure = _curves(
        results,
        "cmc",
        np.array(CMC_RANKS[: results.study.split(0).protocols[results.shown[0]].partners.shape[1]]),
        "K",
        "acc@K",
    )
    drawn.append(saved("cmc", f"Cumulative match curves: mean acc@K.{others}", figure))
    if _having(results, "pr"):
        caption = f"Mean interpolated precision against recall, by label.{others}"
        figure = _curves(results, "pr", np.linspace(0, 1, 11), "Recall", "Precision")
        drawn.append(saved("precision-recall", caption, figure))
    if results.study.views.unfinished:
        caption = (
            f"The rank of a sketch's own photo as it is drawn. The areas are m@A and m@B.{others}"
        )
        drawn.append(saved("on-the-fly", caption, _on_the_fly(results)))
    return drawn


@rc_context(STYLE)
def sweep_figure(results: Results, grid: Array) -> Drawn:
    figure, names = _panels(results.titles[:BOTH]), [f"{weight:g}" for weight in LAMBDAS]
    low, high = grid.min(), grid.max()
    for direction, axes in enumerate(figure.axes):
        axes.imshow(grid[..., direction], "viridis", vmin=low, vmax=high, aspect="auto")
        for (row, column), value in np.ndenumerate(grid[..., direction]):
            colour = "black" if value > (low + high) / 2 else "white"
            axes.text(column, row, f"{value:.3f}", color=colour, ha="center", va="center", size=8)
        axes.set_xticks(range(len(names)), names)
        axes.set_yticks(range(len(names)), names)
        axes.set_xlabel("λ2 (graph)")
    figure.axes[0].set_ylabel("λ1 (feature selection)")
    caption = "JFSSL's MAP over λ1 and λ2 on the first split, without PCA, on scaled features."
    return saved("jfssl-lambdas", caption, figure)


def _panels(titles: Sequence[str], rows: int = 1, height: float = 4.6) -> Figure:
    """A column for each title."""
    figure = Figure(figsize=(3 + 4 * len(titles), height), layout="constrained")
    figure.subplots(rows, len(titles), sharex=True, sharey=True)
    for axes, title in zip(figure.axes, titles, strict=False):
        axes.set_title(title)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _intervals(results: Results, tests: Comparisons) -> Figure:
    methods, metric = list(results.rows)[::-1], results.main_metrics[0]
    sides, places = results.sides(metric)[:BOTH], range(len(methods))
    figure = _panels([results.titles[side] for side in sides], height=1.2 + 0.3 * len(methods))
    for direction, axes in zip(sides, figure.axes, strict=True):
        low, high = np.transpose([tests.intervals[m, (direction, metric)] for m in methods])
        axes.hlines(places, low, high, "#1d4f91")
        axes.plot([results.values(m, direction, metric) for m in methods], places, "ko")
        axes.axvline(results.values(CHANCE, direction, metric)[0], color="black", linestyle=":")
        axes.set(xlabel=metric_title(metric), ylim=(-0.7, len(methods) - 0.3))
        axes.grid(alpha=0.3)
    figure.axes[0].set_yticks(places, methods)
    return figure


def _boxes(results: Results) -> Figure:
    metric, methods = results.main_metrics[0], results.methods[::-1]
    sides = results.sides(metric)[:BOTH]
    figure = _panels([results.titles[side] for side in sides], height=1.2 + 0.25 * len(methods))
    for direction, axes in zip(sides, figure.axes, strict=True):
        axes.boxplot(
            [results.values(method, direction, metric) for method in methods],
            orientation="horizontal",
            patch_artist=True,
            boxprops={"facecolor": "#d5e3f7"},
            medianprops={"color": "#1d4f91"},
            flierprops={"marker": "+", "markeredgecolor": "#c22"},
        )
        axes.set_xlabel(metric_title(metric))
        axes.grid(axis="x", alpha=0.3)
    figure.axes[0].set_yticks(range(1, len(methods) + 1), methods)
    return figure


def _having(results: Results, curve: str) -> list[str]:
    """Chance has no precision-recall curve, nor has a row with pieces of version 1."""
    return [m for m in results.methods if all(curve in run for run in results.runs(m))]


def _curves(results: Results, curve: str, x: Array, x_name: str, y_name: str) -> Figure:
    curves = {
        method: [
            results.values(method, side, curve).mean(axis=0)[: len(x)] for side in results.shown
        ]
        for method in _having(results, curve)
    }
    return _lines(curves, [results.titles[side] for side in results.shown], x, x_name, y_name)


def _on_the_fly(results: Results) -> Figure:
    curves = {m: list(100 * results.values(m, 0, "curves").mean(axis=0)) for m in results.rows}
    drawn, titles = np.arange(1, STEPS + 1) * 100 / STEPS, ("Ranking percentile", "1 / rank")
    return _lines(curves, titles, drawn, "Strokes drawn (%)", "Mean (%)")


def _lines(
    curves: dict[str, list[Array]], titles: Sequence[str], x: Array, x_name: str, y_name: str
) -> Figure:
    """A few curves to a panel, in front of all the others. A method has one for each title."""
    methods, every = [method for method in curves if method != CHANCE], max(1, len(x) // 5)
    sets = np.array_split(methods, -(-len(methods) // len(_LINES)))
    figure = _panels(titles, len(sets), 1.8 + 2.3 * len(sets))
    for number, axes in enumerate(figure.axes):
        named, direction = sets[number // len(titles)].tolist(), number % len(titles)
        for method in sorted(set(methods) - set(named)):
            axes.plot(x, curves[method][direction], color="#d8d8d8", linewidth=0.7)
        lines = []
        for place, (method, style) in enumerate(zip(named, _LINES, strict=False)):
            marked = place * every // len(_LINES), every
            lines += axes.plot(x, curves[method][direction], lw=1.3, markevery=marked, **style)
        if CHANCE in curves:
            lines += axes.plot(x, curves[CHANCE][direction], ":", color="#666666", linewidth=1)
        if direction == len(titles) - 1:
            names = [*named, CHANCE][: len(lines)]
            axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=3.5)
        axes.set(xlabel=x_name, ylabel=y_name, xlim=(x[0], x[-1]))
        axes.label_outer()
        axes.grid(alpha=0.2)
    return figure
