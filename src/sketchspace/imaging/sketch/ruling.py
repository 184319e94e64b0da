"""Removing a page's printed rules, pattern and borders from the ink."""

from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import fit_within, square, strongest_channel

_SEARCH_SIDE, _SMALLEST_SIDE = 640, 32
_GRAIN_PERCENTILE, _GRAIN_MARGIN, _STRONGEST_GRAIN = 40, 3, 40
_FRAME_CELLS, _FRAME_COVER, _ALL_OVER = 9, 0.9, 0.65
_CELLS, _SMALLEST_CELL, _FEWEST_PATTERN_CELLS, _PATTERN_COVER = 10, 16, 30, 0.7
_FEWEST_RULES, _RULE_COVER, _RULE_SPREAD, _RULE_ENDS_BEYOND = 4, 0.95, 0.5, 0.4
_FORM_COVER, _FORM_SPREAD, _FORM_ENDS_BEYOND, _FORM_SAG = 0.6, 0.6, 0.7, 0.5
_FULL_INK, _FLAT_INK, _BEYOND_PIXELS = 0.8, 1.12, 8
# How far one ink must be above another: a factor, and levels on top.
_OTHER_INK, _PEN_OVER_RULE, _OVER_RULE = (1.35, 14), (2, 20), (1.2, 10)
_UNEVEN_PATTERN, _PEN_OVER_PATTERN, _OVER_PATTERN = (1.2, 8), (1.8, 20), (1.1, 8)
# A stroke can follow a rule for most of its way, but this much of it is still bare.
_BARE_SHARE, _BARE_TOLERANCE = 0.2, 1.5
_MARGIN = 0.1  # Of the page's side.
_FAINTEST = 9
_MOST_CANDIDATES, _MOST_LINES = 1500, 300
_PIECES, _FEWEST_INKED_PIECES = 12, 5
_LEAST_VOTES, _SHORTEST_LINE = 0.25, 0.15  # As shares of the page's side.
_SHORTEST_RUN, _LEAST_COVER = 25, 0.35
# A line that overlaps those already found by this much is one of them.
_SAME_STRAIGHT, _SAME_BENT = 0.6, 0.8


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
    """Three channels of ink less what is printed, or None if nothing is."""
    small, marked, inside = _reduced(ink, page)
    if min(marked.shape) < _SMALLEST_SIDE or not _fills_page(marked, inside):
        return None
    faded = None
    if (limit := _pattern_limit(small, inside)) is not None:
        ink = faded = ink * (_exceeds(ink, limit)[..., None] & (limit < 255))
        small, marked, inside = _reduced(ink, page)
    if not (lines := _long_lines(small, marked, inside)):
        return faded
    band = np.zeros_like(inside)
    cv2.polylines(band, [line.points for line in lines], False, (1,), 3)
    drawn = strongest_channel(small) * (inside > band)
    pen = _pen(small, drawn * middle_of(inside))
    if not (rules := _printed(lines, inside, drawn, pen)):
        return faded
    cleaned = _subtracted(ink, rules, len(ink) / len(small))
    usual = np.median([rule.level for rule in rules], axis=0)
    is_pale = pen is not None and (pen > _above(usual, _PEN_OVER_RULE)).any()
    if len(rules) >= _FEWEST_RULES and is_pale:
        # Colour alone tells them apart, also where the page is creased and no line was found.
        cleaned *= _exceeds(ink, _above(usual, _OVER_RULE))[..., None]
    return cleaned


def middle_of(page: Array) -> Array:
    """The page less its margins, where holes and bindings would pass for the darkest ink."""
    reach = 2 * int(_MARGIN * np.sqrt(page.sum())) + 1
    return cv2.erode(page, square(reach), borderValue=(0,))


