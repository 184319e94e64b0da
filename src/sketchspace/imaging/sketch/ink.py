"""Separating a drawing's ink from its paper, the table round that, and shadows."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import WHITE, fit_within, flatten, square, strongest_channel
from sketchspace.imaging.sketch.marks import strays
from sketchspace.imaging.sketch.ruling import middle_of, without_ruling

_FAINTEST_INK, _STRONGEST_GRAIN, _GRAIN_COVER = 10, 40, 0.15
_WIDEST_ON_PAPER, _LARGEST_VOTE = 15, 24
_INK_EDGE = 0.4  # As a share of typical ink's steepness.
_DARK_PAINT, _LEAST_DARK_SHARE = 190, 0.02
_DARKEST_PAPER, _DARK_AREA = 64, 0.4
_RULING_SPAN, _MOST_OFF_SHEET = 0.95, 0.1
_WIDEST_LINE, _STEEPEST_PAPER, _SHARPEST_SHADOW = 7, 14, 0.7
_SMALLEST_PAGE, _LARGEST_PAGE = 0.15, 0.995


def ink_alone(rgb: Array) -> Array:
    """The strength of the drawing's ink, from 0 to 255, and 0 wherever something else is."""
    small = fit_within(rgb, 192)
    if _is_light_on_dark(small):
        rgb, small = cv2.bitwise_not(rgb), cv2.bitwise_not(small)
    colours, on_screen = _absorbed(rgb, small)
    ink, page = strongest_channel(colours), None if on_screen else _page_of(small)
    if page is not None and _runs_off(ink, cv2.resize(page, ink.shape[::-1])):
        page = None
    if (unruled := without_ruling(colours, page)) is not None:
        ink = strongest_channel(unruled)
    if page is not None:
        ink *= cv2.resize(page, ink.shape[::-1])
    sheet = np.ones(small.shape[:2], np.uint8) if page is None else page
    middle = ink * cv2.resize(middle_of(sheet), ink.shape[::-1])
    level = ink_level(middle if middle.max() > _FAINTEST_INK else ink)
    if not on_screen:
        capped = np.minimum(ink, min(255, 2 * level)) if ink.max() > 3 * level else ink
        ink = _without_shadows(capped)
        if is_blank(ink, ink_level(ink)):
            return ink
    marked = ink > max(_FAINTEST_INK // 2, level // 4)
    if (others := strays(marked, page, unruled is not None)) is not None:
        ink[cv2.dilate(others.view(np.uint8), square(5)) > (marked & ~others)] = 0
    return ink


def ink_level(ink: Array) -> int:
    """The strength of typical ink: the median of the pixels that stand out from the grain."""
    counts = cv2.calcHist([ink], [0], None, [256], [0, 256]).ravel()
    darkest = int(np.flatnonzero(counts)[-1])
    start = darkest // 3
    above = np.cumsum(counts[start:])
    return start + int(np.searchsorted(above, above[-1] / 2))


def is_blank(ink: Array, level: int) -> bool:
    only_grain = level < _STRONGEST_GRAIN and np.mean(ink > level // 5) > _GRAIN_COVER
    return bool(level < _FAINTEST_INK or only_grain)


def opaque(pixels: Array) -> Array:
    """Give a transparent canvas the paper colour on which its ink shows."""
    if pixels.shape[2] == 3:
        return pixels
    alpha = cv2.extractChannel(pixels, 3)
    if alpha.min() == 255:
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    painted = pixels[alpha > alpha.max() // 2][:, :3]
    if 2 * len(painted) > alpha.size:
        return flatten(pixels, np.median(painted[::16], axis=0))
    dark_share = np.mean(painted.min(axis=1) < _DARK_PAINT) if len(painted) else 1.0
    return flatten(pixels, 255.0 if dark_share > _LEAST_DARK_SHARE else 0.0)


def _absorbed(rgb: Array, small: Array) -> tuple[Array, bool]:
    """How far each channel is from the paper around it, and whether that paper is a screen's."""
    # Closing wipes out anything narrower than the kernel and leaves paper, shading and shadows.
    paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(_WIDEST_ON_PAPER))
    if paper.min() == 255:
        return cv2.bitwise_not(rgb), True
    table = _repaint_dark_areas(paper)
    paper = cv2.erode(paper, square(3))
    level = np.maximum(strongest_channel(paper), _DARKEST_PAPER)
    if table is not None:
        paper[cv2.dilate(table, square(5)) > 0] = 0
    paper, level = (cv2.resize(image, (rgb.shape[1], rgb.shape[0])) for image in (paper, level))
    colours = cv2.divide(cv2.subtract(paper, rgb), cv2.merge([level] * 3), scale=255)
    # Pure white paper is a screen's, where nothing casts a shadow.
    return colours, bool(level.min() == 255)


def _page_of(rgb: Array) -> Array | None:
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


def _runs_off(ink: Array, sheet: Array) -> bool:
    """Whether the drawing goes on beyond the sheet, whose edge is then only a shadow's."""
    marked = (ink > ink_level(ink * sheet) // 2).view(np.uint8)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(marked)
    deep = cv2.erode(sheet, square(max(sheet.shape) // 20 + 1))
    held = np.bincount(parts[deep > 0], minlength=count)
    held[0] = 0
    left, top, width, height, area = stats[held.argmax()]
    beyond = area - np.count_nonzero((parts == held.argmax()) & (sheet > 0))
    sheet_width, sheet_height = cv2.boundingRect(sheet)[2:]
    is_ruling = width > _RULING_SPAN * sheet_width and height > _RULING_SPAN * sheet_height
    at_rim = min(left, top, ink.shape[1] - left - width, len(ink) - top - height) == 0
    return bool(beyond > _MOST_OFF_SHEET * area and not (at_rim or is_ruling))


def _without_shadows(ink: Array) -> Array:
    """Narrow shadows pass for ink, but they fade into the paper, while ink ends at a sharp edge."""
    small = fit_within(ink, 512)
    steepness = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, square(3))
    edges = cv2.dilate((steepness > _INK_EDGE * ink_level(steepness)).view(np.uint8), square(3))
    count, regions = cv2.connectedComponents(1 - edges, connectivity=4)
    keep = np.bincount(regions[small <= ink_level(small) // 5], minlength=count) == 0
    keep[0] = True
    return np.asarray(ink * cv2.resize(keep.view(np.uint8)[regions], ink.shape[::-1]))


def _repaint_dark_areas(paper: Array) -> Array | None:
    """Repaint filled-in ink as paper. Dark areas that reach the rim are returned as the table."""
    brightness = strongest_channel(paper)
    dark = brightness < _DARK_AREA * np.percentile(brightness[::3, ::3], 90)
    if not dark.any():
        return None
    _, regions = cv2.connectedComponents(dark.view(np.uint8))
    rim = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
    table = np.isin(regions, rim[rim > 0])
    paper[dark & ~table] = np.median(paper[~dark], axis=0)
    return table.view(np.uint8)


def _is_light_on_dark(small: Array) -> bool:
    fine = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    grey = fit_within(fine, 96)
    around, pen = cv2.medianBlur(grey, 21), square(9)
    # Only narrow marks vote, with a cap, or the corners of a page would outvote its lines.
    light = cv2.min(cv2.subtract(grey, around), cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, pen))
    dark = cv2.min(cv2.subtract(around, grey), cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, pen))
    # A mark's vote is also capped by the sharpness of its edges, so shadows count for little.
    sharpness = cv2.dilate(cv2.absdiff(fine, cv2.blur(fine, (3, 3))), square(7))
    vote = np.minimum(cv2.resize(sharpness, grey.shape[::-1]), _LARGEST_VOTE)
    return cv2.norm(cv2.min(light, vote)) > cv2.norm(cv2.min(dark, vote))
