"""The space in which photos meet words: SigLIP's pooled outputs."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.blocks import WORDS, Block, Rows
from sketchspace.features.extractor import Reader
from sketchspace.imaging.frames import unframed
from sketchspace.imaging.raster import squashed
from sketchspace.imaging.sources import PictureSource, photo_pixels
from sketchspace.networks.encoder import encoder
from sketchspace.networks.weights import SIGLIP2, Backbone

BLOCK = Block(WORDS, space=WORDS)


class WholePhoto(Reader):
    """For features that do not bring this space: one row, which stands for all of a photo."""

    name = "words"
    version = 1
    blocks = (BLOCK,)

    def read_photo(self, source: PictureSource) -> Array:
        return unframed(photo_pixels(source))[0]

    def describe(
        self, photos: Sequence[Array], wanted: Collection[str] | None = None
    ) -> list[Rows]:
        network = encoder(self.networks[0])
        pictures = [squashed(photo, network.architecture.side) for photo in photos]
        seen = network.pictures(pictures, to_end=True)
        return [{WORDS: unit_rows(one["pooled"][None])} for one in seen]


def reader_for(extractor: Reader) -> Reader:
    """The features themselves, if they bring this space. Its first network reads the words."""
    return extractor if BLOCK in extractor.blocks else WholePhoto((Backbone.recorded(SIGLIP2),))


@lru_cache(maxsize=256)  # The page sends the same words with every stroke.
def of_text(backbone: Backbone, text: str) -> Array:
    return np.asarray(unit_rows(encoder(backbone, text=True).texts([text])["pooled"])[0])
