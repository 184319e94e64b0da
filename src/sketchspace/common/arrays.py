"""NumPy helpers that several layers need without importing scikit-learn."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from sketchspace.common.types import Array

T = TypeVar("T")


def unit_rows(rows: Array) -> Array:
    """Scale the last axis to length 1; rows of zeros stay zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))


def cosine(queries: Array, gallery: Array) -> Array:
    """Cosine similarity of every query row with every gallery row."""
    return np.asarray(unit_rows(queries) @ unit_rows(gallery).T)


def kernel(left: Array, right: Array) -> Array:
    """A Gaussian kernel between unit rows."""
    return np.asarray(np.exp(2 * (left @ right.T - 1)))


def spread(size: int, most: int) -> Array:
    """A seeded choice of at most `most` positions, in order."""
    return np.sort(np.random.default_rng(0).permutation(size)[:most])


def shuffled(items: Sequence[T]) -> Iterator[T]:
    """In a seeded order."""
    return (items[position] for position in np.random.default_rng(0).permutation(len(items)))


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Where each distinct row first stands, and for every row, which distinct row it is."""
    seen: dict[bytes, int] = {}
    groups = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
    return np.unique(groups, return_index=True)[1], groups


def grouped_folds(groups: Array, count: int, seed: int) -> list[Array]:
    """Masks of the held-out rows of each fold; a group is never split."""
    names, members = np.unique(groups, return_inverse=True)
    fold_of_group = np.random.default_rng(seed).permutation(len(names)) % count
    return [fold_of_group[members] == fold for fold in range(min(count, len(names)))]


def class_probabilities(scores: Array) -> Array:
    """A softmax over regressions onto one-hot labels, whose scores lie about 1 apart."""
    powers = np.exp(8 * (scores - scores.max(axis=-1, keepdims=True)))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


@cache
def hadamard(size: int) -> Array:
    """A fixed rotation that spreads any one of `size` values, a power of two, over all of them."""
    numbers = np.arange(size)
    parities = np.bitwise_count(numbers[:, None] & numbers) % 2
    return np.asarray(signs(size) * np.where(parities, -1, 1) / size**0.5, np.float32)


def signs(size: int) -> Array:
    """A fixed column of ±1, so that a rotation gathers no steady offset. Stored bits rest on it."""
    numbers = np.frombuffer(hashlib.shake_128(b"signs").digest(size), np.uint8)
    return np.where(numbers % 2, -1, 1)[:, None]
