"""Segmenting a product photo's object from its backdrop, and centring it."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.boxes import WHOLE, Box, box_of, within
from sketchspace.imaging.raster import (
    WHITE,
    centre_on_square,
    flatten,
    resize,
    square,
    strongest_channel,
)

SIDE = 256
_CONTENT = 224
_SEARCH_SIDE, _SMALLEST_SIDE, _WORTHWHILE_ZOOM = 200, 8, 1.5
_GRAINY_NOISE, _CLUTTER_NOISE, _NOISE_MARGIN = 1.5, 9.0, 2.5
_PLAIN_WITHIN, _PLAIN_RIM, _FLAT_RIM, _TRUSTED_PERCENTILE = 5, 0.7, 0.6, 80
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD, _CONTRAST_SHARE = 2.0, 12.0, 0.06
_SMALLEST_CUT, _SMALLEST_PART = 0.03, 0.08
# Where the backdrop is 200.
_SHADOW_FLOOR, _SHADOW_CEILING, _SHADOW_TINT = 80, 210, 16
_WHITE_BACKDROP = 240
_EDGE_STEP, _EDGE_STEP_ON_WHITE = 4.0, 2.0
_BACKDROP_SHARE, _BACKDROP_SHARE_ON_WHITE = 0.15, 0.3
# Below this contrast, an object's own shading cannot be told from a shadow.
_FAINT_OBJECT = 60
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


@dataclass(frozen=True)
class Photo:
    """An object in the middle of a square: (256, 256, 3) colours and a 0-255 mask.

    `box` is where it was in the picture.
    """

    rgb: Array
    mask: Array
    box: Box = WHOLE

    def on_white(self) -> Array:
        """The colours with the backdrop and its shadows painted out."""
        return cv2.max(self.rgb, cv2.cvtColor(255 - self.mask, cv2.COLOR_GRAY2RGB))


def normalise_photo(pixels: Array) -> Photo:
    """Find the object and frame it as a sketch is framed."""
    rgb = flatten(pixels)
    mask = _object_mask(resize(rgb, _SEARCH_SIDE))
    rows, columns = _extent(rgb, mask)
    is_small = mask.any() and max(cv2.boundingRect(mask)[2:]) < _SEARCH_SIDE // 2
    if is_small and np.divide(rgb.shape[:2], mask.shape).max() > _WORTHWHILE_ZOOM:
        # A small object in a large frame deserves a second look at full detail.
        margin = max(rows.stop - rows.start, columns.stop - columns.start) // 4
        rows, columns = (slice(max(0, s.start - margin), s.stop + margin) for s in (rows, columns))
        closer = normalise_photo(rgb[rows, columns])
        return replace(closer, box=within(closer.box, box_of(rows, columns, rgb)))
    return framed_object(rgb, mask)


def framed_object(rgb: Array, mask: Array) -> Photo:
    """The object under a mask of 0 and 1, of any size; or the whole picture, if it is empty."""
    mask = mask if mask.any() else np.ones_like(mask)
    (x, y, width, height), (rows, columns) = cv2.boundingRect(mask), _extent(rgb, mask)
    colours = resize(rgb[rows, columns], _CONTENT)
    cut: Array = mask[y : y + height, x : x + width] * np.uint8(255)
    cut = cv2.resize(cut, (colours.shape[1], colours.shape[0]), interpolation=cv2.INTER_LINEAR)
    box = box_of(rows, columns, rgb)
    return Photo(centre_on_square(colours, SIDE, 255), centre_on_square(cut, SIDE, 0), box)


def _extent(rgb: Array, mask: Array) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(mask)
    scale_y, scale_x = rgb.shape[0] / mask.shape[0], rgb.shape[1] / mask.shape[1]
    top, left = int(y * scale_y), int(x * scale_x)
    bottom = max(top + 1, round((y + height) * scale_y))
    return slice(top, bottom), slice(left, max(left + 1, round((x + width) * scale_x)))


def backdrop_share(rgb: Array) -> tuple[float, float]:
    """How much of the picture's rim, and of all of it, is one smooth backdrop."""
    small = cv2.resize(rgb, (96, 96), interpolation=cv2.INTER_NEAREST_EXACT)
    plain = strongest_channel(cv2.absdiff(small, _backdrop(small)[0])) <= _PLAIN_WITHIN
    rim = np.concatenate([plain[1], plain[-2], plain[:, 1], plain[:, -2]])
    return float(rim.mean()), float(plain.mean())


def is_plain(rgb: Array) -> bool:
    """Whether it is a product photo: its object, which may reach the rim, on a bare backdrop."""
    small = cv2.resize(rgb, (96, 96), interpolation=cv2.INTER_NEAREST_EXACT)
    corners = small[[1, 1, -2, -2], [1, -2, 1, -2]]
    return bool((corners.min(axis=1) >= WHITE).sum() >= 3 or backdrop_share(small)[0] > _PLAIN_RIM)


