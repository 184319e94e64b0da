"""Normalising a picture of a drawing to centred lines of one width, whatever the pen or paper."""

from functools import cache

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.imaging.raster import centre_on_square, resize, square
from sketchspace.imaging.sketch.ink import ink_alone, ink_level, is_blank, opaque
from sketchspace.imaging.sketch.marks import without_specks
from sketchspace.imaging.sketch.washes import unwashed

SIDE = 256
CONTENT = 224
_WIDEST_PEN = 16
_CLEAR_INK = 0.45  # As a share of typical ink.
_LINE_OF_RIDGE, _LINE_OF_DARKEST = 0.35, 0.08
# Neighbours clockwise from north; filtering with this packs them into one byte.
_NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)


def normalise_sketch(pixels: Array, *, on_paper: bool = True) -> Array:
    """Return a (256, 256) picture that is 255 on the drawing's centre lines and 0 elsewhere.

    Strokes that were never `on_paper` are all part of the drawing.
    """
    return lines_and_wash(pixels)[0] if on_paper else _lines(255 - cv2.extractChannel(pixels, 0))


def lines_and_wash(pixels: Array) -> tuple[Array, str | None]:
    """The normalised lines of a drawing on paper, and the colour that it is shaded with."""
    rgb, wash = unwashed(opaque(pixels))
    return _lines(ink_alone(rgb)), wash


def enlarged(lines: Array) -> Array:
    """Part of a normalised sketch, as a normalised sketch of its own."""
    return _lines(lines)


def _lines(ink: Array) -> Array:
    strongest = ink_level(ink)
    # Faint pixels count only where they continue a line that is clearly drawn.
    faint, clear = ink > strongest // 5, ink > int(_CLEAR_INK * strongest)
    if is_blank(ink, strongest):
        raise InputError("the sketch is blank")
    x, y, width, height = cv2.boundingRect(faint.view(np.uint8))
    ink, faint, clear = (image[y : y + height, x : x + width] for image in (ink, faint, clear))
    drawn = without_specks(faint, clear)
    x, y, width, height = cv2.boundingRect(drawn)
    return _centre_lines((ink * drawn)[y : y + height, x : x + width])


def reframe(lines: Array, linear: Array | None = None) -> Array:
    """Map lines by a 2 by 2 matrix and frame them again, as ink strength from 0 to 255."""
    inked = cv2.findNonZero(lines)
    if inked is None:
        return lines
    matrix = np.eye(2) if linear is None else linear
    points = matrix @ inked.reshape(-1, 2).T
    low, high = points.min(axis=1), points.max(axis=1)
    scale = CONTENT / (float((high - low).max()) + 1)
    shift = (SIDE - 1) / 2 - scale * (low + high) / 2
    return cv2.warpAffine(lines, np.column_stack([matrix * scale, shift]), (SIDE, SIDE))


def _centre_lines(ink: Array) -> Array:
    # Widening first stops hairlines from fading away as the picture shrinks.
    shrink = round(max(ink.shape) / CONTENT)
    if shrink > 1:
        ink = cv2.dilate(ink, square(shrink))
    ink = centre_on_square(resize(ink, CONTENT), SIDE, 0)
    ridge = cv2.dilate(ink, square(5))
    mask = (ink > _LINE_OF_RIDGE * ridge) & (ink > _LINE_OF_DARKEST * ink.max())
    lines = _thinned(mask.astype(np.uint8))
    # What survives thinning as a solid area was filled in; its outline stands for it.
    return np.asarray((lines - cv2.erode(lines, square(3))) * np.uint8(255))


def _thinned(mask: Array) -> Array:
    """Zhang and Suen's thinning of a 0/1 mask, by table look-ups on each pixel's neighbours."""
    for _ in range(_WIDEST_PEN // 2):
        before = cv2.countNonZero(mask)
        for table in map(_survivors, (True, False)):
            codes = cv2.filter2D(mask, -1, _NEIGHBOUR_BITS, borderType=cv2.BORDER_CONSTANT)
            mask = mask & cv2.LUT(codes, table)
        if cv2.countNonZero(mask) == before:
            break
    return mask


@cache
def _survivors(first_pass: bool) -> Array:
    ring = (np.arange(256)[:, None] >> np.arange(8)) & 1
    north, east, south, west = ring[:, ::2].T
    count = ring.sum(axis=1)
    crossings = (ring < np.roll(ring, -1, axis=1)).sum(axis=1)
    inner = east & south & (north | west) if first_pass else north & west & (east | south)
    # Three neighbours rather than the original two (Lü and Wang), or diagonal lines vanish.
    removable = (count >= 3) & (count <= 6) & (crossings == 1) & (inner == 0)
    return np.asarray(~removable, dtype=np.uint8)
