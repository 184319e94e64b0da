"""Kernel canonical correlation analysis."""

from sketchspace.common.types import Array
from sketchspace.subspace.cca import CCA
from sketchspace.subspace.kernels import KernelMap

_MOST_EXACT_ROWS, _LANDMARKS_BEYOND = 3000, 500


class KernelCCA(CCA):
    """`CCA` between the two views' kernel feature spaces.

    With centred kernel matrices, it maximises a'Ka Kb b / (n - 1) subject to
    a'(Ka² / (n - 1) + ridge Ka) a = 1, and the same for b.

    Parameters
    ----------
    n_components, ridge, pca, scale
        As for `CCA`, in the kernel's feature space.
    kernel : {"rbf", "linear", "poly"}
        exp(-γ|x - z|²), x'z or (γ x'z + 1)^degree, on centred rows.
    gamma : float, optional
        γ. By default one over the mean squared distance between two rows of the view.
    degree : int
    nystroem : int, optional
        Approximate the kernel from this many rows. By default it is exact up to 3,000 rows, and
        takes 500 beyond that.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str = "rbf",
        gamma: float | None = None,
        degree: int = 3,
        ridge: float | None = None,
        pca: int | float | None = None,
        scale: bool = True,
        nystroem: int | None = None,
    ) -> None:
        super().__init__(
            n_components, ridge=ridge, pca=pca, scale=scale, nystroem=nystroem, gamma=gamma
        )
        self.kernel = kernel
        self.degree = degree

    def _kernel_map(self, view: Array) -> KernelMap:
        count = self.nystroem or (len(view) if len(view) <= _MOST_EXACT_ROWS else _LANDMARKS_BEYOND)
        return KernelMap.of(view, count, self.gamma, self.kernel, self.degree)
