"""Bounding boxes: x, y, width and height, as fractions of the upright picture."""

from typing import TypeAlias

import numpy as np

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


def relative_to(inner: Box, outer: Box) -> Box:
    """A box in a picture, restated for the crop at `outer`: the inverse of `within`."""
    x, y, width, height = outer
    return (inner[0] - x) / width, (inner[1] - y) / height, inner[2] / width, inner[3] / height


def crop(picture: Array, box: Box) -> Array:
    """The pixels in a box; at least one."""
    (height, width), (x, y, across, down) = picture.shape[:2], box
    left, top = min(round(x * width), width - 1), min(round(y * height), height - 1)
    right, bottom = round((x + across) * width), round((y + down) * height)
    return picture[top : max(bottom, top + 1), left : max(right, left + 1)]


def bounds(mask: Array) -> Box:
    """The box round the true pixels, or the whole if there are none."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return WHOLE
    return box_of(slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1), mask)


def grown(box: Box, share: float) -> Box:
    """With a margin of that share of its size on each side, as far as the picture goes."""
    x, y, width, height = box
    left, top = max(0.0, x - share * width), max(0.0, y - share * height)
    right, bottom = min(1.0, x + (1 + share) * width), min(1.0, y + (1 + share) * height)
    return left, top, right - left, bottom - top


def overlap(first: Box, second: Box) -> float:
    return float(overlaps(np.array(first), np.array(second)))


def overlaps(first: Array, second: Array) -> Array:
    """Intersection over union, of boxes along the last axis."""
    ends = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    shared = np.maximum(ends - np.maximum(first[..., :2], second[..., :2]), 0).prod(axis=-1)
    union = first[..., 2:].prod(axis=-1) + second[..., 2:].prod(axis=-1) - shared
    return np.asarray(shared / np.maximum(union, 1e-12))


def around(boxes: Array) -> Array:
    """The box that holds them all."""
    start = boxes[:, :2].min(axis=0)
    return np.append(start, (boxes[:, :2] + boxes[:, 2:]).max(axis=0) - start)


def rounded(box: Box | Array) -> Box:
    """For printing, and still within the picture."""
    x, y, width, height = (round(float(value), 4) for value in box)
    return x, y, min(width, round(1 - x, 4)), min(height, round(1 - y, 4))
