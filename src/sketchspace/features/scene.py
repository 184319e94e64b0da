"""`scene`: SigLIP's patch tokens on each thing in an ordinary photo, and on the whole of it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.common.work import batches
from sketchspace.features import cells, colour, things, towers
from sketchspace.features.backbone import SIGLIP2
from sketchspace.features.cache import cached
from sketchspace.features.extractor import COLOUR, WORDS, Extractor, Regions
from sketchspace.features.foreground import main_object
from sketchspace.features.runtime import AT_ONCE
from sketchspace.features.shape import Shape, enclosed
from sketchspace.imaging.boxes import WHOLE, Box, bounds, crop, grown, within
from sketchspace.imaging.frames import unframed
from sketchspace.imaging.photo import Photo, framed_object, is_plain, normalise_photo
from sketchspace.imaging.raster import fit_within
from sketchspace.imaging.sources import Drawing, PictureSource, lines_of, photo_pixels
from sketchspace.imaging.tracing import cut_along, traced_by_hand

_SIDE = 1024
# In a smaller photo, one thing among many has too few pixels to be told apart.
_LARGE = 560
_MARGIN = 0.12
_INSIDE_WEIGHT = 0.7
# Among words, a thing is partly known by the photo that it stands in.
_CONTEXT_WEIGHT = 0.5


class Picture(NamedTuple):
    """A photo inside any frame, where that lies, and its object if the backdrop is plain."""

    rgb: Array
    box: Box
    cut_out: Photo | None


class _View(NamedTuple):
    """What the network is shown: pixels, the object's weights, and its box in the photo."""

    rgb: Array
    weights: Array
    box: Box
    shape: Array
    kind: int = cells.OBJECT
    frame: Box | None = None


class Scene(Extractor):
    """A photo's regions are its main object, its whole frame and up to ten other things."""

    name = "scene"
    version = 1
    default_backbone = SIGLIP2
    spaces = (COLOUR, WORDS)
    in_cells = True
    exact = False

    def read_photo(self, source: PictureSource) -> Picture:
        rgb, box = unframed(fit_within(photo_pixels(source, _SIDE), _SIDE), mounts=True)
        return Picture(rgb, box, normalise_photo(rgb) if is_plain(rgb) else None)

    def read_sketch(self, drawing: Drawing) -> Array:
        return lines_of(drawing)

    def regions(self, photos: Sequence[Picture]) -> list[Regions]:
        of_pixels = {id(photo.rgb): photo for photo in photos}

        def compute(new: list[Array]) -> list[Array]:
            return self._tables([of_pixels[id(rgb)] for rgb in new])

        tables, found = cached(self, [photo.rgb for photo in photos], compute), []
        for photo, table in zip(photos, tables, strict=True):
            places, colours, rows = np.hsplit(table.astype(np.float32), [4, 4 + colour.SIZE])
            boxes = np.array([within(box, photo.box) for box in places], np.float32)
            boxes[:, 2:] = np.minimum(boxes[:, 2:], 1 - boxes[:, :2])
            pooled = cells.parts_of(rows).pooled
            words = unit_rows(pooled + _CONTEXT_WEIGHT * pooled[0])
            found.append(Regions(boxes, rows, {COLOUR: colours, WORDS: words}))
        return found

    def main_region(self, photo: Picture) -> Regions:
        small = fit_within(photo.rgb, _LARGE - 1)
        return self.regions([photo._replace(rgb=small)])[0].only(0)

    def sketches(self, sketches: Sequence[Array]) -> Array:
        def compute(new: list[Array]) -> list[Array]:
            shapes = Shape().sketches(new)
            views = [_drawn(lines, shape) for lines, shape in zip(new, shapes, strict=True)]
            return [rows[0].astype(np.float16) for rows in self._rows(views)]

        return np.array(cached((self, "sketch"), sketches, compute), np.float32)

    def poses(self, lines: Array) -> Array:
        return self.all_poses([lines])[0]

    def all_poses(self, sketches: Sequence[Array]) -> list[Array]:
        return [np.array([row, cells.mirrored_row(row)]) for row in self.sketches(sketches)]

    def pseudo_sketches(self, photo: Picture, rng: np.random.Generator) -> Array:
        def weights(new: list[Array]) -> list[Array]:
            return list(map(main_object, towers.patch_likeness(new)))

        small = fit_within(photo.rgb, 256)
        thing = photo.cut_out or cut_along(small, cached((self, "object"), [small], weights)[0])
        return self.sketches([traced_by_hand(thing, rng)])[None]

    def _tables(self, photos: Sequence[Picture]) -> list[Array]:
        """For each photo, a row a region: its box, its colours and its features."""
        views = _views(photos)
        rows = iter(self._rows([view for seen in views for view in seen]))
        tables = []
        for seen in views:
            table = []
            for view in seen:
                # A whole frame has the colours of its main object, not those of its backdrop.
                colours = colour.shares(view.rgb, view.weights)
                described = zip((view.box, view.frame), next(rows), strict=False)
                table += [np.concatenate([box, colours, row]) for box, row in described]
            tables.append(np.array(table, np.float16))
        return tables

    def _rows(self, views: Sequence[_View]) -> list[list[Array]]:
        """Each view's row, and that of its whole frame if it has one: one pass gives both."""
        assert self.backbone is not None
        found = []
        for batch in batches(views, AT_ONCE):
            seen = towers.seen(self.backbone, [view.rgb for view in batch])
            for view, tokens, pooled in zip(batch, *seen, strict=True):
                found.append([cells.row_of(tokens, view.weights, pooled, view.shape, view.kind)])
                if view.frame:
                    everywhere = np.ones_like(view.weights)
                    found[-1].append(
                        cells.row_of(tokens, everywhere, pooled, 0 * view.shape, cells.FRAME)
                    )
        return found


