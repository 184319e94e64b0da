"""Spatial pooling of a network's patch tokens into a grid of cells."""

from collections.abc import Sequence

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.imaging.raster import averaged_to

GRID, FRAME_GRID = 4, 3
_SPREAD, _CELL_WIDTH = 4.0, 0.5
# What all of a picture's patches have in common is mostly its style: ink, fur, lighting.
_STYLE_REMOVED, _FRAME_STYLE_REMOVED = 0.5, 0.6
# Patches outside the object still describe its outline, but say less.
_BACKGROUND_WEIGHT = 0.3


def on_object(tokens: Array, weights: Array, grid: Sequence[int] = ()) -> Array:
    """(cells, d) from (depths, patches, d), for patches in so many rows and columns, or a square.

    The cells lie on the weights' own mean and spread.
    """
    rows, columns = grid or (round(tokens.shape[1] ** 0.5),) * 2
    weights, windows = averaged_to(weights.astype(np.float32), columns, rows) + 1e-6, []
    for profile in (weights.sum(axis=1), weights.sum(axis=0)):
        centres = np.arange(len(profile)) + 0.5
        offsets = centres - np.average(centres, weights=profile)
        spread = _SPREAD * np.sqrt(np.average(offsets**2, weights=profile) + 0.1)
        distances = (offsets / spread + 0.5) * GRID - (np.arange(GRID)[:, None] + 0.5)
        windows.append(np.exp(-0.5 * np.minimum((distances / _CELL_WIDTH) ** 2, 30)))
    pooling, mass = _pooling(windows[0], windows[1], weights.ravel(), _STYLE_REMOVED)
    depths = (pooling / np.sqrt(mass + 1e-3)).astype(np.float32) @ tokens
    return unit_rows(unit_rows(depths.reshape(len(tokens), -1)).sum(axis=0)).reshape(GRID**2, -1)


def on_frame(tokens: Array, inside: Array) -> Array:
    """(depths × cells, d) from (depths, patches, d). `inside` is 255 on the object."""
    side = round(tokens.shape[1] ** 0.5)
    offsets = (np.arange(side) + 0.5) / side * FRAME_GRID - (np.arange(FRAME_GRID)[:, None] + 0.5)
    window = np.exp(-2 * offsets**2)
    window /= window.sum(axis=1, keepdims=True)
    covered = averaged_to(inside / 255, side).ravel()
    weights = _BACKGROUND_WEIGHT + (1 - _BACKGROUND_WEIGHT) * covered
    cells = _pooling(window, window, weights, _FRAME_STYLE_REMOVED)[0].astype(np.float32) @ tokens
    return np.asarray(cells.reshape(-1, tokens.shape[2]) / np.sqrt(cells.size))


def mirrored(cells: Array) -> Array:
    """Nearly the (rows, cells, d) of the mirror images, with no pass through the network."""
    return cells.reshape(len(cells), GRID, GRID, -1)[:, :, ::-1].reshape(cells.shape)


def _pooling(down: Array, across: Array, weights: Array, removed: float) -> tuple[Array, Array]:
    """The (cells, patches) matrix that weighs, centres and pools tokens, and each cell's mass."""
    cells = np.kron(down, across) * weights
    mass = cells.sum(axis=1, keepdims=True)
    return cells - removed * mass * weights / weights.sum(), mass
