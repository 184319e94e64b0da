"""Blocks: the named descriptions that a region of a photo, or a sketch, has."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from sketchspace.common.types import Array

Rows: TypeAlias = dict[str, Array]
"""Some regions or sketches: for each block by name, an array with a row for each of them."""

SKETCH, COLOUR, WORDS = "sketch", "colour", "words"
"""The spaces in which a region has a vector. Only the first is learned."""


class Block(NamedTuple):
    """One description of a region. Its extractor's identity is part of its own.

    A model learns from the blocks of the sketch `space`; any other space is a single block, as it
    is. `weight` is for methods that take all blocks as one row. Raising the `version` has every
    index make it again, but a model that has learned from it needs a new extractor instead.
    """

    name: str
    version: int = 1
    space: str | None = SKETCH
    weight: float = 1.0


BOX = Block("box", space=None)
STYLE = Block("style", space=None)
"""Which way of making pseudo-sketches a row came from; 0 is the most lifelike."""


def count_of(rows: Rows) -> int:
    return len(next(iter(rows.values())))


def taken(rows: Rows, which: Array | Sequence[int] | slice) -> Rows:
    return {name: values[which] for name, values in rows.items()}


def stacked(parts: Iterable[Rows]) -> Rows:
    """In single precision, with zeros where a part lacks a block."""
    parts = list(parts)
    shapes = {name: values.shape[1:] for part in parts for name, values in part.items()}
    return {
        name: np.concatenate(
            [part[name] if name in part else np.zeros((count_of(part), *shape)) for part in parts],
            dtype=np.float32,
        )
        for name, shape in shapes.items()
    }


def firsts(parts: Iterable[Rows]) -> Rows:
    """The first row of each: a photo's main object, or a sketch as it was drawn."""
    return stacked(taken(part, slice(1)) for part in parts)


def joined(rows: Rows, blocks: Iterable[Block]) -> Array:
    """The blocks side by side, for a method that takes a plain matrix."""
    flat = [rows[b.name].reshape(count_of(rows), -1) * np.float32(b.weight) for b in blocks]
    return np.hstack(flat, dtype=np.float32)


def halved(rows: Rows) -> Rows:
    """In the precision that an index stores, so that every path sees the same numbers."""
    return {name: v.astype("<f4" if name == BOX.name else "<f2") for name, v in rows.items()}
