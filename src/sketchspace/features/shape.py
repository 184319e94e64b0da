"""The `shape` extractor: orientation histograms of lines or edges, and of the outer contour."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.features import colour
from sketchspace.features.blocks import BOX, Block, Rows
from sketchspace.features.cutout import CutOut
from sketchspace.features.orientation import SIDE, direction_maps, doubled, gradients, pool
from sketchspace.features.poses import adjusted
from sketchspace.imaging.photo.backdrop import Photo
from sketchspace.imaging.raster import averaged_to

_LINE_BINS, _LINE_GRID = 8, 10
_OUTLINE_BINS, _OUTLINE_GRID = 12, 6
_OUTLINE_WEIGHT = 0.6
_SILHOUETTE_WEIGHT = 2.0
_EDGE_KNEE = 0.4
# Brightening the darks brings out the seams of black products.
_GAMMA = ((np.arange(256) / 255) ** 0.6).astype(np.float32)


def _mirror_order() -> Array:
    """Mirroring a picture only reorders its descriptor: columns reverse and angles reflect."""
    orders, start = [], 0
    # Line angles are doubled, so theirs reflect about bin 0; the outline's about half a turn.
    for bins, grid, axis in ((_LINE_BINS, _LINE_GRID, 0), (_OUTLINE_BINS, _OUTLINE_GRID, 6)):
        slots = start + np.arange(2 * bins * grid**2).reshape(2, bins, grid, grid)
        orders.append(slots[:, (axis - np.arange(bins)) % bins, :, ::-1].ravel())
        start += slots.size
    return np.concatenate(orders)


_MIRROR = _mirror_order()


class Shape(CutOut):
    name = "shape"
    version = 2
    photo_sides = (200, 480)
    blocks = (BOX, Block("shape"), colour.BLOCK)

    def photos(self, photos: Sequence[Photo]) -> Rows:
        return {"shape": np.array(list(map(photo_shape, photos)))}

    def sketches(self, sketches: Sequence[Array]) -> Rows:
        return {"shape": np.array(list(map(sketch_shape, sketches)))}

    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        return [{"shape": posed_shapes(lines)} for lines in sketches]


def posed_shapes(lines: Array) -> Array:
    """The `sketch_shape` of each pose, and then of each one's mirror image."""
    as_drawn = _sketch_shapes(adjusted(lines))
    return np.vstack([as_drawn, mirrored_shape(as_drawn)])


def mirrored_shape(rows: Array) -> Array:
    return rows[:, _MIRROR]


def sketch_shape(lines: Array) -> Array:
    return np.asarray(_sketch_shapes([lines])[0])


def photo_shape(photo: Photo) -> Array:
    mask = averaged_to(photo.mask, SIDE)
    along, across = doubled(*gradients(cv2.LUT(averaged_to(photo.on_white(), SIDE), _GAMMA), 0.7))
    energy = _length(along, across)
    # Edges saturate relative to the object's own contrast, so white on white still has them.
    inside = np.sort(energy[mask > 0][::2])
    strong = inside[int(0.9 * len(inside))] if len(inside) else 0
    strength = energy / (energy + np.float32(_EDGE_KNEE**2 * strong + 1e-9))
    edges = direction_maps(along, across, strength, _LINE_BINS)
    edges = edges + _SILHOUETTE_WEIGHT * _line_maps(mask)
    return np.asarray(_descriptors([edges], [mask > 127])[0])


def _sketch_shapes(sketches: Sequence[Array]) -> Array:
    inks = [averaged_to(lines, SIDE) for lines in sketches]
    return _descriptors(list(map(_line_maps, inks)), [ink > 25 for ink in inks])


def _descriptors(line_maps: Sequence[Array], solids: Sequence[Array]) -> Array:
    lines = pool(np.array(line_maps), _LINE_GRID)
    outlines = pool(np.array(list(map(_outline_maps, solids))), _OUTLINE_GRID)
    return np.hstack([lines, _OUTLINE_WEIGHT * outlines], dtype=np.float32)


def _outline_maps(solid: Array) -> Array:
    dx, dy = gradients(enclosed(solid), 1.5)
    return direction_maps(dx, dy, _length(dx, dy), _OUTLINE_BINS)


def _line_maps(picture: Array) -> Array:
    dx, dy = gradients(picture * np.float32(1 / 255), 1.0)
    return direction_maps(*doubled(dx, dy), _length(dx, dy), _LINE_BINS)


def enclosed(solid: Array) -> Array:
    """Pixels with ink on all four sides. Unlike a flood fill, this survives gaps in a line."""
    ink = cv2.dilate(solid.view(np.uint8), np.ones((2, 2), np.uint8)) > 0
    return np.asarray(_between_ends(ink) & _between_ends(ink.T.copy()).T)


def _between_ends(ink: Array) -> Array:
    first, after = ink.argmax(axis=1), ink.shape[1] - ink[:, ::-1].argmax(axis=1)
    reached = _from_column(ink.shape[1])
    return np.asarray(reached[first] > reached[after * ink.any(axis=1)])


@cache
def _from_column(width: int) -> Array:
    """Row n is true from column n on."""
    return np.arange(width) >= np.arange(width + 1)[:, None]


def _length(x: Array, y: Array) -> Array:
    """cv2.magnitude's last bit depends on where its arrays lie in memory, so runs would differ."""
    return np.asarray(np.sqrt(x * x + y * y))
