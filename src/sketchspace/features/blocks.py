"""Blocks: the named descriptors of a region or a sketch, and their stored form."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sketchspace.common.bits import MOST_BITS, Code
from sketchspace.common.types import Array

Rows: TypeAlias = dict[str, Array]
"""Some regions or sketches: for each block by name, an array with a row for each of them."""

SKETCH, COLOUR, WORDS = "sketch", "colour", "words"
"""The spaces in which a region has a vector. Only the first is learned."""


class Block(NamedTuple):
    """One description of a region. Its extractor's identity is part of its own.

    A model learns from the blocks of the sketch space; any other space is a single block, as it
    is. Raising the `version` has every index make it again, but a model that has learned from it
    needs a new extractor instead. Blocks of one `stage` are made together. `bits` are those of a
    stored value in a photo's first region, its second and the rest; without them it is a float.
    `weight` is for methods that take all blocks as one row.
    """

    name: str
    version: int = 1
    spaces: tuple[str, ...] = (SKETCH,)
    stage: int = 0
    bits: tuple[int, int, int] | None = None
    weight: float = 1.0


BOX = Block("box", spaces=())
STYLE = Block("style", spaces=())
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


def as_stored(rows: Rows, blocks: Iterable[Block]) -> Rows:
    """With the rounding that an index gives them, so that every path sees the same numbers."""
    return {b.name: unpacked(*packed(rows[b.name], b)) for b in blocks if b.name in rows}


def packed(values: Array, block: Block) -> tuple[list[Any], bytes]:
    """Its layout, which is its type or bits and then its shape, and its bytes."""
    if block.bits is None:
        kind = "<f4" if block == BOX else "|u1" if values.dtype == np.uint8 else "<f2"
        return [kind, *values.shape], values.astype(kind).tobytes()
    first, second, rest = block.bits
    # Products on a plain backdrop differ little, and have no second region, so they get its bits.
    bits = [first if len(values) > 1 else min(first + second, MOST_BITS), second, rest]
    parts, width = zip(bits, np.split(values, [1, 2]), strict=True), values.shape[-1]
    codes = (
        Code(n, width).encoded(part.reshape(-1, width)) for n, part in parts if n and len(part)
    )
    return [bits, *values.shape], b"".join(part.tobytes() for part in codes)


def unpacked(layout: list[Any], data: bytes) -> Array:
    kind, count, *shape = layout
    if isinstance(kind, str):
        return np.frombuffer(data, kind).reshape(count, *shape)
    values, rest = np.zeros((count, *shape), np.float16), np.frombuffer(data, np.uint8)
    for bits, part in zip(kind, np.split(values, [1, 2]), strict=True):
        if bits and len(part):
            code, runs = Code(bits, shape[-1]), part.size // shape[-1]
            own, rest = np.split(rest, [runs * code.size])
            part[:] = code.decoded(own.reshape(runs, -1)).reshape(part.shape)
    return values
