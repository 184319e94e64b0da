"""The algebra of `SharedSubspace`. An index learns with it too, without scikit-learn."""

from collections.abc import Callable

import numpy as np

from sketchspace.common.arrays import distinct_rows
from sketchspace.common.types import Array

Principal = Callable[[Array, int | None], tuple[Array, Array]]
"""From rows and the most axes wanted, to their energies and (features, axes), largest first."""


def principal_axes(rows: Array, most: int | None = None) -> tuple[Array, Array]:
    wide = rows.shape[1] > len(rows)
    energies, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    noise = energies[-1] * np.finfo(rows.dtype).eps * min(max(rows.shape), 100)
    kept = np.flatnonzero(energies > noise)[::-1][:most]
    energies, vectors = energies[kept], vectors[:, kept]
    return energies, ((vectors / np.sqrt(energies)).T @ rows).T if wide else vectors


def shared_weights(
    a: Array,
    b: Array,
    unpaired: Array,
    shrinkage: float,
    count: int | None,
    principal: Principal = principal_axes,
) -> tuple[Array, Array]:
    """From centred rows: the weights, and the axes of the pair differences."""
    energies, directions = principal(a - b, None)
    floor = shrinkage * energies.sum() / a.shape[1]  # n λ
    shrink = 1 - 1 / np.sqrt(1 + energies / (floor or 1.0))

    def whiten(rows: Array) -> Array:
        return np.asarray(rows - ((rows @ directions) * shrink) @ directions.T)

    spanning = whiten(np.vstack([a, b[distinct_rows(b)[0]], unpaired]))
    return whiten(principal(spanning, count)[1].T).T, directions
