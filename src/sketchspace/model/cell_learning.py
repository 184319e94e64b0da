"""Fitting a `CellProjection`, in closed form."""

from dataclasses import replace

import numpy as np

from sketchspace.common.arrays import spread, unit_rows
from sketchspace.common.types import Array
from sketchspace.features.cells import FRAME, PLAIN, parts_of
from sketchspace.model.cell_projection import CellProjection, region_means, shrunk_mean
from sketchspace.model.examples import PseudoSketches, RealPairs
from sketchspace.model.widening import leading_axes

_CHANNELS, _SHAPE_AXES, _SHRUNK_AXES = 384, 256, 192
_POWER = 0.6
_WHITENING_FLOOR = 3.0
_POOLED_WEIGHT = 0.2
# An outline is a guess among clutter, and exact on a plain backdrop.
_SHAPE_WEIGHT, _PLAIN_SHAPE_WEIGHT = 0.07, 0.2
_HUB_WEIGHT, _PLAIN_HUB_WEIGHT = 0.7, 0.45
_PSEUDO_MEAN_AS_PAIRS = 20
_MOST_ROWS, _MOST_LANDMARKS = 1024, 768
_SHRINKAGE = 20.0


def learn_cells(
    real: RealPairs | None, pseudo: PseudoSketches | None, shrinkage: float | None = None
) -> CellProjection:
    """Centre and whiten on the photos; with pairs, also shrink what sets a sketch apart."""
    sample = [*(pseudo.sample if pseudo else ()), *(real.distinct_photos() if real else ())]
    photo_mean, frame_mean = region_means(sample)
    sketches, sources = [], []
    if pseudo:
        sketches, sources = [pseudo.rows[:, 0, 0]], [pseudo.photos]
    if real:
        sketches, sources = [*sketches, real.sketches], [*sources, real.photos]
    trust = len(real) / (len(real) + _PSEUDO_MEAN_AS_PAIRS) if real and pseudo else 1.0
    sketch_mean = trust * shrunk_mean(sketches[-1]) + (1 - trust) * shrunk_mean(sketches[0])
    rows = np.vstack([photo.features for photo in sample])
    rows = rows[parts_of(rows).kinds != FRAME]
    rows = rows[spread(len(rows), _MOST_ROWS)].astype(np.float32)
    drawn, owners = (np.vstack(part) for part in (sketches, sources))
    kept = spread(len(drawn), _MOST_LANDMARKS)
    photos, lines = parts_of(rows - photo_mean), parts_of(drawn[kept] - sketch_mean)
    plain = float(np.mean(parts_of(rows).kinds == PLAIN))
    weights = _whitening(np.vstack([photos.cells, lines.cells[:128]]))
    shapes = np.vstack([photos.shape, lines.shape[:256]])
    projection = CellProjection(
        sketch_mean,
        photo_mean,
        weights,
        weights,
        _POWER,
        hub_weight=_HUB_WEIGHT + plain * (_PLAIN_HUB_WEIGHT - _HUB_WEIGHT),
        frame_mean=frame_mean,
        shape_axes=leading_axes(shapes, 1e-12)[:, :_SHAPE_AXES].astype(np.float32),
        pooled_weight=_POOLED_WEIGHT,
        shape_weight=_SHAPE_WEIGHT + plain * (_PLAIN_SHAPE_WEIGHT - _SHAPE_WEIGHT),
    )
    if real:
        projection = replace(projection, shrunk=_shrunk(projection, real, shrinkage or _SHRINKAGE))
    pooled = unit_rows(parts_of(owners[kept]).pooled)
    return replace(projection, landmarks=projection.sketches(drawn[kept]), owners=pooled)


def _whitening(cells: Array) -> Array:
    """(channels, kept) axes, with the loudest turned down."""
    rows = cells.reshape(-1, cells.shape[2])
    energies, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    relative = energies / (energies.mean() or 1.0)
    return np.asarray((axes / np.sqrt(relative + _WHITENING_FLOOR))[:, -_CHANNELS:], np.float32)


def _shrunk(projection: CellProjection, real: RealPairs, shrinkage: float) -> Array:
    """`SharedSubspace`'s (I + C / λ)^(-1/2) as I - SS', on its leading axes."""
    kept = spread(len(real), _MOST_ROWS)
    gaps = projection.sketches(real.sketches[kept]) - projection.photos(real.photos[kept])
    axes = leading_axes(gaps, 1e-9)[:, :_SHRUNK_AXES].astype(np.float32)
    energies = np.square(gaps @ axes).sum(axis=0)
    floor = shrinkage * np.vdot(gaps, gaps) / _SHRUNK_AXES / 4
    return np.asarray(axes * np.sqrt(1 - 1 / np.sqrt(1 + energies / floor)), np.float32)
