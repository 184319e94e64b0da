"""Whether two thumbnails show the same picture. benchmarks/stacks.py chose the limits."""

import cv2
import numpy as np

from sketchspace.common.types import Array

MOST_BITS_APART = 5
MOST_FOR_A_COPY = 30.0
_MOST_FOR_A_BURST = 24.0
_SIDE = 40


def signature(rgb: Array) -> int:
    """63 bits, few of which change when a picture is resized or saved again."""
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (32, 32), interpolation=cv2.INTER_AREA)
    waves = cv2.dct(grey.astype(np.float32))[:8, :8].ravel()[1:]
    # In a symmetric picture half of the waves are nothing, and their signs would be noise.
    return int.from_bytes(np.packbits(waves > 0.1 * np.abs(waves).mean()).tobytes()) >> 1


def miniature(thumbnail: bytes) -> Array:
    """What is compared of a JPEG."""
    pixels = cv2.imdecode(np.frombuffer(thumbnail, np.uint8), cv2.IMREAD_COLOR)
    assert pixels is not None
    small = cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(small, (3, 3), 0.7))


def difference(one: Array, other: Array) -> float:
    """The largest anywhere, since two products may differ in no more than a buckle."""
    return float(cv2.absdiff(one, other).max())


def is_same_scene(one: Array, other: Array) -> bool:
    """Whether they differ no more than frames of a burst do, in which things move."""
    coarse = (cv2.resize(m, (5, 5), interpolation=cv2.INTER_AREA) for m in (one, other))
    return float(cv2.absdiff(*coarse).mean()) <= _MOST_FOR_A_BURST
