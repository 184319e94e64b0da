"""A projection: a list of steps from blocks to the common subspace. NumPy only, to load fast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sketchspace.common.bits import Code
from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows, count_of, stacked

SKETCHES, PHOTOS = "sketches", "photos"
VECTOR = "vector"
"""The block that the others are joined into, and that ends as the embedding."""
MAIN_ROW = "main row"
"""Among the blocks of a gallery: for each region, the row of its photo's main object."""


@dataclass(frozen=True)
class Step:
    """One change to one block. A model file holds its fields: arrays, and whatever JSON can.

    `given` are the blocks as the first step got them, and `before` is the steps before this one.
    """

    block: str

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        return values

    def applied(self, rows: Rows, side: str, given: Rows) -> Rows:
        """Rows that lack the block pass through, and count as average in it."""
        if self.block not in rows:
            return rows
        return rows | {self.block: self.transform(rows[self.block], side, given)}

    def offsets(self, vectors: Array, side: str, given: Rows) -> Array | float:
        """Each embedded row's hub penalty, which is subtracted from its scores."""
        return 0

    def adapted(self, sample: Sequence[Rows], before: "Projection") -> "Step":
        """For searching photos like these, in place of any that it was adapted to before."""
        return self

    def usual_sketch(self) -> Array | None:
        """The block's mean over sketches, if this step takes it away."""
        return None

    def width(self, before: int) -> int:
        """Of the `VECTOR`, after this step."""
        return before

    def learned(self) -> Array | None:
        """What tells one training from another, whatever it is adapted to."""
        return None


class PoseRule(NamedTuple):
    """The sharpness of the soft maximum over poses, and the penalty of a mirrored pose."""

    sharpness: float = 20.0
    mirror_penalty: float = 0.03


@dataclass(frozen=True)
class Projection:
    """Everything that a model has learned. An index keeps so many `bits` a value, or floats."""

    steps: tuple[Step, ...] = ()
    pose_rule: PoseRule = PoseRule()  # noqa: RUF009
    bits: int | None = None

    @property
    def dimensions(self) -> int:
        width = 0
        for step in self.steps:
            width = step.width(width)
        return width

    @property
    def code(self) -> Code | None:
        """For the rows of `gallery`."""
        return Code(self.bits, self.dimensions + 1, with_offset=True) if self.bits else None

    @property
    def corrects_hubness(self) -> bool:
        """Whether scores are corrected for hubness, so that 0 means no match."""
        return any(type(step).offsets is not Step.offsets for step in self.steps)

    def usual_sketch(self, block: str) -> Array | float:
        means = (step.usual_sketch() for step in self.steps if step.block == block)
        return next((mean for mean in means if mean is not None), 0.0)

    def applied(self, given: Rows, side: str) -> Rows:
        rows = {name: values.astype(np.float32, copy=False) for name, values in given.items()}
        for step in self.steps:
            rows = step.applied(rows, side, given)
        return rows

    def sketches(self, rows: Rows) -> Array:
        return self.applied(rows, SKETCHES)[VECTOR]

    def photos(self, rows: Rows) -> Array:
        return self.applied(rows, PHOTOS)[VECTOR]

    def with_offsets(self, rows: Rows, side: str) -> Array:
        """Embedded rows with one more column: each one's hub penalty."""
        vectors, none = self.applied(rows, side)[VECTOR], np.zeros(count_of(rows), np.float32)
        offsets = sum((step.offsets(vectors, side, rows) for step in self.steps), none)
        return np.column_stack([vectors, offsets])

    def gallery(self, photos: Sequence[Rows]) -> Array:
        """Every region of these photos, `with_offsets`."""
        counts = list(map(count_of, photos))
        mains = np.repeat(np.cumsum([0, *counts[:-1]]), counts)
        return self.with_offsets(stacked(photos) | {MAIN_ROW: mains}, PHOTOS)

    def then(self, *steps: Step) -> "Projection":
        return replace(self, steps=(*self.steps, *steps))

    def adapted(self, sample: Sequence[Rows]) -> "Projection":
        """For searching photos like these. It is the same object if no step changes."""
        done = replace(self, steps=())
        for step in self.steps:
            done = done.then(step.adapted(sample, done))
        return self if all(a is b for a, b in zip(done.steps, self.steps, strict=True)) else done
