"""The picture normalisation of version 1 of `shape`, `hog` and `deep`: one object, cut out."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.extractor import Extractor, Regions
from sketchspace.imaging import pseudo
from sketchspace.imaging.photo import Photo
from sketchspace.imaging.sources import Drawing, PictureSource, lines_of, load_photo


class CutOut(Extractor):
    """Features of a photo's one object, separated from a plain backdrop."""

    draws: ClassVar[int] = 3

    @abstractmethod
    def photos(self, photos: Sequence[Photo]) -> Array:
        """A row a photo."""

    def read_photo(self, source: PictureSource) -> Photo:
        return load_photo(source)

    def read_sketch(self, drawing: Drawing) -> Array:
        return lines_of(drawing)

    def regions(self, photos: Sequence[Photo]) -> list[Regions]:
        rows = zip(photos, self.photos(photos), strict=True)
        return [Regions(np.array([photo.box], np.float32), row[None]) for photo, row in rows]

    def pseudo_sketches(self, photo: Photo, rng: np.random.Generator) -> Array:
        sketched = self.sketches(pseudo.pseudo_sketches(photo, self.draws, rng))
        wobbled = self.photos([pseudo.wobbled_photo(photo, rng) for _ in range(self.draws)])
        return np.array([sketched, wobbled])
