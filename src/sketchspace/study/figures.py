"""The paper's Figures 5 to 8 and 10."""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from sketchspace.common.types import Array
from sketchspace.study.protocol import CMC_RANKS, LAMBDAS
from sketchspace.study.results import Results
from sketchspace.study.rows import CHANCE
from sketchspace.study.tables import metric_title

# Publishers refuse Type 3 fonts, and a dollar in a method's name is no formula.
_STYLE: Any = {"pdf.fonttype": 42, "text.parse_math": False}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#a23c8c", "#b07d00", "#333333", "#2a9fd6")
_DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (6, 1, 1, 1, 1, 1)))
_MARKERS = "os^vDP<X>*xd1p+h2"


def figures(results: Results) -> list[tuple[str, str, dict[str, bytes]]]:
    """Each figure's name, its caption, and its files by suffix."""
    made = []
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        for name, caption, figure in _drawn(results):
            files = {}
            for kind, undated in (("pdf", {"CreationDate": None}), ("png", None)):
                figure.savefig(data := io.BytesIO(), format=kind, dpi=130, metadata=undated)
                files[kind] = data.getvalue()
            made.append((name, caption, files))
    return made


def _drawn(results: Results) -> Iterator[tuple[str, str, Figure]]:
    title = metric_title(results.metrics[0])
    yield "box-plots", f"{title} over the splits. Boxes span the quartiles.", _boxes(results)
    yield "cmc", "Cumulative match curves: mean acc@K over the splits.", _cmc(results)
    if _with_pr(results):
        caption = "Mean interpolated precision against recall, by label."
        yield "precision-recall", caption, _precision_recall(results)
    if results.lambdas:
        caption = "JFSSL's MAP over λ1 and λ2 on the first split, without PCA, on scaled features."
        yield "jfssl-lambdas", caption, _lambdas(results)


def _panels(results: Results) -> Figure:
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    for axes, title in zip(figure.subplots(1, 2, sharey=True), results.titles, strict=True):
        axes.set_title(title)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _boxes(results: Results) -> Figure:
    figure, metric, methods = _panels(results), results.metrics[0], results.methods[::-1]
    for direction, axes in enumerate(figure.axes):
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


def _cmc(results: Results) -> Figure:
    ranks = np.array(CMC_RANKS[: results.tested])
    curves = {
        method: [results.curves(method, side).mean(axis=0)[: len(ranks)] for side in (0, 1)]
        for method in results.methods
    }
    return _lines(results, ranks, curves, "K", "acc@K")


def _precision_recall(results: Results) -> Figure:
    curves = {
        m: [results.values(m, side, "pr").mean(axis=0) for side in (0, 1)]
        for m in _with_pr(results)
    }
    return _lines(results, np.linspace(0, 1, 11), curves, "Recall", "Precision")


def _with_pr(results: Results) -> list[str]:
    """Chance has no curve, nor has a row with pieces of version 1."""
    return [m for m in results.methods if all("pr" in split[m] for split in results.splits)]


def _lines(
    results: Results, x: Array, curves: dict[str, list[Array]], x_name: str, y_name: str
) -> Figure:
    """Each curve has a marker and dashes of its own, so that grey print tells them apart."""
    figure, every = _panels(results), max(1, len(x) // 5)
    for direction, axes in enumerate(figure.axes):
        for number, (method, both) in enumerate(curves.items()):
            style = {
                "color": _COLOURS[number % len(_COLOURS)],
                "linestyle": _DASHES[number % len(_DASHES)],
                "marker": _MARKERS[number % len(_MARKERS)],
                "markerfacecolor": "white" if number % 2 else None,
                "markevery": (number * 3 % every, every),
            }
            if method == CHANCE:
                style = {"color": "black", "linestyle": ":"}
            axes.plot(x, both[direction], linewidth=1.1, markersize=6, **style)  # type: ignore[arg-type]
        axes.set(xlabel=x_name, xlim=(x[0], x[-1]), ylim=(0, 1))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel(y_name)
    figure.legend(figure.axes[0].lines, list(curves), loc="outside right center", handlelength=3.5)
    return figure


def _lambdas(results: Results) -> Figure:
    figure, grid, names = _panels(results), np.array(results.lambdas), [f"{v:g}" for v in LAMBDAS]
    for direction, axes in enumerate(figure.axes):
        axes.imshow(
            grid[..., direction], "viridis", vmin=grid.min(), vmax=grid.max(), aspect="auto"
        )
        for (row, column), value in np.ndenumerate(grid[..., direction]):
            colour = "black" if value > (grid.min() + grid.max()) / 2 else "white"
            axes.text(column, row, f"{value:.3f}", color=colour, ha="center", va="center", size=8)
        axes.set_xticks(range(len(names)), names)
        axes.set_yticks(range(len(names)), names)
        axes.set_xlabel("λ2 (graph)")
    figure.axes[0].set_ylabel("λ1 (feature selection)")
    return figure
