"""Retrieval as a scikit-learn score."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.arrays import cosine, distinct_rows
from sketchspace.common.types import Array
from sketchspace.metrics import accuracy_at, relevance


def retrieval_scorer(k: int = 1) -> Callable[[Any, ArrayLike, ArrayLike], float]:
    """A `scoring=` for `GridSearchCV`: acc@k of finding each held-out row's own `y`."""
    return partial(_accuracy, k=k)


def paired_scores(estimator: Any, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array, Array]:
    """Cosines with the distinct rows of `y`, each query's own row, and where those rows stand."""
    second = np.asarray(y, dtype=np.float64)
    first, groups = distinct_rows(second)
    scores = cosine(estimator.transform(X), estimator.transform_y(second[first]))
    return scores, relevance(groups, groups[first]), first


def _accuracy(estimator: Any, X: ArrayLike, y: ArrayLike, k: int) -> float:
    scores, own, _ = paired_scores(estimator, X, y)
    return accuracy_at(scores, own, k)
