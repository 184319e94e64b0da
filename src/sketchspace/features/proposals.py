"""Object proposals from a network's patch tokens, with no detector and no training.

The main object is found by saliency, and any others by hierarchical clustering of the patches.
"""

import cv2
import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.imaging.boxes import Box, crop, overlap

PATCHES = 676
_RIM_NEIGHBOURS = 10
_SMALLEST_PART = 0.25
_POSITION_WEIGHT = 0.7
_SMALLEST, _LARGEST = 0.008, 0.3
_MOST_IOU = 0.4


def main_object(tokens: Array) -> Array:
    """A soft mask of the main object, from 0 to 1, for (side, side, d) unit tokens.

    The object is unlike the rim, and near the middle. That first guess gives a direction from
    background to object among the tokens, which cleans it up.
    """
    side, flat = len(tokens), tokens.reshape(-1, tokens.shape[-1])
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j].reshape(2, -1)
    like_rim = np.sort(flat @ flat[np.maximum(abs(x), abs(y)) == 1].T)[:, -_RIM_NEIGHBOURS:]
    unlike = _min_max_scaled((1 - like_rim.mean(axis=1)) * np.exp(-(x**2 + y**2) / 1.4))
    guess, centred = _soft_threshold(unlike), unit_rows(flat - flat.mean(axis=0))
    direction = (guess / (guess.sum() + 1e-6) - (1 - guess) / (1 - guess).sum()) @ centred
    weights = _soft_threshold(_min_max_scaled(centred @ direction) + unlike).reshape(side, side)
    count, parts = cv2.connectedComponents((weights > 0).view(np.uint8))
    if count == 1:
        return np.ones((side, side), np.float32)
    mass = np.bincount(parts.ravel(), weights.ravel())
    return np.asarray(weights * (mass >= _SMALLEST_PART * mass.max())[parts], np.float32)


def boxes_wanted(tokens: Array, weights: Array) -> int:
    """How many proposals to make. In a busy photo, the "main object" has dissimilar patches."""
    mean = weights.ravel() @ tokens.reshape(weights.size, -1) / weights.sum()
    return 10 if mean @ mean < 0.5 else 4 if mean @ mean < 0.6 else 0


def propose_boxes(tokens: Array, count: int) -> list[Box]:
    """Bounding boxes of the most distinct clusters of (rows, columns, d) unit tokens."""
    from scipy.cluster.hierarchy import linkage

    shape, flat = tokens.shape[:2], tokens.reshape(-1, tokens.shape[-1])
    places, size = np.indices(shape).reshape(2, -1).T, len(flat)
    points = np.hstack([flat, _POSITION_WEIGHT * places / np.sqrt(size)], dtype=np.float32)
    gram = points @ points.T
    squared = np.diag(gram)[:, None] + np.diag(gram) - 2 * gram
    merges = linkage(np.sqrt(np.maximum(squared[np.triu_indices(size, 1)], 0)), "ward")
    members, born = [[patch] for patch in range(size)], np.append(np.zeros(size), merges[:, 2])
    candidates, usual = [], flat.mean(axis=0)
    for first, second, height, _ in merges:
        members.append(members[int(first)] + members[int(second)])
        for cluster in (int(first), int(second)):
            if _SMALLEST * size <= len(patches := members[cluster]) <= _LARGEST * size:
                box, compactness = _placed(places[patches], shape)
                oddness = float(np.linalg.norm(flat[patches].mean(axis=0) - usual))
                # A cluster that lasts long before it merges is a whole object.
                candidates.append(((height - born[cluster]) * oddness * compactness, box))
    found: list[Box] = []
    for _, box in sorted(candidates, reverse=True):
        if len(found) < count and all(overlap(box, other) < _MOST_IOU for other in found):
            found.append(box)
    return found


def mask_in_box(tokens: Array, box: Box) -> Array:
    """How surely each patch is on the object in a box: by its similarity to the box's middle."""
    inside, (x, y, width, height) = np.zeros(tokens.shape[:2], np.float32), box
    crop(inside, box)[:] = 1
    middle = crop(tokens, (x + width / 4, y + height / 4, width / 2, height / 2)).mean(axis=(0, 1))
    similarity = np.maximum(tokens @ middle, 0) * inside
    return np.asarray(np.square(similarity / (similarity.max() + 1e-9)), np.float32)


def _min_max_scaled(values: Array) -> Array:
    return np.asarray((values - values.min()) / (np.ptp(values) + 1e-9))


def _soft_threshold(values: Array) -> Array:
    return np.asarray(np.clip((_min_max_scaled(values) - 0.4) / 0.3, 0, 1))


def _placed(places: Array, shape: tuple[int, ...]) -> tuple[Box, float]:
    """A cluster's box, and how unlike a wall or a floor it lies, from 0 to 1."""
    start, last = np.percentile(places, (3, 97), axis=0)
    sides = last + 1 - start
    on_rim = np.mean(((places == 0) | (places == np.subtract(shape, 1))).any(axis=1))
    filled = min(1.0, len(places) / sides.prod()) * np.sqrt(sides.min() / sides.max())
    (y, x), (height, width) = start / shape, sides / shape
    return (x, y, width, height), float(filled * (1 - on_rim) ** 2 * (width * height < 0.45))
