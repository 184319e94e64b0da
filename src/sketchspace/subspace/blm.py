"""BLM: the bilinear model."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from sketchspace.common.types import Array
from sketchspace.subspace.gma import GMA, ViewTerms
from sketchspace.subspace.linalg import Axes


@dataclass(eq=False, repr=False)
class BLM(GMA):
    """GMA with Ai = Xi'Xi, Bi = I and the paired rows as exemplars (section 2.3.1).

    `n_components`, `pca`, `scale`, `nystroem` and `gamma` are as for `CCA`.

    Args:
        coupling: a, the weight of the cross term; the paper's beta is 2a. At 1, BLM is PCA of the
            joined views. By default the cross term is made 200 times as large as the Ai.
        mu: The weight of Ab against Aa.
    """

    _needs_only_moments = True

    n_components: int | None = None
    _: KW_ONLY
    coupling: float | None = None
    mu: float = 1.0

    def _solve(self, views: Sequence[Axes], labels: None) -> Sequence[Array]:
        a, b = (ViewTerms(view.scatter, None, view.scores) for view in views)
        return self._solve_terms(a, b, self._count(views), views[0].rows)
