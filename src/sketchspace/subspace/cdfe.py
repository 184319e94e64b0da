"""Common discriminant feature extraction."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.linalg import block_diag

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import SubspaceEstimator
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.eigen import top_eigenpairs
from sketchspace.subspace.graphs import graph_scatter, heat_graph
from sketchspace.subspace.linalg import Axes, with_ridge


class CDFE(SubspaceEstimator):
    """Pull classes together across views, push others apart, keep neighbours (equations 5-8).

    As printed the objective has no constraint and no finite minimum, so there are two forms.
    No authors' code was found: the tests check both against the objective.

    Parameters
    ----------
    n_components : int, optional
        By default one less than the number of classes.
    form : {"ratio", "difference"}
        "ratio" takes the largest of Md v = λ (Mw + beta Ml + e I) v. "difference" minimises
        tr W'(Mw - alpha Md + beta Ml)W with W'W = I, and can put all its weight on one view.
    alpha : float
        The weight of the between-class term; the ratio form has no use for it.
    beta : float
        The weight of local consistency, over `n_neighbors` neighbours.
    ridge : float, optional
        e. By default the trace of Mw + beta Ml divided by n, for each view.
    pca, scale, nystroem, gamma
        As for `CCA`.
    """

    _needs_labels = True

    def __init__(
        self,
        n_components: int | None = None,
        *,
        form: Literal["ratio", "difference"] = "ratio",
        alpha: float = 1.0,
        beta: float = 0.05,
        n_neighbors: int = 10,
        ridge: float | None = None,
        pca: int | float | None = None,
        scale: bool = True,
        nystroem: int | None = None,
        gamma: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.form = form
        self.alpha = alpha
        self.beta = beta
        self.n_neighbors = n_neighbors
        self.ridge = ridge
        self.pca = pca
        self.scale = scale
        self.nystroem = nystroem
        self.gamma = gamma

    def _solve(self, views: Sequence[Axes], labels: Classes) -> Sequence[Array]:
        if self.form not in ("ratio", "difference"):
            raise InputError(f"form must be 'ratio' or 'difference', not {self.form!r}.")
        a, b = (view.scores for view in views)
        rows, split = a.shape
        classmates = labels.classmates()
        same_cross = labels.sums(a).T @ labels.sums(b)
        rooted = [np.sqrt(classmates) * x for x in (a, b)]
        same = [x.T @ x for x in rooted]
        other = [rows * view.scatter - part for view, part in zip(views, same, strict=True)]
        # The rows are centred, so the cross term over all pairs is zero.
        within = _pair_scatter(same, same_cross, classmates.sum())  # Mw
        between = _pair_scatter(other, -same_cross, rows**2 - classmates.sum())  # Md
        local = [graph_scatter(x, heat_graph(x, self.n_neighbors, 1.0)) for x in (a, b)]
        cost = within + block_diag(*(self.beta * 2 / rows * part for part in local))
        count = self._count(views, len(labels) - 1)
        if self.form == "ratio":
            for side in (slice(split), slice(split, None)):
                cost[side, side] = with_ridge(cost[side, side], self.ridge, rows)
            vectors = top_eigenpairs(between, cost, count)[1]
        else:
            vectors = top_eigenpairs(self.alpha * between - cost, None, count)[1]
        return vectors[:split], vectors[split:]


def _pair_scatter(own: Sequence[Array], cross: Array, total: int) -> Array:
    """M(U / sum U), given X'diag(U's row sums)X for each view, Xa'U Xb and sum U."""
    return np.block([[own[0] / total, cross / -total], [cross.T / -total, own[1] / total]])
