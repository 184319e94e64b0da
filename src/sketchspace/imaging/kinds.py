"""Telling a photo from a sketch, by what is left once thin lines are wiped away."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import averaged_to, flatten, strongest_channel

_SIDE = 256
# A table may show round a photographed page, so only the middle counts.
_MIDDLE = np.s_[50:-50, 50:-50]


def is_photo(pixels: Array) -> bool:
    """A photo keeps shapes when lines are wiped away, and they are shaded, unlike solid ink."""
    step = max(1, min(pixels.shape[:2]) // _SIDE)
    rgb = averaged_to(flatten(np.ascontiguousarray(pixels[::step, ::step])), _SIDE)
    samples = rgb[::8, ::8]
    if np.mean(samples < 100) > 0.6 and np.median(samples) < np.mean(samples):
        rgb = cv2.bitwise_not(rgb)
    bare = cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))[_MIDDLE]
    if np.mean(_steps(bare[::2, ::2]) > 14) < 0.008:
        return False
    middle = np.ascontiguousarray(rgb[_MIDDLE])
    paper = cv2.resize(cv2.dilate(middle[::4, ::4], np.ones((15, 15), np.uint8)), middle.shape[:2])
    marked = strongest_channel(cv2.subtract(paper, middle)) > 24
    shaded = marked & (_steps(middle) < 48) & (strongest_channel(middle) > 10)
    return bool(shaded.sum() >= 0.08 * marked.sum())


def _steps(rgb: Array) -> Array:
    return strongest_channel(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
