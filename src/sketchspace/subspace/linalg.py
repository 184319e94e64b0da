"""Reducing a view to orthonormal axes of its own span, of which there are at most min(n, d)."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from sketchspace.common.shrinking import all_eigenpairs, spectrum
from sketchspace.common.types import Array
from sketchspace.subspace.eigen import LARGE, top_eigenpairs

# NumPy and SciPy each bring their own BLAS thread pool, and alternating between the two leaves
# one spinning while the other works. So NumPy does all that it can.

Whitened = tuple[Array, Callable[[Array], Array]]
"""Scores times (C + ridge I)^(-1/2), and what restates weights on those as weights on the axes."""


def solve(gram: Array, most: int | None) -> tuple[Array, Array]:
    """Of a large matrix, only the eigenpairs that are wanted."""
    if len(gram) > LARGE and most is not None:
        return top_eigenpairs(gram, None, most)
    return all_eigenpairs(gram, most)


@dataclass
class Axes(ABC):
    """`scores` are centred rows in these axes, or fewer rows with the scatter of all `rows`.

    In that case `class_sums` holds what the shorter rows cannot give.
    """

    scores: Array
    rows: int
    class_sums: Array | None

    @property
    def rank(self) -> int:
        return int(self.scores.shape[1])

    @cached_property
    def scatter(self) -> Array:
        return np.asarray(self.scores.T @ self.scores)

    @abstractmethod
    def to_features(self, weights: Array) -> Array:
        """Weights on the axes, restated as weights on the features."""

    @abstractmethod
    def whitened(self, ridge: float | None) -> Whitened:
        """None is as for `with_ridge`."""


@dataclass
class PrincipalAxes(Axes):
    """With X = U S V', `scores` is U S and `energies` is S². V is never formed for wide data."""

    energies: Array
    _rows: Array
    _axes: Array | None

    @classmethod
    def of(cls, rows: Array, keep: int | float | None = None) -> "PrincipalAxes":
        """`keep` is a number of axes, a share of the variance below 1, or None for all."""
        is_share = isinstance(keep, float)
        most = None if is_share or keep is None else int(keep)
        energies, vectors = spectrum(rows, most, 0, solve)
        if is_share and len(energies):
            count = int(np.searchsorted(np.cumsum(energies) / energies.sum(), keep or 0)) + 1
            energies, vectors = energies[:count], np.ascontiguousarray(vectors[:, :count])
        if rows.shape[1] > len(rows):
            return cls(vectors * np.sqrt(energies), len(rows), None, energies, rows, None)
        return cls(rows @ vectors, len(rows), None, energies, rows, vectors)

    @cached_property
    def scatter(self) -> Array:
        return np.diag(self.energies)

    def to_features(self, weights: Array) -> Array:
        if self._axes is not None:
            return np.asarray(self._axes @ weights)
        return np.asarray((((self.scores / self.energies) @ weights).T @ self._rows).T)

    def whitened(self, ridge: float | None) -> Whitened:
        variances = self.energies / (self.rows - 1)
        factors = 1 / np.sqrt(variances + (variances.sum() / self.rows if ridge is None else ridge))
        return self.scores * factors, lambda weights: factors[:, None] * weights

    def basis(self) -> Array:
        """V, (features, axes)."""
        if self._axes is not None:
            return self._axes
        return np.asarray(((self.scores / self.energies).T @ self._rows).T)


@dataclass
class TriangularAxes(Axes):
    """For many wide rows: X = L Q' from a Cholesky factor, at a tenth of the cost of an SVD."""

    _rows: Array
    _pivots: Array

    @classmethod
    def of(cls, rows: Array) -> "TriangularAxes":
        scores, pivots = cholesky_rows(rows @ rows.T)
        return cls(scores, len(rows), None, rows, pivots)

    def to_features(self, weights: Array) -> Array:
        mix = np.zeros((self.rows, weights.shape[1]))
        triangle = self.scores[self._pivots]
        mix[self._pivots] = linalg.solve_triangular(triangle, weights, trans="T", lower=True)
        return np.asarray((mix.T @ self._rows).T)

    def whitened(self, ridge: float | None) -> Whitened:
        covariance = with_ridge(self.scatter / (self.rows - 1), ridge, self.rows)
        upper = linalg.cholesky(covariance.T, overwrite_a=True, check_finite=False)
        scores = linalg.solve_triangular(upper, self.scores.T, trans="T", check_finite=False).T
        return scores, lambda weights: linalg.solve_triangular(upper, weights)


def axes_of(rows: Array, pca: int | float | None) -> Axes:
    """Principal axes if they are wanted or cheap, and otherwise any."""
    if pca is None and LARGE < len(rows) < rows.shape[1]:
        return TriangularAxes.of(rows)
    return PrincipalAxes.of(rows, pca)


def cholesky_rows(gram: Array) -> tuple[Array, Array]:
    """L with LL' = gram and no null columns, and the rows in which it is a lower triangle."""
    factor, order, rank, _ = linalg.lapack.dpstrf(gram.T, lower=1, overwrite_a=1)
    rows = np.empty((len(gram), rank))
    rows[order - 1] = np.tril(factor[:, :rank])
    return rows, order[:rank] - 1


def with_ridge(scatter: Array, ridge: float | None, rows: int) -> Array:
    """Add `ridge` to the diagonal.

    None means trace / rows: next to nothing with many more rows than features, and the mean
    eigenvalue when the rows only just determine the scatter.
    """
    trace = float(np.trace(scatter)) or 1.0
    amount = max(trace / rows if ridge is None else ridge, 1e-12 * trace / len(scatter))
    ridged = scatter.copy()
    ridged[np.diag_indices_from(ridged)] += amount
    return ridged
