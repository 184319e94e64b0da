"""`SharedSubspace`: one projection for two views that already share a feature space."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.shrinking import shared_weights
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import SubspaceEstimator, as_view, with_fixed_signs
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.linalg import solve


@dataclass(eq=False, repr=False)
class SharedSubspace(SubspaceEstimator):
    """Shrink the directions in which a row of `X` differs from its own row of `y`.

    Each view is centred on its own mean. With C the covariance of the pair differences and
    λ = shrinkage · tr(C) / d, both are multiplied by (I + C / λ)^(-1/2) and then reduced to
    the leading principal axes of the result. A one-dimensional `y` is read as class labels,
    and each row is then paired with the mean of its class.

    Args:
        n_components: The most dimensions to keep.
        shrinkage: Larger values stay closer to plain cosine similarity.

    Attributes:
        difference_axes_: The principal axes of the pair differences, largest first. Shape
            (features, rank).
    """

    # Both views keep their common units, and the method has its own reduction.
    scale = False

    n_components: int = 256
    _: KW_ONLY
    shrinkage: float = 8.0

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        labels: ArrayLike | None = None,
        unpaired: ArrayLike | None = None,
    ) -> Self:
        """As for `CCA`. Extra `unpaired` rows of the second view help to choose the axes kept."""
        views = self._validated(X, y)
        extra = views[1][:0] if unpaired is None else as_view(unpaired, "unpaired")
        self._fit_views(views, extra - views[1].mean(axis=0))
        return self

    def score(self, X: ArrayLike, y: ArrayLike, labels: ArrayLike | None = None) -> float:
        """As for `CCA`; a one-dimensional `y` is read as in `fit`."""
        return super().score(X, _partners(np.asarray(X), y), labels)

    def _validated(self, X: ArrayLike, y: ArrayLike) -> list[Array]:
        first, second = super()._validated(X, y)
        if np.asarray(y).ndim == 1:
            second = _partners(first, y)
        if first.shape[1] != second.shape[1]:
            raise InputError(
                "SharedSubspace needs the same features on both sides, "
                f"but X has {first.shape[1]} and y has {second.shape[1]}."
            )
        return [first, second]

    def _weights(self, views: Sequence[Array], unpaired: Array, /) -> Sequence[Array]:
        weights, self.difference_axes_ = shared_weights(
            views[0], views[1], unpaired, self.shrinkage, self.n_components, solve
        )
        return with_fixed_signs([weights, weights])


def _partners(rows: Array, y: ArrayLike) -> Array:
    """`y` itself or, where it holds labels, the mean of each row's class."""
    second = np.asarray(y)
    if second.ndim > 1:
        return second
    classes = Classes.of(second, len(rows))
    return np.asarray((classes.sums(rows) / classes.sizes[:, None])[classes.codes])
