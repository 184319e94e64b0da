"""The other things in a busy photo: compact clusters of alike patches."""

import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.boxes import Box, crop, overlap

PATCHES = 676
_POSITION_WEIGHT = 0.7
_SMALLEST, _LARGEST = 0.008, 0.3
_MOST_OVERLAP = 0.4


def things_wanted(tokens: Array, weights: Array) -> int:
    """How many to look for. In a busy photo the "main object" is made of unlike patches."""
    mean = weights.ravel() @ tokens.reshape(weights.size, -1) / weights.sum()
    return 10 if mean @ mean < 0.5 else 4 if mean @ mean < 0.6 else 0


def things(tokens: Array, count: int) -> list[Box]:
    """The boxes of the most distinct clusters, at any level, of (rows, columns, d) unit tokens."""
    from scipy.cluster.hierarchy import linkage

    shape, flat = tokens.shape[:2], tokens.reshape(-1, tokens.shape[-1])
    places, size = np.indices(shape).reshape(2, -1).T, len(flat)
    points = np.hstack([flat, _POSITION_WEIGHT * places / np.sqrt(size)], dtype=np.float32)
    products = points @ points.T
    squared = np.diag(products)[:, None] + np.diag(products) - 2 * products
    merges = linkage(np.sqrt(np.maximum(squared[np.triu_indices(size, 1)], 0)), "ward")
    members, born = [[patch] for patch in range(size)], np.append(np.zeros(size), merges[:, 2])
    candidates, usual = [], flat.mean(axis=0)
    for first, second, height, _ in merges:
        members.append(members[int(first)] + members[int(second)])
        for cluster in (int(first), int(second)):
            if _SMALLEST * size <= len(patches := members[cluster]) <= _LARGEST * size:
                box, compactness = _placed(places[patches], shape)
                oddness = float(np.linalg.norm(flat[patches].mean(axis=0) - usual))
                # A cluster that lasts long before it merges is a whole thing.
                candidates.append(((height - born[cluster]) * oddness * compactness, box))
    found: list[Box] = []
    for _, box in sorted(candidates, reverse=True):
        if len(found) < count and all(overlap(box, other) < _MOST_OVERLAP for other in found):
            found.append(box)
    return found


def weights_of(tokens: Array, box: Box) -> Array:
    """How surely each patch is on the thing in a box: by its likeness to the box's middle."""
    inside, (x, y, width, height) = np.zeros(tokens.shape[:2], np.float32), box
    crop(inside, box)[:] = 1
    middle = crop(tokens, (x + width / 4, y + height / 4, width / 2, height / 2)).mean(axis=(0, 1))
    likeness = np.maximum(tokens @ middle, 0) * inside
    return np.asarray(np.square(likeness / (likeness.max() + 1e-9)), np.float32)


def _placed(places: Array, shape: tuple[int, ...]) -> tuple[Box, float]:
    """A cluster's box, and how unlike a wall or a floor it lies, from 0 to 1."""
    start, last = np.percentile(places, (3, 97), axis=0)
    sides = last + 1 - start
    on_rim = np.mean(((places == 0) | (places == np.subtract(shape, 1))).any(axis=1))
    filled = min(1.0, len(places) / sides.prod()) * np.sqrt(sides.min() / sides.max())
    (y, x), (height, width) = start / shape, sides / shape
    return (x, y, width, height), float(filled * (1 - on_rim) ** 2 * (width * height < 0.45))
