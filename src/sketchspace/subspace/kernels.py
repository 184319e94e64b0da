"""Nyström features: rows whose dot products approximate a kernel, exactly so at the landmarks."""

from dataclasses import dataclass

import numpy as np

from sketchspace.common.arrays import spread
from sketchspace.common.types import Array
from sketchspace.errors import InputError

_KERNELS = ("rbf", "linear", "poly")


@dataclass
class KernelMap:
    """x ↦ k(x, Z) K^(-1/2), for landmarks Z with kernel matrix K. Rows are centred first."""

    mean: Array
    landmarks: Array
    kernel: str
    gamma: float
    degree: int
    whitening: Array | None = None

    @classmethod
    def of(
        cls, view: Array, count: int, gamma: float | None, kernel: str = "rbf", degree: int = 3
    ) -> "KernelMap":
        """By default γ is one over the mean squared distance between two landmarks."""
        if kernel not in _KERNELS:
            raise InputError(f"kernel must be {', '.join(_KERNELS)}, not {kernel!r}.")
        mean = view.mean(axis=0, dtype=np.float64)
        landmarks = view[spread(len(view), count)] - mean
        gamma = gamma or len(landmarks) / (2 * float(np.vdot(landmarks, landmarks)) or 1.0)
        mapping = cls(mean, landmarks, kernel, gamma, degree)
        values, vectors = np.linalg.eigh(mapping._kernel_values(landmarks))
        kept = values >= 1e-11 * values[-1]
        mapping.whitening = vectors[:, kept] / np.sqrt(np.maximum(values[kept], 1e-300))
        return mapping

    def __call__(self, rows: Array) -> Array:
        if rows.shape[1] != len(self.mean):
            raise InputError(f"This view has {len(self.mean)} features, not {rows.shape[1]}.")
        blocks = np.array_split(rows, len(rows) // 2048 + 1)
        return np.vstack(
            [self._kernel_values(block - self.mean) @ self.whitening for block in blocks]
        )

    def _kernel_values(self, rows: Array) -> Array:
        dots: Array = rows @ self.landmarks.T
        if self.kernel == "rbf":
            lengths = (rows**2).sum(axis=1)[:, None] + (self.landmarks**2).sum(axis=1)
            return np.asarray(np.exp(self.gamma * (2 * dots - lengths)))
        return dots if self.kernel == "linear" else (self.gamma * dots + 1) ** self.degree
