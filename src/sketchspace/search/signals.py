"""The parts of a query, each scoring regions in one space, and how they add up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.extractor import COLOUR, SKETCH, WORDS
from sketchspace.model.scoring import Poses

DEVIATION = 0.1
"""In a mix, each part is measured in standard deviations over the index, and one is worth this."""

_TEXT_WEIGHT, _PHOTO_WEIGHT = 0.6, 3.0
# A rare colour would be many deviations above the rest, so colour has a fixed worth.
_DEVIATIONS_OF_COLOUR = 3.0


@dataclass(frozen=True)
class Signal:
    """`scores` takes rows of the space. `poses` are set where FAISS can shortlist for them."""

    space: str
    scores: Callable[[Array], Array]
    weight: float = 1.0
    poses: Poses | None = None

    def mixed(self, scores: Array, typical: Array) -> Array:
        """On the common scale, given its scores over the whole index or a sample of it."""
        if self.space == COLOUR:
            return np.asarray(DEVIATION * _DEVIATIONS_OF_COLOUR * np.sqrt(scores))
        scale = DEVIATION * self.weight / max(float(typical.std()), 1e-4)
        return np.asarray((scores - typical.mean()) * scale)


def of_shape(poses: Poses) -> Signal:
    """For a sketch, or a photo embedded as the index's are."""
    return Signal(SKETCH, poses.scores, poses=poses)


def of_text(vector: Array) -> Signal:
    return Signal(WORDS, lambda rows: np.asarray(rows @ vector), _TEXT_WEIGHT)


def of_looks(vector: Array, mean: Array) -> Signal:
    """For a photo's pooled output: its cosine with each region's, both less the index's mean."""
    asked = unit_rows(vector - mean)

    def scores(rows: Array) -> Array:
        along, on_mean = np.array([asked, mean]) @ rows.T
        lengths = np.sqrt(np.maximum(1 - 2 * on_mean + mean @ mean, 1e-3))
        return np.asarray((along - asked @ mean) / lengths)

    return Signal(WORDS, scores, _PHOTO_WEIGHT)


def of_colour(fit: Array) -> Signal:
    return Signal(COLOUR, lambda rows: np.asarray(rows @ fit))
