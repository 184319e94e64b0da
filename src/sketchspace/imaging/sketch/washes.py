"""Separating a drawing's lines from its colour shading: marker, pencil or a fill."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.raster import fit_within, square

_SIDE, _LARGEST_SIDE = 256, 1280
_LEAST_TINT, _LEAST_LIGHT, _PALEST_EDGE = 24, 36, 8  # Saturation and value, of 255.
_HUES = 16
# A pen covers little of the paper round it. Shading covers this much of such a square.
_NEIGHBOURHOOD, _LEAST_COVER = 0.07, 0.42
_LEAST_SHARE = 0.004  # Of the picture.
_WIDEST_LINE = 0.07
_GRAIN, _DARK_GRAIN_PERCENTILE, _DARKEST_PENCIL = 0.85, 35, 64
_LEAST_SPAN = 0.6


def unwashed(rgb: Array) -> tuple[Array, str | None]:
    """The drawing with paper in place of its shading, and that shading's colour as #rrggbb.

    A drawing without shading, or with no lines under it, is returned as it is.
    """
    small = fit_within(rgb, _SIDE)
    if cv2.absdiff(small[..., 1:], small[..., :2]).max() < _PALEST_EDGE:
        return rgb, None
    white = _paper_colour(small)
    shaded, hues = _shading(_as_hsv(small, white))
    if shaded.mean() < _LEAST_SHARE:
        return rgb, None
    large = fit_within(rgb, _LARGEST_SIDE)
    hue, tint, light = cv2.split(_as_hsv(large, white))
    bins = _bin_of(hue)
    x, y, width, height = cv2.boundingRect(cv2.resize(shaded, hue.shape[::-1]))
    reach = 2 * round(_WIDEST_LINE * max(width, height) / 2) + 3
    near = cv2.resize(cv2.dilate(shaded, square(_SIDE // 8)), hue.shape[::-1]) > 0
    has_hue = near & hues[bins] & (tint > _PALEST_EDGE)
    washed = cv2.dilate(has_hue.view(np.uint8), square(3)) > 0
    solid = has_hue & (tint > _LEAST_TINT) & (light > _LEAST_LIGHT)
    if not solid.any():
        return rgb, None
    grey, paper = cv2.cvtColor(large, cv2.COLOR_RGB2GRAY), _paper_under(large, washed)
    lines = _lines_under(grey, np.where(solid, bins, _HUES), reach)
    clean = np.where(washed[..., None], paper * lines[..., None], large).astype(np.uint8)
    colour = "#" + _commonest(large[solid] / white, bins[solid]).hex()
    window = np.s_[max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach]
    return clean if _spans(clean[window], paper[window]) else rgb, colour


def _paper_colour(small: Array) -> Array:
    """Its tint under the lamp, at full brightness."""
    pixels = small[::4, ::4].reshape(-1, 3)
    whiteness = pixels.min(axis=1)
    white = np.median(pixels[whiteness >= np.percentile(whiteness, 85)], axis=0) + 1
    return np.asarray(white / white.max(), np.float32)


def _as_hsv(rgb: Array, white: Array) -> Array:
    return cv2.cvtColor(cv2.transform(rgb, np.diag(1 / white)), cv2.COLOR_RGB2HSV_FULL)


def _bin_of(hue: Array) -> Array:
    return np.asarray(hue // (256 // _HUES))


def _are_near(bins: Array, number: int) -> Array:
    return np.asarray((bins - number + 1) % _HUES <= 2)


def _shading(hsv: Array) -> tuple[Array, Array]:
    """Where a hue lies broadly, and which hues do. A table, or a printed grid, reaches the rim."""
    hue, tint, light = cv2.split(hsv)
    tinted = (tint > _LEAST_TINT) & (light > _LEAST_LIGHT)
    bins, side = _bin_of(hue), round(_NEIGHBOURHOOD * _SIDE)
    shaded, hues = np.zeros(hue.shape, np.uint8), np.zeros(_HUES, bool)
    for number in np.unique(bins[tinted]):
        alike = (tinted & _are_near(bins, number)).view(np.uint8)
        broad = (cv2.blur(alike * np.uint8(255), (side, side)) > 255 * _LEAST_COVER).view(np.uint8)
        parts: Array = cv2.connectedComponents(broad)[1]
        rim = np.concatenate([parts[0], parts[-1], parts[:, 0], parts[:, -1]])
        touching = np.bincount(rim, minlength=parts.max() + 1)
        # Shading may run off the edge here and there.
        own = (parts > 0) & (touching < len(rim) // 8)[parts] & (bins == number) & tinted
        if own.mean() >= _LEAST_SHARE / 2:
            shaded |= own
            hues |= _are_near(np.arange(_HUES), number)
    return shaded, hues


def _lines_under(grey: Array, bins: Array, reach: int) -> Array:
    """The share of light that the lines let through, where it is less than the shading does."""
    levels = np.full(_HUES + 1, 255, np.uint8)
    for number in np.unique(bins[bins < _HUES]):
        alike = grey[_are_near(bins, number) & (bins < _HUES)]
        alike = alike[alike >= np.percentile(alike, 75) / 2]  # Without the lines themselves.
        levels[number] = max(np.percentile(alike, _DARK_GRAIN_PERCENTILE), _DARKEST_PENCIL)
    # Closing follows broad strokes where they overlap; between a pencil's, it would find paper.
    broad = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square(reach))
    under = np.minimum(cv2.erode(broad, square(3)), cv2.erode(levels[bins], square(5)))
    through = np.minimum(grey / (_GRAIN * under + np.float32(1)), 1)
    return np.asarray(through**2)


def _paper_under(rgb: Array, washed: Array) -> Array:
    small = fit_within(rgb, 48)
    bare = cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(3))
    hidden = cv2.resize(washed.view(np.uint8) * 255, small.shape[1::-1], None, 0, 0, cv2.INTER_AREA)
    filled = cv2.inpaint(bare, (hidden > 0).view(np.uint8), 3, cv2.INPAINT_NS)
    return cv2.resize(filled if not hidden.all() else 0 * bare + 255, rgb.shape[1::-1])


def _commonest(colours: Array, bins: Array) -> bytes:
    typical = np.median(colours[bins == np.bincount(bins).argmax()], axis=0)
    return bytes(np.minimum(typical, 255).astype(np.uint8))


def _spans(clean: Array, paper: Array) -> bool:
    """Whether lines go across most of it. If not, the colour was the drawing."""
    inked = np.asarray((clean < 0.7 * paper).any(axis=2))
    return bool(min(inked.any(axis=0).mean(), inked.any(axis=1).mean()) > _LEAST_SPAN)
