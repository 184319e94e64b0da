"""Adding the directions in which the searched photos differ, but no training picture did."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.extractor import Regions, main_rows
from sketchspace.model.cell_projection import CellProjection
from sketchspace.model.projection import Projection, compressed

_MOST_ADDED = 256


def widened(projection: Projection, sample: Sequence[Regions]) -> Projection:
    """Fit to a sample of the gallery, replacing any earlier widening.

    One of `scene` takes the gallery's means. Of the others, only one that kept its `nuisance` axes
    is changed. The new axes avoid those, so nothing that training learned to shrink comes back.
    """
    if isinstance(projection, CellProjection):
        return projection.centred_on(sample)
    if projection.nuisance is None:
        return projection
    learned = projection.learned_weights
    known = leading_axes(np.hstack([learned, projection.nuisance]).T, 1e-8)
    photos = main_rows(sample)
    rows = compressed(photos - projection.photo_mean, projection.power).astype(np.float64)
    floor = 1e-3 * np.vdot(rows, rows) / len(rows)
    added = leading_axes(rows - (rows @ known) @ known.T, floor)[:, :_MOST_ADDED]
    weights = np.hstack([learned, added], dtype=np.float32)
    return replace(
        projection, sketch_weights=weights, photo_weights=weights, added_dimensions=added.shape[1]
    )


def leading_axes(rows: Array, floor: float) -> Array:
    """Orthonormal axes of the rows whose energy is above `floor`, largest first."""
    rows = rows.astype(np.float64, copy=False)
    energies, vectors = np.linalg.eigh(rows @ rows.T)
    kept = np.flatnonzero(energies > floor)[::-1]
    return np.asarray(rows.T @ (vectors[:, kept] / np.sqrt(energies[kept])))
