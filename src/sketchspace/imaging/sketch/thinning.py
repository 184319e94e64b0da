"""Zhang and Suen's thinning, as table look-ups on each pixel's eight neighbours."""

import cv2
import numpy as np

from sketchspace.common.types import Array

# Neighbours clockwise from north; filtering with this packs them into one byte.
_NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)


def _survivors(first_pass: bool) -> Array:
    ring = (np.arange(256)[:, None] >> np.arange(8)) & 1
    north, east, south, west = ring[:, ::2].T
    count = ring.sum(axis=1)
    crossings = (ring < np.roll(ring, -1, axis=1)).sum(axis=1)
    inner = east & south & (north | west) if first_pass else north & west & (east | south)
    # Three neighbours rather than the original two (Lü and Wang), or diagonal lines vanish.
    removable = (count >= 3) & (count <= 6) & (crossings == 1) & (inner == 0)
    return np.asarray(~removable, dtype=np.uint8)


_PASSES = (_survivors(True), _survivors(False))


def thin(mask: Array, max_depth: int) -> Array:
    """Peel a 0/1 mask towards its centre lines, at most `max_depth` pixels from each side."""
    for _ in range(max_depth):
        before = cv2.countNonZero(mask)
        for table in _PASSES:
            codes = cv2.filter2D(mask, -1, _NEIGHBOUR_BITS, borderType=cv2.BORDER_CONSTANT)
            mask = mask & cv2.LUT(codes, table)
        if cv2.countNonZero(mask) == before:
            break
    return mask
