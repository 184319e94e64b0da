"""Steps that subtract the mean sketch from sketches, and the mean photo from photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows
from sketchspace.features.views import FRAME, KIND
from sketchspace.model.examples import Examples
from sketchspace.model.projection import SKETCHES, Projection, Step

_PSEUDO_GAP_AS_PAIRS, _PSEUDO_MEAN_AS_PAIRS = 10, 20
# The mean of a few frames would take away what they show, so it leans on the objects'.
_OBJECTS_AS_FRAMES = 10


@dataclass(frozen=True)
class Centre(Step):
    """Each side loses its own mean."""

    sketch: Array
    photo: Array

    @classmethod
    def fit(cls, examples: Examples, block: str) -> "Centre":
        # The gap between a sketch and its own photo is far steadier than a few sketches' mean.
        gaps = [(drawn[block] - shown[block]).mean(axis=0) for drawn, shown in examples.pairs]
        gap = gaps[0] + examples.real_share(_PSEUDO_GAP_AS_PAIRS) * (gaps[-1] - gaps[0])
        photos = examples.pseudo.photos if examples.pseudo else examples.pairs[0][1]
        return cls(block, (mean := photos[block].mean(axis=0)) + gap, mean)

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        return np.asarray(values - (self.sketch if side == SKETCHES else self.photo))

    def usual_sketch(self) -> Array:
        return self.sketch


@dataclass(frozen=True)
class RegionCentre(Centre):
    """Whole frames have a mean of their own, and the means follow the photos that are searched.

    A row of zeros lacks the block, as a frame lacks an outline, and stays as it is.
    """

    frame: Array

    @classmethod
    def fit(cls, examples: Examples, block: str) -> "RegionCentre":
        means = [_mean(drawn[block].sum(0), len(drawn[block])) for drawn, _ in examples.pairs]
        sketch = means[0] + examples.real_share(_PSEUDO_MEAN_AS_PAIRS) * (means[-1] - means[0])
        return cls(block, sketch, 0 * sketch, 0 * sketch).adapted(examples.sample, Projection())

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        centred, is_frame = super().transform(values, side, given), given[KIND.name] == FRAME
        centred[is_frame] = values[is_frame] - self.frame
        centred[~values.reshape(len(values), -1).any(axis=1)] = 0
        return centred

    def adapted(self, sample: Sequence[Rows], before: Projection) -> "RegionCentre":
        sums, counts = np.zeros((2, *self.photo.shape), np.float32), [0, 0]
        for photo in sample:
            for row, kind in zip(photo.get(self.block, ()), photo[KIND.name], strict=False):
                sums[int(kind == FRAME)] += row
                counts[int(kind == FRAME)] += bool(row.any())
        if not counts[0]:
            return self
        objects = _mean(sums[0], counts[0])
        frames = (sums[1] + _OBJECTS_AS_FRAMES * objects) / (counts[1] + _OBJECTS_AS_FRAMES)
        return replace(self, photo=objects, frame=frames)


def _mean(total: Array, count: int) -> Array:
    """A little short, so that a lone row is not all mean."""
    return total / (count + 1 / count)
