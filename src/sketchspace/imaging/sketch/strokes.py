"""Strokes in the Quick, Draw! layout: checking, reading and drawing them."""

import json
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.io.limits import MAX_STROKE_POINTS, MAX_VECTOR_BYTES
from sketchspace.imaging.sketch.lines import CONTENT, SIDE

_LAYOUT = "each stroke must be [[x, ...], [y, ...]] with as many numbers in x as in y"
_SUBPIXEL_BITS, _TRACE_TOLERANCE = 4, 0.9
_FARTHEST = 1e12


def parse_strokes(drawing: object) -> list[Array]:
    """Turn `[[xs, ys], ...]` into one (points, 2) array a stroke. Times are ignored."""
    if not isinstance(drawing, list | tuple):
        raise InputError("the drawing must be a list of strokes")
    strokes = []
    total = 0
    for stroke in drawing:
        try:
            xs, ys = stroke[0], stroke[1]
            if isinstance(xs, str) or isinstance(ys, str):
                raise TypeError
            total += max(len(xs), 1)
            if total > MAX_STROKE_POINTS:
                break
            points = np.array([xs, ys], dtype=np.float64).T
        except (TypeError, ValueError, LookupError, OverflowError):
            raise InputError(_LAYOUT) from None
        if points.ndim != 2:
            raise InputError(_LAYOUT)
        if not (np.abs(points) < _FARTHEST).all():
            raise InputError("a stroke has a coordinate that is not a finite number below 1e12")
        if len(points):
            strokes.append(points)
    if total > MAX_STROKE_POINTS:
        raise LimitError(f"the drawing is over the limit of {MAX_STROKE_POINTS:,} points")
    if not strokes:
        raise InputError("the sketch is blank")
    return strokes


def read_drawings(lines: Iterable[bytes]) -> Iterator[list[Array]]:
    """Yield the strokes of each drawing in ndjson text, one drawing a line."""
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        if len(line) > MAX_VECTOR_BYTES:
            raise LimitError(f"line {number} is over the limit of {MAX_VECTOR_BYTES >> 20} MB")
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"line {number} is not valid JSON") from None
        try:
            yield parse_strokes(record.get("drawing") if isinstance(record, dict) else record)
        except InputError as error:
            raise type(error)(f"{error} (line {number})") from None


def draw_strokes(strokes: list[Array], side: int = 512) -> Array:
    """Draw strokes in black on white, filling an RGB square."""
    canvas = np.full((side, side), 255, np.uint8)
    for placed in _scaled(strokes, 0.9 * side, side / 2):
        # Repeating the last point makes a stroke of one point visible as a dot.
        line = np.rint(np.vstack([placed, placed[-1:]]) * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(canvas, [line], False, (0,), 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    return cv2.cvtColor(canvas, cv2.COLOR_GRAY2RGB)


def in_frame(strokes: list[Array]) -> list[Array]:
    """As the pixels at which a normalised sketch has them."""
    return [np.rint(one).astype(np.int32) for one in _scaled(strokes, CONTENT - 1, (SIDE - 1) / 2)]


def _scaled(strokes: list[Array], size: float, middle: float) -> list[Array]:
    points = np.concatenate(strokes)
    low, high = points.min(axis=0), points.max(axis=0)
    scale = size / max(float((high - low).max()), 1e-9)
    return [(stroke - (low + high) / 2) * scale + middle for stroke in strokes]


def lines_through(placed: list[Array]) -> Array:
    """The normalised lines of strokes that are `in_frame`."""
    lines = np.zeros((SIDE, SIDE), np.uint8)
    return cv2.polylines(lines, [np.vstack([one, one[-1:]]) for one in placed], False, (255,))


def evenly(points: Array) -> Array:
    """The same line, with a point every two units."""
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    steps = np.arange(0, along[-1] + 2, 2.0)
    return np.column_stack([np.interp(steps, along, axis) for axis in points.T])


def traced(lines: Array) -> list[list[list[int]]]:
    """Strokes that follow a normalised sketch's lines, so that it can be drawn on further."""
    contours = cv2.findContours(lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    outlines = [cv2.approxPolyDP(contour, _TRACE_TOLERANCE, True)[:, 0] for contour in contours]
    return [np.vstack([points, points[:1]]).T.tolist() for points in outlines]
