"""A row of `scene` features: patch tokens pooled in cells on the object, and its other parts."""

from typing import NamedTuple

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.shape import Shape, mirrored_shape
from sketchspace.imaging.raster import averaged_to

GRID = 4
OBJECT, PLAIN, FRAME = range(3)
"""Kinds of region: a thing among clutter or a sketch, a cut-out product, and a whole photo."""

_SPREAD, _CELL_WIDTH = 4.0, 0.5
# What all of a picture's patches have in common is mostly its style: ink, fur, lighting.
_STYLE_REMOVED = 0.5
_POOLED_LENGTH, _SHAPE_LENGTH = 0.45, 0.25
# So small that a method which takes the row as it comes is not swayed by it.
_KIND_UNIT = 2.0**-10


class Parts(NamedTuple):
    """(rows, 16, d) cells, (rows, d) pooled outputs, `shape` features, and kinds of region."""

    cells: Array
    pooled: Array
    shape: Array
    kinds: Array


def parts_of(rows: Array) -> Parts:
    end = rows.shape[1] - Shape.size - 1
    start = end - end // (GRID**2 + 1)
    cells = rows[:, :start].reshape(len(rows), GRID**2, end - start)
    return Parts(cells, rows[:, start:end], rows[:, end:-1], np.rint(rows[:, -1] / _KIND_UNIT))


def row_of(tokens: Array, weights: Array, pooled: Array, shape: Array, kind: int) -> Array:
    """From one picture's (blocks, patches, d) tokens, and weights that mark its object."""
    side = round(tokens.shape[1] ** 0.5)
    blocks = _pooling(averaged_to(weights.astype(np.float32), side) + 1e-6) @ tokens
    cells = unit_rows(unit_rows(blocks.reshape(len(tokens), -1)).sum(axis=0))
    parts: list[Array] = [
        cells,
        _POOLED_LENGTH * pooled,
        _SHAPE_LENGTH * shape,
        np.array([kind * _KIND_UNIT]),
    ]
    return np.concatenate(parts, dtype=np.float32)


def mirrored_row(row: Array) -> Array:
    """Nearly the row of the mirror image, without another pass through the network."""
    cells, pooled, shape, _ = parts_of(row[None])
    flipped = cells.reshape(GRID, GRID, -1)[:, ::-1].ravel()
    return np.concatenate([flipped, pooled[0], mirrored_shape(shape)[0], row[-1:]])


def _pooling(weights: Array) -> Array:
    """The (cells, patches) matrix. Cells lie on the weights' own mean and spread."""
    windows, centres = [], np.arange(len(weights)) + 0.5
    for profile in (weights.sum(axis=1), weights.sum(axis=0)):
        offsets = centres - np.average(centres, weights=profile)
        spread = _SPREAD * np.sqrt(np.average(offsets**2, weights=profile) + 0.1)
        distances = (offsets / spread + 0.5) * GRID - (np.arange(GRID)[:, None] + 0.5)
        windows.append(np.exp(-0.5 * np.minimum((distances / _CELL_WIDTH) ** 2, 30)))
    cells = np.kron(*windows) * weights.ravel()
    mass = cells.sum(axis=1, keepdims=True)
    centred = cells - _STYLE_REMOVED * mass * weights.ravel() / weights.sum()
    return np.asarray(centred / np.sqrt(mass + 1e-3), np.float32)
