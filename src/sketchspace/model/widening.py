"""Adding the directions in which the searched photos differ, but no training picture did."""

from dataclasses import replace

import numpy as np

from sketchspace.common.types import Array
from sketchspace.model.projection import Projection, compressed

_MOST_ADDED = 256


def widened(projection: Projection, photos: Array) -> Projection:
    """Fit to a sample of the gallery's features, replacing any earlier widening.

    Only a projection that kept its `nuisance` axes is changed. The new axes avoid those, so
    nothing that training learned to shrink comes back.
    """
    if projection.nuisance is None:
        return projection
    weights = projection.sketch_weights
    learned = weights[:, : weights.shape[1] - projection.added_dimensions]
    known = _leading_axes(np.hstack([learned, projection.nuisance]).T, 1e-8)
    rows = compressed(photos - projection.photo_mean, projection.power).astype(np.float64)
    floor = 1e-3 * np.vdot(rows, rows) / len(rows)
    added = _leading_axes(rows - (rows @ known) @ known.T, floor)[:, :_MOST_ADDED]
    weights = np.hstack([learned, added], dtype=np.float32)
    return replace(
        projection, sketch_weights=weights, photo_weights=weights, added_dimensions=added.shape[1]
    )


def _leading_axes(rows: Array, floor: float) -> Array:
    """Orthonormal axes of the rows whose energy is above `floor`, largest first."""
    rows = rows.astype(np.float64, copy=False)
    energies, vectors = np.linalg.eigh(rows @ rows.T)
    kept = np.flatnonzero(energies > floor)[::-1]
    return np.asarray(rows.T @ (vectors[:, kept] / np.sqrt(energies[kept])))
