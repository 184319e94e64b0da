"""Scalar quantisation of vectors to a few bits a value, after a fixed random rotation.

The rotation makes a row's values about normal, and each is rounded to one of a few evenly spaced
levels. Nothing is fitted, so a row's bytes never depend on other rows.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.arrays import hadamard, signs, unit_rows
from sketchspace.common.types import Array

# For each number of bits, the spacing that loses least of a standard normal (Max, 1960).
_STEPS = {1: 1.596, 2: 0.996, 3: 0.586, 4: 0.335}
MOST_BITS = max(_STEPS)
_ROTATED_TOGETHER = 128
_VALUES_AT_ONCE = 2**18
_MOST_MULTIPLIED = 1024
_ROWS_A_TASK = 2**14


class Code(NamedTuple):
    """For rows of `width` values. A coded row is its bits, highest first, and then as floats its
    scale and, `with_offset`, its last value, which is kept as it is.
    """

    bits: int
    width: int
    with_offset: bool = False

    @property
    def size(self) -> int:
        """The bytes of a coded row."""
        return self.bits * self._rotated_width // 8 + 4 * (1 + self.with_offset)

    @property
    def _rotated_width(self) -> int:
        # Without padding, coding a decoded row again changes nothing, which blocks rely on.
        multiple = _ROTATED_TOGETHER if self.with_offset else 8
        return -(-(self.width - self.with_offset) // multiple) * multiple

    def encoded(self, rows: Array) -> Array:
        rotated, half = self._rotated(rows), 2 ** (self.bits - 1)
        normal = unit_rows(rotated) * (rotated.shape[1] ** 0.5 / _STEPS[self.bits])
        levels = np.clip(np.floor(normal) + half, 0, 2 * half - 1).astype(np.uint8)
        planes = [np.packbits(levels >> n & 1, axis=1) for n in reversed(range(self.bits))]
        # With this scale, a dot product with a coded row is on average what it was.
        along = np.einsum("ij,ij->i", levels - np.float32(half - 0.5), rotated)
        scales = np.einsum("ij,ij->i", rotated, rotated) / np.maximum(along, 1e-20)
        floats = np.column_stack([scales, rows[:, -1]][: 1 + self.with_offset]).astype("<f4")
        return np.hstack([*planes, floats.view(np.uint8)])

    def decoded(self, codes: Array) -> Array:
        scales, offsets = self._floats(codes)
        left, right = _rotations(self._rotated_width)
        rows = _between(left.T, self._levels(codes) * scales[:, None], right.T)
        rows = rows[:, : self.width - self.with_offset]
        return np.column_stack([rows, offsets]) if self.with_offset else rows

    def dot_products(self, probes: Array, codes: Array) -> Array:
        """`probes @ decoded(codes).T`, with no more than a few rows expanded at a time.

        Among many rows `with_offset`, it is estimated from the signs alone for all but the best.
        """
        rotated, (scales, offsets) = self._rotated(probes), self._floats(codes)
        shifts, chosen = probes[:, -1:] * offsets, np.arange(len(codes))
        dots = np.empty((len(probes), len(codes)), np.float32)
        if self.with_offset and len(codes) > 4 * _MOST_MULTIPLIED:
            dots = self._estimated(rotated, codes)
            best = (dots * scales + shifts).max(axis=0)
            chosen = np.argpartition(-best, _MOST_MULTIPLIED)[:_MOST_MULTIPLIED]
        for start in range(0, len(chosen), step := _VALUES_AT_ONCE // rotated.shape[1] + 1):
            rows = chosen[start : start + step]
            dots[:, rows] = rotated @ self._levels(codes[rows]).T
        return np.asarray(dots * scales + shifts)

    def are_zeros(self, codes: Array) -> Array:
        return np.asarray(self._floats(codes)[0] == 0)

    def _estimated(self, rotated: Array, codes: Array) -> Array:
        """The share of signs that differ between two rows is their angle over π."""
        signs, width = np.packbits(rotated >= 0, axis=1), rotated.shape[1]
        # A row's dot product with its own levels, for each unit of its length.
        agreement = np.mean(self._levels(codes[:8]) ** 2) * _STEPS[self.bits] * width**0.5
        lengths = np.linalg.norm(rotated, axis=1, keepdims=True) * agreement
        dots = np.empty((len(signs), len(codes)), np.float32)

        def fill(start: int) -> None:
            rows = slice(start, start + _ROWS_A_TASK)
            theirs = codes[rows, : signs.shape[1]]
            counts, order = cv2.batchDistance(
                theirs, signs, cv2.CV_32S, None, None, cv2.NORM_HAMMING, len(signs)
            )
            angles = counts.T.astype(np.float32, order="C") * np.float32(np.pi / width)
            np.put_along_axis(dots[:, rows], np.asarray(order.T), np.cos(angles), axis=0)
            dots[:, rows] *= lengths

        # A server keeps OpenCV to one thread, for the sake of its small pictures.
        with ThreadPoolExecutor(cv2.getNumberOfCPUs()) as threads:
            list(threads.map(fill, range(0, len(codes), _ROWS_A_TASK)))
        return dots

    def _rotated(self, rows: Array) -> Array:
        """Every value is mixed with every other, so large and small ones share the bits."""
        width = self.width - self.with_offset
        padded = np.zeros((len(rows), self._rotated_width), np.float32)
        padded[:, :width] = rows[:, :width]
        left, right = _rotations(self._rotated_width)
        return _between(left, padded, right)

    def _levels(self, codes: Array) -> Array:
        planes = np.unpackbits(codes[:, : -4 * (1 + self.with_offset)], axis=1).reshape(
            len(codes), self.bits, -1
        )
        levels = planes[:, 0]
        for lower in range(1, self.bits):
            levels = levels + levels + planes[:, lower]
        return np.asarray(np.subtract(levels, 2 ** (self.bits - 1) - 0.5, dtype=np.float32))

    def _floats(self, codes: Array) -> tuple[Array, Array]:
        floats = np.ascontiguousarray(codes[:, -4 * (1 + self.with_offset) :]).view("<f4")
        return floats[:, 0], floats[:, -1] * self.with_offset


def _between(left: Array, rows: Array, right: Array) -> Array:
    """Each row is folded into a matrix, so that two small rotations do the work of a large one."""
    folded = (rows.reshape(-1, len(right)) @ right).reshape(len(rows), len(left), len(right))
    return np.asarray(left @ folded).reshape(rows.shape)


@cache
def _rotations(width: int) -> tuple[Array, Array]:
    """A Hadamard matrix, and a cosine transform, which exists in any size."""
    size = width // math.gcd(width, _ROTATED_TOGETHER)
    steps = np.arange(size) + 0.5
    cosines = signs(size) * np.cos(np.pi / size * np.outer(steps, steps)) * (2 / size) ** 0.5
    return hadamard(width // size).T.copy(), cosines.astype(np.float32)
