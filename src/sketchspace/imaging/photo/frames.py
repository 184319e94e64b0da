"""Cropping black bars, borders and padding off a photo."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.boxes import WHOLE, Box, box_of, within
from sketchspace.imaging.photo.backdrop import backdrop_share
from sketchspace.imaging.raster import flatten

# The second allows for the ringing that JPEG leaves beside a strong edge.
_TOLERANCES = (12, 40)
_LIGHT, _COLOURFUL = 200, 40
_MOST_NESTED = 3
_SMALLEST_PICTURE, _SMALLEST_INSIDE, _LEAST_INSIDE_SHARE = 32, 24, 0.2
# How much of the inside's edge must differ from a frame, at a quick look and at a close one.
_LIGHT_EDGE_QUICK, _LIGHT_EDGE, _DARK_EDGE_QUICK, _DARK_EDGE = 0.8, 0.9, 0.4, 0.6
_MOST_UNEVEN_MOUNT, _LEAST_MOUNT_FILL = 3, 0.8
# Shares of the rim, and of the whole, that are backdrop.
_OBJECT_RIM, _SCENE_RIM, _EMPTY_WHOLE, _SCENE_WHOLE = 0.6, 0.5, 0.92, 0.6


def unframed(pixels: Array, *, mounts: bool = False) -> tuple[Array, Box]:
    """The RGB picture inside any frames, and where it lies.

    A scene on a white mount looks just like a rug on white, so those go only with `mounts`.
    """
    rgb, box = flatten(pixels), WHOLE
    for _ in range(_MOST_NESTED):
        tried = _TOLERANCES[:1] if rgb[0, 0].min() > _LIGHT else _TOLERANCES
        if (inside := next(filter(None, (_inside(rgb, mounts, t) for t in tried)), None)) is None:
            break
        rgb, box = rgb[inside], within(box_of(*inside, rgb), box)
    return rgb, box


def _inside(rgb: Array, mounts: bool, tolerance: int) -> tuple[slice, slice] | None:
    """A frame has one colour, lies on two opposite sides or all four, and has straight edges."""
    if min(rgb.shape[:2]) < _SMALLEST_PICTURE:
        return None
    colour = rgb[0, 0].astype(np.int16)
    if np.abs(rgb[-1, -1] - colour).max() > tolerance or not _may_be_square(rgb, colour, tolerance):
        return None
    top, bottom = _span(rgb, colour, tolerance)
    left, right = (
        _span(rgb[top:bottom].swapaxes(0, 1), colour, tolerance) if bottom > top else (0, 0)
    )
    smallest = max(_SMALLEST_INSIDE, _LEAST_INSIDE_SHARE * min(rgb.shape[:2]))
    if min(bottom - top, right - left) < smallest:
        return None
    bars = [(top, len(rgb) - bottom), (left, rgb.shape[1] - right)]
    if not any(map(all, bars)):
        return None
    # Scaling and JPEG blur the edge, so the frame takes a little more with it.
    blur = 4 if np.ptp(colour) > _COLOURFUL else 2  # JPEG holds colour at half the resolution.
    rows, columns = (
        slice(start + blur * (start > 0), end - blur * (end < size))
        for start, end, size in ((top, bottom, len(rgb)), (left, right, rgb.shape[1]))
    )
    inner = rgb[rows, columns]
    edges = [inner[0], inner[-1]] * all(bars[0]) + [inner[:, 0], inner[:, -1]] * all(bars[1])
    shares = [np.mean(np.abs(edge - colour).max(axis=1) > tolerance) for edge in edges]
    is_light = colour.min() > _LIGHT
    if np.mean(shares) < (_LIGHT_EDGE if is_light else _DARK_EDGE):
        return None
    # A box on a backdrop has straight edges too, but no backdrop and object of its own.
    rim, whole = backdrop_share(inner)
    holds_an_object = rim > _OBJECT_RIM and whole < _EMPTY_WHOLE
    if is_light:
        even = all(abs(first - second) <= _MOST_UNEVEN_MOUNT for first, second in bars)
        fills = np.divide(inner.shape[:2], rgb.shape[:2]).max() > _LEAST_MOUNT_FILL
        is_padded = holds_an_object and not all(map(all, bars))
        is_mounted = mounts and (holds_an_object or rim < _SCENE_RIM)
        return (rows, columns) if even and fills and (is_padded or is_mounted) else None
    return (rows, columns) if holds_an_object or whole < _SCENE_WHOLE else None


def _may_be_square(rgb: Array, colour: Array, tolerance: int) -> bool:
    """A quick look, which rules out most products on a backdrop."""
    small = cv2.resize(rgb, (48, 48), interpolation=cv2.INTER_NEAREST)
    differs = cv2.bitwise_not(cv2.inRange(small, colour - tolerance, colour + tolerance))
    x, y, width, height = cv2.boundingRect(differs)
    inner = differs[y : y + height, x : x + width]
    edges = (inner[:1], inner[-1:], inner[:, :1], inner[:, -1:])
    top, bottom, left, right = map(np.count_nonzero, edges)
    share = _LIGHT_EDGE_QUICK if colour.min() > _LIGHT else _DARK_EDGE_QUICK
    return bool(top + bottom > 2 * share * width or left + right > 2 * share * height)


def _span(rgb: Array, colour: Array, tolerance: int) -> tuple[int, int]:
    """The first row that is not all of the colour, and the one after the last."""
    samples = rgb[:, :: max(1, rgb.shape[1] // 48)]
    differs = np.abs(samples - colour).reshape(len(rgb), -1) > tolerance
    rows = np.flatnonzero(np.count_nonzero(differs, axis=1) > 2)
    return (int(rows[0]), int(rows[-1]) + 1) if len(rows) else (0, 0)
