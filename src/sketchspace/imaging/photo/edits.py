"""Whether a photo is an edit of another: retouched, regraded, cropped, turned or resized."""

from collections.abc import Iterator

import cv2
import numpy as np

from sketchspace.common.types import Array

LEAST_FOR_AN_EDIT = 0.5
"""Of `correlation`. benchmarks/edits.py chose it."""

_SIDE, _FEWEST_MATCHES, _LEAST_OVERLAP = 96, 4, 0.1


def is_edit(before: bytes, after: bytes) -> bool:
    """From the thumbnails of the two."""
    return correlation(before, after) >= LEAST_FOR_AN_EDIT


def correlation(before: bytes, after: bytes) -> float:
    """Of the two thumbnails' fine detail, once one is laid on the other as well as it can be."""
    old, new = (
        np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE))
        for data in (before, after)
    )
    detail, best = _detail(new), 0.0
    for laid, covered in _laid_on(old, new):
        inside = cv2.erode(_small(covered), np.ones((5, 5), np.uint8)) > 0.99
        if inside.mean() >= _LEAST_OVERLAP:
            a, b = _detail(laid)[inside], detail[inside]
            best = max(best, float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-6)))
    return best


def _laid_on(old: Array, new: Array) -> Iterator[tuple[Array, Array]]:
    """The old picture in the new one's frame, and where it covers that, in each likely way."""
    sift = cv2.SIFT.create(contrastThreshold=0.01)
    their_points, theirs = sift.detectAndCompute(new, None)
    for picture in (old, np.ascontiguousarray(old[:, ::-1])):
        for turns in range(4):
            yield np.ascontiguousarray(np.rot90(picture, turns)), np.ones_like(new)
        points, own = sift.detectAndCompute(picture, None)
        if min(len(points), len(their_points)) < _FEWEST_MATCHES:
            continue
        nearest = cv2.BFMatcher().knnMatch(own, theirs, 2)
        matches = [first for first, second in nearest if first.distance < 0.8 * second.distance]
        if len(matches) < _FEWEST_MATCHES:
            continue
        here = np.array([points[match.queryIdx].pt for match in matches])
        there = np.array([their_points[match.trainIdx].pt for match in matches])
        if (warp := cv2.estimateAffinePartial2D(here, there)[0]) is not None:
            size = new.shape[1], new.shape[0]
            laid = cv2.warpAffine(picture, warp, size, borderMode=cv2.BORDER_REPLICATE)
            yield laid, cv2.warpAffine(np.ones_like(picture), warp, size)


def _small(picture: Array) -> Array:
    return cv2.resize(picture.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def _detail(picture: Array) -> Array:
    """Edges of any strength count alike, so that an outline on white does not decide alone."""
    small = _small(picture)
    edges = cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 1.5)
    return np.asarray(edges / np.sqrt(cv2.GaussianBlur(edges**2, (0, 0), 3) + 1))
