"""Pseudo-sketches of a thing among clutter: a smooth outline and a few long inner lines."""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.photo import SIDE, Photo, framed_object
from sketchspace.imaging.raster import resize
from sketchspace.imaging.sketch import reframe

_CUT_SIDE = 128


def cut_along(rgb: Array, weights: Array) -> Photo:
    """The object that coarse weights mark, with its outline refined by GrabCut."""
    small = resize(rgb, _CUT_SIDE)
    sure = cv2.resize(weights, small.shape[1::-1])
    labels = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)[
        np.digitize(sure, (0.02, 0.45, 0.97))
    ]
    if min(np.count_nonzero(labels & 1), np.count_nonzero(~labels & 1)) >= 20:
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.grabCut(small, labels, (0, 0, 1, 1), *models, 1, cv2.GC_INIT_WITH_MASK)
    return framed_object(rgb, labels & 1)


def traced_by_hand(photo: Photo, rng: np.random.Generator) -> Array:
    """Lines as few and as smooth as people draw."""
    lines, solid = np.zeros((SIDE, SIDE), np.uint8), (photo.mask > 127).view(np.uint8)
    for outline in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(outline) > 200:
            corners = cv2.approxPolyDP(outline, 5, True)[:, 0]
            cv2.polylines(lines, [_smoothed(np.vstack([corners, corners[:1]]), 3)], True, (255,))
    smooth = cv2.GaussianBlur(photo.rgb, (0, 0), 3)
    dx, dy = cv2.Sobel(smooth, cv2.CV_16S, 1, 0), cv2.Sobel(smooth, cv2.CV_16S, 0, 1)
    inside = cv2.erode(solid, np.ones((9, 9), np.uint8))
    if inside.any():
        strong = float(np.percentile(np.hypot(dx[inside > 0], dy[inside > 0]).max(axis=1), 85))
        edges = cv2.Canny(dx, dy, 0.3 * strong, 0.7 * strong, L2gradient=True) * inside
        found = cv2.findContours(edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        for edge in sorted(found, key=len, reverse=True)[: rng.integers(3, 12)]:
            # The contour of a line goes there and back.
            if len(edge) > 30:
                cv2.polylines(lines, [_smoothed(edge[: len(edge) // 2, 0], 4)], False, (255,))
    return reframe(lines)


def _smoothed(points: Array, blur: float) -> Array:
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points, axis=0).T))])
    steps = np.arange(0, along[-1] + 2, 2.0)
    even = np.column_stack([np.interp(steps, along, axis) for axis in points.T])
    bent = cv2.GaussianBlur(even, (1, 0), 0, sigmaY=blur, borderType=cv2.BORDER_REPLICATE)
    return np.rint(bent).astype(np.int32)
