"""The estimators' base classes: validation, centring, scaling, PCA and embedding."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.kernels import KernelMap
from sketchspace.subspace.linalg import Axes, axes_of
from sketchspace.subspace.moments import condensed, is_worth_condensing
from sketchspace.subspace.scoring import label_score, own_ranks

_DEFAULT_COMPONENTS = 32
_COUNTS = ("n_components", "n_neighbors", "n_penalty_pairs", "n_iter", "nystroem", "degree")
_WEIGHTS = ("ridge", "coupling", "balance", "mu", "alpha", "beta", "l1", "l2", "power")


class SubspaceEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learns one projection for each view, so that paired rows land close together.

    Attributes:
        x_mean_: The training mean of `X`; `y_mean_` is that of `y`.
        x_weights_: Wa, (features, n_components_): an embedding is `(X - x_mean_) @ x_weights_`.
            Each column's largest entry is positive, unless the columns are classes.
        y_weights_: Wb, likewise for `y`.
        n_components_: The output dimension: `n_components`, or less if the data has fewer.
    """

    _needs_labels: ClassVar[bool] = False
    _needs_only_moments: ClassVar[bool] = False
    n_components: int | None
    pca: int | float | None
    scale: bool
    nystroem: int | None = None
    gamma: float | None = None
    _maps: Sequence[KernelMap | None] = ()

    def fit(self, X: ArrayLike, y: ArrayLike, labels: ArrayLike | None = None) -> Self:
        """Learn from paired rows.

        Args:
            X: The first view, (n, da).
            y: The second view, (n, db).
            labels: Classes, (n,). If a method needs them and has none, a 1-D `y` serves as both.

        Returns:
            The fitted estimator.

        Raises:
            ValueError: A setting is out of range, a label is missing, or the views are unpaired,
                constant or not finite.
        """
        self._fit_views(self._validated(X, y), self._labels_or_y(labels, y))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Embed rows of the first view.

        Args:
            X: Rows with the features that it was fitted to.

        Returns:
            An array of shape (rows, n_components_), to compare by cosine.
        """
        check_is_fitted(self)
        return self._embed(validate_data(self, X, reset=False, dtype=np.float64), 0)

    def transform_y(self, y: ArrayLike) -> Array:
        """Embed rows of the second view.

        Args:
            y: Rows with the features that it was fitted to.

        Returns:
            An array of shape (rows, n_components_), to compare by cosine.
        """
        check_is_fitted(self)
        return self._embed(as_view(y, "y"), 1)

    def score(self, X: ArrayLike, y: ArrayLike, labels: ArrayLike | None = None) -> float:
        """Measure how well each row of `X` retrieves rows of `y`.

        Args:
            X: The queries.
            y: Their partners, row by row.
            labels: Each pair's class.

        Returns:
            The mean reciprocal rank of the partner or, with `labels`, MAP.
        """
        if labels is None:
            return float(np.mean(1 / own_ranks(self, X, y)))
        return label_score(self, X, y, labels, "map")

    def _solve(self, views: Sequence[Axes], labels: Any) -> Sequence[Array]:
        """Return each view's weights on its axes."""
        raise NotImplementedError

    def _weights(self, views: Sequence[Array], labels: Any, /) -> Sequence[Array]:
        # Rotating a view changes none of these objectives, and its span has at most min(n, d)
        # axes. That one step chooses between the primal and the dual form.
        return self._on_features([axes_of(view, self.pca) for view in views], labels)

    def _on_features(self, axes: Sequence[Axes], labels: Any) -> Sequence[Array]:
        solved = self._solve(axes, labels)
        return with_fixed_signs([a.to_features(w) for a, w in zip(axes, solved, strict=True)])

    @property
    def _pairs_rows(self) -> bool:
        """Whether it matters which row of one view goes with which of the other."""
        return True

    def _kernel_map(self, view: Array) -> KernelMap | None:
        return KernelMap.of(view, self.nystroem, self.gamma) if self.nystroem else None

    def _fit_views(self, views: Sequence[Array], labels: Any) -> None:
        self._check_settings()
        self._maps = [self._kernel_map(view) for view in views]
        views = [m(view) if m else view for m, view in zip(self._maps, views, strict=True)]
        rows, means = len(views[0]), [view.mean(axis=0, dtype=np.float64) for view in views]
        if self._needs_only_moments and is_worth_condensing(views):
            centred, sums = condensed(views, means, labels, self._pairs_rows)
        else:
            centred, sums = [view - mean for view, mean in zip(views, means, strict=True)], []
        scales = []
        for number, (view, mean) in enumerate(zip(centred, means, strict=True), start=1):
            spread = float(np.linalg.norm(view)) / np.sqrt(rows * len(mean))
            if spread <= 1e-14 * np.abs(mean).max():
                raise InputError(f"All rows of view {number} are equal: there is nothing to learn.")
            scales.append(spread if self.scale else 1.0)
            view *= 1 / scales[-1]
        if sums:
            axes = [axes_of(view, self.pca) for view in centred]
            for view_axes, total, scale in zip(axes, sums, scales, strict=True):
                basis = view_axes.to_features(np.eye(view_axes.rank))
                view_axes.rows, view_axes.class_sums = rows, total @ basis / scale
            weights = self._on_features(axes, labels)
        else:
            weights = self._weights(centred, labels)
        self._means = means
        self._projections = [w / scale for w, scale in zip(weights, scales, strict=True)]
        self.x_mean_, self.y_mean_ = means[:2]
        self.x_weights_, self.y_weights_ = self._projections[:2]
        self.n_components_ = self._n_features_out = self.x_weights_.shape[1]

    def _embed(self, rows: Array, view: int) -> Array:
        mean, mapping = self._means[view], self._maps[view] if self._maps else None
        rows = mapping(rows) if mapping else rows
        if rows.shape[1] != len(mean):
            raise InputError(f"This view has {len(mean)} features, not {rows.shape[1]}.")
        return np.asarray((rows - mean) @ self._projections[view])

    def _validated(self, X: ArrayLike, y: ArrayLike) -> list[Array]:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        first = validate_data(self, X, dtype=[np.float64, np.float32], ensure_min_samples=2)
        return [first, as_view(y, "y", len(first))]

    def _labels_or_y(self, labels: ArrayLike | None, y: ArrayLike) -> Any:
        if not self._needs_labels:
            return None
        second = np.asarray(y)
        if labels is None and second.ndim > 1:
            raise InputError(f"{type(self).__name__} needs labels: call fit(X, y, labels=...).")
        return self._encode(second if labels is None else labels, len(second))

    def _encode(self, labels: ArrayLike, rows: int) -> Any:
        return Classes.of(labels, rows)

    def _count(self, views: Sequence[Axes], default: int | None = None) -> int:
        """`n_components` or its default."""
        rank = min(view.rank for view in views)
        return self.n_components or default or min(_DEFAULT_COMPONENTS, rank)

    def _check_settings(self) -> None:
        for name, value in self.get_params().items():
            whole = isinstance(value, Integral) and int(value) >= 1
            real = float(value) if isinstance(value, Real) else np.nan
            if value is None:
                continue
            if name in _COUNTS and not whole:
                raise InputError(f"{name} must be a whole number from 1, not {value!r}.")
            if name in _WEIGHTS and not 0 <= real < np.inf:
                raise InputError(f"{name} must be a number from 0, not {value!r}.")
            if name in ("shrinkage", "eps", "gamma") and not 0 < real < np.inf:
                raise InputError(f"{name} must be a number above 0, not {value!r}.")
            if name == "pca" and not (whole or 0 < real < 1):
                raise InputError(f"pca must be a count or a share below 1, not {value!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class PreprocessingEstimator(SubspaceEstimator):
    """An estimator that can scale, reduce and kernel-map each view first, as `CCA` describes."""

    pca: int | float | None = None
    scale: bool = True
    nystroem: int | None = None
    gamma: float | None = None


def as_view(data: ArrayLike, name: str, rows: int | None = None) -> Array:
    """Check a view other than `X`. One dimension is read as one column."""
    view = check_array(data, dtype=[np.float64, np.float32], ensure_2d=False, input_name=name)
    if rows is not None and len(view) != rows:
        raise InputError(f"X has {rows} rows and {name} has {len(view)}: they must be paired.")
    return np.asarray(view.reshape(len(view), -1))


def with_fixed_signs(weights: Sequence[Array]) -> list[Array]:
    """Flip each component in all views at once, so that Wa's largest entry is positive."""
    first = weights[0]
    largest = first[np.abs(first).argmax(axis=0), np.arange(first.shape[1])]
    return [view * np.where(largest < 0, -1, 1) for view in weights]
