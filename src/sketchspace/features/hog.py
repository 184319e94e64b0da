"""The `hog` extractor: histograms of oriented gradients, as in the paper."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sketchspace.common.types import Array
from sketchspace.features import colour
from sketchspace.features.blocks import BOX, Block, Rows
from sketchspace.features.cutout import CutOut
from sketchspace.features.poses import adjusted, mirrored
from sketchspace.imaging.photo.backdrop import Photo

_CELL, _BINS = 16, 9


class Hog(CutOut):
    """256 pixels, 16-pixel cells, 9 orientations, 2 by 2 blocks with L2-Hys: 8100 values."""

    name = "hog"
    version = 2
    blocks = (BOX, Block("hog"), colour.BLOCK)

    def photos(self, photos: Sequence[Photo]) -> Rows:
        greys = (cv2.cvtColor(photo.on_white(), cv2.COLOR_RGB2GRAY) for photo in photos)
        return {"hog": np.array(list(map(hog, greys)))}

    def sketches(self, sketches: Sequence[Array]) -> Rows:
        # Unblurred, a line one pixel wide only has gradients at multiples of 45 degrees.
        return {"hog": np.array([hog(cv2.GaussianBlur(lines, (0, 0), 1.5)) for lines in sketches])}

    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        return [self.sketches(adjusted(lines) + adjusted(mirrored(lines))) for lines in sketches]


def hog(grey: Array) -> Array:
    """Dalal and Triggs's descriptor of a square 8-bit picture."""
    dx = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1)
    dy = cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    rows, columns = np.nonzero((dx != 0) | (dy != 0))
    x, y = dx[rows, columns].astype(np.float64), dy[rows, columns].astype(np.float64)
    direction = (np.degrees(np.arctan2(y, x)) % 180 * (_BINS / 180)).astype(int)
    count = len(grey) // _CELL
    slots = (rows // _CELL * count + columns // _CELL) * _BINS + direction
    cells = np.bincount(slots, np.hypot(x, y) / (255 * _CELL**2), count * count * _BINS)
    windows = sliding_window_view(cells.reshape(count, count, _BINS), (2, 2, _BINS))
    blocks = _normalised(np.minimum(_normalised(windows.reshape(-1, 4 * _BINS)), 0.2))
    return blocks.ravel().astype(np.float32)


def _normalised(blocks: Array) -> Array:
    return np.asarray(blocks / np.sqrt((blocks**2).sum(axis=1, keepdims=True) + 1e-10))
