"""The inputs of `scene`'s networks: a sketch or a region of a photo, with a mask on its object."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features.blocks import Block
from sketchspace.features.proposals import PATCHES
from sketchspace.features.shape import enclosed, photo_shape, sketch_shape
from sketchspace.imaging.boxes import WHOLE, Box, bounds, within
from sketchspace.imaging.photo.backdrop import Photo, framed_object, is_plain, normalise_photo
from sketchspace.imaging.photo.frames import unframed
from sketchspace.imaging.raster import fit_within, squashed
from sketchspace.imaging.sources import PictureSource, photo_pixels
from sketchspace.networks.architecture import SIGLIP
from sketchspace.networks.encoder import Encoder, encoder
from sketchspace.networks.weights import Backbone

OBJECT, PLAIN, FRAME = range(3)
KIND = Block("kind", weight=2.0**-10)
"""An object among clutter or a sketch, a cut-out product, or a whole photo."""

FRAME_ROW, FIRST_OBJECT_ROW = 1, 2
"""A photo's regions are its main object, then any whole frame, then any other objects."""

LARGE = 560
"""In a smaller photo, one object among many has too few pixels to be told apart."""
SIGLIP_DEPTHS, DINO_DEPTHS = (7, 9, 11), (8, 10, 12)
_SIDE = 1024
_INSIDE_WEIGHT = 0.7
# For text search, an object is partly known by the photo that it stands in.
_CONTEXT_WEIGHT = 0.5


class Picture(NamedTuple):
    """A photo inside any frame, where that lies, and its object if the backdrop is plain."""

    rgb: Array
    box: Box
    cut_out: Photo | None

    @classmethod
    def read(cls, source: PictureSource) -> "Picture":
        rgb, box = unframed(fit_within(photo_pixels(source, _SIDE), _SIDE), mounts=True)
        return cls(rgb, box, normalise_photo(rgb) if is_plain(rgb) else None)

    @property
    def shown(self) -> Array:
        return self.cut_out.rgb if self.cut_out else self.rgb

    def placed(self, boxes: Array) -> Array:
        """Boxes in `rgb`, restated for the whole photo."""
        boxes = np.array([within(box, self.box) for box in boxes], np.float32)
        boxes[:, 2:] = np.minimum(boxes[:, 2:], 1 - boxes[:, :2])
        return boxes


class View(NamedTuple):
    """Pixels, the weights that mark the object in them, its box in the photo, and its shape."""

    rgb: Array
    weights: Array
    box: Box
    shape: Array
    kind: int = OBJECT

    @classmethod
    def of_cut_out(cls, photo: Photo) -> "View":
        return cls(photo.rgb, photo.mask / np.float32(255), photo.box, photo_shape(photo), PLAIN)

    @classmethod
    def of_object(cls, rgb: Array, weights: Array, place: Box = WHOLE) -> "View":
        solid = cv2.resize(weights, (128, 128)) > 0.4
        shape = photo_shape(framed_object(rgb, solid.view(np.uint8)))
        return cls(rgb, weights, within(bounds(solid), place), shape)

    @classmethod
    def of_sketch(cls, lines: Array) -> "View":
        ink = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 1.4), alpha=4.5)
        rgb = cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB)
        near = cv2.dilate((lines > 0).view(np.uint8), np.ones((13, 13), np.uint8))
        weights = np.maximum(near, np.float32(_INSIDE_WEIGHT) * enclosed(lines > 0))
        return cls(rgb, weights, WHOLE, sketch_shape(lines))

    def whole(self) -> "View":
        """The whole frame, which has no outline."""
        return View(self.rgb, np.ones_like(self.weights), WHOLE, 0 * self.shape, FRAME)


def siglip(backbone: Backbone, precisions: Collection[str]) -> Encoder:
    if (network := encoder(backbone, precisions)).architecture.family != SIGLIP:
        raise InputError(f"The scene features need a SigLIP backbone, unlike {backbone.name}.")
    return network


def seen_by(
    network: Encoder, pictures: Sequence[Array], depths: Sequence[int], grid: Sequence[int] = ()
) -> Iterator[dict[str, Array]]:
    """Each picture's tokens, and as `unit` its last ones: (rows, columns, d), L2-normalised."""
    side, patch = network.architecture.side, network.architecture.patch
    rows, columns = grid or (side // patch,) * 2
    shown = [squashed(picture, columns * patch, rows * patch) for picture in pictures]
    for seen in network.pictures(shown, depths, to_end=True):
        yield seen | {"unit": unit_rows(seen["last"]).reshape(rows, columns, -1)}


def fine_grid(rgb: Array) -> list[int]:
    """The rows and columns of patches in which a busy photo's objects are proposed."""
    proportion = np.clip(np.sqrt(rgb.shape[0] / rgb.shape[1]), 0.4, 2.5)
    return [round(PATCHES**0.5 * side) for side in (proportion, 1 / proportion)]


def in_context(pooled: Array) -> Array:
    """Text-search vectors, from the pooled outputs of a photo's regions."""
    return unit_rows(pooled + _CONTEXT_WEIGHT * pooled[0])
