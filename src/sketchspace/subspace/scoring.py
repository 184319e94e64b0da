"""Retrieval metrics as scikit-learn scorers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.arrays import cosine, distinct_rows
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.metrics import match_ranks, measure, relevance, retrieval_metrics, row_blocks
from sketchspace.subspace.external import embed

Scorer = Callable[[Any, ArrayLike, ArrayLike], float]


def retrieval_scorer(k: int = 1) -> Scorer:
    """Make a scorer of acc@k: how often a held-out row of `X` finds its own row of `y`.

    Args:
        k: How many of the first results count.

    Returns:
        A `scoring=` for `GridSearchCV` or `cross_val_score`.
    """
    return partial(_accuracy, k=k)


def map_scorer(y: ArrayLike, labels: ArrayLike, metric: str = "map") -> Scorer:
    """Make a scorer of retrieval by label.

    scikit-learn hands a scorer no labels, so each held-out row is looked up in this `y`.

    Args:
        y: All rows of the second view.
        labels: Each row's class.
        metric: `map`, or another name that `retrieval_metrics` takes.

    Returns:
        A `scoring=` for `GridSearchCV` or `cross_val_score`.

    Raises:
        InputError: The metric is unknown, or `y` and `labels` differ in length.
    """
    measure(metric)
    rows, names = np.asarray(y, np.float64), np.asarray(labels)
    if len(rows) != len(names):
        raise InputError(f"y has {len(rows)} rows and labels has {len(names)}.")
    return partial(_by_label, {row.tobytes(): n for n, row in enumerate(rows)}, names, metric)


def own_ranks(estimator: Any, X: ArrayLike, y: ArrayLike) -> Array:
    """The rank of each row's own `y` among the distinct rows of `y`."""
    queries, gallery, first, groups = _embedded(estimator, X, y)
    return np.concatenate(
        [
            match_ranks(cosine(queries[rows], gallery), relevance(groups[rows], groups[first]))
            for rows in row_blocks(len(queries), len(gallery))
        ]
    )


def label_score(
    estimator: Any, X: ArrayLike, y: ArrayLike, labels: ArrayLike, metric: str
) -> float:
    queries, gallery, first, _ = _embedded(estimator, X, y)
    names = np.asarray(labels)
    return float(retrieval_metrics(queries, gallery, names, names[first], [metric])[metric])


def _embedded(estimator: Any, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Array, Array]:
    second = np.asarray(y, dtype=np.float64)
    first, groups = distinct_rows(second)
    queries, gallery = embed(estimator, X if hasattr(X, "shape") else np.asarray(X), second)
    return queries, gallery[first], first, groups


def _accuracy(estimator: Any, X: ArrayLike, y: ArrayLike, k: int) -> float:
    return float(np.mean(own_ranks(estimator, X, y) <= k))


def _by_label(
    places: dict[bytes, int], labels: Array, metric: str, estimator: Any, X: ArrayLike, y: ArrayLike
) -> float:
    rows = [places.get(row.tobytes(), -1) for row in np.asarray(y, np.float64)]
    if min(rows) < 0:
        raise InputError("map_scorer was made with another y than the one being scored.")
    return label_score(estimator, X, y, labels[rows], metric)
