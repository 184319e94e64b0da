"""Classifying a picture as photo or sketch, by what is left once thin lines are removed."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import averaged_to, flatten, square, strongest_channel

_SIDE = 256
# A table may show round a photographed page, so only the middle counts.
_MIDDLE = np.s_[50:-50, 50:-50]
_DARK, _MOSTLY_DARK = 100, 0.6
_WIDEST_LINE, _SHAPE_STEP, _LEAST_SHAPE_SHARE = 7, 14, 0.008
_FAINTEST_MARK, _STEEPEST_SHADING, _SOLID_BLACK, _LEAST_SHADED_SHARE = 24, 48, 10, 0.08


def is_photo(pixels: Array) -> bool:
    """A photo keeps shapes when lines are wiped away, and they are shaded, unlike solid ink."""
    step = max(1, min(pixels.shape[:2]) // _SIDE)
    rgb = averaged_to(flatten(np.ascontiguousarray(pixels[::step, ::step])), _SIDE)
    samples = rgb[::8, ::8]
    if np.mean(samples < _DARK) > _MOSTLY_DARK and np.median(samples) < np.mean(samples):
        rgb = cv2.bitwise_not(rgb)
    bare = cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, square(_WIDEST_LINE))[_MIDDLE]
    if np.mean(_steps(bare[::2, ::2]) > _SHAPE_STEP) < _LEAST_SHAPE_SHARE:
        return False
    middle = np.ascontiguousarray(rgb[_MIDDLE])
    paper = cv2.resize(cv2.dilate(middle[::4, ::4], square(15)), middle.shape[:2])
    marked = strongest_channel(cv2.subtract(paper, middle)) > _FAINTEST_MARK
    is_gentle = _steps(middle) < _STEEPEST_SHADING
    shaded = marked & is_gentle & (strongest_channel(middle) > _SOLID_BLACK)
    return bool(shaded.sum() >= _LEAST_SHADED_SHARE * marked.sum())


def _steps(rgb: Array) -> Array:
    return strongest_channel(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, square(3)))
