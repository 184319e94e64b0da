"""The bilinear model."""

from collections.abc import Sequence

from sketchspace.common.types import Array
from sketchspace.subspace.base import SubspaceEstimator
from sketchspace.subspace.gma import ViewTerms, solve_gma
from sketchspace.subspace.linalg import Axes


class BLM(SubspaceEstimator):
    """GMA with Ai = Xi'Xi, Bi = I and the paired rows as exemplars (section 2.3.1).

    Parameters
    ----------
    n_components, pca, scale, nystroem, gamma
        As for `CCA`.
    coupling : float, optional
        a, the weight of the cross term; the paper's beta is 2a. At 1, BLM is PCA of the joined
        views. By default the cross term is made 200 times as large as the Ai.
    mu : float
        The weight of Ab against Aa.
    """

    _needs_only_moments = True

    def __init__(
        self,
        n_components: int | None = None,
        *,
        coupling: float | None = None,
        mu: float = 1.0,
        pca: int | float | None = None,
        scale: bool = True,
        nystroem: int | None = None,
        gamma: float | None = None,
    ) -> None:
        self.n_components = n_components
        self.coupling = coupling
        self.mu = mu
        self.pca = pca
        self.scale = scale
        self.nystroem = nystroem
        self.gamma = gamma

    def _solve(self, views: Sequence[Axes], labels: None) -> Sequence[Array]:
        a, b = (ViewTerms(view.scatter, None, view.scores) for view in views)
        rows = views[0].rows
        return solve_gma(a, b, self._count(views), rows=rows, coupling=self.coupling, mu=self.mu)
