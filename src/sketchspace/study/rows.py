"""The methods that a study compares, one to a table row: built-in ones and the user's own."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from sketchspace.common.arrays import cosine
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.study.data import Views
from sketchspace.subspace import KernelCCA, external
from sketchspace.subspace.external import Settings, candidates_of
from sketchspace.subspace.methods import METHODS

CHANCE = "Chance"

Methods: TypeAlias = str | Mapping[str, Any] | Iterable[Any]
"""Names, `module:Class`, estimators or (estimator, grid); in a mapping, each under its own name."""


@dataclass(frozen=True)
class Row:
    """A table row. Without an estimator, nothing is learned. `pca` comes before the estimator.

    `source` is the class or the object that the user gave. A row that `searches` is the whole
    product. In a study of several features, a row has the `views` of its own.
    """

    name: str
    estimator: Any = None
    candidates: list[Settings] = field(default_factory=list)
    pca: bool = False
    compare: Callable[[Array, Array], Array] = cosine
    source: Any = None
    searches: bool = False
    views: Views | None = None

    @property
    def is_own(self) -> bool:
        """Whether it runs the user's code, which may be random, and may change between runs."""
        module = type(self.estimator).__module__
        return self.estimator is not None and not module.startswith("sketchspace.")

    def made(self, settings: Settings) -> Any:
        """A fresh estimator. A class is called anew, since its constructor may be random too."""
        return external.fresh(self.source if self.is_own else self.estimator, settings)


def _built_in(name: str, key: str, pca: bool = False) -> Row:
    method = METHODS[key]
    return Row(name, method.estimator(), method.candidates(), pca, method.compare)


_NINE = {key.replace("3V", "-3V"): key for key in list(METHODS)[1:10]}
_KERNEL_GRID = {"n_components": [4, 16, 48], "ridge": [None, 0.01, 1.0, 100.0]}
_SHARED_SPACE = ("No learning", "SharedSubspace", "Subclass scores")
_PAPER = (*(f"PCA+{name}" for name in list(_NINE)[:-1]), "LCFS", "PCA+JFSSL", "JFSSL")
_NAMED = {
    row.name: row
    for row in (
        *(_built_in(f"PCA+{name}", key, pca=True) for name, key in _NINE.items()),
        *(_built_in(name, key) for name, key in _NINE.items()),
        Row("KernelCCA", KernelCCA(), candidates_of(_KERNEL_GRID)),
        Row("No learning"),
        Row("Search", searches=True),
        _built_in("SharedSubspace", "SharedSubspace"),
        _built_in("Subclass scores", "subclass"),
    )
}
_SETS = {"nine": tuple(_NINE), "paper": _PAPER, "all": (*_PAPER, *_SHARED_SPACE)}


def rows_for(
    views: Views, methods: Methods | None = None, nystroem: int | None = None
) -> list[Row]:
    """The rows asked for. A set of ours leaves out those that this data does not allow."""
    if isinstance(methods, str):
        methods = [name for name in map(str.strip, methods.split(",")) if name]
    given = ["all"] if methods is None else methods if isinstance(methods, Iterable) else [methods]
    rows: dict[str, Row] = {}
    for name, method in given.items() if isinstance(given, Mapping) else ((None, m) for m in given):
        if isinstance(method, str) and method.lower() in _SETS:
            found = [_NAMED[n] for n in _SETS[method.lower()] if not _unmet_need(_NAMED[n], views)]
        else:
            found = [_row(method) if name is None else replace(_row(method), name=str(name))]
        for row in found:
            if row.name == CHANCE or rows.setdefault(row.name, row) is not row:
                raise InputError(f"Two methods are named {row.name}; name each one in a dict.")
            if need := _unmet_need(row, views):
                raise InputError(f"{row.name} needs {need}.")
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
        return replace(_row(method[0]), candidates=candidates_of(method[1]))
    if isinstance(method, str) and ":" not in method:
        if known := row_named("Subclass scores" if method == "subclass" else method, _NAMED):
            return _NAMED[known]
        raise InputError(
            f"There is no method named {method!r}; choose module:Class, {', '.join(_SETS)}, "
            f"{', '.join(n for n in _NAMED if '+' not in n)}, or PCA+ before one of the nine."
        )
    source = external.loaded(method)
    estimator = external.instance(source)
    ours = (row.candidates for row in _NAMED.values() if type(row.estimator) is type(estimator))
    is_set = not repr(estimator).endswith(
        "()"
    )  # Our grids must not override the caller's settings.
    candidates = external.own_candidates(estimator) or ([] if is_set else next(ours, []))
    return Row(type(estimator).__name__, estimator, candidates, source=source)


def _unmet_need(row: Row, views: Views) -> str | None:
    if views.labels is None and getattr(row.estimator, "_needs_labels", False):
        return "labels"
    if row.searches and not views.pairs:
        return "pictures, as PAIRS"
    shared = (_NAMED[name].estimator for name in _SHARED_SPACE)
    if not views.shared_space and any(row.estimator is estimator for estimator in shared):
        return "the same features in both views"
    return None


def _non_linear(row: Row, landmarks: int | None) -> Row:
    if landmarks and "nystroem" in getattr(row.estimator, "__dict__", ()):
        estimator = row.made({"nystroem": row.estimator.nystroem or landmarks})
        return replace(row, estimator=estimator, source=estimator)
    return row
