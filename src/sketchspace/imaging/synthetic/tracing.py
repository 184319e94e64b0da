"""Pseudo-sketches of an object among clutter: a smooth outline and a few long inner lines."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.photo.backdrop import SIDE, Photo, framed_object
from sketchspace.imaging.raster import resize, square
from sketchspace.imaging.sketch.lines import reframe
from sketchspace.imaging.sketch.strokes import evenly

_CUT_SIDE, _FEWEST_SEEDS = 128, 20
_SURELY_OUT, _PROBABLY_IN, _SURELY_IN = 0.02, 0.45, 0.97
_SMALLEST_AREA, _OUTLINE_TOLERANCE, _SHORTEST_CONTOUR = 200, 5, 30
_STRONG_PERCENTILE, _EDGE_START, _EDGE_END, _LINE_COUNTS = 85, 0.7, 0.3, (3, 12)


def cut_along(rgb: Array, weights: Array) -> Photo:
    """The object that coarse weights mark, with its outline refined by GrabCut."""
    small = resize(rgb, _CUT_SIDE)
    sure = cv2.resize(weights, small.shape[1::-1])
    kinds = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
    labels = kinds[np.digitize(sure, (_SURELY_OUT, _PROBABLY_IN, _SURELY_IN))]
    if min(np.count_nonzero(labels & 1), np.count_nonzero(~labels & 1)) >= _FEWEST_SEEDS:
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.grabCut(small, labels, (0, 0, 1, 1), *models, 1, cv2.GC_INIT_WITH_MASK)
    return framed_object(rgb, labels & 1)


def traced_by_hand(photo: Photo, rng: np.random.Generator) -> Array:
    """Lines as few and as smooth as people draw."""
    lines, solid = np.zeros((SIDE, SIDE), np.uint8), (photo.mask > 127).view(np.uint8)
    for outline in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(outline) > _SMALLEST_AREA:
            corners = cv2.approxPolyDP(outline, _OUTLINE_TOLERANCE, True)[:, 0]
            cv2.polylines(lines, [_smoothed(np.vstack([corners, corners[:1]]), 3)], True, (255,))
    smooth = cv2.GaussianBlur(photo.rgb, (0, 0), 3)
    dx, dy = cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)
    inside = cv2.erode(solid, square(9))
    if inside.any():
        strengths = np.hypot(dx[inside > 0], dy[inside > 0]).max(axis=1)
        strong = float(np.percentile(strengths, _STRONG_PERCENTILE))
        edges = cv2.Canny(dx, dy, _EDGE_END * strong, _EDGE_START * strong, L2gradient=True)
        found = cv2.findContours(edges * inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        for edge in sorted(found, key=len, reverse=True)[: rng.integers(*_LINE_COUNTS)]:
            # The contour of a line goes there and back.
            if len(edge) > _SHORTEST_CONTOUR:
                cv2.polylines(lines, [_smoothed(edge[: len(edge) // 2, 0], 4)], False, (255,))
    return reframe(lines)


def _smoothed(points: Array, blur: float) -> Array:
    even = evenly(points)
    bent = cv2.GaussianBlur(even, (1, 0), 0, sigmaY=blur, borderType=cv2.BORDER_REPLICATE)
    return np.rint(bent).astype(np.int32)
