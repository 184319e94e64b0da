"""The picture normalisation of `shape`, `hog` and `deep`: one object, cut out."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features import colour
from sketchspace.features.extractor import COLOUR, Extractor, Regions
from sketchspace.imaging import pseudo
from sketchspace.imaging.boxes import WHOLE, within
from sketchspace.imaging.frames import unframed
from sketchspace.imaging.photo import Photo, normalise_photo
from sketchspace.imaging.sources import Drawing, PictureSource, lines_of, load_photo, photo_pixels

_ENOUGH_PIXELS = 128


class CutOut(Extractor):
    """Features of a photo's one object, separated from a plain backdrop.

    From version 2, bars and frames round the photo are left out first.
    """

    draws: ClassVar[int] = 3
    # A photo is decoded again, at the next size, if it has a frame or a small object.
    photo_sides: ClassVar[tuple[int, ...]] = (480,)

    @abstractmethod
    def photos(self, photos: Sequence[Photo]) -> Array:
        """A row a photo."""

    def read_photo(self, source: PictureSource) -> Photo:
        if self.version == 1:
            return load_photo(source)
        for side in self.photo_sides:
            pixels = photo_pixels(source, side)
            rgb, inside = unframed(pixels)
            photo = normalise_photo(rgb)
            box = within(photo.box, inside)
            size = max(box[2] * pixels.shape[1], box[3] * len(pixels))
            if size >= _ENOUGH_PIXELS and inside == WHOLE:
                break
        return replace(photo, box=box)

    def read_sketch(self, drawing: Drawing) -> Array:
        return lines_of(drawing)

    def regions(self, photos: Sequence[Photo]) -> list[Regions]:
        return [
            Regions(np.array([photo.box], np.float32), row[None], {COLOUR: self.colours(photo)})
            for photo, row in zip(photos, self.photos(photos), strict=True)
        ]

    def colours(self, photo: Photo) -> Array:
        return colour.shares(photo.rgb, photo.mask)[None]

    def pseudo_sketches(self, photo: Photo, rng: np.random.Generator) -> Array:
        sketched = self.sketches(pseudo.pseudo_sketches(photo, self.draws, rng))
        wobbled = self.photos([pseudo.wobbled_photo(photo, rng) for _ in range(self.draws)])
        return np.array([sketched, wobbled])
