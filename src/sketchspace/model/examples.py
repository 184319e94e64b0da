"""Training data: real pairs, pseudo-sketches, or both."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from sketchspace.common.arrays import spread
from sketchspace.common.files import digest_of
from sketchspace.common.types import Array
from sketchspace.features.blocks import STYLE, Block, Rows, count_of, firsts, stacked, taken
from sketchspace.features.describe import Describer, File

PSEUDO_SKETCHED_PHOTOS = 128
SAMPLED_PHOTOS = 512
_SAMPLED_REGIONS = 1024


@dataclass(frozen=True)
class RealPairs:
    """A row a sketch. `stages[i]` holds sketch i whole, and then any unfinished stages of it."""

    stages: Sequence[Rows]
    regions: Sequence[Rows]
    groups: Array
    labels: Array | None = None

    def __len__(self) -> int:
        return len(self.stages)

    @cached_property
    def sketches(self) -> Rows:
        return firsts(self.stages)

    @cached_property
    def photos(self) -> Rows:
        return firsts(self.regions)

    def queries(self) -> list[Rows]:
        """Each sketch as it was drawn, in no other pose."""
        return [taken(stages, slice(1)) for stages in self.stages]

    def distinct_photos(self) -> list[Rows]:
        return [self.regions[row] for row in np.unique(self.groups, return_index=True)[1]]

    def where(self, mask: Array) -> "RealPairs":
        stages, regions = list(compress(self.stages, mask)), list(compress(self.regions, mask))
        labels = None if self.labels is None else self.labels[mask]
        return RealPairs(stages, regions, self.groups[mask], labels)


@dataclass(frozen=True)
class PseudoSketches:
    """A sample of photos, `sketches` made from some, and which photo each of those shows."""

    sample: Sequence[Rows]
    sketches: Rows
    sources: Array

    @classmethod
    def of(cls, sample: Sequence[Rows], drawn: Iterable[Rows | None]) -> "PseudoSketches | None":
        """From a sample of photos, and the pseudo-sketches of its first ones."""
        if not (made := {n: rows for n, rows in enumerate(drawn) if rows is not None}):
            return None
        sources = np.repeat(list(made), list(map(count_of, made.values())))
        return cls(sample, stacked(made.values()), sources)

    @classmethod
    def made(
        cls,
        describer: Describer,
        files: Sequence[File],
        digests: Sequence[bytes],
        photos: Sequence[Rows],
    ) -> "PseudoSketches | None":
        """For the same sample of these photos that an index of them would take."""
        sample = sample_order(digests)
        chosen = [(files[row], digests[row]) for row in sample[:PSEUDO_SKETCHED_PHOTOS]]
        return cls.of([photos[row] for row in sample], describer.pseudo_sketches(chosen))

    @cached_property
    def photos(self) -> Rows:
        """The main object of each photo in the sample."""
        return firsts(self.sample)

    def pairs(self, style: int = 0) -> tuple[Rows, Rows]:
        """The sketches of one style, and the photo of each."""
        chosen = self.sketches[STYLE.name] == style
        return taken(self.sketches, chosen), taken(self.photos, self.sources[chosen])


@dataclass(frozen=True)
class Examples:
    """All that a step is fitted to: one kind of pairs or both, and the blocks to learn from."""

    blocks: tuple[Block, ...]
    real: RealPairs | None
    pseudo: PseudoSketches | None
    shrinkage: float | None = None

    @cached_property
    def pairs(self) -> list[tuple[Rows, Rows]]:
        """Sketches and their photos: the pseudo-sketches, then the real ones."""
        made = [self.pseudo.pairs()] if self.pseudo else []
        return made + ([(self.real.sketches, self.real.photos)] if self.real else [])

    @cached_property
    def sample(self) -> list[Rows]:
        real = self.real.distinct_photos() if self.real else ()
        return [*(self.pseudo.sample if self.pseudo else ()), *real]

    def real_share(self, pseudo_as_pairs: int) -> float:
        """The real pairs' share in an estimate, if all pseudo-sketches count as so many pairs."""
        return len(self.real) / (len(self.real) + pseudo_as_pairs) if self.real else 0.0


def sample_order(digests: Sequence[bytes]) -> list[int]:
    """Positions of the distinct photos with the lowest hashes.

    That is a uniform sample which ignores names and order, and seldom changes as a folder grows.
    """
    positions = {digest: position for position, digest in enumerate(digests)}
    return [positions[digest] for digest in sorted(positions)[:SAMPLED_PHOTOS]]


def sampled_regions(places: Sequence[tuple[Rows, int]]) -> Rows:
    """A seeded choice of these regions, each given as its photo and its row there."""
    chosen = (places[position] for position in spread(len(places), _SAMPLED_REGIONS))
    return stacked(taken(photo, [row]) for photo, row in chosen)


def pair_key(sketch_digest: bytes, photo_digest: bytes) -> str:
    """What identifies a pair, in a collection, in an export of it and in a model."""
    return digest_of(sketch_digest + photo_digest).hex()[:16]
