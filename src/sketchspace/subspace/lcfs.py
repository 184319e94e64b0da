"""LCFS: learning coupled feature spaces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sketchspace.common.types import Array
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.regression import SparseRegression, dual_weights


@dataclass(eq=False, repr=False, kw_only=True)
class LCFS(SparseRegression):
    """Coupled regression with feature selection and a trace norm (equation 10).

    Minimises ½ Σ|Xi Wi - Y|² + (l1 / 2) Σ|Wi|₂₁ + l2 |[Xa Wa, Xb Wb]|_*.

    `pca`, `scale`, `nystroem` and `gamma` are as for `CCA`.

    Args:
        l1: Feature selection, as in the authors' code: twice the paper's λ1. By default √n / 2.
        l2: The weight of the trace norm, λ2.
        n_iter: Reweighting steps. Five, the authors' choice, stop short of convergence; twenty do
            not.
        eps: Smooths both norms at zero.
    """

    l1: float | None = None
    l2: float = 0.001
    n_iter: int = 5
    eps: float = 1e-7

    def _iterate(
        self, views: Sequence[Array], classes: Classes, l1: float
    ) -> Iterator[tuple[list[Array], float]]:
        targets = classes.one_hot()
        rows, columns = targets.shape
        grams = [view.T @ view if view.shape[1] <= rows else None for view in views]
        inverse_penalties = [np.ones(view.shape[1]) for view in views]  # 1 / R
        start = np.hstack([view[:, :columns] for view in views])  # F for Wi = I
        basis, singular, _ = np.linalg.svd(start, full_matrices=False)
        # Q = I + l2 (FF' + eps I)^(-1/2) is `level` I plus a correction within F's span.
        level = 1 + self.l2 / np.sqrt(self.eps)
        while True:
            correction = 1 + self.l2 / np.sqrt(singular**2 + self.eps) - level
            weights = []
            for view, gram, inverse in zip(views, grams, inverse_penalties, strict=True):
                if gram is None:
                    mix = partial(_mixed, level, basis, correction)
                    weights.append(dual_weights(view, inverse, mix, l1, targets))
                else:
                    along = view.T @ basis
                    system = level * gram + (along * correction) @ along.T + np.diag(l1 / inverse)
                    weights.append(np.linalg.solve(system, view.T @ targets))
            fitted = [view @ w for view, w in zip(views, weights, strict=True)]
            basis, singular, _ = np.linalg.svd(np.hstack(fitted), full_matrices=False)
            inverse_penalties = [2 * self._row_lengths(w) for w in weights]
            misfit = sum(np.sum((f - targets) ** 2) for f in fitted)
            sparsity = sum(inverse.sum() for inverse in inverse_penalties) / 2
            trace_norm = np.sqrt(singular**2 + self.eps).sum()
            yield weights, float(misfit / 2 + l1 / 2 * sparsity + self.l2 * trace_norm)


def _mixed(level: float, basis: Array, correction: Array, rows: Array) -> Array:
    """Q times `rows`, in their precision."""
    along = basis.astype(rows.dtype)
    mixed: Array = (along * correction.astype(rows.dtype)) @ (along.T @ rows)
    mixed += float(level) * rows
    return mixed
