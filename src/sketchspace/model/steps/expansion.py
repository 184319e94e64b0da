"""Query expansion: a sketch borrows from the objects in busy photos that it most resembles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows, count_of
from sketchspace.features.views import FIRST_OBJECT_ROW
from sketchspace.model.examples import sampled_regions
from sketchspace.model.projection import SKETCHES, VECTOR, Projection, Step
from sketchspace.model.steps.scaling import Join


@dataclass(frozen=True)
class QueryExpansion(Step):
    """Two photos of couches are far more alike than a sketch is to either.

    So the sample's objects are looked up by their `keys`, which are the columns of the vector from
    `key_start`, and the `values` of the nearest are added from `value_start`. Each counts by the
    square of its cosine, so a sketch of something rare stays nearly as it is.
    """

    keys: Array
    values: Array
    key_start: int
    value_start: int
    weight: float
    neighbours: int

    @classmethod
    def between(
        cls, join: Join, key: str, value: str, weight: float, neighbours: int
    ) -> "QueryExpansion":
        """From one of the joined blocks to another. It does nothing until it is `adapted`."""
        widths = {name: width for name, width, _ in join.parts}
        starts = dict(zip(widths, np.cumsum([0, *widths.values()]).tolist(), strict=False))
        keys, values = (np.zeros((0, widths[name]), np.float32) for name in (key, value))
        return cls(VECTOR, keys, values, starts[key], starts[value], weight, neighbours)

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        if side != SKETCHES or not len(self.keys):
            return values
        cosines = unit_rows(self._keys_of(values)) @ self.keys.T
        last = np.sort(cosines)[:, -min(self.neighbours, len(self.keys)), None]
        shares = np.maximum(cosines, 0) ** 2 * (cosines >= last) / self.neighbours
        expanded = values.copy()
        self._values_of(expanded)[:] += self.weight * shares @ self.values
        return expanded

    def adapted(self, sample: Sequence[Rows], before: Projection) -> "QueryExpansion":
        places = [(p, row) for p in sample for row in range(FIRST_OBJECT_ROW, count_of(p))]
        if not places:
            return replace(self, keys=self.keys[:0], values=self.values[:0])
        vectors = before.photos(sampled_regions(places))
        # In half precision, the model's file is half as large.
        keys, values = (
            unit_rows(own).astype(np.float16).astype(np.float32)
            for own in (self._keys_of(vectors), self._values_of(vectors))
        )
        return replace(self, keys=keys, values=values)

    def _keys_of(self, vectors: Array) -> Array:
        return vectors[:, self.key_start : self.key_start + self.keys.shape[1]]

    def _values_of(self, vectors: Array) -> Array:
        return vectors[:, self.value_start : self.value_start + self.values.shape[1]]
