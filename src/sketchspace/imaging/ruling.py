"""Taking a page's printed rules, grid and margins out of the ink."""

from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.page import middle_of
from sketchspace.imaging.raster import fit_within, strongest_channel

_SEARCH_SIDE = 640
_FAINTEST_RULE = 9
_FEWEST_RULES = 4
_MOST_CANDIDATES, _MOST_LINES = 1500, 300
_PIECES = 12
_SQUARE = np.ones((3, 3), np.uint8)


class _Line(NamedTuple):
    """A nearly straight line: y as a polynomial in x, or x in y if it is `upright`.

    `points` are where it has ink, `cover` is their share of its way across the page, and `level`
    is its colour.
    """

    upright: bool
    curve: Array
    points: Array
    cover: float
    level: Array


def without_ruling(ink: Array, page: Array | None) -> Array | None:
    """Three channels of ink less the printed lines, or None if there are none.

    A drawing may have straight and repeated lines too. Printed ones run from edge to edge, or
    else are in another ink and reach beyond the drawing.
    """
    small = ink
    if max(ink.shape) > _SEARCH_SIDE:
        step = -(-max(ink.shape) // _SEARCH_SIDE)  # Widening first keeps a hairline's strength.
        small = fit_within(cv2.dilate(ink, np.ones((step, step), np.uint8)), _SEARCH_SIDE)
    strength = strongest_channel(small)
    inside = np.ones_like(strength) if page is None else cv2.resize(page, strength.shape[::-1])
    samples = strength[::3, ::3][inside[::3, ::3] > 0]
    grain = np.percentile(samples, 40) if 2 * np.count_nonzero(samples) > len(samples) else 0
    marked = (strength > np.clip(3 * grain, _FAINTEST_RULE, 40)).view(np.uint8) & inside
    if min(marked.shape) < 32 or not _fills_page(marked, inside):
        return None
    if not (lines := _long_lines(small, marked, inside)):
        return None
    crossing = [line for line in lines if line.cover > 0.95]
    usual = np.median([line.level for line in crossing or lines], axis=0)
    band = np.zeros_like(inside)
    cv2.polylines(band, [line.points for line in lines], False, (1,), 3)
    drawn = strength * (inside > band)
    pen = _pen(small, drawn * middle_of(inside))
    is_ruled = len(crossing) >= _FEWEST_RULES and _spread(crossing, inside) > 0.5
    rules = crossing if is_ruled else [line for line in crossing if _differ(line.level, pen)]
    alike = [line for line in lines if not _differ(line.level, usual) and line.cover <= 0.95]
    if pen is not None and _differ(usual, pen) and len(alike) >= 2 * _FEWEST_RULES:
        rules += alike if _reach_beyond(alike, drawn > 0.8 * pen.max()) else []
    if not rules:
        return None
    cleaned = _subtracted(ink, rules, len(ink) / len(small))
    if len(rules) >= _FEWEST_RULES and pen is not None and (pen > 2.5 * usual + 25).any():
        # Colour alone tells them apart, also where the page is creased and no line was found.
        limit = np.minimum(1.2 * usual + 10, 255).tolist()
        cleaned[strongest_channel(cv2.subtract(ink, np.array([*limit, 0.0]))) == 0] = 0
    return cleaned


def _fills_page(marked: Array, inside: Array) -> bool:
    """Whether ink touches the page's edge or is all over it. Most clean sketches end here."""
    rim = inside - cv2.erode(inside, _SQUARE, iterations=2, borderValue=(0,))
    if (marked & rim).any():
        return True
    cells, whole = (cv2.resize(m * 255.0, (12, 12), interpolation=3) for m in (marked, inside))
    return bool((cells > 0).sum() > 0.65 * (whole > 0).sum())


def _long_lines(ink: Array, marked: Array, inside: Array) -> list[_Line]:
    found = cv2.HoughLines(marked, 1, np.pi / 720, int(0.25 * np.sqrt(inside.sum())))
    lines: list[_Line] = []
    near, taken = cv2.dilate(marked, _SQUARE), np.zeros((2, *marked.shape), np.uint8)
    levels, strength = cv2.dilate(ink, _SQUARE), strongest_channel(ink) * inside
    for distance, angle in [] if found is None else found.reshape(-1, 2)[:_MOST_CANDIDATES]:
        cos, sin = np.cos(angle), np.sin(angle)
        upright = bool(abs(cos) > abs(sin))
        curve = np.array([-sin, distance]) / cos if upright else np.array([-cos, distance]) / sin
        x, y = _points(curve, upright, inside).T
        known = taken[int(upright)][y, x]
        if not _is_long(near[y, x] > 0, inside).any() or known.mean() > 0.6 * near[y, x].mean():
            continue
        curve = _bent(curve, strength.T if upright else strength)
        points = _points(curve, upright, inside)
        x, y = points.T
        inked = _is_long(near[y, x] > 0, inside)
        if inked.any() and taken[int(upright)][y, x].mean() < 0.8:
            level = np.percentile(levels[y[inked], x[inked]], 50, axis=0)
            lines.append(_Line(upright, curve, points[inked], float(inked.mean()), level))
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
    if len(inked) < 0.15 * min(inside.shape):
        return np.zeros(len(inked), bool)
    runs = cv2.morphologyEx(inked[None].view(np.uint8), cv2.MORPH_OPEN, np.ones((1, 25)))[0] > 0
    return np.asarray(runs & (runs.mean() > 0.35))


def _bent(straight: Array, strength: Array) -> Array:
    """The parabola that follows the ink near a straight line, since pages curl."""
    curve, along = straight, np.arange(strength.shape[1] // _PIECES * _PIECES)
    middles, offsets = along.reshape(_PIECES, -1).mean(axis=1), np.arange(-3, 4)[:, None]
    for _ in range(4):
        centre = np.polyval(curve, along)
        rows = np.rint(centre).astype(int) + offsets
        strip = (
            strength[rows.clip(0, len(strength) - 1), along] * (rows >= 0) * (rows < len(strength))
        )
        ridges = np.median(strip.reshape(len(offsets), _PIECES, -1), axis=2)
        ridges = (ridges * (ridges >= 0.5 * ridges.max(axis=0))) ** 2
        weights = (ridges.sum(axis=0) > _FAINTEST_RULE**2).astype(float)
        if weights.sum() < 5:
            break
        shifts = (ridges * offsets).sum(axis=0) / (ridges.sum(axis=0) + 1e-9)
        places = np.rint(centre).reshape(_PIECES, -1).mean(axis=1) + shifts
        for _ in range(4):  # A stroke beside the line must not pull it over.
            misfit = np.abs(places - np.polyval(curve, middles))
            curve = np.polyfit(middles, places, 2, w=weights / (0.1 + misfit) ** 0.75)
    return curve


def _pen(ink: Array, drawn: Array) -> Array | None:
    """The colour of the strongest ink away from the long lines."""
    count = max(drawn.shape)
    strongest = np.argpartition(drawn.ravel(), -count)[-count:]
    if np.median(drawn.ravel()[strongest]) <= 2 * _FAINTEST_RULE:
        return None
    return np.asarray(np.median(ink.reshape(-1, 3)[strongest], axis=0))


def _differ(level: Array, other: Array | None) -> bool:
    """Whether two inks are clearly not the same."""
    if other is None:
        return False
    return bool((np.maximum(level, other) > 1.35 * np.minimum(level, other) + 14).any())


def _spread(lines: list[_Line], inside: Array) -> float:
    """How much of the page the lines enclose."""
    hull = cv2.convexHull(np.vstack([line.points[[0, -1]] for line in lines]))
    return float(cv2.contourArea(hull) / inside.sum())


def _reach_beyond(lines: list[_Line], drawn: Array) -> bool:
    x, y, width, height = cv2.boundingRect(drawn.view(np.uint8))
    ends = np.vstack([line.points[[0, -1]] for line in lines])
    outside = (ends < (x - 8, y - 8)) | (ends > (x + width + 8, y + height + 8))
    return bool(outside.any(axis=1).mean() > 0.4)


def _subtracted(ink: Array, rules: list[_Line], scale: float) -> Array:
    """Take away each rule's own cross-section, so that a stroke over it keeps its share."""
    pattern: Array = np.zeros(
        (*ink.shape[:2], 4), np.uint8
    )  # Its colour, and how much that varies.
    offsets = np.arange(-round(3 * scale), round(3 * scale) + 1)[:, None]
    for upright in (False, True):
        source = ink.swapaxes(0, 1) if upright else ink
        layer, along = np.zeros((*source.shape[:2], 4), np.uint8), np.arange(source.shape[1])
        for rule in (rule for rule in rules if rule.upright == upright):
            centre = (np.polyval(rule.curve, (along + 0.5) / scale - 0.5) + 0.5) * scale - 0.5
            rows = (np.rint(centre).astype(int) + offsets).clip(0, len(source) - 1)
            inked = ((rule.points[::2, int(upright)] + 0.5) * scale).astype(int).clip(0, along[-1])
            low, high = np.percentile(source[rows[:, inked], along[inked]], (20, 75), axis=1)
            high = np.minimum(high, 1.2 * rule.level + 10)
            section = np.column_stack([high, (high - low).max(axis=1).clip(0)]).astype(np.uint8)
            layer[rows, along] = np.maximum(layer[rows, along], section[:, None])
        pattern = cv2.add(pattern, np.ascontiguousarray(layer.swapaxes(0, 1)) if upright else layer)
    rest = cv2.subtract(ink, pattern[..., :3].copy())
    rest[strongest_channel(rest) <= cv2.dilate(pattern[..., 3].copy(), _SQUARE)] = 0
    # Where a rule is as dark as the pen, it leaves a gap in each stroke that it crosses.
    gap = np.ones((2 * round(2 * scale) + 1,) * 2, np.uint8)
    return np.asarray(np.minimum(cv2.morphologyEx(rest, cv2.MORPH_CLOSE, gap), ink))
