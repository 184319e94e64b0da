"""Classifying a picture as photo or sketch: zero-shot with SigLIP if it is at hand."""

from contextlib import suppress
from functools import cache

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import words
from sketchspace.features.blocks import Rows
from sketchspace.features.cache import cached, filling
from sketchspace.features.extractor import Reader
from sketchspace.imaging.raster import fit_within, flatten
from sketchspace.imaging.sketch import kinds

_PHOTOS = ("a photo", "a product photo", "a photo of an object")
_SKETCHES = ("a simple line drawing", "a hand-drawn sketch", "a doodle on paper")


def is_photo(pixels: Array, reader: Reader | None = None) -> bool:
    if reader is not None:
        with suppress(InputError):  # A network that cannot read words is no reason to fail.
            way = _photo_direction(reader)
            return bool(
                words.of_pictures(reader, [flatten(fit_within(pixels, 1024))])[0][0] @ way > 0
            )
    return kinds.is_photo(pixels)


@cache
def _photo_direction(reader: Reader) -> Array:
    """Kept on disk too, so that the network's text tower need not be loaded."""

    def compute(_: list[int]) -> list[Rows]:
        photos, sketches = (
            unit_rows(np.mean([words.of_text(reader, text) for text in texts], axis=0))
            for texts in (_PHOTOS, _SKETCHES)
        )
        return [{"way": photos - sketches}]

    with filling():
        return cached((reader.recipe, _PHOTOS, _SKETCHES), [np.zeros(0)], compute)[0]["way"]
