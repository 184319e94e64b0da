"""Partial least squares, as Sharma and Jacobs use it for cross-modal matching."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import PreprocessingEstimator
from sketchspace.subspace.linalg import Axes

_FEWEST_TO_ITERATE = 40


@dataclass(eq=False, repr=False)
class PLS(PreprocessingEstimator):
    """The directions of greatest covariance, deflating `X` alone (equations 2 and 3).

    Wa = W (P'W)^-1 with unit columns, and column j of Wb is Xb't / t't for the j-th score t.
    The method is asymmetric: swapping the views changes the result.

    `n_components`, `pca`, `scale`, `nystroem` and `gamma` are as for `CCA`.
    """

    _needs_only_moments = True

    n_components: int | None = None

    def _solve(self, views: Sequence[Axes], labels: None) -> Sequence[Array]:
        a, b = views
        # Deflating E only ever changes E'Xb and E'E, so the rows are read once.
        cross = a.scores.T @ b.scores
        gram = cross @ cross.T if min(cross.shape) >= _FEWEST_TO_ITERATE else None
        loadings = rotated = np.empty((a.rank, 0))
        strongest = 0.0
        for _ in range(min(self._count(views), a.rank)):
            w, strength = _leading_direction(cross, gram, rotated, loadings)
            strongest = strongest or strength
            if strength <= (1e-10 if gram is None else 1e-7) * strongest:
                break
            r = w - rotated @ (loadings.T @ w)  # t = Xa r
            spread = a.scatter @ r
            rotated = np.column_stack([rotated, r])
            loadings = np.column_stack([loadings, spread / (r @ spread)])
        if not rotated.size:
            raise InputError("The two views have no covariance: there is nothing to learn.")
        rotated = rotated / np.linalg.norm(rotated, axis=0)
        return rotated, cross.T @ rotated / np.einsum("ij,ij->j", rotated, a.scatter @ rotated)


def _leading_direction(
    cross: Array, gram: Array | None, rotated: Array, loadings: Array
) -> tuple[Array, float]:
    """The first left singular vector and value of E'Xb = (I - PR') Xa'Xb."""
    if gram is None:
        left, values, _ = np.linalg.svd(cross - loadings @ (rotated.T @ cross), False)
        return left[:, 0], values[0]

    def deflated(vector: Array) -> Array:
        product = gram @ (vector - rotated @ (loadings.T @ vector))
        return np.asarray(product - loadings @ (rotated.T @ product))

    if not gram.any():
        return gram[0], 0.0
    operator = LinearOperator(gram.shape, deflated, dtype=np.float64)
    values, vectors = eigsh(operator, k=1, v0=np.diag(gram).copy(), ncv=10, tol=1e-10)
    return vectors[:, 0], np.sqrt(abs(values[0]))
