"""Drawing the study's figures: the paper's 5 to 8, and 10."""

import io
import warnings
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from sketchspace.common.types import Array
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.protocol import LAMBDAS
from sketchspace.study.results import Results
from sketchspace.study.rows import CHANCE
from sketchspace.study.scoring import CMC_RANKS
from sketchspace.study.tables import metric_title

# Publishers refuse Type 3 fonts, and a dollar in a method's name is no formula.
_STYLE: Any = {"pdf.fonttype": 42, "text.parse_math": False}
# More curves than these cannot be told apart in one panel, least of all in grey.
_LINES: tuple[dict[str, Any], ...] = (
    {"color": "#111111", "linestyle": "-", "marker": "o"},
    {"color": "#0072b2", "linestyle": "--", "marker": "s", "markerfacecolor": "white"},
    {"color": "#d55e00", "linestyle": "-.", "marker": "^"},
    {"color": "#007a59", "linestyle": (0, (1, 1)), "marker": "D", "markerfacecolor": "white"},
)


class Drawn(NamedTuple):
    name: str
    caption: str
    png: bytes
    pdf: bytes

    @property
    def files(self) -> dict[str, bytes]:
        return {f"figures/{self.name}.png": self.png, f"figures/{self.name}.pdf": self.pdf}


@rc_context(_STYLE)
def figures(results: Results, tests: Comparisons) -> list[Drawn]:
    drawn, title = [], metric_title(results.metrics[0])
    if not results.study.single:
        caption = f"{title} over the splits. Boxes span the quartiles."
        drawn.append(_drawn("box-plots", caption, _boxes(results)))
    elif tests.intervals:
        caption = f"{title}, with its 95% interval. The dotted line is chance."
        drawn.append(_drawn("intervals", caption, _intervals(results, tests)))
    others = " Faint lines are the other rows." * (len(results.rows) > len(_LINES))
    figure = _curves(results, "cmc", np.array(CMC_RANKS[: results.tested]), "K", "acc@K")
    drawn.append(_drawn("cmc", f"Cumulative match curves: mean acc@K.{others}", figure))
    if _having(results, "pr"):
        caption = f"Mean interpolated precision against recall, by label.{others}"
        figure = _curves(results, "pr", np.linspace(0, 1, 11), "Recall", "Precision")
        drawn.append(_drawn("precision-recall", caption, figure))
    return drawn


@rc_context(_STYLE)
def sweep_figure(results: Results, grid: Array) -> Drawn:
    figure, names = _panels(results), [f"{weight:g}" for weight in LAMBDAS]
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
    return _drawn("jfssl-lambdas", caption, figure)


def _drawn(name: str, caption: str, figure: Figure) -> Drawn:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(pdf := io.BytesIO(), format="pdf", dpi=130, metadata={"CreationDate": None})
        figure.set_layout_engine("none")  # Laying it out takes as long as drawing it.
        figure.savefig(png := io.BytesIO(), format="png", dpi=130)
    return Drawn(name, caption, png.getvalue(), pdf.getvalue())


def _panels(results: Results, rows: int = 1, height: float = 4.6) -> Figure:
    """The two directions side by side."""
    figure = Figure(figsize=(11, height), layout="constrained")
    figure.subplots(rows, 2, sharex=True, sharey=True)
    for axes, title in zip(figure.axes, results.titles[:2], strict=False):
        axes.set_title(title)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def _intervals(results: Results, tests: Comparisons) -> Figure:
    methods, metric = list(results.rows)[::-1], results.metrics[0]
    figure, places = _panels(results, height=1.2 + 0.3 * len(methods)), range(len(methods))
    for direction, axes in enumerate(figure.axes):
        low, high = np.transpose([tests.intervals[m, (direction, metric)] for m in methods])
        axes.hlines(places, low, high, "#1d4f91")
        axes.plot([results.values(m, direction, metric) for m in methods], places, "ko")
        axes.axvline(results.values(CHANCE, direction, metric)[0], color="black", linestyle=":")
        axes.set(xlabel=metric_title(metric), ylim=(-0.7, len(methods) - 0.3))
        axes.grid(alpha=0.3)
    figure.axes[0].set_yticks(places, methods)
    return figure


def _boxes(results: Results) -> Figure:
    metric, methods = results.metrics[0], results.methods[::-1]
    figure = _panels(results, height=1.2 + 0.25 * len(methods))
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


def _having(results: Results, curve: str) -> list[str]:
    """Chance has no precision-recall curve, nor has a row with pieces of version 1."""
    return [m for m in results.methods if all(curve in run for run in results.runs(m))]


def _curves(results: Results, curve: str, x: Array, x_name: str, y_name: str) -> Figure:
    """A few curves to a panel, in front of all the others."""
    curves = {
        method: [results.values(method, side, curve).mean(axis=0)[: len(x)] for side in (0, 1)]
        for method in _having(results, curve)
    }
    methods, every = [method for method in curves if method != CHANCE], max(1, len(x) // 5)
    sets = np.array_split(methods, -(-len(methods) // len(_LINES)))
    figure = _panels(results, len(sets), 1.8 + 2.3 * len(sets))
    for number, axes in enumerate(figure.axes):
        named, direction = sets[number // 2].tolist(), number % 2
        for method in sorted(set(methods) - set(named)):
            axes.plot(x, curves[method][direction], color="#d8d8d8", linewidth=0.7)
        lines = []
        for place, (method, style) in enumerate(zip(named, _LINES, strict=False)):
            marked = place * every // len(_LINES), every
            lines += axes.plot(x, curves[method][direction], lw=1.3, markevery=marked, **style)
        if CHANCE in curves:
            lines += axes.plot(x, curves[CHANCE][direction], ":", color="#666666", linewidth=1)
        if direction:
            names = [*named, CHANCE][: len(lines)]
            axes.legend(lines, names, loc="center left", bbox_to_anchor=(1, 0.5), handlelength=3.5)
        axes.set(xlabel=x_name, ylabel=y_name, xlim=(x[0], x[-1]))
        axes.label_outer()
        axes.grid(alpha=0.2)
    return figure
