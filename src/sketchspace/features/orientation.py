"""Histograms of edge orientation on a coarse grid, for the `shape` descriptor."""

from functools import cache

import cv2
import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array

SIDE = 128
_CELLS = 32
_CELL_CENTRES = (np.arange(_CELLS, dtype=np.float32) + 0.5) / _CELLS
_CELL_OF_PIXEL = (np.arange(SIDE)[:, None] // 4 * _CELLS + np.arange(SIDE) // 4).ravel()
_MARGIN = 1 / 16
_POOL_WIDTH = 0.6
_SPREAD = 3.8


def gradients(picture: Array, blur: float) -> tuple[Array, Array]:
    """Smoothed derivatives along x and y, for each channel."""
    smooth = cv2.GaussianBlur(np.asarray(picture, np.float32), (0, 0), blur)
    return cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8)


def doubled(dx: Array, dy: Array) -> tuple[Array, Array]:
    """Gradients with their angle doubled, so that opposite ones, and channels, add up."""
    along, across = dx * dx - dy * dy, 2 * dx * dy
    if along.ndim == 3:
        channels = np.ones((1, along.shape[2]), np.float32)
        return cv2.transform(along, channels), cv2.transform(across, channels)
    return along, across


def direction_maps(x: Array, y: Array, strength: Array, bins: int) -> Array:
    """Share each pixel's strength between the two bins nearest to the angle of (x, y)."""
    pixels = np.flatnonzero(strength > 1e-3 * strength.max())
    position = np.arctan2(y.ravel()[pixels], x.ravel()[pixels]) * np.float32(bins / (2 * np.pi))
    position += bins
    lower = position.astype(np.intp)
    weight = strength.ravel()[pixels]
    upper_weight = weight * (position - lower)
    slots, size = lower * _CELLS**2 + _CELL_OF_PIXEL[pixels], 2 * bins * _CELLS**2
    maps = np.bincount(slots, weight - upper_weight, size)
    maps += np.bincount(slots + _CELLS**2, upper_weight, size)
    return np.asarray(maps.reshape(2, bins, _CELLS, _CELLS).sum(axis=0), dtype=np.float32)


def pool(maps: Array, grid: int) -> Array:
    """Unit rows of 2 · bins · grid² values, from (pictures, bins, cells, cells) maps.

    One grid lies on the frame, and one on the picture's own mean and spread.
    """
    density, framed = maps.sum(axis=1) + np.float32(1e-9), _framed(grid)
    rows, columns = (
        _windows(_by_moments(density.sum(axis=a))[:, None, None], grid) for a in (2, 1)
    )
    cells = np.stack([framed @ maps @ framed.T, rows @ maps @ columns.mT], axis=1)
    return _normalised(cells.reshape(-1, *cells.shape[2:])).reshape(len(maps), -1)


def _normalised(cells: Array) -> Array:
    energy = np.sqrt(np.einsum("vbyx,vbyx->vyx", cells, cells))
    cells /= (energy + 0.5 * energy.mean(axis=(1, 2), keepdims=True) + 1e-9)[:, None]
    return np.asarray(unit_rows(np.sqrt(cells).reshape(len(cells), -1)) * 0.5**0.5)


@cache
def _framed(grid: int) -> Array:
    return _windows((_CELL_CENTRES - _MARGIN) / (1 - 2 * _MARGIN), grid)


def _by_moments(profile: Array) -> Array:
    """Positions rescaled by the profile's mean and spread, which undoes wrong proportions."""
    share = profile / profile.sum(axis=-1, keepdims=True)
    offsets = _CELL_CENTRES - np.vecdot(share, _CELL_CENTRES)[..., None]
    spread = np.sqrt(np.vecdot(share, offsets**2))[..., None]
    return np.asarray(offsets / (_SPREAD * spread + 1e-3) + 0.5)


def _windows(positions: Array, grid: int) -> Array:
    centres = (np.arange(grid, dtype=np.float32)[:, None] + 0.5) / grid
    distances = (positions - centres) * (grid / _POOL_WIDTH)
    # The cap keeps products clear of subnormal numbers, which are very slow.
    return np.asarray(np.exp(-0.5 * np.minimum(distances**2, 30)))
