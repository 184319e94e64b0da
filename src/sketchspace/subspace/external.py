"""Running estimators from outside sketchspace: loading, copying, seeding, fitting and embedding."""

import json
import random
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from inspect import Parameter, signature
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from sketchspace.common.importing import imported
from sketchspace.common.types import Array
from sketchspace.errors import ArgumentError, InputError

Settings: TypeAlias = dict[str, Any]
T = TypeVar("T")

_SEED_NAMES = ("random_state", "seed", "random_seed")
# The global generators are the whole process's, so threads take turns.
_turn = threading.RLock()


def loaded(method: Any) -> Any:
    """The estimator or class that `module:Name` stands for; either one passes through."""
    name = method if isinstance(method, str) else class_name(method)
    try:
        found = imported(method) if isinstance(method, str) else method
        settings_of(estimator := instance(found))
    except Exception as error:  # It is the user's own code.
        raise InputError(f"Cannot load {name}: {type(error).__name__}: {error}") from None
    if not (hasattr(estimator, "fit") and hasattr(estimator, "transform")):
        raise ArgumentError(f"{method!r} is no method: it needs fit and transform.")
    return found


def class_name(method: Any) -> str:
    return (method if isinstance(method, type) else type(method)).__name__


def instance(method: Any) -> Any:
    return method() if isinstance(method, type) else method


def fresh(method: Any, settings: Settings) -> Any:
    """A new estimator, from a class or from another, with these settings changed."""
    return _changed(method() if isinstance(method, type) else clone(method, safe=False), settings)


def _changed(estimator: Any, settings: Settings) -> Any:
    if settings and hasattr(estimator, "set_params"):
        estimator.set_params(**settings)
    elif settings:
        vars(estimator).update(settings)
    return estimator


def settings_of(estimator: Any) -> Settings:
    """Its parameters, those of any estimators within included; or else its attributes."""
    if hasattr(estimator, "get_params"):
        return dict(estimator.get_params())
    return dict(getattr(estimator, "__dict__", {}))


def own_candidates(estimator: Any) -> list[Settings]:
    """Those of its `param_grid`, unless it is a search, which goes through that itself."""
    grid = None if hasattr(estimator, "refit") else getattr(estimator, "param_grid", None)
    return candidates_of(grid) if grid else []


def candidates_of(grid: Any) -> list[Settings]:
    try:
        return list(ParameterGrid(grid))
    except (TypeError, ValueError) as error:
        raise InputError(f"The grid {grid!r} cannot be used: {error}") from None


def as_json(value: object) -> str:
    """With NumPy's values as Python's, and any other setting as its `repr`."""

    def plain(setting: object) -> object:
        return setting.tolist() if isinstance(setting, np.generic | np.ndarray) else repr(setting)

    return json.dumps(value, default=plain)


def seed_settings(estimator: Any) -> Settings:
    found = settings_of(estimator).items()
    return {name: value for name, value in found if name.rpartition("__")[2] in _SEED_NAMES}


def with_seed(estimator: Any, seed: int, override: bool = False) -> Any:
    """Fill in each seed setting that is None or, to `override`, every one."""
    names = [name for name, value in seed_settings(estimator).items() if override or value is None]
    return _changed(estimator, {name: seed + number for number, name in enumerate(names)})


def seeded(seed: int, work: Callable[[], T]) -> T:
    """Call with Python's, NumPy's and PyTorch's global generators seeded, and restore them."""
    with _turn, ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_rng_state, torch.get_rng_state())
            torch.manual_seed(seed)
        result = work()
    # If the work itself imported PyTorch, that ran unseeded.
    return seeded(seed, work) if not torch and sys.modules.get("torch") else result


def fit(estimator: Any, a: Array, b: Array, labels: Array | None) -> None:
    """In any of three conventions. Labels go only to a `fit` with a parameter of that name."""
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
