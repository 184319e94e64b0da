"""The `deep` extractor: a frozen vision transformer's patch tokens, joined with `shape`."""

from collections.abc import Sequence

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import cells, colour
from sketchspace.features.blocks import BOX, Block, Rows
from sketchspace.features.cache import cached
from sketchspace.features.cutout import CutOut
from sketchspace.features.poses import POSES_A_SIDE, mirrored
from sketchspace.features.shape import enclosed, photo_shape, posed_shapes, sketch_shape
from sketchspace.imaging.photo.backdrop import Photo
from sketchspace.imaging.raster import averaged_to
from sketchspace.networks.architecture import DINO, SIGLIP
from sketchspace.networks.encoder import encoder
from sketchspace.networks.weights import DINOV2

_SHAPE_LENGTH = 0.25
_MARGIN = 16
_MOST_STRETCH = 3
# In twelfths. SigLIP's last layers know the kind of object, but forget its shape.
_DEPTHS = {DINO: (8, 10, 12), SIGLIP: (7, 8, 9)}


class Deep(CutOut):
    """Network features of the cut-out object, and its shape."""

    name = "deep"
    version = 2
    blocks = (BOX, Block("cells"), Block("shape"), colour.BLOCK)
    default_networks = (DINOV2,)
    draws = 1

    def photos(self, photos: Sequence[Photo]) -> Rows:
        return _rows(self._cells(list(map(_framed, photos))), list(map(photo_shape, photos)))

    def sketches(self, sketches: Sequence[Array]) -> Rows:
        return _rows(self._cells(list(map(_inked, sketches))), list(map(sketch_shape, sketches)))

    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        # The network hardly notices a small tilt, so one pass serves all the poses of a side.
        sides = (self._cells([_inked(lines), _inked(mirrored(lines))]) for lines in sketches)
        return [
            _rows(np.repeat(both, POSES_A_SIDE, axis=0), posed_shapes(lines))
            for both, lines in zip(sides, sketches, strict=True)
        ]

    def _cells(self, pictures: Sequence[Array]) -> Array:
        """The network sees the first three channels. The fourth is 255 inside the object."""

        def compute(new: list[int]) -> list[Rows]:
            network = encoder(self.networks[0], self.precisions)
            if network.architecture.family not in _DEPTHS:
                raise InputError("The deep features need a DINOv2 or a SigLIP backbone.")
            shown = [averaged_to(pictures[n][..., :3], network.architecture.side) for n in new]
            seen = network.pictures(shown, _DEPTHS[network.architecture.family])
            return [
                {"cells": cells.on_frame(one["tokens"], pictures[n][..., 3]).astype(np.float16)}
                for n, one in zip(new, seen, strict=True)
            ]

        return np.array([r["cells"] for r in cached(self.recipe, pictures, compute)])


def _rows(pooled: Array, shapes: Sequence[Array] | Array) -> Rows:
    return {"cells": pooled.astype(np.float32), "shape": _SHAPE_LENGTH * np.array(shapes)}


def _stretched(picture: Array, solid: Array, blank: int) -> Array:
    """Stretch the object to fill the frame: people draw its parts better than its proportions."""
    x, y, width, height = cv2.boundingRect(solid.view(np.uint8))
    if not width:
        return picture
    side = len(picture)
    size = [min(side - 2 * _MARGIN, _MOST_STRETCH * length) for length in (width, height)]
    left, top = ((side - length) // 2 for length in size)
    framed = np.full_like(picture, blank)
    content = cv2.resize(picture[y : y + height, x : x + width], size)
    framed[top : top + size[1], left : left + size[0]] = content
    return framed


def _framed(photo: Photo) -> Array:
    solid = photo.mask > 127
    picture, mask = _stretched(photo.on_white(), solid, 255), _stretched(photo.mask, solid, 0)
    return _with_inside(picture, mask > 127)


def _inked(lines: Array) -> Array:
    lines = _stretched(lines, lines > 0, 0)
    ink = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 0.8), alpha=2.35)
    return _with_inside(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB), lines > 0)


def _with_inside(rgb: Array, solid: Array) -> Array:
    return np.dstack([rgb, enclosed(solid) * np.uint8(255)])
