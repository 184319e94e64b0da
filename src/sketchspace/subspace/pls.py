"""Partial least squares, as Sharma and Jacobs use it for cross-modal matching."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import eigsh

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import SubspaceEstimator
from sketchspace.subspace.linalg import PrincipalAxes


class PLS(SubspaceEstimator):
    """The directions of greatest covariance, deflating `X` alone (equations 2 and 3).

    Wa = W (P'W)^-1 with unit columns, and column j of Wb is Xb't / t't for the j-th score t.
    The method is asymmetric: swapping the views changes the result.

    Parameters
    ----------
    n_components, pca, scale
        As for `CCA`.
    """

    def __init__(
        self, n_components: int | None = None, *, pca: int | float | None = None, scale: bool = True
    ) -> None:
        self.n_components = n_components
        self.pca = pca
        self.scale = scale

    def _solve(self, views: Sequence[PrincipalAxes], labels: None) -> Sequence[Array]:
        a, b = views
        # Deflating E only ever changes E'Xb and E'E, so the rows are read once.
        cross = a.scores.T @ b.scores
        residual_cross, residual_gram = cross.copy(), np.diag(a.energies)
        directions, loadings = [], []
        for _ in range(min(self._count(views), len(a.energies))):
            if np.linalg.norm(residual_cross) <= 1e-10 * np.linalg.norm(cross):
                break
            w = _leading_left_vector(residual_cross)
            energy = w @ residual_gram @ w  # t't
            p = residual_gram @ w / energy
            residual_cross -= np.outer(p, w @ residual_cross)
            residual_gram -= np.outer(energy * p, p)
            directions.append(w)
            loadings.append(p)
        if not directions:
            raise InputError("The two views have no covariance: there is nothing to learn.")
        rotated = np.linalg.solve(np.array(directions) @ np.array(loadings).T, directions).T
        rotated /= np.linalg.norm(rotated, axis=0)
        return rotated, cross.T @ rotated / (a.energies @ rotated**2)


def _leading_left_vector(matrix: Array) -> Array:
    if min(matrix.shape) < 40:
        return np.asarray(np.linalg.svd(matrix, full_matrices=False)[0][:, 0])
    gram = matrix @ matrix.T
    return np.asarray(eigsh(gram, k=1, v0=np.diag(gram).copy(), ncv=12, tol=1e-12)[1][:, 0])
