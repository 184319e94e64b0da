"""The space in which photos meet words: SigLIP's pooled outputs."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import batches
from sketchspace.features import towers
from sketchspace.features.backbone import SIGLIP2, Backbone
from sketchspace.features.extractor import WORDS, Extractor
from sketchspace.features.runtime import AT_ONCE
from sketchspace.imaging.frames import unframed
from sketchspace.imaging.sources import PictureSource, photo_pixels

VERSION = 1
SIZE = 768


def backbone_for(extractor: Extractor) -> Backbone:
    """The features' own network, if they bring this space."""
    own = extractor.backbone if WORDS in extractor.spaces else None
    return own or Backbone.recorded(SIGLIP2)


def read_photo(source: PictureSource) -> Array:
    return unframed(photo_pixels(source))[0]


def of_photos(pictures: Sequence[Array]) -> Array:
    """A unit row a whole picture, for features that do not bring this space."""
    backbone = Backbone.recorded(SIGLIP2)
    return np.vstack([towers.seen(backbone, batch)[1] for batch in batches(pictures, AT_ONCE)])


@lru_cache(maxsize=256)  # The page sends the same words with every stroke.
def of_text(backbone: Backbone, text: str) -> Array:
    return np.asarray(towers.read(backbone, [text])[0])