def _object_mask(rgb: Array) -> Array:
    if min(rgb.shape[:2]) < _SMALLEST_SIDE:
        return np.ones(rgb.shape[:2], np.uint8)
    backdrop, noise = _backdrop(rgb)
    if noise > _CLUTTER_NOISE:
        return _largest_parts(_cut_from_clutter(rgb))
    if noise > _GRAINY_NOISE:
        rgb = cv2.GaussianBlur(rgb, (3, 3), 0)
    distance = strongest_channel(cv2.absdiff(rgb, backdrop))
    # A white product on white has little contrast, so the threshold follows what there is.
    contrast = float(distance.max())
    threshold = np.clip(_CONTRAST_SHARE * contrast, _LOWEST_THRESHOLD, _HIGHEST_THRESHOLD)
    differs = distance > max(threshold, _NOISE_MARGIN * noise)
    if contrast > _FAINT_OBJECT:
        differs &= ~_shadows(rgb, backdrop, differs, noise)
    return _largest_parts(differs)


@lru_cache(maxsize=8)
def _surface_terms(side: int) -> tuple[Array, Array]:
    """Quadratic terms at each point of a square grid, and which points lie on its rim."""
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j].reshape(2, -1)
    terms = np.stack([np.ones_like(x), x, y, x * x, y * y, x * y], axis=1)
    return terms, np.maximum(np.abs(x), np.abs(y)) > 0.9


def _backdrop(rgb: Array) -> tuple[Array, float]:
    """Fit a smooth backdrop, starting from the rim. Also return how rough it really is."""
    side = 40
    terms, rim = _surface_terms(side)
    samples = cv2.resize(rgb, (side, side), interpolation=cv2.INTER_NEAREST_EXACT).reshape(-1, 3)
    colour = np.sort(samples[rim], axis=0)[rim.sum() // 2]
    misfit = np.abs(samples - colour.astype(np.float64)).max(axis=1)
    if np.mean(misfit[rim] <= 1) > _FLAT_RIM:
        return np.tile(colour, (1, rgb.shape[1], 1)).repeat(len(rgb), axis=0), 0.0
    trusted = rim & (misfit <= np.percentile(misfit[rim], _TRUSTED_PERCENTILE))
    for _ in range(5):
        known = terms[trusted]
        stiffness = np.diag([0, 0, 0, 0.1, 0.1, 0.1]) + 1e-6 * np.eye(6)
        surface = terms @ np.linalg.solve(known.T @ known + stiffness, known.T @ samples[trusted])
        misfit = np.abs(samples - surface).max(axis=1)
        noise = float(np.median(misfit[rim]))
        trusted = misfit <= _NOISE_MARGIN * noise + 1
    grid = np.clip(surface + 0.5, 0, 255).astype(np.uint8).reshape(side, side, 3)
    return cv2.resize(grid, (rgb.shape[1], rgb.shape[0])), noise


def _shadows(rgb: Array, backdrop: Array, differs: Array, noise: float) -> Array:
    """Pixels of the backdrop's hue, but darker, that it reaches without crossing an edge."""
    red, green, blue = cv2.split(cv2.divide(rgb, cv2.max(backdrop, (1, 1, 1, 1)), scale=200))
    low, high = cv2.min(cv2.min(red, green), blue), cv2.max(cv2.max(red, green), blue)
    shaded = (low > _SHADOW_FLOOR) & (high < _SHADOW_CEILING) & (high - low < _SHADOW_TINT)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    # On white, a pale product looks much like a shadow, so less is taken away.
    on_white = backdrop[0, 0].min() > _WHITE_BACKDROP
    step = _EDGE_STEP_ON_WHITE if on_white else _EDGE_STEP
    sharp = cv2.absdiff(grey, cv2.blur(grey, (5, 5))) > max(step, noise)
    barrier = cv2.dilate(sharp.view(np.uint8), _CROSS)
    passable = ((shaded | ~differs) & (barrier == 0)).view(np.uint8)
    count, regions = cv2.connectedComponents(passable, connectivity=4)
    area = np.bincount(regions.ravel(), minlength=count)
    share = _BACKDROP_SHARE_ON_WHITE if on_white else _BACKDROP_SHARE
    is_backdrop = np.bincount(regions[~differs], minlength=count) > share * area
    is_backdrop[0] = False
    reached = (is_backdrop.take(regions) & differs).view(np.uint8)
    # The barrier is wider than the edge that raised it: take that strip back.
    grown = cv2.dilate(reached, square(7))
    if on_white:
        broad = cv2.erode(reached, square(5))
        grown = cv2.bitwise_and(grown, cv2.dilate(broad, square(13)))
    return np.asarray((grown > 0) & shaded)


def _cut_from_clutter(rgb: Array) -> Array:
    """GrabCut, taking the rim as background and the middle as probably the object."""
    small = resize(rgb, 100)
    height, width = small.shape[:2]
    labels = np.zeros((height, width), np.uint8)
    inset = max(1, min(height, width) // 25)
    cv2.setRNGSeed(0)
    box = (inset, inset, width - 2 * inset, height - 2 * inset)
    cv2.grabCut(small, labels, box, np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_RECT)
    found = cv2.resize((labels & 1) * np.uint8(255), (rgb.shape[1], rgb.shape[0])) > 127
    return found if found.mean() > _SMALLEST_CUT else np.ones_like(found)


def _largest_parts(mask: Array) -> Array:
    """Drop specks and captions, keeping pieces that nearly touch the main object."""
    solid = mask.view(np.uint8)
    joined = cv2.dilate(solid, square(5))
    count, parts = cv2.connectedComponents(joined)
    if count <= 2:
        return solid
    area = np.bincount(parts[mask], minlength=count)
    return np.asarray((area >= _SMALLEST_PART * area.max())[parts] & mask).view(np.uint8)
