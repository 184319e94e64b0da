"""Eigenproblems, solved on whichever side of the data is smaller."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from sketchspace.common.types import Array

# NumPy and SciPy each bring their own BLAS thread pool, and alternating between the two leaves
# one spinning while the other works. So NumPy does all that it can.


@dataclass(frozen=True)
class PrincipalAxes:
    """Centred rows in their own principal axes, without the null directions.

    With X = U S V', `scores` is U S and `energies` is S². V is never formed for wide data.
    """

    scores: Array
    energies: Array
    _rows: Array
    _axes: Array | None

    @classmethod
    def of(cls, rows: Array, keep: int | float | None = None) -> "PrincipalAxes":
        """`keep` is a number of axes, a share of the variance below 1, or None for all."""
        wide = rows.shape[1] > rows.shape[0]
        energies, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
        energies, vectors = energies[::-1], vectors[:, ::-1]
        precision = np.finfo(rows.dtype).eps
        count = int((energies > energies[0] * precision * min(max(rows.shape), 100)).sum())
        if isinstance(keep, float) and count:
            shares = np.cumsum(energies[:count]) / energies[:count].sum()
            count = min(count, int(np.searchsorted(shares, keep)) + 1)
        elif keep is not None:
            count = min(count, int(keep))
        energies, vectors = energies[:count], np.ascontiguousarray(vectors[:, :count])
        if wide:
            return cls(vectors * np.sqrt(energies), energies, rows, None)
        return cls(rows @ vectors, energies, rows, vectors)

    def to_features(self, weights: Array) -> Array:
        """V times `weights`: weights on the axes, restated as weights on the features."""
        if self._axes is not None:
            return np.asarray(self._axes @ weights)
        return np.asarray((((self.scores / self.energies) @ weights).T @ self._rows).T)

    def whitening(self, ridge: float | None) -> Array:
        """The diagonal of (C + ridge I)^(-1/2) on the axes. None is as for `with_ridge`."""
        variances = self.energies / (len(self.scores) - 1)
        amount = variances.sum() / len(self.scores) if ridge is None else ridge
        return np.asarray(1 / np.sqrt(variances + amount))

    def basis(self) -> Array:
        """V, (features, axes)."""
        return self.to_features(np.eye(len(self.energies), dtype=self.scores.dtype))


def top_eigenpairs(numerator: Array, denominator: Array | None, count: int) -> tuple[Array, Array]:
    """The algebraically largest solutions of A v = λ B v, largest first, with V'BV = I."""
    size = len(numerator)
    wanted = (size - min(count, size), size - 1)
    values, vectors = linalg.eigh(numerator, denominator, subset_by_index=wanted)
    return values[::-1], vectors[:, ::-1]


def with_ridge(scatter: Array, ridge: float | None, rows: int) -> Array:
    """Add `ridge` to the diagonal.

    None means trace / rows: next to nothing with many more rows than features, and the mean
    eigenvalue when the rows only just determine the scatter.
    """
    trace = float(np.trace(scatter)) or 1.0
    amount = max(trace / rows if ridge is None else ridge, 1e-12 * trace / len(scatter))
    return np.asarray(scatter + amount * np.eye(len(scatter)))
