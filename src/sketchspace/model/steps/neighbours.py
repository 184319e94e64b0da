"""Steps that keep training sketches: kernel ridge regression and hubness correction."""

from dataclasses import dataclass

import numpy as np

from sketchspace.common.arrays import kernel, spread, unit_rows
from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows, count_of, stacked, taken
from sketchspace.model.examples import RealPairs
from sketchspace.model.projection import MAIN_ROW, PHOTOS, SKETCHES, VECTOR, Projection, Step

_KERNEL_WEIGHT = 0.5
_MOST_KERNEL_ROWS = 3000


@dataclass(frozen=True)
class KernelRidge(Step):
    """Kernel ridge regression from sketches, unfinished ones too, to their photos."""

    rows: Array
    weights: Array

    @classmethod
    def fit(cls, real: RealPairs, before: Projection) -> "KernelRidge":
        owners = np.repeat(np.arange(len(real)), list(map(count_of, real.stages)))
        kept = spread(len(owners), _MOST_KERNEL_ROWS)
        rows = before.sketches(taken(stacked(real.stages), kept))
        system = kernel(rows, rows) + np.eye(len(rows), dtype=np.float32)
        weights = np.linalg.solve(system, before.photos(taken(real.photos, owners[kept])))
        return cls(VECTOR, rows, _KERNEL_WEIGHT * weights)

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        if side == PHOTOS:
            return values
        pull = kernel(_as_trained(values, self.rows), self.rows) @ self.weights
        return unit_rows(values + np.pad(pull, ((0, 0), (0, values.shape[1] - pull.shape[1]))))


@dataclass(frozen=True)
class HubPenalty(Step):
    """Hubness correction, as in CSLS: a photo near many unrelated sketches would top every search.

    Its penalty is `weight` times its mean similarity to the nearest `landmarks`, which are embedded
    sketches. `owners` are their photos, as unit rows of `block`. A photo more similar to an owner
    than `same` is that photo, and its own sketches are left out: `by_photo`, for all its regions.
    """

    landmarks: Array
    owners: Array
    weight: float
    neighbours: int
    same: float | None
    by_photo: bool = False

    @classmethod
    def fit(
        cls,
        pairs: tuple[Rows, Rows],
        before: Projection,
        weight: float,
        same: float | None,
        block: str = VECTOR,
        neighbours: int = 10,
        most: int = 1024,
    ) -> "HubPenalty":
        sketches, photos = (taken(side, spread(count_of(side), most)) for side in pairs)
        owners = before.photos(photos) if block == VECTOR else unit_rows(photos[block])
        return cls(block, before.sketches(sketches), owners, weight, neighbours, same)

    def offsets(self, vectors: Array, side: str, given: Rows) -> Array | float:
        """Searched sketches are penalised in the same way, if the owners are embedded."""
        if side == SKETCHES and self.block != VECTOR:
            return 0
        others = self.owners if side == SKETCHES else self.landmarks
        similarity = vectors[:, : others.shape[1]] @ others.T
        known = (given | {VECTOR: vectors}).get(self.block)
        if side == PHOTOS and self.same is not None and known is not None:
            is_own = _as_trained(known, self.owners) @ self.owners.T > self.same
            similarity[is_own[given[MAIN_ROW]] if self.by_photo else is_own] = 0
        count = min(self.neighbours, len(others))
        return np.asarray(self.weight * np.partition(similarity, -count)[:, -count:].mean(axis=1))


def _as_trained(vectors: Array, stored: Array) -> Array:
    """Without the axes that were added since, for the photos that are searched."""
    return unit_rows(vectors[:, : stored.shape[1]])
