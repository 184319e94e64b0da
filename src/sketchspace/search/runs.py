"""Which rows of a table of regions belong to which photo."""

from typing import NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.views import FIRST_OBJECT_ROW, FRAME_ROW

_ROW_MEAN_AS_PHOTOS = 5


def best_object(scores: Array) -> int:
    """Among one photo's regions. Its whole frame may rank it, but points at nothing."""
    return int(np.where(np.arange(len(scores)) == FRAME_ROW, -np.inf, scores).argmax())


class Runs(NamedTuple):
    """Where each photo's regions start, how many they are, and each one's place among them."""

    starts: Array
    counts: Array
    places: Array

    @classmethod
    def of(cls, photos: Array) -> "Runs":
        starts = np.flatnonzero(np.diff(photos, prepend=-1))
        counts = np.diff(starts, append=len(photos))
        return cls(starts, counts, np.arange(len(photos)) - starts.repeat(counts))

    @property
    def are_busy(self) -> Array:
        return self.counts > FIRST_OBJECT_ROW

    def best(self, scores: Array) -> Array:
        """For each photo, along the last axis."""
        return np.maximum.reduceat(scores, self.starts, axis=-1)

    def less_row_leads(self, scores: Array) -> Array:
        """Each region's score, less the lead that those in the same row of all photos have."""
        counts = np.bincount(self.places) + _ROW_MEAN_AS_PHOTOS
        leads = (np.bincount(self.places, scores - scores.mean()) / counts).astype(np.float32)
        return np.asarray(scores - leads[self.places])

    def spread(self, of_photos: Array) -> Array:
        return of_photos.repeat(self.counts)
