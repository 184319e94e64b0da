"""The rows of the study's tables: ours by name, and a researcher's own."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from sketchspace.common.arrays import cosine
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.study.data import Views
from sketchspace.subspace import KernelCCA
from sketchspace.subspace.methods import METHODS

CHANCE = "Chance"

Settings: TypeAlias = dict[str, Any]
Methods: TypeAlias = str | Mapping[str, Any] | Iterable[Any]
"""Names, `module:Class`, estimators or (estimator, grid); in a mapping, each under its own name."""


@dataclass(frozen=True)
class Row:
    """A table row. Without an estimator, nothing is learned. `pca` comes before the estimator."""

    name: str
    estimator: Any = None
    candidates: list[Settings] = field(default_factory=list)
    pca: bool = False
    compare: Callable[[Array, Array], Array] = cosine

    def made(self, settings: Settings) -> Any:
        """A fresh estimator."""
        estimator = clone(self.estimator, safe=False)
        if settings and hasattr(estimator, "set_params"):
            return estimator.set_params(**settings)
        vars(estimator).update(settings)
        return estimator


def _ours(name: str, key: str, pca: bool = False) -> Row:
    method = METHODS[key]
    return Row(name, method.estimator(), method.candidates(), pca, method.compare)


_NINE = {key.replace("3V", "-3V"): key for key in list(METHODS)[1:10]}
_KERNEL_GRID = {"n_components": [4, 16, 48], "ridge": [None, 0.01, 1.0, 100.0]}
_SHARED_SPACE = ("No learning", "SharedSubspace", "Subclass scores")
_PAPER = (*(f"PCA+{name}" for name in list(_NINE)[:-1]), "LCFS", "PCA+JFSSL", "JFSSL")
_NAMED = {
    row.name: row
    for row in (
        *(_ours(f"PCA+{name}", key, pca=True) for name, key in _NINE.items()),
        *(_ours(name, key) for name, key in _NINE.items()),
        Row("KernelCCA", KernelCCA(), list(ParameterGrid(_KERNEL_GRID))),
        Row("No learning"),
        _ours("SharedSubspace", "SharedSubspace"),
        _ours("Subclass scores", "subclass"),
    )
}
_SETS = {"nine": tuple(_NINE), "paper": _PAPER, "all": (*_PAPER, *_SHARED_SPACE)}


def rows_for(
    views: Views, methods: Methods | None = None, nystroem: int | None = None
) -> list[Row]:
    """The rows asked for. A set of ours leaves out those that this data does not allow."""
    if isinstance(methods, str):
        methods = [name for name in map(str.strip, methods.split(",")) if name]
    if methods is not None and not isinstance(methods, Iterable):
        methods = [methods]
    given = ["all"] if methods is None else methods
    rows: dict[str, Row] = {}
    for name, method in given.items() if isinstance(given, Mapping) else ((None, m) for m in given):
        if isinstance(method, str) and method.lower() in _SETS:
            found = [_NAMED[n] for n in _SETS[method.lower()] if not _lack(_NAMED[n], views)]
        else:
            found = [_row(method) if name is None else replace(_row(method), name=str(name))]
        for row in found:
            if row.name == CHANCE or rows.setdefault(row.name, row).estimator is not row.estimator:
                raise InputError(f"Two methods are named {row.name}; name each one in a dict.")
            if lack := _lack(row, views):
                raise InputError(f"{row.name} needs {lack}.")
    if not rows:
        raise InputError("A study needs at least one method.")
    return [_non_linear(row, nystroem) for row in rows.values()]


def row_named(name: str, names: Iterable[str]) -> str | None:
    """Whatever its case, hyphens and spaces."""

    def plain(text: str) -> str:
        return text.lower().translate(dict.fromkeys(map(ord, "-_ ")))

    known = list(names)
    return name if name in known else next((n for n in known if plain(n) == plain(name)), None)


def _row(method: Any) -> Row:
    if isinstance(method, tuple) and len(method) == 2:
        return replace(_row(method[0]), candidates=_candidates(method[1]))
    if isinstance(method, str) and ":" not in method:
        if known := row_named("Subclass scores" if method == "subclass" else method, _NAMED):
            return _NAMED[known]
        raise InputError(
            f"There is no method named {method!r}; choose module:Class, {', '.join(_SETS)}, "
            f"{', '.join(n for n in _NAMED if '+' not in n)}, or PCA+ before one of the nine."
        )
    try:
        estimator = _imported(method) if isinstance(method, str) else method
        estimator = estimator() if isinstance(estimator, type) else estimator
    except Exception as error:  # It is the researcher's own code.
        raise InputError(f"Cannot load {method}: {type(error).__name__}: {error}") from None
    if not (hasattr(estimator, "fit") and hasattr(estimator, "transform")):
        raise InputError(f"{method!r} is no method: it needs fit and transform.")
    ours = (row.candidates for row in _NAMED.values() if type(row.estimator) is type(estimator))
    grid = getattr(estimator, "param_grid", None)
    candidates = _candidates(grid) if grid else [] if _is_set(estimator) else next(ours, [])
    return Row(type(estimator).__name__, estimator, candidates)


def _is_set(estimator: Any) -> bool:
    """Whether it has settings of the caller's, which our grids must not override."""
    return not repr(estimator).endswith("()")


def _candidates(grid: Any) -> list[Settings]:
    try:
        return list(ParameterGrid(grid))
    except (TypeError, ValueError) as error:
        raise InputError(f"The grid {grid!r} cannot be used: {error}") from None


def _imported(spec: str) -> Any:
    module, _, name = spec.rpartition(":")
    folder = Path(module).parent if module.endswith(".py") else Path()
    if str(folder.absolute()) not in sys.path:
        sys.path.append(str(folder.absolute()))
    return getattr(import_module(Path(module).stem if module.endswith(".py") else module), name)


def _lack(row: Row, views: Views) -> str | None:
    if views.labels is None and getattr(row.estimator, "_needs_labels", False):
        return "labels"
    shared = (_NAMED[name].estimator for name in _SHARED_SPACE)
    if not views.shared_space and any(row.estimator is estimator for estimator in shared):
        return "the same features in both views"
    return None


def _non_linear(row: Row, landmarks: int | None) -> Row:
    if landmarks and "nystroem" in getattr(row.estimator, "__dict__", ()):
        return replace(row, estimator=row.made({"nystroem": row.estimator.nystroem or landmarks}))
    return row
