"""Fitting and applying a two-view estimator, whichever of three conventions it follows."""

from inspect import Parameter, signature
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from sketchspace.common.types import Array
from sketchspace.errors import InputError


def fit(estimator: Any, a: Array, b: Array, labels: Array | None) -> None:
    """Labels go only to a `fit` that has a parameter of that name."""
    # A search over settings hands its options on to the estimator within.
    last, prefix = estimator.estimator if hasattr(estimator, "refit") else estimator, ""
    if isinstance(last, Pipeline):
        last, prefix = last[-1], f"{last.steps[-1][0]}__"
    parameter = signature(last.fit).parameters.get("labels")
    wanted = parameter is not None and (labels is not None or parameter.default is Parameter.empty)
    options = {f"{prefix}labels": labels} if wanted else {}
    estimator.fit(*([[a, b]] if _takes_a_list(last) else [a, b]), **options)


def embed(estimator: Any, a: Any, b: Any) -> tuple[Array, Array]:
    """Both views' embeddings of paired rows."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if isinstance(estimator, Pipeline):
        return embed(estimator[-1], estimator[:-1].transform(a) if len(estimator) > 1 else a, b)
    if hasattr(estimator, "transform_y"):
        both = [estimator.transform(a), estimator.transform_y(b)]
    else:
        both = estimator.transform(*([[a, b]] if _takes_a_list(estimator) else [a, b]))
    shapes = [np.shape(view) for view in both] if len(both) == 2 else []
    if not shapes or shapes[0] != shapes[1] or len(shapes[0]) != 2 or shapes[0][0] != len(a):
        raise InputError(f"{type(estimator).__name__} must embed both views, equally wide.")
    return np.asarray(both[0]), np.asarray(both[1])


def _takes_a_list(estimator: Any) -> bool:
    """cca-zoo's `fit(views, y=None)`, unlike `fit(X, y)`."""
    first, *others = signature(estimator.fit).parameters.values()
    positional = [p for p in others if p.kind is not p.KEYWORD_ONLY and p.kind is not p.VAR_KEYWORD]
    return first.name in ("views", "Xs") or not positional
