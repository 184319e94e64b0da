"""PCA and covariance shrinkage in plain NumPy, so that an index needs no scikit-learn."""

from collections.abc import Callable

import numpy as np

from sketchspace.common.arrays import distinct_rows
from sketchspace.common.types import Array

Solver = Callable[[Array, int | None], tuple[Array, Array]]
"""From a symmetric matrix and the most wanted, to its eigenvalues and vectors, largest first."""


def all_eigenpairs(gram: Array, most: int | None) -> tuple[Array, Array]:
    energies, vectors = np.linalg.eigh(gram)
    return energies[::-1], vectors[:, ::-1]


def spectrum(
    rows: Array, most: int | None = None, floor: float = 0, solve: Solver = all_eigenpairs
) -> tuple[Array, Array]:
    """The energies above `floor` and rounding, and the eigenvectors of the smaller Gram matrix."""
    energies, vectors = solve(rows @ rows.T if rows.shape[1] > len(rows) else rows.T @ rows, most)
    noise = energies[0] * np.finfo(rows.dtype).eps * min(max(rows.shape), 100)
    count = len(energies[energies > max(noise, floor)][:most])
    return energies[:count], np.ascontiguousarray(vectors[:, :count])


def principal_axes(
    rows: Array, most: int | None = None, floor: float = 0, solve: Solver = all_eigenpairs
) -> tuple[Array, Array]:
    """Energies, and orthonormal (features, axes), largest first."""
    energies, vectors = spectrum(rows, most, floor, solve)
    is_wide = rows.shape[1] > len(rows)
    return energies, ((vectors / np.sqrt(energies)).T @ rows).T if is_wide else vectors


def shrinking(energies: Array, axes: Array, floor: float) -> Array:
    """S, such that I - SS' is (I + C / floor)^(-1/2) for the C of those axes and energies."""
    return np.asarray(axes * np.sqrt(1 - 1 / np.sqrt(1 + energies / (floor or 1.0))))


def shrunk(rows: Array, by: Array) -> Array:
    return np.asarray(rows - (rows @ by) @ by.T)


def shared_weights(
    a: Array,
    b: Array,
    unpaired: Array,
    shrinkage: float,
    count: int | None,
    solve: Solver = all_eigenpairs,
) -> tuple[Array, Array]:
    """`SharedSubspace`, from centred rows: the weights, and the axes of the pair differences."""
    energies, directions = principal_axes(a - b)
    by = shrinking(energies, directions, shrinkage * energies.sum() / a.shape[1])  # n λ
    spanning = shrunk(np.vstack([a, b[distinct_rows(b)[0]], unpaired]), by)
    return shrunk(principal_axes(spanning, count, solve=solve)[1].T, by).T, directions
