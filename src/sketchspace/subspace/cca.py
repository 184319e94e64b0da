"""Canonical correlation analysis."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.types import Array
from sketchspace.subspace.base import SubspaceEstimator
from sketchspace.subspace.linalg import PrincipalAxes


class CCA(SubspaceEstimator):
    """The directions in which the two views correlate most (the paper's equation 1).

    With Caa^(-1/2) Cab Cbb^(-1/2) = U S V', Wa = Caa^(-1/2) U and Wb = Cbb^(-1/2) V.

    Parameters
    ----------
    n_components : int, optional
        By default 32, or the smaller view's rank if that is less.
    ridge : float, optional
        r, added to the diagonals of Caa and Cbb. By default each one's trace divided by n.
    pca : int or float, optional
        First reduce each view to this many principal axes, or this share of its variance.
    scale : bool
        Divide each centred view by its root mean square, so that units do not matter.

    Attributes
    ----------
    correlations_ : (n_components_,)
        S: the canonical correlations, as shrunk by the ridge.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: float | None = None,
        pca: int | float | None = None,
        scale: bool = True,
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.pca = pca
        self.scale = scale

    def transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Array:
        """Embed the first view. `y` is ignored: scikit-learn passes it to any class named CCA."""
        return super().transform(X)

    def _solve(self, views: Sequence[PrincipalAxes], labels: None) -> Sequence[Array]:
        a, b = views
        whiten_a, whiten_b = a.whitening(self.ridge), b.whitening(self.ridge)
        coherence = (a.scores * whiten_a).T @ (b.scores * whiten_b) / (len(a.scores) - 1)
        count = min(self._count(views), *coherence.shape)
        # Only the leading singular vectors are wanted, and two steps give those more cheaply.
        leading = np.linalg.eigh(coherence @ coherence.T)[1][:, : -count - 1 : -1]
        rotation, self.correlations_, right = np.linalg.svd(leading.T @ coherence, False)
        return whiten_a[:, None] * (leading @ rotation), whiten_b[:, None] * right.T
