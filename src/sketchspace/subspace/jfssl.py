"""JFSSL: joint feature selection and subspace learning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.base import as_view
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.graphs import heat_graph, laplacian
from sketchspace.subspace.regression import SparseRegression, dual_weights

_AUTOMATIC_L2 = 0.1


@dataclass(eq=False, repr=False, kw_only=True)
class JFSSL(SparseRegression):
    """Regression with feature selection and a graph over any number of views (equation 11).

    Minimises Σ|Xi Wi - Y|² + l1 Σ|Wi|₂₁ + l2 tr(F'LF). The graph links rows of one class
    across views, and neighbours within a view. No authors' code was found: the tests check
    the solution against this objective.

    `n_iter` and `eps` are as for `LCFS`. `pca`, `scale`, `nystroem` and `gamma` are as for `CCA`.

    Args:
        l1: λ1, feature selection. By default √n / 2.
        l2: λ2, the graph. By default 0.1 c / n, since its term grows with the size of a class.
        beta: The weight of the links within a view, over `n_neighbors` neighbours.
    """

    l1: float | None = None
    l2: float | None = None
    beta: float = 1.0
    n_neighbors: int = 10
    n_iter: int = 5
    eps: float = 1e-7

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        labels: ArrayLike | None = None,
        extra_views: Sequence[ArrayLike] = (),
    ) -> Self:
        """As for `CCA`, with any number of `extra_views` that have the same rows."""
        views = self._validated(X, y)
        views += [as_view(view, "an extra view", len(views[0])) for view in extra_views]
        self._fit_views(views, self._labels_or_y(labels, y))
        return self

    def transform_view(self, rows: ArrayLike, view: int) -> Array:
        """Embed rows of any view.

        Args:
            rows: Rows with that view's features.
            view: 0 for `X`, 1 for `y`, and from 2 for the extra views.

        Returns:
            An array of shape (rows, n_components_).
        """
        check_is_fitted(self)
        if not 0 <= view < len(self._means):
            raise InputError(f"The views are numbered 0 to {len(self._means) - 1}, not {view}.")
        return self._embed(as_view(rows, "rows"), view)

    def _iterate(
        self, views: Sequence[Array], classes: Classes, l1: float
    ) -> Iterator[tuple[list[Array], float]]:
        targets = classes.one_hot()
        l2 = _AUTOMATIC_L2 * len(classes) / len(targets) if self.l2 is None else self.l2
        across = sparse.diags_array((len(views) - 1.0) * classes.classmates().ravel())
        own = [self.beta * laplacian(heat_graph(x, self.n_neighbors, 2.0)) + across for x in views]

        def graph_form(blocks: Sequence[Array]) -> list[list[Array]]:
            """Bi' Lij Bj for all views i and j, where Lij = -YY' between different views."""
            sums = [classes.sums(block) for block in blocks]
            form = [[-left.T @ right for right in sums] for left in sums]
            for i, block in enumerate(blocks):
                form[i][i] = block.T @ (own[i] @ block)
            return form

        widths = [view.shape[1] for view in views]
        primal = sum(widths) <= len(views) * len(targets)
        if primal:
            parts = [[l2 * part for part in row] for row in graph_form(views)]
            for i, view in enumerate(views):
                parts[i][i] += view.T @ view
            quadratic = np.block(parts)  # X'QX, where Q = I + l2 L
            right_side = np.vstack([view.T @ targets for view in views])
        inverses = [np.ones(width) for width in widths]  # 1 / R
        while True:
            if primal:
                system = quadratic + np.diag(l1 / np.concatenate(inverses))
                weights = np.split(np.linalg.solve(system, right_side), np.cumsum(widths)[:-1])
            else:
                weights = _solve_dual(views, inverses, own, targets, l1, l2)
            fitted = [view @ w for view, w in zip(views, weights, strict=True)]
            inverses = [2 * self._row_lengths(w) for w in weights]
            misfit = sum(np.sum((f - targets) ** 2) for f in fitted)
            sparsity = sum(inverse.sum() for inverse in inverses) / 2
            roughness = sum(np.trace(part) for row in graph_form(fitted) for part in row)
            yield weights, float(misfit + l1 * sparsity + l2 * roughness)


def _solve_dual(
    views: Sequence[Array],
    inverses: Sequence[Array],
    own: Sequence[sparse.csr_array],
    targets: Array,
    l1: float,
    l2: float,
) -> list[Array]:
    """The views meet only in their class sums Ti = Y'Xi Wi, so each is solved alone.

    If Ui is view i's solution alone, Wi = Ui Si with Si = I + l2 Σ Tj over the other views.
    """
    identity, classes = sparse.eye_array(len(targets)), targets.shape[1]
    alone = [
        dual_weights(view, inverse, sparse.csr_array(identity + l2 * graph).dot, l1, targets)
        for view, inverse, graph in zip(views, inverses, own, strict=True)
    ]
    pulls = [-l2 * (targets.T @ view) @ weights for view, weights in zip(views, alone, strict=True)]
    numbers, unit = range(len(views)), np.eye(classes)
    system = np.block([[unit if i == j else pulls[j] for j in numbers] for i in numbers])
    shares = np.split(np.linalg.solve(system, np.vstack([unit] * len(views))), len(views))
    return [weights @ share for weights, share in zip(alone, shares, strict=True)]
