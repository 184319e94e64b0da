"""Kernel canonical correlation analysis."""

from dataclasses import dataclass

from sketchspace.common.types import Array
from sketchspace.subspace.cca import CCA
from sketchspace.subspace.kernels import KernelMap

_MOST_EXACT_ROWS, _LANDMARKS_BEYOND = 3000, 500


@dataclass(eq=False, repr=False, kw_only=True)
class KernelCCA(CCA):
    """`CCA` between the two views' kernel feature spaces.

    With centred kernel matrices, it maximises a'Ka Kb b / (n - 1) subject to
    a'(Ka² / (n - 1) + ridge Ka) a = 1, and the same for b.

    `n_components`, `ridge`, `pca` and `scale` are as for `CCA`, in the kernel's feature space.

    Args:
        kernel: "rbf", "linear" or "poly": exp(-γ|x - z|²), x'z or (γ x'z + 1)^degree, on centred
            rows.
        gamma: γ. By default one over the mean squared distance between two rows of the view.
        degree: Of the polynomial kernel.
        nystroem: Approximate the kernel from this many rows. By default it is exact up to 3,000
            rows, and takes 500 beyond that.
    """

    kernel: str = "rbf"
    degree: int = 3

    def _kernel_map(self, view: Array) -> KernelMap:
        count = self.nystroem or (len(view) if len(view) <= _MOST_EXACT_ROWS else _LANDMARKS_BEYOND)
        return KernelMap.of(view, count, self.gamma, self.kernel, self.degree)
