"""CCA, PLS and LCFS beside their peers, and every estimator at ten times the size."""

import tracemalloc

import numpy as np
from cca_zoo.linear import RidgeCCA
from scipy import linalg
from sklearn.cross_decomposition import PLSRegression

from benchmarks.common import DATA, header, median_seconds, require, row
from sketchspace import subspace
from sketchspace.datasets import read_pairs
from sketchspace.features.describe import Describer
from sketchspace.features.hog import Hog
from sketchspace.study.data import from_pairs


def traced(function, repeats=1):
    """Median seconds, the result, and the peak megabytes of arrays in the first run."""
    tracemalloc.start()
    seconds, result = median_seconds(function, 1)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return median_seconds(function, repeats)[0] if repeats > 1 else seconds, result, peak


def primal_lcfs(views, targets, l1=0.1, l2=0.001, eps=1e-7):
    """Five iterations of the d by d systems, as the method is published."""
    weights = [np.eye(view.shape[1], targets.shape[1]) for view in views]
    penalties = [np.ones(view.shape[1]) for view in views]
    for _ in range(5):
        fitted = np.hstack([view @ w for view, w in zip(views, weights, strict=True)])
        values, vectors = np.linalg.eigh(fitted @ fitted.T)
        mixing = np.eye(len(fitted)) + l2 * (vectors / np.sqrt(abs(values) + eps)) @ vectors.T
        for side, view in enumerate(views):
            system = view.T @ (mixing @ view)
            system[np.diag_indices_from(system)] += l1 * penalties[side]
            factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
            weights[side] = linalg.cho_solve(factor, view.T @ targets)
            penalties[side] = 0.5 / np.sqrt((weights[side] ** 2).sum(axis=1) + eps)
    return weights[0]


def against_peers(a, b, labels):
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    targets = np.float64(labels[:, None] == np.unique(labels))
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
        "LCFS / five d×d iterations": (
            lambda: subspace.LCFS(l1=0.1, scale=False).fit(a, b, labels).x_weights_,
            lambda: primal_lcfs([a, b], targets),
            1,
        ),
    }
    header("Work / peer", "Ours", "Peer", "Ratio", "Agreement")
    for name, (ours, peer, repeats) in cases.items():
        (fast, mine, small), (slow, theirs, large) = traced(ours, 9), traced(peer, repeats)
        # Mean cosine of the principal angles: scikit-learn stops each component early.
        agreement = np.cos(linalg.subspace_angles(mine[:, :-1], theirs[:, :-1])).mean()
        require(agreement > 0.98, name)
        cost = f"{fast:.3f} s, {small:.0f} MB", f"{slow:.2f} s, {large:.0f} MB"
        row(name, *cost, f"{slow / fast:.1f}×", f"{agreement:.4f}")


def at_ten_times(a, b, labels):
    rng = np.random.default_rng(0)

    def tiled(view, repeats):
        larger = np.tile(view, repeats)
        return larger + 0.02 * rng.standard_normal(larger.shape, np.float32)

    sizes = [(tiled(a, r), tiled(b, r), np.tile(labels, r[0])) for r in ((1, 1), (10, 1), (1, 10))]
    header("Estimator", *("{} × {}".format(*size[0].shape) for size in sizes))
    for name in (name for name in subspace.__all__ if name[0].isupper()):
        costs = [traced(lambda s=size, n=name: getattr(subspace, n)().fit(*s)) for size in sizes]
        row(name, *(f"{seconds:.2f} s, {peak:.0f} MB" for seconds, _, peak in costs))


if __name__ == "__main__":
    pairs = [pair for pair in read_pairs(DATA / "shoes") if pair.split == "train"]
    shoes = from_pairs(pairs, Describer(Hog()))
    against_peers(np.float64(shoes.a), np.float64(shoes.b), shoes.labels)
    at_ten_times(shoes.a, shoes.b, shoes.labels)
