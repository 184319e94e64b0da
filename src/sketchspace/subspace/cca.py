"""Canonical correlation analysis."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.types import Array
from sketchspace.subspace.base import PreprocessingEstimator
from sketchspace.subspace.eigen import top_eigenpairs
from sketchspace.subspace.linalg import Axes


@dataclass(eq=False, repr=False)
class CCA(PreprocessingEstimator):
    """The directions in which the two views correlate most (the paper's equation 1).

    With Caa^(-1/2) Cab Cbb^(-1/2) = U S V', Wa = Caa^(-1/2) U and Wb = Cbb^(-1/2) V.

    Args:
        n_components: By default 32, or the smaller view's rank if that is less.
        ridge: r, added to the diagonals of Caa and Cbb. By default each one's trace divided by n.
        pca: First reduce each view to this many principal axes, or this share of its variance.
        scale: Divide each centred view by its root mean square, so that units do not matter.
        nystroem: Make the method non-linear: first map each view to this many Nyström features of
            the kernel exp(-γ|x - z|²). Means and weights then belong to those features.
        gamma: γ. By default one over the mean squared distance between two rows of the view.

    Attributes:
        correlations_: S: the canonical correlations, as shrunk by the ridge. Shape
            (n_components_,).
    """

    _needs_only_moments = True

    n_components: int | None = None
    _: KW_ONLY
    ridge: float | None = None

    def transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Array:
        """Embed the first view. `y` is ignored: scikit-learn passes it to any class named CCA."""
        return super().transform(X)

    def _solve(self, views: Sequence[Axes], labels: None) -> Sequence[Array]:
        (a, restore_a), (b, restore_b) = (view.whitened(self.ridge) for view in views)
        coherence = a.T @ b / (views[0].rows - 1)
        count = min(self._count(views), *coherence.shape)
        # Only the leading singular vectors are wanted, and two steps give those more cheaply.
        leading = top_eigenpairs(coherence @ coherence.T, None, count)[1]
        rotation, self.correlations_, right = np.linalg.svd(leading.T @ coherence, False)
        return restore_a(leading @ rotation), restore_b(right.T)
