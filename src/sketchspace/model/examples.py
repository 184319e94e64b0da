"""What a model learns from: real pairs, imitated pairs, or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sketchspace.common.types import Array

IMITATED_PHOTOS = 128
SAMPLED_PHOTOS = 512


@dataclass(frozen=True)
class RealPairs:
    """A row a sketch. `stages[i]` holds sketch i whole, and then any unfinished stages of it."""

    stages: Sequence[Array]
    photos: Array
    groups: Array
    labels: Array | None = None

    def __len__(self) -> int:
        return len(self.stages)

    @property
    def sketches(self) -> Array:
        return np.array([stages[0] for stages in self.stages])

    def where(self, mask: Array) -> "RealPairs":
        stages = list(compress(self.stages, mask))
        labels = None if self.labels is None else self.labels[mask]
        return RealPairs(stages, self.photos[mask], self.groups[mask], labels)


@dataclass(frozen=True)
class Imitations:
    """(m, d) photos, their (m, 2, draws, d) `imitation_rows`, and further photos of the kind."""

    photos: Array
    rows: Array
    others: Array

    @classmethod
    def of(cls, sample: Array, rows: Sequence[Array | None]) -> "Imitations | None":
        """From a sample's features, and `imitation_rows` for its first photos."""
        done = np.zeros(len(sample), bool)
        done[: len(rows)] = [row is not None for row in rows]
        if not done.any():
            return None
        made = np.array([row for row in rows if row is not None], np.float32)
        return cls(sample[done].astype(np.float32), made, sample[~done].astype(np.float32))


def sample_order(digests: Sequence[bytes]) -> list[int]:
    """Positions of the distinct photos with the lowest hashes.

    That is a uniform sample which ignores names and order, and seldom changes as a folder grows.
    """
    positions = {digest: position for position, digest in enumerate(digests)}
    return [positions[digest] for digest in sorted(positions)[:SAMPLED_PHOTOS]]
