"""Three-view canonical correlation analysis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import SubspaceEstimator, as_view
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.linalg import PrincipalAxes, top_eigenpairs


class CCA3V(SubspaceEstimator):
    """CCA of two views and a third, semantic one that only training needs (equation 9).

    Solves C v = λ D v, where C is the covariance of [Xa Xb Xc] and D its diagonal blocks, and
    multiplies each component by λ^power. The `labels` of `fit` are the third view: class
    labels (n,) or any matrix (n, dc), such as tags.

    Parameters
    ----------
    n_components, ridge, pca, scale
        As for `CCA`. The third view is centred, but neither scaled nor reduced.
    power : float
        p. The eigenvalues lie in [0, 3], so a high power favours what all three views share.

    Attributes
    ----------
    eigenvalues_ : (n_components_,)
    """

    _needs_labels = True

    def __init__(
        self,
        n_components: int | None = None,
        *,
        power: float = 4.0,
        ridge: float | None = None,
        pca: int | float | None = None,
        scale: bool = True,
    ) -> None:
        self.n_components = n_components
        self.power = power
        self.ridge = ridge
        self.pca = pca
        self.scale = scale

    def _encode(self, labels: ArrayLike, rows: int) -> Array:
        given = np.asarray(labels)
        if given.ndim == 2 and (given.shape[1] > 1 or given.dtype.kind == "f"):
            return as_view(given, "labels", rows).astype(np.float64)
        return Classes.of(labels, rows).one_hot()

    def _solve(self, views: Sequence[PrincipalAxes], labels: Array) -> Sequence[Array]:
        third = PrincipalAxes.of(labels - labels.mean(axis=0))
        if not len(third.energies):
            raise InputError("All rows of the third view are equal: there is nothing to learn.")
        every = [*views, third]
        # On principal axes D is diagonal, so whitening leaves an ordinary eigenproblem.
        whitening = np.concatenate([view.whitening(self.ridge) for view in every])
        joined = np.hstack([view.scores for view in every]) * whitening
        covariance = joined.T @ joined / (len(joined) - 1)
        np.fill_diagonal(covariance, 1)
        self.eigenvalues_, vectors = top_eigenpairs(covariance, None, self._count(views))
        weights = whitening[:, None] * vectors * np.maximum(self.eigenvalues_, 0) ** self.power
        return np.split(weights, np.cumsum([len(view.energies) for view in views]))[:2]
