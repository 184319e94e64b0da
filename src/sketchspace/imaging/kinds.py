"""Telling a photo from a sketch, by what is left once thin lines are wiped away."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import averaged_to, flatten, strongest_channel

_SIDE = 128
_SQUARE = np.ones((3, 3), np.uint8)


def is_photo(pixels: Array) -> bool:
    """Paper without its ink is smooth, at least in the middle; a photo still has its shapes."""
    return _shapes_left(pixels) > 0.02


def _shapes_left(pixels: Array) -> float:
    step = max(1, min(pixels.shape[:2]) // (2 * _SIDE))
    rgb = averaged_to(flatten(np.ascontiguousarray(pixels[::step, ::step])), _SIDE)
    if np.mean(rgb[::4, ::4] < 100) > 0.6 and np.median(rgb[::4, ::4]) < np.mean(rgb[::4, ::4]):
        rgb = 255 - rgb
    bare = cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    middle = bare[_SIDE // 5 : -_SIDE // 5, _SIDE // 5 : -_SIDE // 5]
    steps = strongest_channel(cv2.morphologyEx(middle, cv2.MORPH_GRADIENT, _SQUARE))
    return float(np.mean(steps > 14))
