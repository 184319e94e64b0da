"""Generalised multiview marginal Fisher analysis."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from sketchspace.common.types import Array
from sketchspace.subspace.classes import Classes
from sketchspace.subspace.gma import GMA, ViewTerms
from sketchspace.subspace.graphs import graph_scatter, penalty_graph, within_class_graph
from sketchspace.subspace.linalg import Axes


@dataclass(eq=False, repr=False)
class GMMFA(GMA):
    """GMA with Ai = Xi'Lap(Gp)Xi, Bi = Xi'Lap(Gw)Xi and the rows as exemplars (section 2.3.3).

    `coupling`, `mu`, `balance`, `ridge`, `pca`, `scale`, `nystroem` and `gamma` are as for `GMLDA`.
    The authors' code adds its ridge twice, so their e is `ridge=2 * e`.

    Args:
        n_components: By default one less than the number of classes. More are allowed.
        n_neighbors: k1: Gw links each row to this many nearest rows of its class.
        n_penalty_pairs: k2: Gp links this many closest ordered pairs from different classes, in
            all.
    """

    _needs_labels = True

    n_components: int | None = None
    _: KW_ONLY
    n_neighbors: int = 50
    n_penalty_pairs: int = 400
    coupling: float | None = None
    mu: float = 1.0
    balance: float | None = None
    ridge: float | None = None

    def _solve(self, views: Sequence[Axes], labels: Classes) -> Sequence[Array]:
        a, b = (self._terms(view.scores, labels) for view in views)
        return self._solve_terms(a, b, self._count(views, len(labels) - 1), views[0].rows)

    def _terms(self, view: Array, classes: Classes) -> ViewTerms:
        margin = graph_scatter(view, penalty_graph(view, classes, self.n_penalty_pairs))
        compactness = graph_scatter(view, within_class_graph(view, classes, self.n_neighbors))
        return ViewTerms(margin, compactness, view)
