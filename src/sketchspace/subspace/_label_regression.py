"""One ridge regression onto the labels, for two views that share a feature space."""

from collections.abc import Sequence

import numpy as np

from sketchspace._types import Array
from sketchspace.subspace._base import SubspaceEstimator
from sketchspace.subspace._classes import Classes


class LabelRegression(SubspaceEstimator):
    """Class scores. Each view's weights are a shared part plus a part of its own.

    Sharing lets the photos teach the sketch side, and so doubles its training rows.
    """

    _needs_labels = True

    def __init__(self, *, shrinkage: float = 0.5, scale: bool = True) -> None:
        self.shrinkage = shrinkage
        self.scale = scale

    def _weights(self, views: Sequence[Array], labels: Classes, /) -> Sequence[Array]:
        a, b = views
        rows = np.vstack([a, b])
        gram = rows @ rows.T
        gram[: len(a), len(a) :] /= 2
        gram[len(a) :, : len(a)] /= 2
        gram[np.diag_indices_from(gram)] += self.shrinkage * np.trace(gram) / len(gram)
        dual_a, dual_b = np.split(np.linalg.solve(gram, np.vstack([labels.one_hot()] * 2)), 2)
        from_a, from_b = a.T @ dual_a, b.T @ dual_b
        return from_a + from_b / 2, from_b + from_a / 2
