"""Base of `shape`, `hog` and `deep`: extractors that segment one object from its backdrop."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from sketchspace.features import colour
from sketchspace.features.blocks import BOX, COLOUR, STYLE, Rows, stacked, taken
from sketchspace.features.extractor import Extractor
from sketchspace.imaging.boxes import WHOLE, within
from sketchspace.imaging.photo.backdrop import Photo, normalise_photo
from sketchspace.imaging.photo.frames import unframed
from sketchspace.imaging.sources import PictureSource, photo_pixels
from sketchspace.imaging.synthetic import pseudo

_ENOUGH_PIXELS = 128


class CutOut(Extractor):
    """Describes a photo's one object, after cropping off any bars and frames."""

    draws: ClassVar[int] = 3
    # A photo is decoded again, at the next size, if it has a frame or a small object.
    photo_sides: ClassVar[tuple[int, ...]] = (480,)

    @abstractmethod
    def photos(self, photos: Sequence[Photo]) -> Rows:
        """The learned blocks, with a row a photo."""

    def read_photo(self, source: PictureSource) -> Photo:
        for side in self.photo_sides:
            pixels = photo_pixels(source, side)
            rgb, inside = unframed(pixels)
            photo = normalise_photo(rgb)
            box = within(photo.box, inside)
            size = max(box[2] * pixels.shape[1], box[3] * len(pixels))
            if size >= _ENOUGH_PIXELS and inside == WHOLE:
                break
        return replace(photo, box=box)

    def describe(self, photos: Sequence[Photo], known: Sequence[Rows] = ()) -> list[Rows]:
        rows = {COLOUR: np.array([colour.shares(photo.rgb, photo.mask) for photo in photos])}
        if not known or any(block.name not in had for had in known for block in self.learned):
            rows |= {BOX.name: np.array([p.box for p in photos], np.float32)} | self.photos(photos)
        return [taken(rows, [position]) for position in range(len(photos))]

    def pseudo_sketches(self, photo: Photo, rng: np.random.Generator) -> Rows:
        sketched = self.sketches(pseudo.pseudo_sketches(photo, self.draws, rng))
        wobbled = self.photos([pseudo.wobbled_photo(photo, rng) for _ in range(self.draws)])
        return stacked([sketched, wobbled]) | {STYLE.name: np.repeat([0, 1], self.draws)}
