"""SigLIP's joint embedding of pictures and text, for text search."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.blocks import WORDS, Block, Rows
from sketchspace.features.extractor import Reader
from sketchspace.imaging.photo.frames import unframed
from sketchspace.imaging.raster import squashed
from sketchspace.imaging.sources import PictureSource, photo_pixels
from sketchspace.networks.encoder import encoder
from sketchspace.networks.weights import SIGLIP2, Backbone

BLOCK = Block(WORDS, spaces=(WORDS,))


class WholePhoto(Reader):
    """For features that do not bring this space: one row, which stands for all of a photo."""

    name = "words"
    version = 1
    blocks = (BLOCK,)

    def read_photo(self, source: PictureSource) -> Array:
        return unframed(photo_pixels(source))[0]

    def describe(self, photos: Sequence[Array], known: Sequence[Rows] = ()) -> list[Rows]:
        return [{WORDS: row} for row in of_pictures(self, photos)]


def reader_for(extractor: Reader) -> Reader:
    """The features themselves, if they bring this space. Its first network reads the words."""
    if any(WORDS in block.spaces for block in extractor.blocks):
        return extractor.up_to(None)
    return WholePhoto((Backbone.recorded(SIGLIP2),))


def of_pictures(reader: Reader, pictures: Sequence[Array]) -> list[Array]:
    """One row for each."""
    network = encoder(reader.networks[0], reader.precisions)
    shown = [squashed(picture, network.architecture.side) for picture in pictures]
    return [unit_rows(network.pooled(one["last"])) for one in network.pictures(shown, to_end=True)]


@lru_cache(maxsize=256)  # The page sends the same words with every stroke.
def of_text(reader: Reader, text: str) -> Array:
    network = encoder(reader.networks[0], reader.precisions, text=True)
    return np.asarray(unit_rows(network.texts([text])["pooled"])[0])
