"""Boxes: x, y, width and height, as fractions of the upright picture."""

from typing import TypeAlias

from sketchspace.common.types import Array

Box: TypeAlias = tuple[float, float, float, float]

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


def box_of(rows: slice, columns: slice, picture: Array) -> Box:
    """The box of `picture[rows, columns]`."""
    height, width = picture.shape[:2]
    (top, bottom, _), (left, right, _) = rows.indices(height), columns.indices(width)
    return left / width, top / height, (right - left) / width, (bottom - top) / height


def within(inner: Box, outer: Box) -> Box:
    """A box in a crop, restated for the picture from which `outer` was cropped."""
    x, y, width, height = outer
    return x + inner[0] * width, y + inner[1] * height, inner[2] * width, inner[3] * height
