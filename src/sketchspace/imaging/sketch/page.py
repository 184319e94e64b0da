"""Finding the sheet of paper in a picture that also shows what it lies on."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import WHITE, square, strongest_channel

_WIDEST_LINE, _STEEPEST_PAPER, _SHARPEST_SHADOW = 7, 14, 0.7
_SMALLEST_PAGE, _LARGEST_PAGE, _MARGIN = 0.15, 0.995, 0.1


def page_of(rgb: Array) -> Array | None:
    """A mask of the sheet in a small picture, or None if nothing else is in view."""
    bare = cv2.medianBlur(cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, square(_WIDEST_LINE)), 3)
    steps = strongest_channel(cv2.morphologyEx(bare, cv2.MORPH_GRADIENT, square(3)))
    smooth = (steps < _STEEPEST_PAPER).view(np.uint8)
    count, parts = cv2.connectedComponents(smooth, connectivity=4)
    if count <= 2 and smooth.all():
        return None
    # The sheet is large, bright and in the middle, though a table may be any one of those.
    height, width = parts.shape
    middle = np.outer(np.hanning(height), np.hanning(width))
    votes = np.bincount(parts.ravel(), (middle * bare.min(axis=2) ** 2.0).ravel(), count)
    votes[0] = 0
    sheet = (parts == votes.argmax()).view(np.uint8)
    page = np.zeros_like(sheet)
    cv2.fillConvexPoly(page, cv2.convexHull(cv2.findNonZero(sheet)), (1,))
    # A coloured-in shape is smooth too, but it is darker than the paper round it.
    if not _SMALLEST_PAGE < page.mean() < _LARGEST_PAGE or np.median(bare[page == 0]) >= WHITE:
        return None
    # A sheet ends at once, while a shadow fades.
    edge, wide = page > cv2.erode(page, square(3)), square(11)
    rise = strongest_channel(cv2.morphologyEx(bare, cv2.MORPH_GRADIENT, wide))[edge]
    sharpness = np.percentile(cv2.dilate(steps, wide)[edge] / (rise + 1.0), 60)
    return cv2.erode(page, square(3), iterations=2) if sharpness > _SHARPEST_SHADOW else None


def middle_of(page: Array) -> Array:
    """The page less its margins, where holes and bindings would pass for the darkest ink."""
    reach = 2 * int(_MARGIN * np.sqrt(page.sum())) + 1
    return cv2.erode(page, square(reach), borderValue=(0,))
