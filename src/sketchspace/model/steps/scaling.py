"""Steps that learn nothing: power normalisation, L2 normalisation and concatenation."""

from dataclasses import dataclass

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.blocks import Block, Rows, count_of, joined
from sketchspace.model.projection import SKETCHES, VECTOR, Projection, Step


@dataclass(frozen=True)
class PowerNorm(Step):
    """A signed power, which stops a few large differences from outvoting many small ones."""

    power: float

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        return np.asarray(np.copysign(np.abs(values) ** np.float32(self.power), values))


class L2Norm(Step):
    """Each row gets length 1."""

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        return unit_rows(values.reshape(len(values), -1))


@dataclass(frozen=True)
class Join(Step):
    """Blocks side by side. `parts` gives each one's name, width and weight."""

    parts: list[tuple[str, int, float]]

    @classmethod
    def fit(cls, example: Rows, before: Projection, weights: dict[str, float]) -> "Join":
        rows = before.applied(example, SKETCHES)
        return cls(VECTOR, [(name, rows[name][0].size, weight) for name, weight in weights.items()])

    def applied(self, rows: Rows, side: str, given: Rows) -> Rows:
        blank = {
            n: np.zeros((count_of(rows), width)) for n, width, _ in self.parts if n not in rows
        }
        blocks = (Block(name, weight=weight) for name, _, weight in self.parts)
        return {self.block: joined(rows | blank, blocks)}

    def width(self, before: int) -> int:
        return sum(width for _, width, _ in self.parts)
