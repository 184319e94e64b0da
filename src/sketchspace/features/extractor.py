"""What all features have in common: pictures in, rows of one feature space out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.backbone import Backbone
from sketchspace.imaging.sources import Drawing, PictureSource


class Regions(NamedTuple):
    """A photo's (regions, 4) boxes and (regions, d) features. Its main object comes first."""

    boxes: Array
    features: Array


def main_rows(photos: Sequence[Regions]) -> Array:
    """The features of each photo's main object."""
    return np.array([photo.features[0] for photo in photos], np.float32)


@dataclass(frozen=True)
class Extractor(ABC):
    """One version of one kind of features, with the weights of its network if it has one.

    The version covers everything from the file to the numbers, so `read_photo` and `read_sketch`
    belong to it. Two extractors are equal if their rows are.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    default_backbone: ClassVar[str | None] = None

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

    @abstractmethod
    def sketches(self, sketches: Sequence[Array]) -> Array:
        """A row a sketch."""

    @abstractmethod
    def poses(self, lines: Array) -> Array:
        """A row for each way in which a query is tried, and then for each one's mirror image."""

    @abstractmethod
    def pseudo_sketches(self, photo: Any, rng: np.random.Generator) -> Array:
        """(kinds, draws, d) features of made-up drawings. The first kind is the most lifelike."""