def _views(photos: Sequence[Picture]) -> list[list[_View]]:
    likeness, views = iter(_likeness([p.rgb for p in photos if p.cut_out is None])), []
    for rgb, _, cut_out in photos:
        if cut_out is not None:
            shape, weights = Shape().photos([cut_out])[0], cut_out.mask / np.float32(255)
            views.append([_View(cut_out.rgb, weights, cut_out.box, shape, cells.PLAIN)])
            continue
        tokens = next(likeness)
        main = _of_object(rgb, tokens, WHOLE)._replace(frame=WHOLE)
        count = things.things_wanted(tokens, main.weights) if max(rgb.shape) >= _LARGE else 0
        views.append([main, *(_other_things(rgb, count) if count else ())])
    return views


def _other_things(rgb: Array, count: int) -> list[_View]:
    proportion = np.clip(np.sqrt(rgb.shape[0] / rgb.shape[1]), 0.4, 2.5)
    rows, columns = (round(things.PATCHES**0.5 * side) for side in (proportion, 1 / proportion))
    found = things.things(towers.patch_likeness([rgb], rows, columns)[0], count)
    boxes = [grown(box, _MARGIN) for box in found]
    crops = [crop(rgb, box) for box in boxes]
    return list(map(_of_object, crops, _likeness(crops), boxes))


def _likeness(pictures: Sequence[Array]) -> list[Array]:
    return [one for batch in batches(pictures, AT_ONCE) for one in towers.patch_likeness(batch)]


def _of_object(rgb: Array, tokens: Array, place: Box) -> _View:
    weights = main_object(tokens)
    solid = cv2.resize(weights, (128, 128)) > 0.4
    shape = Shape().photos([framed_object(rgb, solid.view(np.uint8))])[0]
    return _View(rgb, weights, within(bounds(solid), place), shape)


def _drawn(lines: Array, shape: Array) -> _View:
    ink = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 1.4), alpha=4.5)
    near = cv2.dilate((lines > 0).view(np.uint8), np.ones((13, 13), np.uint8))
    weights = np.maximum(near, np.float32(_INSIDE_WEIGHT) * enclosed(lines > 0))
    return _View(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB), weights, WHOLE, shape)
