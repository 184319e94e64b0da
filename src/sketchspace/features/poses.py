"""Query augmentation: tilted, stretched and mirrored copies (poses) of a sketch."""

import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.sketch.lines import reframe


def _turned(degrees: float) -> Array:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


_ADJUSTMENTS = (*map(_turned, (-13, -5, 5, 13)), np.diag([1.25, 1]), np.diag([0.8, 1]))
POSES_A_SIDE = 1 + len(_ADJUSTMENTS)


def adjusted(lines: Array) -> list[Array]:
    """The sketch as drawn, then tilted each way, then wider and narrower."""
    return [lines, *(reframe(lines, matrix) for matrix in _ADJUSTMENTS)]


def mirrored(lines: Array) -> Array:
    """The sketch facing the other way."""
    return np.ascontiguousarray(lines[:, ::-1])
