"""One kernel ridge regression onto the labels, for two views that share a feature space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sketchspace.common.arrays import class_probabilities, kernel, spread, unit_rows
from sketchspace.common.types import Array
from sketchspace.subspace.base import SubspaceEstimator
from sketchspace.subspace.classes import Classes

# The solve is cubic in the pairs, and a model stores their rows.
_MOST_PAIRS = 1500


@dataclass(eq=False, repr=False, kw_only=True)
class LabelRegression(SubspaceEstimator):
    """Class scores: a centred row's kernel with each of `anchors_`, times `x_weights_`.

    Both views share the regression, so the photos teach the sketch side too.
    """

    _needs_labels = True
    scale = False

    shrinkage: float = 0.3

    def _weights(self, views: Sequence[Array], labels: Classes, /) -> Sequence[Array]:
        kept = spread(len(views[0]), _MOST_PAIRS)
        self.anchors_ = unit_rows(np.vstack([view[kept] for view in views]))
        system = kernel(self.anchors_, self.anchors_) + self.shrinkage * np.eye(2 * len(kept))
        targets = np.vstack([labels.one_hot()[kept]] * 2)
        return [np.linalg.solve(system, targets - targets.mean(axis=0))] * 2

    def _embed(self, rows: Array, view: int) -> Array:
        similarity = kernel(unit_rows(rows - self._means[view]), self.anchors_)
        return np.asarray(similarity @ self.x_weights_)


def same_class(queries: Array, gallery: Array) -> Array:
    """From class scores, the probability that a query and an item are of one class."""
    return np.asarray(class_probabilities(queries) @ class_probabilities(gallery).T)
