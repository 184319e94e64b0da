"""Removing the marks that are no part of a drawing: dirt, dots, holes, page edges and notes."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import fit_within, square

_SPECK_SIZE, _SPECK_REACH = 0.08, 0.08  # As shares of the largest mark.
# As shares of the page's size.
_EDGE, _MARGIN, _LONG_MARK, _GROUP_GAP, _DOT_SIZE, _LEAST_INK = 0.03, 0.25, 0.3, 0.025, 0.015, 0.1
_LEAST_INNER_SHARE = 0.1
_FEWEST_PRINTED_DOTS, _FEWEST_DOTTED_CELLS, _DOT_TOLERANCE = 40, 20, 1.5
_MOST_GROUPS, _LARGEST_NOTE = 200, 0.5
_CROSSINGS_OF_WRITING, _TALLEST_WRITING = 5.0, 7
_SOLID_FILL, _RULE_THINNESS = 0.6, 0.12


def without_specks(faint: Array, clear: Array) -> Array:
    """The marks that hold some `clear` ink, less small ones away from the rest."""
    count, parts, stats, _ = cv2.connectedComponentsWithStats(faint.astype(np.uint8))
    left, top, width, height, _ = stats.T
    keep = np.bincount(parts[clear], minlength=count) > 0
    keep[0] = False
    extent = np.maximum(width, height) * keep
    large = extent >= _SPECK_SIZE * extent.max()
    # Small marks among the lines are details; small marks away from them are dirt.
    reach = _SPECK_REACH * extent.max()
    keep &= (left >= left[large].min() - reach) & (left <= (left + width)[large].max() + reach)
    keep &= (top >= top[large].min() - reach) & (top <= (top + height)[large].max() + reach)
    return np.asarray(keep.view(np.uint8)[np.asarray(parts, np.int32)])


def strays(marked: Array, page: Array | None, ruled: bool) -> Array | None:
    """A mask of what is on the page but no part of the drawing, or None if there is nothing."""
    if page is None and not ruled and _is_one_group(marked):
        return None
    count, parts, stats, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    if count <= 2:
        return None
    sheet = fit_within(np.ones(marked.shape, np.uint8), 200) if page is None else page
    # Each pixel's distance from the page's edge, as a share of the page's size.
    depths = cv2.distanceTransform(np.pad(sheet, 1), cv2.DIST_L1, 3)[1:-1, 1:-1]
    depths = cv2.resize(depths / np.sqrt(sheet.sum()), marked.shape[::-1])
    owners, depth = parts[marked], depths[marked]
    inner = np.bincount(owners, depth > _EDGE, count)
    is_long = stats[:, 2:4].max(axis=1) > _LONG_MARK * min(marked.shape)
    at_edge = inner < _LEAST_INNER_SHARE * stats[:, cv2.CC_STAT_AREA]
    stray = at_edge & (is_long | ruled | (page is not None))
    if inner.sum() < _LEAST_INK * max(marked.shape):
        return None
    dots = _printed_dots(stats, marked.shape)
    stray |= dots
    stray[0] = True
    notes = _notes((~stray).view(np.uint8)[parts], depths, ruled or bool(dots.any()))
    stray[0] = False
    if notes is None and not stray.any():
        return None
    return np.asarray(stray[parts] if notes is None else stray[parts] | notes)


def _is_one_group(marked: Array) -> bool:
    """A quick look for the usual case: one drawing, clear of the edges."""
    x, y, width, height = cv2.boundingRect(solid := marked.view(np.uint8))
    edge = min(x, y, marked.shape[1] - x - width, len(marked) - y - height)
    if edge <= _EDGE * max(marked.shape):
        return False
    joined = _joined(solid)[0]
    return bool(cv2.mean(joined)[0] < 0.5 and cv2.connectedComponents(joined)[0] == 2)


def _joined(marks: Array) -> tuple[Array, int]:
    reach = max(3, round(_GROUP_GAP * max(marks.shape)))
    return cv2.dilate(marks, square(reach)), reach


def _printed_dots(stats: Array, shape: tuple[int, ...]) -> Array:
    """Many tiny marks of one size, all over the page."""
    extent = stats[:, 2:4].max(axis=1)
    tiny = extent <= max(4, _DOT_SIZE * max(shape))
    cells = np.unique(stats[tiny, :2] * 6 // shape[::-1], axis=0)
    if tiny.sum() < _FEWEST_PRINTED_DOTS or len(cells) < _FEWEST_DOTTED_CELLS:
        return np.zeros(len(stats), bool)
    return np.asarray(extent <= _DOT_TOLERANCE * np.percentile(extent[tiny], 90) + 1)


def _notes(marks: Array, depths: Array, in_notebook: bool) -> Array | None:
    """Groups of marks in the margin, clear of the drawing, that are writing, holes or binding."""
    joined, reach = _joined(marks)
    count, groups, stats, _ = cv2.connectedComponentsWithStats(joined)
    if not 2 < count < _MOST_GROUPS:
        return None
    # Writing can hold more ink than the drawing does, but it covers less of the page.
    sizes = np.minimum(stats[:, 2], stats[:, 3]) ** 2 * np.maximum(stats[:, 2], stats[:, 3])
    main = 1 + int(sizes[1:].argmax())
    x, y, width, height = stats[main, :4]
    is_note = np.zeros(count, bool)
    for group, (left, top, across, down, _) in enumerate(stats[1:], start=1):
        window = np.s_[top : top + down, left : left + across]
        centre_x, centre_y = left + across / 2, top + down / 2
        if x < centre_x < x + width and y < centre_y < y + height:
            continue
        ink = (groups[window] == group) & (marks[window] > 0)
        depth, short = np.median(depths[window][ink]), min(across, down)
        crossings = max(_crossings(ink), _crossings(ink.T))
        is_writing = crossings >= _CROSSINGS_OF_WRITING and short < _TALLEST_WRITING * reach
        filled = _SOLID_FILL * (across - reach + 1) * (down - reach + 1)
        is_solid = ink.sum() > filled > reach**2 / 2
        is_rule = in_notebook and short - reach < _RULE_THINNESS * max(across, down)
        is_note[group] = short < _LARGEST_NOTE * max(width, height) and (
            is_rule
            or (is_writing and depth < _MARGIN)
            or ((in_notebook or is_solid) and depth < _MARGIN / 2)
        )
    return np.asarray(is_note[np.asarray(groups, np.int32)]) if is_note.any() else None


def _crossings(ink: Array) -> float:
    """How many strokes a row crosses, among the rows that cross any."""
    starts = (ink[:, 1:] & ~ink[:, :-1]).sum(axis=1)
    return float(starts.sum() / max(np.count_nonzero(starts), 1))
