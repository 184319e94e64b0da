"""Pseudo-sketches of a segmented object: its outline and inner edges, randomly distorted."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.photo.backdrop import SIDE, Photo
from sketchspace.imaging.raster import square
from sketchspace.imaging.sketch.lines import reframe

_WOBBLE = 0.03
_PROPORTIONS = 0.2
_SOLID_MASK, _SHORTEST_LINE, _DETAILS_KEPT = 110, 25, 0.8
_STRONG_PERCENTILE, _EDGE_START, _EDGE_END = 90, 0.5, 0.25
_ZOOM_OUT = 1.2
_GAMMA = (np.sqrt(np.arange(256) / 255) * 255).astype(np.uint8)
_PIXELS = np.dstack(np.meshgrid(np.arange(SIDE), np.arange(SIDE))).astype(np.float32)


def pseudo_sketches(photo: Photo, count: int, rng: np.random.Generator) -> list[Array]:
    """The outline and some inner edges, wobbled and out of proportion."""
    solid = (cv2.GaussianBlur(photo.mask, (0, 0), 2) > _SOLID_MASK) * np.uint8(255)
    outline = cv2.Canny(solid, 100, 200)
    details = _long_edges(photo) & cv2.erode(solid, square(7))
    kept = (_smooth(rng.random((7, 7))) < _DETAILS_KEPT for _ in range(count))
    return [_wobbled(outline | details * where, rng) for where in kept]


def wobbled_photo(photo: Photo, rng: np.random.Generator) -> Photo:
    """The photo itself, bent as much as a drawing of it would be."""
    sources = _PIXELS + _smooth(rng.normal(0, _WOBBLE * SIDE, (4, 4, 2)))
    return Photo(_resampled(photo.rgb, sources, 255), _resampled(photo.mask, sources, 0))


def _long_edges(photo: Photo) -> Array:
    smooth = cv2.GaussianBlur(cv2.LUT(photo.on_white(), _GAMMA), (0, 0), 1.7)
    dx, dy = cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)
    inside = photo.mask[::4, ::4] > 0
    strengths = np.hypot(dx[::4, ::4][inside], dy[::4, ::4][inside]).max(axis=1, initial=0)
    strong = float(np.percentile(strengths, _STRONG_PERCENTILE)) if len(strengths) else 0.0
    edges = cv2.Canny(dx, dy, _EDGE_END * strong, _EDGE_START * strong, L2gradient=True)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(edges)
    is_long = stats[:, cv2.CC_STAT_AREA] > _SHORTEST_LINE
    return np.asarray(edges * is_long[np.asarray(parts, np.int32)])


def _wobbled(lines: Array, rng: np.random.Generator) -> Array:
    zoom = (_PIXELS - SIDE / 2) * _ZOOM_OUT + SIDE / 2
    sources = zoom + _smooth(rng.normal(0, _WOBBLE * SIDE * _ZOOM_OUT, (4, 4, 2)))
    proportions = np.diag([np.exp(rng.normal(0, _PROPORTIONS)), 1])
    return reframe(_resampled(lines, sources, 0), proportions)


def _resampled(picture: Array, sources: Array, outside: int) -> Array:
    x, y = cv2.split(sources)
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderValue=(outside,) * 3)


def _smooth(knots: Array) -> Array:
    return cv2.resize(knots.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
