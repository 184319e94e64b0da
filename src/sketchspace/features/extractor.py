"""The base classes of feature extractors: pictures in, blocks out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import SKETCH, Block, Rows, taken
from sketchspace.imaging.sketch.lines import enlarged
from sketchspace.imaging.sources import PictureSource
from sketchspace.networks.runtimes import FLOATS, way_for
from sketchspace.networks.weights import Backbone


@dataclass(frozen=True)
class Reader(ABC):
    """One version of a photo descriptor, with the weights of every network that it uses.

    The version covers how the photo is read and its first regions found. Two readers are equal if
    their blocks are, up to rounding. A user may choose the first network. It makes the blocks up
    to its `stage`, or all.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    blocks: ClassVar[tuple[Block, ...]]
    default_networks: ClassVar[tuple[str, ...]] = ()
    precisions: ClassVar[tuple[str, ...]] = FLOATS
    is_portable: ClassVar[bool] = True  # Whether our own worker processes may run it.

    networks: tuple[Backbone, ...] = ()
    stage: int | None = None

    @property
    def title(self) -> str:
        """Its name, as users know it."""
        return self.name

    @property
    def made(self) -> tuple[Block, ...]:
        return tuple(b for b in self.blocks if self.stage is None or b.stage <= self.stage)

    @property
    def learned(self) -> tuple[Block, ...]:
        return tuple(block for block in self.made if SKETCH in block.spaces)

    @property
    def recipe(self) -> object:
        """All that its numbers rest on, to key the cache. An index ignores the last part."""
        return self, self.made, way_for(self.precisions)

    def stages(self) -> list[Self]:
        """Itself up to each stage in turn."""
        return [self.up_to(stage) for stage in sorted({block.stage for block in self.blocks})]

    def up_to(self, stage: int | None) -> Self:
        is_all = stage is None or all(block.stage <= stage for block in self.blocks)
        stage = None if is_all else stage
        return self if stage == self.stage else replace(self, stage=stage)

    @abstractmethod
    def read_photo(self, source: PictureSource) -> Any:
        """Decode and normalise a photo."""

    @abstractmethod
    def describe(self, photos: Sequence[Any], known: Sequence[Rows] = ()) -> list[Rows]:
        """Each photo's regions, its main object first, with at least the blocks not `known`.

        Those with boxes are new regions, and replace all that was known.
        """


class Extractor(Reader):
    """A reader that describes sketches too, with the blocks that a model learns from.

    Sketches come as clean lines. Finding those on paper is no part of the version: nothing stored
    rests on it, so a better way is a correction, which every model gets.
    """

    def main_region(self, photo: Any) -> Rows:
        """A photo as a query: its main object alone."""
        return taken(self.describe([photo])[0], [0])

    @abstractmethod
    def sketches(self, sketches: Sequence[Array]) -> Rows:
        """A row a sketch."""

    @abstractmethod
    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        """For each, a row for each way in which it is tried, and then for their mirror images."""

    def poses_of_objects(self, lines: Array, objects: Sequence[Array]) -> list[Rows]:
        """The poses of a multi-object sketch, and then those of each object in it."""
        return self.poses([lines, *map(enlarged, objects)])

    @abstractmethod
    def pseudo_sketches(self, photo: Any, rng: np.random.Generator) -> Rows:
        """Synthetic sketches of the photo, each with its `STYLE`."""
