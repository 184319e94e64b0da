"""Finding the long, nearly straight lines on a page, by Hough transform."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import square, strongest_channel

FAINTEST = 9
_MOST_CANDIDATES, _MOST_LINES = 1500, 300
_PIECES, _FEWEST_INKED_PIECES = 12, 5
_LEAST_VOTES, _SHORTEST_LINE = 0.25, 0.15  # As shares of the page's side.
_SHORTEST_RUN, _LEAST_COVER = 25, 0.35
# A line that overlaps those already found by this much is one of them.
_SAME_STRAIGHT, _SAME_BENT = 0.6, 0.8


class Line(NamedTuple):
    """A nearly straight line: y as a polynomial in x, or x in y if it is `upright`.

    `points` are where it has ink, `cover` is their share of its way across the page, and `level`
    is its colour.
    """

    upright: bool
    curve: Array
    points: Array
    cover: float
    level: Array


def long_lines(ink: Array, marked: Array, inside: Array) -> list[Line]:
    found = cv2.HoughLines(marked, 1, np.pi / 720, int(_LEAST_VOTES * np.sqrt(inside.sum())))
    lines: list[Line] = []
    near, taken = cv2.dilate(marked, square(3)), np.zeros((2, *marked.shape), np.uint8)
    levels, strength = cv2.dilate(ink, square(3)), strongest_channel(ink) * inside
    for distance, angle in [] if found is None else found.reshape(-1, 2)[:_MOST_CANDIDATES]:
        cos, sin = np.cos(angle), np.sin(angle)
        upright = bool(abs(cos) > abs(sin))
        curve = np.array([-sin, distance]) / cos if upright else np.array([-cos, distance]) / sin
        x, y = _points(curve, upright, inside).T
        known, hits = taken[int(upright)][y, x], near[y, x]
        if not _is_long(hits > 0, inside).any() or known.mean() > _SAME_STRAIGHT * hits.mean():
            continue
        curve = _bent(curve, strength.T if upright else strength)
        points = _points(curve, upright, inside)
        x, y = points.T
        inked = _is_long(near[y, x] > 0, inside)
        if inked.any() and taken[int(upright)][y, x].mean() < _SAME_BENT:
            level = quantile(levels[y[inked], x[inked]], 0.5)
            lines.append(Line(upright, curve, points[inked], float(inked.mean()), level))
            cv2.polylines(taken[int(upright)], [points], False, (1,), 3)
        if len(lines) == _MOST_LINES:
            break
    return lines


def _points(curve: Array, upright: bool, inside: Array) -> Array:
    """The (x, y) of a curve's pixels on the page."""
    page = inside.T if upright else inside
    along = np.arange(page.shape[1])
    across = np.rint(np.polyval(curve, along)).clip(-1, len(page)).astype(int)
    on_page = (across >= 0) & (across < len(page)) & (page[across % len(page), along] > 0)
    points = np.column_stack([across, along] if upright else [along, across])
    return np.asarray(points[on_page], np.int32)


def _is_long(inked: Array, inside: Array) -> Array:
    """The long runs of ink, if they are enough for a line. One that cuts a grid has short runs."""
    if len(inked) < _SHORTEST_LINE * min(inside.shape):
        return np.zeros(len(inked), bool)
    run = np.ones((1, _SHORTEST_RUN))
    runs = cv2.morphologyEx(inked[None].view(np.uint8), cv2.MORPH_OPEN, run)[0] > 0
    return np.asarray(runs & (runs.mean() > _LEAST_COVER))


def _bent(straight: Array, strength: Array) -> Array:
    """The parabola that follows the ink near a straight line, since pages curl."""
    curve, along = straight, np.arange(strength.shape[1] // _PIECES * _PIECES)
    middles, offsets = along.reshape(_PIECES, -1).mean(axis=1), np.arange(-3, 4)[:, None]
    powers, last = np.vander(middles, 3), np.empty(0)
    for _ in range(4):
        centre = np.polyval(curve, along)
        if np.array_equal(last, last := np.rint(centre)):
            break
        rows = np.rint(centre).astype(int) + offsets
        on_page = rows.clip(0, len(strength) - 1)
        strip = strength[on_page, along] * (rows == on_page)
        ridges = np.median(strip.reshape(len(offsets), _PIECES, -1), axis=2)
        ridges = (ridges * (ridges >= 0.5 * ridges.max(axis=0))) ** 2
        weights = (ridges.sum(axis=0) > FAINTEST**2).astype(float)
        if weights.sum() < _FEWEST_INKED_PIECES:
            break
        shifts = (ridges * offsets).sum(axis=0) / (ridges.sum(axis=0) + 1e-9)
        places = np.rint(centre).reshape(_PIECES, -1).mean(axis=1) + shifts
        for _ in range(4):  # A stroke beside the line must not pull it over.
            misfit = np.abs(places - np.polyval(curve, middles))
            weighed = powers.T * (weights / (0.1 + misfit) ** 1.5)
            curve = np.linalg.solve(weighed @ powers, weighed @ places)
    return curve


def quantile(rows: Array, share: float) -> Array:
    place = int(share * len(rows))
    return np.asarray(np.partition(rows, place, axis=0)[place], np.float64)
