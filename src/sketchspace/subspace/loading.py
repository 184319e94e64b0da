"""Loading a user's estimator, reading its parameter grid, and copying it."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from sketchspace.errors import ArgumentError, InputError

Settings: TypeAlias = dict[str, Any]


def loaded(method: Any) -> Any:
    """The estimator or class that `module:Name` stands for; either one passes through."""
    try:
        found = _imported(method) if isinstance(method, str) else method
        settings_of(estimator := instance(found))
    except Exception as error:  # It is the user's own code.
        raise InputError(f"Cannot load {method}: {type(error).__name__}: {error}") from None
    if not (hasattr(estimator, "fit") and hasattr(estimator, "transform")):
        raise ArgumentError(f"{method!r} is no method: it needs fit and transform.")
    return found


def instance(method: Any) -> Any:
    return method() if isinstance(method, type) else method


def fresh(method: Any, settings: Settings) -> Any:
    """A new estimator, from a class or from another, with these settings changed."""
    return changed(method() if isinstance(method, type) else clone(method, safe=False), settings)


def changed(estimator: Any, settings: Settings) -> Any:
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


def plain(setting: object) -> object:
    """For JSON's `default`."""
    return setting.tolist() if isinstance(setting, np.generic | np.ndarray) else repr(setting)


def _imported(spec: str) -> Any:
    module, _, name = spec.rpartition(":")
    folder = Path(module).parent if module.endswith(".py") else Path()
    if str(folder.absolute()) not in sys.path:
        sys.path.append(str(folder.absolute()))
    return getattr(import_module(Path(module).stem if module.endswith(".py") else module), name)
