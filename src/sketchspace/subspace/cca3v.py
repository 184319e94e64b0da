"""Three-view canonical correlation analysis."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import PreprocessingEstimator, as_view
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.eigen import BlockMatrix, top_eigenpairs
from sketchspace.subspace.linalg import Axes, PrincipalAxes


@dataclass(eq=False, repr=False)
class CCA3V(PreprocessingEstimator):
    """CCA of two views and a third, semantic one that only training needs (equation 9).

    Solves C v = λ D v, where C is the covariance of [Xa Xb Xc] and D its diagonal blocks, and
    multiplies each component by λ^power. The `labels` of `fit` are the third view: class
    labels (n,) or any matrix (n, dc), such as tags.

    `n_components`, `ridge`, `pca`, `scale`, `nystroem` and `gamma` are as for `CCA`. The third view
    is centred, but neither scaled nor reduced.

    Args:
        power: p. The eigenvalues lie in [0, 3], so a high power favours what all three views share.

    Attributes:
        eigenvalues_: λ, largest first. Shape (n_components_,).
    """

    _needs_labels = True

    n_components: int | None = None
    _: KW_ONLY
    power: float = 4.0
    ridge: float | None = None

    def _encode(self, labels: ArrayLike, rows: int) -> Array:
        given = np.asarray(labels)
        if given.ndim == 2 and (given.shape[1] > 1 or given.dtype.kind == "f"):
            return as_view(given, "labels", rows).astype(np.float64)
        return Classes.of(labels, rows).one_hot()

    def _solve(self, views: Sequence[Axes], labels: Array) -> Sequence[Array]:
        third = PrincipalAxes.of(labels - labels.mean(axis=0))
        if not third.rank:
            raise InputError("All rows of the third view are equal: there is nothing to learn.")
        # Whitening turns D into I, which leaves an ordinary eigenproblem.
        scores, restores = zip(*(v.whitened(self.ridge) for v in (*views, third)), strict=True)
        pairs = combinations(range(len(scores)), 2)
        crosses = {(i, j): scores[i].T @ scores[j] / (len(labels) - 1) for i, j in pairs}
        whitened = BlockMatrix(tuple(view.shape[1] for view in scores), crosses)
        self.eigenvalues_, vectors = top_eigenpairs(whitened, None, self._count(views))
        weights = vectors * np.maximum(self.eigenvalues_, 0) ** self.power
        parts = np.split(weights, np.cumsum([view.rank for view in views]))
        return [restore(part) for restore, part in zip(restores[:2], parts, strict=False)]
