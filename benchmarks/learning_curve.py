"""acc@1 as pairs are added to an index, on the official test splits. Redraws the docs' plot."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.common import header, row
from benchmarks.sets import PAPER_SETS, described
from sketchspace.features.shape import Shape
from sketchspace.model.learning import learn_shared

COUNTS = (0, 10, 30, 100, "all")
DRAWS = 5


def accuracy(data, count, pseudo):
    test, values = data.official_test, []
    for seed in range(DRAWS if count in COUNTS[1:-1] else 1):
        chosen = np.random.default_rng(seed).permutation(np.flatnonzero(~test))
        rows = np.isin(np.arange(len(test)), chosen if count == "all" else chosen[:count])
        real = data.real.where(rows) if count else None
        projection = learn_shared(Shape(), real, data.pseudo_sketches(test) if pseudo else None)
        values.append(data.accuracy(data.scores(projection, test), test))
    return np.mean(values)


if __name__ == "__main__":
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    header("Pairs", *COUNTS)
    for name, axes in zip(PAPER_SETS, figure.subplots(1, 2, sharey=True), strict=True):
        for label, pseudo in (("with pseudo-sketches", True), ("pairs alone", False)):
            curve = [
                accuracy(described(name), n, pseudo) if n or pseudo else np.nan for n in COUNTS
            ]
            row(f"{name}, {label}", *(f"{value:.1f}".replace("nan", "") for value in curve))
            axes.plot(list(map(str, COUNTS)), curve, "o-" if pseudo else "o--", label=label)
        axes.set(title=name, xlabel="Real pairs", ylim=(0, 100))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("acc@1 (%)")
    figure.axes[1].legend(loc="lower right")
    figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "learning-curve.png", dpi=110)
