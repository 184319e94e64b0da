"""What all features have in common: pictures in, rows of one feature space out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.backbone import Backbone
from sketchspace.imaging.sources import Drawing, PictureSource

SKETCH, COLOUR, WORDS = "sketch", "colour", "words"
"""The spaces in which a region has a vector. Only the first is learned."""


class Regions(NamedTuple):
    """A photo's (regions, 4) boxes and (regions, d) features. Its main object comes first.

    `traits` are its regions' vectors in the spaces that need no model.
    """

    boxes: Array
    features: Array
    traits: Mapping[str, Array] = {}

    def only(self, region: int) -> "Regions":
        traits = {space: rows[[region]] for space, rows in self.traits.items()}
        return Regions(self.boxes[[region]], self.features[[region]], traits)


def main_rows(photos: Sequence[Regions]) -> Array:
    """The features of each photo's main object."""
    return np.array([photo.features[0] for photo in photos], np.float32)


@dataclass(frozen=True)
class Extractor(ABC):
    """One version of one kind of features, with the weights of its network if it has one.

    The version covers everything from the file to the numbers, so `read_photo` and `read_sketch`
    belong to it. Two extractors are equal if their rows are. `spaces` are those of its `traits`.
    An `exact` one takes no quicker, coarser way, so a study gets the same numbers anywhere.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    default_backbone: ClassVar[str | None] = None
    spaces: ClassVar[tuple[str, ...]] = (COLOUR,)
    in_cells: ClassVar[bool] = False
    exact: ClassVar[bool] = True

    backbone: Backbone | None = None

    @abstractmethod
    def read_photo(self, source: PictureSource) -> Any:
        """Decode and normalise a photo for `regions` and `pseudo_sketches`."""

    @abstractmethod
    def read_sketch(self, drawing: Drawing) -> Array:
        """Normalise a drawing to lines, for `sketches` and `poses`."""

    @abstractmethod
    def regions(self, photos: Sequence[Any]) -> list[Regions]:
        """The things in each photo."""

    def main_region(self, photo: Any) -> Regions:
        """A photo as a query: its main object alone."""
        return self.regions([photo])[0].only(0)

    def colours(self, photo: Any) -> Array:
        """Its regions' colours, for a photo that was indexed without them."""
        return self.regions([photo])[0].traits[COLOUR]

    @abstractmethod
    def sketches(self, sketches: Sequence[Array]) -> Array:
        """A row a sketch."""

    @abstractmethod
    def poses(self, lines: Array) -> Array:
        """A row for each way in which a query is tried, and then for each one's mirror image."""

    def all_poses(self, sketches: Sequence[Array]) -> list[Array]:
        return [self.poses(lines) for lines in sketches]

    @abstractmethod
    def pseudo_sketches(self, photo: Any, rng: np.random.Generator) -> Array:
        """(kinds, draws, d) features of made-up drawings. The first kind is the most lifelike."""
