"""The estimators beside cca-zoo and scikit-learn: on wide rows, and on very many."""

import tracemalloc

import numpy as np
from cca_zoo.linear import PLS, RidgeCCA
from scipy import linalg
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.common import DATA, header, median_seconds, require, row
from sketchspace import subspace
from sketchspace.datasets import read_pairs
from sketchspace.features.describe import Describer
from sketchspace.features.hog import Hog
from sketchspace.study.data import from_pairs

NAMES = ("CCA", "PLS", "BLM", "GMLDA", "GMMFA", "CDFE", "CCA3V", "LCFS", "JFSSL", "SharedSubspace")


def traced(function, repeats=1):
    """Median seconds, the result, and the peak megabytes of arrays in the first run."""
    tracemalloc.start()
    seconds, result = median_seconds(function, 1)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return median_seconds(function, repeats)[0] if repeats > 1 else seconds, result, peak


def on_wide_rows(a, b):
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    cases = {
        # cca-zoo's (1 - c) C + c I is, up to scale, a ridge of c / (1 - c).
        "CCA / cca-zoo `RidgeCCA`": (
            lambda: subspace.CCA(30, ridge=1.0, scale=False).fit(a, b).x_weights_,
            lambda: RidgeCCA(30, shrinkage=0.5).fit([a, b]).weights_[0],
            5,
        ),
        "PLS / scikit-learn `PLSRegression`": (
            lambda: subspace.PLS(30, scale=False).fit(a, b).x_weights_,
            lambda: PLSRegression(30, scale=False).fit(a, b).x_rotations_,
            1,
        ),
    }
    header("Method / other library", "Ours", "Other library", "Ratio", "Agreement")
    for name, (ours, fit_other, repeats) in cases.items():
        (fast, mine, small), (slow, theirs, large) = traced(ours, 9), traced(fit_other, repeats)
        # Mean cosine of the principal angles: scikit-learn stops each component early.
        agreement = np.cos(linalg.subspace_angles(mine[:, :-1], theirs[:, :-1])).mean()
        require(agreement > 0.98, name)
        cost = f"{fast:.3f} s, {small:.0f} MB", f"{slow:.2f} s, {large:.0f} MB"
        row(name, *cost, f"{slow / fast:.1f}×", f"{agreement:.4f}")


def at_ten_times(a, b, labels):
    rng = np.random.default_rng(0)
    noisy = [
        np.tile(v, (10, 1)) + 0.02 * rng.standard_normal((10 * len(v), v.shape[1])) for v in (a, b)
    ]
    header("{} × {}".format(*noisy[0].shape), "Ours", "cca-zoo", "Ratio")
    ours = []
    for name in NAMES:
        estimator = getattr(subspace, name)()
        ours.append(median_seconds(lambda e=estimator: e.fit(*noisy, np.tile(labels, 10)), 1)[0])
        row(name, f"{ours[-1]:.1f} s", "", "")
    slow = median_seconds(lambda: RidgeCCA(32, shrinkage=0.5).fit(noisy), 1)[0]
    row("CCA, beside cca-zoo", f"{ours[0]:.1f} s", f"{slow:.1f} s", f"{slow / ours[0]:.1f}×")


def on_many_rows(rows=200_000, width=512):
    rng, labels = np.random.default_rng(0), np.arange(rows) % 10
    hidden = rng.standard_normal((rows, 40)) + rng.standard_normal((10, 40))[labels]
    a, b = (
        hidden @ rng.standard_normal((40, width)) + rng.standard_normal((rows, width)) for _ in "ab"
    )
    others = {
        "CCA": ("cca-zoo `RidgeCCA`", lambda: RidgeCCA(32, shrinkage=0.5).fit([a, b])),
        "PLS": ("cca-zoo `PLS`", lambda: PLS(32).fit([a, b])),
        "GMLDA": (
            "scikit-learn's LDA on each view",
            lambda: [LinearDiscriminantAnalysis("eigen").fit(view, labels) for view in (a, b)],
        ),
    }
    header(f"{rows} × {width}", "Ours", "Ours, on a quarter", "Other library", "Ratio")
    for name, (other, fit_other) in others.items():
        (fast, _, whole), (_, _, quarter) = (
            traced(lambda n=n, name=name: getattr(subspace, name)().fit(a[:n], b[:n], labels[:n]))
            for n in (rows, rows // 4)
        )
        slow, _, large = traced(fit_other)
        costs = (
            f"{fast:.1f} s, {whole:.0f} MB",
            f"{quarter:.0f} MB",
            f"{slow:.1f} s, {large:.0f} MB",
        )
        row(f"{name} / {other}", *costs, f"{slow / fast:.1f}×")


if __name__ == "__main__":
    pairs = [pair for pair in read_pairs(DATA / "shoes") if pair.split == "train"]
    shoes = from_pairs(pairs, Describer(Hog()))
    on_wide_rows(np.float64(shoes.a), np.float64(shoes.b))
    on_many_rows()
    at_ten_times(shoes.a, shoes.b, shoes.labels)
