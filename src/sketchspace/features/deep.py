"""`deep`: a frozen vision transformer's patch tokens, beside `shape`."""

from collections.abc import Sequence

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.backbone import DINOV2
from sketchspace.features.cache import cached
from sketchspace.features.cutout import CutOut
from sketchspace.features.network import pooled_tokens
from sketchspace.features.poses import POSES_A_SIDE, mirrored
from sketchspace.features.shape import Shape, enclosed
from sketchspace.imaging.photo import Photo

_SHAPE_WEIGHT = 0.25
_MARGIN = 16
_MOST_STRETCH = 3


class Deep(CutOut):
    """Network features of the cut-out object, and its shape."""

    name = "deep"
    version = 2
    exact = False
    default_backbone = DINOV2
    draws = 1

    def photos(self, photos: Sequence[Photo]) -> Array:
        return _fused(self._tokens([_framed(photo) for photo in photos]), Shape().photos(photos))

    def sketches(self, sketches: Sequence[Array]) -> Array:
        return _fused(self._tokens([_inked(s) for s in sketches]), Shape().sketches(sketches))

    def poses(self, lines: Array) -> Array:
        # The network hardly notices a small tilt, so one pass serves all the poses of a side.
        sides = self._tokens([_inked(lines), _inked(mirrored(lines))])
        return _fused(np.repeat(sides, POSES_A_SIDE, axis=0), Shape().poses(lines))

    def _tokens(self, pictures: Sequence[Array]) -> Array:
        backbone = self.backbone
        assert backbone is not None
        # A study resumes only on the very same numbers, so the pinned network keeps its old key.
        recipe = (self.version, backbone.name, [] if backbone.is_pinned else [backbone.weights])
        return np.array(
            cached(recipe, pictures, lambda new: list(pooled_tokens(backbone, new, self.exact)))
        )


class FirstDeep(Deep):
    version = 1
    exact = True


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


def _fused(tokens: Array, shape: Array) -> Array:
    return np.hstack([tokens, _SHAPE_WEIGHT * shape], dtype=np.float32)
