"""Generalised multiview linear discriminant analysis."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.gma import GMA, ViewTerms
from sketchspace.subspace.linalg import Axes


@dataclass(eq=False, repr=False)
class GMLDA(GMA):
    """GMA with Ai the between-class and Bi the within-class scatter (section 2.3.2).

    `coupling` and `mu` are as for `BLM`. `pca`, `scale`, `nystroem` and `gamma` are as for `CCA`.

    Args:
        n_components: By default one less than the number of classes, which is also the most that
            `exemplars="means"` can give.
        exemplars: Z. Class "means" are the paper's choice; "samples" keep the pairing.
        balance: g, the paper's alpha: the weight of Bb. By default tr(Ba) / tr(Bb).
        ridge: e, added to the diagonal of each Bi. By default its trace divided by n.
    """

    _needs_labels = _needs_only_moments = True

    n_components: int | None = None
    _: KW_ONLY
    exemplars: Literal["means", "samples"] = "means"
    coupling: float | None = None
    mu: float = 1.0
    balance: float | None = None
    ridge: float | None = None

    @property
    def _pairs_rows(self) -> bool:
        return self.exemplars != "means"

    def _solve(self, views: Sequence[Axes], labels: Classes) -> Sequence[Array]:
        if self.exemplars not in ("means", "samples"):
            raise InputError(f"exemplars must be 'means' or 'samples', not {self.exemplars!r}.")
        count = self._count(views, len(labels) - 1)
        count = min(count, len(labels) - 1) if self.exemplars == "means" else count
        a, b = (self._terms(view, labels) for view in views)
        return self._solve_terms(a, b, count, views[0].rows)

    def _terms(self, view: Axes, classes: Classes) -> ViewTerms:
        sums = classes.sums(view.scores) if view.class_sums is None else view.class_sums
        means = sums / classes.sizes[:, None]
        between = np.asarray(sums.T @ means)
        if view.class_sums is None:
            deviations = view.scores - means[classes.codes]
            within = deviations.T @ deviations
        else:
            within = view.scatter - between
        if np.trace(within) <= 1e-13 * np.trace(between):
            within[:] = 0  # Rounding error would otherwise be scaled up to a real scatter.
        exemplars = means if self.exemplars == "means" else view.scores
        return ViewTerms(between, within, exemplars)
