"""What a model learns from: real pairs, pseudo-sketches, or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from sketchspace.common.files import digest_of
from sketchspace.common.types import Array
from sketchspace.features.describe import Describer, File
from sketchspace.features.extractor import Regions, main_rows

PSEUDO_SKETCHED_PHOTOS = 128
SAMPLED_PHOTOS = 512


@dataclass(frozen=True)
class RealPairs:
    """A row a sketch. `stages[i]` holds sketch i whole, and then any unfinished stages of it."""

    stages: Sequence[Array]
    regions: Sequence[Regions]
    groups: Array
    labels: Array | None = None

    def __len__(self) -> int:
        return len(self.stages)

    @property
    def sketches(self) -> Array:
        return np.array([stages[0] for stages in self.stages])

    @property
    def photos(self) -> Array:
        return main_rows(self.regions)

    def distinct_photos(self) -> list[Regions]:
        return [self.regions[row] for row in np.unique(self.groups, return_index=True)[1]]

    def where(self, mask: Array) -> "RealPairs":
        stages, regions = list(compress(self.stages, mask)), list(compress(self.regions, mask))
        labels = None if self.labels is None else self.labels[mask]
        return RealPairs(stages, regions, self.groups[mask], labels)


@dataclass(frozen=True)
class PseudoSketches:
    """(m, d) photos, their (m, kinds, draws, d) pseudo-sketches, and further photos like them.

    `sample` is all the regions of both.
    """

    photos: Array
    rows: Array
    others: Array
    sample: Sequence[Regions] = ()

    @classmethod
    def of(cls, sample: Sequence[Regions], rows: Sequence[Array | None]) -> "PseudoSketches | None":
        """From a sample of photos, and the pseudo-sketches of its first ones."""
        done = np.zeros(len(sample), bool)
        done[: len(rows)] = [row is not None for row in rows]
        if not done.any():
            return None
        made, photos = [row for row in rows if row is not None], main_rows(sample)
        return cls(photos[done], np.array(made, np.float32), photos[~done], sample)

    @classmethod
    def made(
        cls,
        describer: Describer,
        files: Sequence[File],
        digests: Sequence[bytes],
        photos: Sequence[Regions],
    ) -> "PseudoSketches | None":
        """For the same sample of these photos that an index of them would take."""
        sample = sample_order(digests)
        chosen = [(files[row], digests[row]) for row in sample[:PSEUDO_SKETCHED_PHOTOS]]
        return cls.of([photos[row] for row in sample], describer.pseudo_sketches(chosen))


def sample_order(digests: Sequence[bytes]) -> list[int]:
    """Positions of the distinct photos with the lowest hashes.

    That is a uniform sample which ignores names and order, and seldom changes as a folder grows.
    """
    positions = {digest: position for position, digest in enumerate(digests)}
    return [positions[digest] for digest in sorted(positions)[:SAMPLED_PHOTOS]]


def pair_key(sketch_digest: bytes, photo_digest: bytes) -> str:
    """What identifies a pair, in a collection, in an export of it and in a model."""
    return digest_of(sketch_digest + photo_digest).hex()[:16]
