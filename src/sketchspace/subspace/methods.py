"""The methods by name, each with the settings that cross-validation chooses among."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from sklearn.model_selection import ParameterGrid

from sketchspace import subspace
from sketchspace.common.arrays import cosine
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import SubspaceEstimator
from sketchspace.subspace.label_regression import LabelRegression, same_class


@dataclass(frozen=True)
class Method:
    """An estimator class and its grids. None in a grid is the estimator's automatic value.

    `compare` scores two views' embeddings. By default it is tuned for the partner's rank.
    """

    estimator: type[SubspaceEstimator]
    grids: tuple[dict[str, list[Any]], ...]
    compare: Callable[[Array, Array], Array] = cosine
    is_tuned_for_map: bool = False

    @property
    def needs_labels(self) -> bool:
        return self.estimator._needs_labels

    def candidates(self) -> list[dict[str, Any]]:
        return list(ParameterGrid(list(self.grids)))


# Grid values suit any data because the estimators scale each view first.
_COMPONENTS = [4, 16, 48]
_SPARSITY = [None, 0.2, 2.0, 80.0, 400.0]
METHODS = {
    "SharedSubspace": Method(subspace.SharedSubspace, ({"shrinkage": [8.0, 3.0, 20.0, 50.0]},)),
    "CCA": Method(subspace.CCA, ({"n_components": _COMPONENTS, "ridge": [None, 1.0, 100.0]},)),
    "PLS": Method(subspace.PLS, ({"n_components": [2, 4, 8, 16, 32]},)),
    "BLM": Method(subspace.BLM, ({"n_components": _COMPONENTS, "coupling": [None, 1.0]},)),
    "GMLDA": Method(
        subspace.GMLDA,
        (
            {"ridge": [None, 3e4]},
            {"exemplars": ["samples"], "n_components": [16, 48], "ridge": [None, 3e4]},
        ),
    ),
    "GMMFA": Method(subspace.GMMFA, ({"n_components": [None, 16, 48], "n_neighbors": [50, 5]},)),
    "CDFE": Method(subspace.CDFE, ({"n_components": [None, 16], "beta": [0.05, 0.5, 0.0]},)),
    "CCA3V": Method(subspace.CCA3V, ({"n_components": [2, 5, 16, 48], "power": [4.0, 1.0]},)),
    "LCFS": Method(subspace.LCFS, ({"l1": _SPARSITY, "l2": [0.001, 0.01, 0.0001]},)),
    "JFSSL": Method(subspace.JFSSL, ({"l1": _SPARSITY, "l2": [None, 0.0, 0.01, 0.1, 1.0]},)),
    "subclass": Method(
        LabelRegression, ({"shrinkage": [0.3, 0.1, 1.0]},), same_class, is_tuned_for_map=True
    ),
}


def method_name(given: str) -> str:
    """The name as `METHODS` spells it, whatever its case or hyphens."""
    for name in METHODS:
        if name.lower() == given.lower().replace("-", "").replace("_", ""):
            return name
    raise InputError(f"There is no method named {given!r}; choose from {', '.join(METHODS)}.")


def on_an_edge(settings: Mapping[str, Any], candidates: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each chosen number that is the least or greatest tried, beyond which a better one may lie.

    Zero is no edge, since nothing lies below it.
    """
    edges = []
    for name, value in settings.items():
        others = (candidate.get(name) for candidate in candidates)
        tried = {n for n in others if isinstance(n, Real) and not isinstance(n, bool)}
        ends = (min(tried), max(tried)) if len(tried) > 1 else ()
        if isinstance(value, Real) and value and value in ends:
            edges.append(f"{name}={value:g}")
    return edges