def _reduced(ink: Array, page: Array | None) -> tuple[Array, Array, Array]:
    """The ink at a size to search in, where it stands out from the grain, and the page's mask."""
    small = ink
    if max(ink.shape) > _SEARCH_SIDE:
        step = -(-max(ink.shape) // _SEARCH_SIDE)  # Widening first keeps a hairline's strength.
        small = fit_within(cv2.dilate(ink, square(step)), _SEARCH_SIDE)
    strength = strongest_channel(small)
    inside = np.ones_like(strength) if page is None else cv2.resize(page, strength.shape[::-1])
    samples = strength[::3, ::3][inside[::3, ::3] > 0]
    is_grainy = 2 * np.count_nonzero(samples) > len(samples)
    grain = _GRAIN_MARGIN * np.percentile(samples, _GRAIN_PERCENTILE) if is_grainy else 0
    marked = strength > np.clip(grain, _FAINTEST, _STRONGEST_GRAIN)
    return small, marked.view(np.uint8) & inside, inside


def _fills_page(marked: Array, inside: Array) -> bool:
    """Whether ink touches the page's edge, is all over it, or frames it. Most sketches end here."""
    rim = inside - cv2.erode(inside, square(3), iterations=2, borderValue=(0,))
    if (marked & rim).any():
        return True
    cells, whole = (cv2.resize(m * 255.0, (12, 12), interpolation=3) > 0 for m in (marked, inside))
    x, y, width, height = cv2.boundingRect(cells.view(np.uint8))
    sides = np.s_[y : y + height, [x, x + width - 1]]
    is_framed = min(width, height) >= _FRAME_CELLS and cells[sides].mean() > _FRAME_COVER
    return bool(is_framed or cells.sum() > _ALL_OVER * whole.sum())


def _pattern_limit(ink: Array, inside: Array) -> Array | None:
    """The most ink that a pattern of any shape has, if it is even and much paler than the pen.

    It is 255 in a channel that does not tell the two apart.
    """
    x, y, width, height = cv2.boundingRect(inside)
    high, wide = height // _CELLS, width // _CELLS
    if min(high, wide) < _SMALLEST_CELL:
        return None
    window = np.s_[y : y + high * _CELLS, x : x + wide * _CELLS]
    on_page = inside[window].reshape(_CELLS, high, _CELLS, wide).all(axis=(1, 3))
    peaks = cv2.dilate(ink[window], np.ones((high, wide), np.uint8), anchor=(0, 0))[::high, ::wide]
    inked = peaks[on_page & (peaks.max(axis=2) > 2 * _FAINTEST)]
    if len(inked) < max(_PATTERN_COVER * on_page.sum(), _FEWEST_PATTERN_CELLS):
        return None
    # The drawing leaves the palest cells to the pattern alone.
    low, level, pen = (_quantile(inked, share) for share in (0.1, 0.3, 0.85))
    is_even = level.max() < _above(low, _UNEVEN_PATTERN).max()
    telling = pen > _above(level, _PEN_OVER_PATTERN)
    limit = np.where(telling, _above(level, _OVER_PATTERN), 255)
    return limit if is_even and telling.any() else None


def _above(level: Array, margin: tuple[float, float]) -> Array:
    return margin[0] * level + margin[1]


def _exceeds(ink: Array, limit: Array) -> Array:
    return strongest_channel(cv2.subtract(ink, np.array([*np.minimum(limit, 255), 0.0]))) > 0


def _printed(lines: list[_Line], inside: Array, drawn: Array, pen: Array | None) -> list[_Line]:
    """A drawing may have straight and repeated lines too.

    Printed ones run from edge to edge, or else are in another ink and reach beyond the drawing.
    """
    crosses = np.array([line.cover > _RULE_COVER for line in lines])
    crossing = list(compress(lines, crosses))
    is_ruled = len(crossing) >= _FEWEST_RULES and _spread(crossing, inside) > _RULE_SPREAD
    if pen is None:
        return crossing if is_ruled else []
    printed = crosses & [is_ruled or _differ(line.level, pen) for line in lines]
    beyond = _ends_beyond(lines, drawn > _FULL_INK * pen.max())
    usual = np.median([line.level for line in crossing or lines], axis=0)
    alike = ~crosses & [not _differ(line.level, usual) for line in lines]
    if _differ(usual, pen) and alike.sum() >= 2 * _FEWEST_RULES:
        printed |= alike & (beyond[alike].mean() > _RULE_ENDS_BEYOND)
    darkest = int(drawn.max())
    form = np.array([_may_be_a_forms(line, pen, darkest) for line in lines]) & beyond.any(axis=1)
    if form.any() and _spread(list(compress(lines, form | printed)), inside) > _FORM_SPREAD:
        are_many = form.sum() >= 2 * _FEWEST_RULES
        printed |= form & (are_many or beyond[form].mean() > _FORM_ENDS_BEYOND)
    return list(compress(lines, printed))


def _may_be_a_forms(line: _Line, pen: Array, darkest: int) -> bool:
    """A border or a stave is long, and straighter than a hand draws unless its ink is another."""
    sag = abs(line.curve[0]) * len(line.points) ** 2 / 4 if len(line.curve) == 3 else 0
    # A drawing program's lines are straight too, but they all have the one flat ink.
    is_flat_ink = max(darkest, line.level.max()) < _FLAT_INK * min(pen.max(), line.level.max())
    is_foreign = (sag < _FORM_SAG and not is_flat_ink) or _differ(line.level, pen)
    return bool(line.cover > _FORM_COVER and is_foreign)


def _pen(ink: Array, drawn: Array) -> Array | None:
    """The colour of the strongest ink away from the long lines."""
    count = max(drawn.shape)
    strongest = np.argpartition(drawn.ravel(), -count)[-count:]
    if np.median(drawn.ravel()[strongest]) <= 2 * _FAINTEST:
        return None
    return np.asarray(np.median(ink.reshape(-1, 3)[strongest], axis=0))


def _differ(level: Array, other: Array) -> bool:
    """Whether two inks are clearly not the same."""
    return bool((np.maximum(level, other) > _above(np.minimum(level, other), _OTHER_INK)).any())


def _spread(lines: list[_Line], inside: Array) -> float:
    """How much of the page the lines enclose."""
    hull = cv2.convexHull(np.vstack([line.points[[0, -1]] for line in lines]))
    return float(cv2.contourArea(hull) / inside.sum())


def _ends_beyond(lines: list[_Line], drawn: Array) -> Array:
    """For each line, whether each of its two ends lies outside the drawing's box."""
    x, y, width, height = cv2.boundingRect(drawn.view(np.uint8))
    ends = np.array([line.points[[0, -1]] for line in lines])
    outside = (ends + _BEYOND_PIXELS < (x, y)) | (ends - _BEYOND_PIXELS > (x + width, y + height))
    return np.asarray(outside.any(axis=2))


def _subtracted(ink: Array, rules: list[_Line], scale: float) -> Array:
    """Take away each rule's own cross-section, so that a stroke over it keeps its share."""
    # Its colour, and how much that varies.
    pattern: Array = np.zeros((*ink.shape[:2], 4), np.uint8)
    offsets = np.arange(-round(3 * scale), round(3 * scale) + 1)[:, None]
    for upright in (False, True):
        source = ink.swapaxes(0, 1) if upright else ink
        layer, along = np.zeros((*source.shape[:2], 4), np.uint8), np.arange(source.shape[1])
        for rule in (rule for rule in rules if rule.upright == upright):
            centre = (np.polyval(rule.curve, (along + 0.5) / scale - 0.5) + 0.5) * scale - 0.5
            rows = (np.rint(centre).astype(int) + offsets).clip(0, len(source) - 1)
            inked = ((rule.points[::2, int(upright)] + 0.5) * scale).astype(int).clip(0, along[-1])
            sections = source[rows[:, inked], along[inked]].swapaxes(0, 1)
            totals = sections.sum(axis=(1, 2))
            bare = sections[totals <= _BARE_TOLERANCE * _quantile(totals, _BARE_SHARE)]
            low, high = _quantile(bare, 0.2), _quantile(bare, 0.85)
            high = np.minimum(high, _above(rule.level, _OVER_RULE))
            section = np.column_stack([high, (high - low).max(axis=1).clip(0)]).astype(np.uint8)
            layer[rows, along] = np.maximum(layer[rows, along], section[:, None])
        pattern = cv2.add(pattern, np.ascontiguousarray(layer.swapaxes(0, 1)) if upright else layer)
    rest = cv2.subtract(ink, pattern[..., :3].copy())
    rest[strongest_channel(rest) <= cv2.dilate(pattern[..., 3].copy(), square(3))] = 0
    # Where a rule is as dark as the pen, it leaves a gap in each stroke that it crosses.
    gap = square(2 * round(2 * scale) + 1)
    return np.asarray(np.minimum(cv2.morphologyEx(rest, cv2.MORPH_CLOSE, gap), ink))


def _long_lines(ink: Array, marked: Array, inside: Array) -> list[_Line]:
    """The long, nearly straight lines on a page, by Hough transform."""
    found = cv2.HoughLines(marked, 1, np.pi / 720, int(_LEAST_VOTES * np.sqrt(inside.sum())))
    lines: list[_Line] = []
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
            level = _quantile(levels[y[inked], x[inked]], 0.5)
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
        weights = (ridges.sum(axis=0) > _FAINTEST**2).astype(float)
        if weights.sum() < _FEWEST_INKED_PIECES:
            break
        shifts = (ridges * offsets).sum(axis=0) / (ridges.sum(axis=0) + 1e-9)
        places = np.rint(centre).reshape(_PIECES, -1).mean(axis=1) + shifts
        for _ in range(4):  # A stroke beside the line must not pull it over.
            misfit = np.abs(places - np.polyval(curve, middles))
            weighed = powers.T * (weights / (0.1 + misfit) ** 1.5)
            curve = np.linalg.solve(weighed @ powers, weighed @ places)
    return curve


def _quantile(rows: Array, share: float) -> Array:
    place = int(share * len(rows))
    return np.asarray(np.partition(rows, place, axis=0)[place], np.float64)
