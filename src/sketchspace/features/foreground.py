"""Where the things in a photo are, from patch tokens alone: no segmenter, and nothing learned."""

import cv2
import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array

_RIM_NEIGHBOURS = 10
_SMALLEST_PART = 0.25


def main_object(tokens: Array) -> Array:
    """How surely each of (side, side, d) unit tokens is on the main object, from 0 to 1.

    The object is unlike the rim, and near the middle. That first guess gives a direction from
    background to object among the tokens, which cleans it up.
    """
    side, flat = len(tokens), tokens.reshape(-1, tokens.shape[-1])
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j].reshape(2, -1)
    like_rim = np.sort(flat @ flat[np.maximum(abs(x), abs(y)) == 1].T)[:, -_RIM_NEIGHBOURS:]
    unlike = _stretched((1 - like_rim.mean(axis=1)) * np.exp(-(x**2 + y**2) / 1.4))
    guess, centred = _soft(unlike), unit_rows(flat - flat.mean(axis=0))
    direction = (guess / (guess.sum() + 1e-6) - (1 - guess) / (1 - guess).sum()) @ centred
    weights = _soft(_stretched(centred @ direction) + unlike).reshape(side, side)
    count, parts = cv2.connectedComponents((weights > 0).view(np.uint8))
    if count == 1:
        return np.ones((side, side), np.float32)
    mass = np.bincount(parts.ravel(), weights.ravel())
    return np.asarray(weights * (mass >= _SMALLEST_PART * mass.max())[parts], np.float32)


def _stretched(values: Array) -> Array:
    return np.asarray((values - values.min()) / (np.ptp(values) + 1e-9))


def _soft(values: Array) -> Array:
    return np.asarray(np.clip((_stretched(values) - 0.4) / 0.3, 0, 1))
