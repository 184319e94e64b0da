"""CDFE: common discriminant feature extraction."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import PreprocessingEstimator
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.eigen import BlockMatrix, top_eigenpairs
from sketchspace.subspace.graphs import graph_scatter, heat_graph
from sketchspace.subspace.linalg import Axes, with_ridge


@dataclass(eq=False, repr=False)
class CDFE(PreprocessingEstimator):
    """Pull classes together across views, push others apart, keep neighbours (equations 5-8).

    As printed the objective has no constraint and no finite minimum, so there are two forms.
    No authors' code was found: the tests check both against the objective.

    `pca`, `scale`, `nystroem` and `gamma` are as for `CCA`.

    Args:
        n_components: By default one less than the number of classes.
        form: "ratio" takes the largest of Md v = λ (Mw + beta Ml + e I) v. "difference" minimises
            tr W'(Mw - alpha Md + beta Ml)W with W'W = I, and can put all its weight on one view.
        alpha: The weight of the between-class term; the ratio form has no use for it.
        beta: The weight of local consistency, over `n_neighbors` neighbours.
        ridge: e. By default the trace of Mw + beta Ml divided by n, for each view.
    """

    _needs_labels = True

    n_components: int | None = None
    _: KW_ONLY
    form: Literal["ratio", "difference"] = "ratio"
    alpha: float = 1.0
    beta: float = 0.05
    n_neighbors: int = 10
    ridge: float | None = None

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
        # M(U / sum U) has X'diag(U's row sums)X on its diagonal, and -Xa'U Xb beside it. The rows
        # are centred, so that cross term over all pairs is zero.
        alike, unlike = classmates.sum(), rows**2 - classmates.sum()
        between = BlockMatrix.two(other[0] / unlike, same_cross / unlike, other[1] / unlike)  # Md
        local = [graph_scatter(x, heat_graph(x, self.n_neighbors, 1.0)) for x in (a, b)]
        own = [s / alike + self.beta * 2 / rows * part for s, part in zip(same, local, strict=True)]
        if self.form == "ratio":
            own = [with_ridge(part, self.ridge, rows) for part in own]
        cost = BlockMatrix.two(own[0], same_cross / -alike, own[1])  # Mw + beta Ml
        count = self._count(views, len(labels) - 1)
        if self.form == "ratio":
            vectors = top_eigenpairs(between, cost, count)[1]
        else:
            vectors = top_eigenpairs(self.alpha * between.dense() - cost.dense(), None, count)[1]
        return vectors[:split], vectors[split:]
