"""Pseudo-sketches: what a person might have drawn, made from the photo alone."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.photo import SIDE, Photo
from sketchspace.imaging.sketch import reframe

_WOBBLE = 0.03
_PROPORTIONS = 0.2
_SHORTEST_LINE = 25
_ZOOM_OUT = 1.2
_GAMMA = (np.sqrt(np.arange(256) / 255) * 255).astype(np.uint8)
_PIXELS = np.dstack(np.meshgrid(np.arange(SIDE), np.arange(SIDE))).astype(np.float32)


def pseudo_sketches(photo: Photo, count: int, rng: np.random.Generator) -> list[Array]:
    """The outline and some inner edges, wobbled and out of proportion."""
    solid = (cv2.GaussianBlur(photo.mask, (0, 0), 2) > 110) * np.uint8(255)
    outline = cv2.Canny(solid, 100, 200)
    details = _long_edges(photo) & cv2.erode(solid, np.ones((7, 7), np.uint8))
    return [
        _wobbled(outline | details * (_smooth(rng.random((7, 7))) < 0.8), rng) for _ in range(count)
    ]


def wobbled_photo(photo: Photo, rng: np.random.Generator) -> Photo:
    """The photo itself, bent as much as a drawing of it would be."""
    sources = _PIXELS + _smooth(rng.normal(0, _WOBBLE * SIDE, (4, 4, 2)))
    return Photo(_resampled(photo.rgb, sources, 255), _resampled(photo.mask, sources, 0))


def _long_edges(photo: Photo) -> Array:
    smooth = cv2.GaussianBlur(cv2.LUT(photo.on_white(), _GAMMA), (0, 0), 1.7)
    dx, dy = cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)
    inside = photo.mask[::4, ::4] > 0
    strengths = np.hypot(dx[::4, ::4][inside], dy[::4, ::4][inside]).max(axis=1, initial=0)
    strong = float(np.percentile(strengths, 90)) if len(strengths) else 0.0
    edges = cv2.Canny(dx, dy, 0.25 * strong, 0.5 * strong, L2gradient=True)
    _, parts, stats, _ = cv2.connectedComponentsWithStats(edges)
    return np.asarray(
        edges * (stats[:, cv2.CC_STAT_AREA] > _SHORTEST_LINE)[np.asarray(parts, np.int32)]
    )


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
