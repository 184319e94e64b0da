"""The base of LCFS and JFSSL: regression onto the labels with an l21 penalty, by reweighting."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy import linalg

from sketchspace.common.types import Array
from sketchspace.subspace.base import PreprocessingEstimator
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.eigen import LARGE
from sketchspace.subspace.linalg import PrincipalAxes

_AUTOMATIC_L1 = 0.5


class SparseRegression(PreprocessingEstimator):
    """Maps each view onto the one-hot labels, so the output has a column a class.

    Attributes:
        classes_: The class of each output column.
        objective_history_: The smoothed objective after each iteration. It never rises.
        feature_importances_: The length of each `X` feature's weights, as a share of their sum.
        y_feature_importances_: The same for `y`.
    """

    _needs_labels = True
    l1: float | None
    n_iter: int
    eps: float

    def _iterate(
        self, views: Sequence[Array], classes: Classes, l1: float
    ) -> Iterator[tuple[list[Array], float]]:
        """Yield the weights and the objective after each iteration, without end."""
        raise NotImplementedError

    def _weights(self, views: Sequence[Array], labels: Classes) -> Sequence[Array]:
        # The l21 norm depends on the axes, so the views are rotated only if PCA is asked for.
        axes = [PrincipalAxes.of(view, self.pca) for view in views] if self.pca else []
        inputs = [view.scores for view in axes] or views
        # A feature unrelated to the labels has |x'Y| of about √n.
        l1 = _AUTOMATIC_L1 * np.sqrt(len(views[0])) if self.l1 is None else self.l1
        # Without any penalty, wide or collinear data leaves the system singular.
        l1 = max(l1, 1e-9 * min(np.einsum("ij,ij->j", x, x).max() for x in inputs) ** 0.5)
        history = []
        for step in islice(self._iterate(inputs, labels, l1), self.n_iter):
            weights, objective = step
            history.append(objective)
        if axes:
            weights = [view.to_features(w) for view, w in zip(axes, weights, strict=True)]
        self.classes_ = labels.names
        self.objective_history_ = np.array(history)
        lengths = [np.linalg.norm(w, axis=1) for w in weights[:2]]
        self.feature_importances_, self.y_feature_importances_ = (
            length / (length.sum() or 1.0) for length in lengths
        )
        return weights

    def _row_lengths(self, weights: Array) -> Array:
        """sqrt(|w_j|² + eps): these sum to the smoothed l21 norm, and twice them is 1 / R."""
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", weights, weights) + self.eps))


def dual_weights(
    view: Array, inverse: Array, mix: Callable[[Array], Array], l1: float, targets: Array
) -> Array:
    """W = R^-1 X' (Q X R^-1 X' + l1 I)^-1 Y, where `mix` multiplies by Q and `inverse` is 1 / R.

    A large system is factored in single precision, which is twice as quick, and then refined.
    """

    def system(dtype: type[np.floating[Any]]) -> Array:
        weighted = np.multiply(view, np.sqrt(inverse), dtype=dtype)
        matrix = mix(weighted @ weighted.T).astype(dtype, copy=False)
        matrix[np.diag_indices_from(matrix)] += l1
        return matrix

    def weights_of(dual: Array) -> Array:
        return np.asarray(inverse[:, None] * (dual.T @ view).T)

    if len(view) > LARGE:
        factor = linalg.lu_factor(system(np.float32).T, overwrite_a=True, check_finite=False)
        dual, residual = np.zeros_like(targets), targets
        for _ in range(6):
            dual += linalg.lu_solve(factor, residual.astype(np.float32), 1, check_finite=False)
            weights = weights_of(dual)
            residual = targets - mix((weights.T @ view.T).T) - l1 * dual
            if np.linalg.norm(residual) < 1e-8 * np.linalg.norm(targets):
                return weights
    return weights_of(np.linalg.solve(system(np.float64), targets))
