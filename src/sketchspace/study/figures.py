"""The paper's Figures 5 to 8 and 10."""

from collections.abc import Iterator

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from sketchspace.study.protocol import CMC_RANKS, LAMBDAS
from sketchspace.study.results import Results
from sketchspace.study.rows import CHANCE
from sketchspace.study.tables import metric_title


def figures(results: Results) -> Iterator[tuple[str, str, Figure]]:
    """Each figure's file name, caption and drawing."""
    title = metric_title(results.metrics[0])
    yield "box-plots", f"{title} over the splits. Boxes span the quartiles.", _boxes(results)
    yield "cmc", "Cumulative match curves: mean acc@K over the splits.", _cmc(results)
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
    figure, ranks = _panels(results), CMC_RANKS[: results.tested]
    for direction, axes in enumerate(figure.axes):
        for number, method in enumerate(results.methods):
            colour = "black" if method == CHANCE else colormaps["tab10"](number % 10)
            dashes = ":" if method == CHANCE else "-" if number < 10 else "--"
            curve = results.curves(method, direction).mean(axis=0)[: len(ranks)]
            axes.plot(ranks, curve, dashes, color=colour, label=method)
        axes.set(xlabel="K", xlim=(1, ranks[-1]), ylim=(0, 1))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("acc@K")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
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
