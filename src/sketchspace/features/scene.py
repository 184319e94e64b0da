"""The `scene` extractor: network features of each object in an ordinary photo, and of all of it.

There are three stages. DINOv2 proposes the objects, and describes them well enough to be searched.
One pass of SigLIP over the whole photo then describes them again, and brings text search. Last, a
detector finds the objects of a busy photo anew, and each is cropped for passes of its own.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features import cells, colour, detection, proposals, views
from sketchspace.features.blocks import (
    BOX,
    COLOUR,
    SKETCH,
    STYLE,
    WORDS,
    Block,
    Rows,
    as_stored,
    count_of,
    stacked,
    taken,
)
from sketchspace.features.cache import cached
from sketchspace.features.extractor import Extractor
from sketchspace.features.proposals import main_object
from sketchspace.features.shape import mirrored_shape
from sketchspace.features.views import FIRST_OBJECT_ROW, KIND, Picture, View, seen_by
from sketchspace.imaging.boxes import Box, crop, grown, relative_to
from sketchspace.imaging.raster import averaged_to, fit_within
from sketchspace.imaging.sketch.lines import enlarged
from sketchspace.imaging.sources import PictureSource
from sketchspace.imaging.synthetic.doodles import doodle
from sketchspace.imaging.synthetic.tracing import cut_along, traced_by_hand
from sketchspace.networks.encoder import encoder
from sketchspace.networks.runtimes import ANY
from sketchspace.networks.weights import DINOV2, SIGLIP2

_MASK_SIDE = 14
_MOST_PROPOSALS = 8
# A crop has few pixels, so it gets half the patches of a photo, and twice as many can be had.
_DINO_CROP_GRID, _SIGLIP_CROP_GRID = (11, 11), (10, 10)
_CROP_MARGIN, _BOX_WEIGHT = 0.1, 0.3
_DRAWN_OBJECT_GRID = (12, 12)
_DOODLED = 0.5

REGIONS = Block("cropped", version=2, spaces=(), stage=2)
"""Which regions had passes of their own. Its version is the regions', which no model rests on.

Raise it for any change to the detector, its names or its crops: every index then finds them again.
"""


class Scene(Extractor):
    name = "scene"
    version = 2
    default_networks = (SIGLIP2, DINOV2)
    precisions = ANY
    blocks = (
        BOX,
        Block("patches", bits=(2, 2, 1)),  # DINOv2's tokens, in cells
        Block("gist", bits=(4, 2, 2)),  # The mean of its last ones
        Block("shape", bits=(2, 0, 0)),
        KIND,
        colour.BLOCK,
        Block("mask", spaces=()),  # Where the region lies, for the later stages
        Block("cells", stage=1, bits=(2, 2, 1)),  # SigLIP's tokens
        Block(WORDS, spaces=(SKETCH, WORDS), stage=1, bits=(4, 4, 4)),  # Its pooled output
        REGIONS,
    )

    def read_photo(self, source: PictureSource) -> Picture:
        return Picture.read(source)

    def describe(self, photos: Sequence[Picture], known: Sequence[Rows] = ()) -> list[Rows]:
        def compute(new: list[int]) -> list[Rows]:
            return self._completed([photos[n] for n in new], [{} for _ in new])

        if known:
            return self._completed(photos, known)
        return cached(
            self.recipe, [np.append(p.rgb, np.array(p.box).view("u1")) for p in photos], compute
        )

    def main_region(self, photo: Picture) -> Rows:
        return super().main_region(photo._replace(rgb=fit_within(photo.rgb, views.LARGE - 1)))

    def sketches(self, sketches: Sequence[Array]) -> Rows:
        def compute(new: list[int]) -> list[Rows]:
            rows = self._drawn([sketches[n] for n in new])
            return [{b.name: row[b.name].astype(np.float16) for b in self.learned} for row in rows]

        return stacked(cached((self.recipe, "sketch"), sketches, compute))

    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        return with_mirror_images(self.sketches(sketches))

    def poses_of_objects(self, lines: Array, objects: Sequence[Array]) -> list[Rows]:
        """Each object has passes of its own, as small as those of a photo's objects."""
        alone = self._drawn(list(map(enlarged, objects)), _DRAWN_OBJECT_GRID, _SIGLIP_CROP_GRID)
        return with_mirror_images(stacked([*self._drawn([lines]), *alone]))

    def pseudo_sketches(self, photo: Picture, rng: np.random.Generator) -> Rows:
        def weights(_: list[int]) -> list[Rows]:
            return [{"weights": main_object(next(self._dino([photo.rgb]))["unit"])}]

        if photo.cut_out:
            lines = traced_by_hand(photo.cut_out, rng)
        elif rng.random() < _DOODLED:
            lines = doodle(rng)
        else:
            small, recipe = fit_within(photo.rgb, 256), (self.recipe, "object")
            cut_out = cut_along(small, cached(recipe, [small], weights)[0]["weights"])
            lines = traced_by_hand(cut_out, rng)
        return self.sketches([lines]) | {STYLE.name: np.zeros(1)}

    def _drawn(
        self, sketches: Sequence[Array], dino_grid: Sequence[int] = (), grid: Sequence[int] = ()
    ) -> list[Rows]:
        shown = list(map(View.of_sketch, sketches))
        pictures = [view.rgb for view in shown]
        rows = list(map(_dino_row, shown, self._dino(pictures, dino_grid)))
        if self.stage == 0:
            return rows
        closer = self._siglip(pictures, [[view.weights] for view in shown], grid)
        return list(map(dict.__or__, rows, closer))

    def _completed(self, photos: Sequence[Picture], known: Sequence[Rows]) -> list[Rows]:
        """The blocks of each stage that a photo lacks, and of all after it."""
        made: list[Rows] = [{} for _ in photos]
        had = list(known)
        for stage, make in enumerate((self._dino_stage, self._siglip_stage, self._detector_stage)):
            names = {block.name for block in self.made if block.stage == stage}
            due = [n for n, rows in enumerate(had) if names - rows.keys()]
            for n, rows in zip(
                due, make([photos[n] for n in due], [had[n] for n in due]), strict=False
            ):
                # Each stage starts from the numbers as they are stored, whenever it runs.
                made[n] |= rows
                had[n] = (had[n] if stage else {}) | as_stored(rows, self.blocks)
        return made

    def _dino_stage(self, photos: Sequence[Picture], known: Sequence[Rows]) -> Iterator[Rows]:
        for photo, seen in zip(photos, self._dino([p.shown for p in photos]), strict=True):
            if photo.cut_out:
                regions = [(View.of_cut_out(photo.cut_out), seen)]
            else:
                main = View.of_object(photo.rgb, main_object(seen["unit"]))
                regions = [(main, seen), (main.whole(), seen), *self._objects(main, seen)]
            rows = stacked(_dino_row(*region) for region in regions)
            shown = [view for view, _ in regions]
            # A whole frame has the colours of its main object, not those of its backdrop.
            colours = [_colours(shown[0] if view.kind == views.FRAME else view) for view in shown]
            masks = np.array([averaged_to(view.weights, _MASK_SIDE) for view in shown])
            masks *= 255 / (masks.max(axis=(1, 2), keepdims=True) + 1e-9)
            rows |= {COLOUR: np.array(colours), "mask": np.rint(masks).astype(np.uint8)}
            rows[BOX.name] = photo.placed(np.array([view.box for view in shown]))
            yield rows if len(shown) > FIRST_OBJECT_ROW else rows | _none_cropped(len(shown))

    def _objects(self, main: View, coarse: Rows) -> Iterator[tuple[View, Rows]]:
        count = min(proposals.boxes_wanted(coarse["unit"], main.weights), _MOST_PROPOSALS)
        if count and max(main.rgb.shape) >= views.LARGE:
            seen = next(self._dino([main.rgb], views.fine_grid(main.rgb)))
            for box in proposals.propose_boxes(seen["unit"], count):
                # An outline from so few patches says nothing.
                yield (
                    View(main.rgb, proposals.mask_in_box(seen["unit"], box), box, 0 * main.shape),
                    seen,
                )

    def _siglip_stage(self, photos: Sequence[Picture], known: Sequence[Rows]) -> Iterator[Rows]:
        masks = [list(rows["mask"] / np.float32(255)) for rows in known]
        for rows in self._siglip([photo.shown for photo in photos], masks):
            yield rows | {WORDS: views.in_context(rows[WORDS])}

    def _detector_stage(self, photos: Sequence[Picture], known: Sequence[Rows]) -> Iterator[Rows]:
        """A busy photo's objects are chosen anew, and take the place of the proposals."""
        for photo, had in zip(photos, known, strict=True):
            if count_of(had) <= FIRST_OBJECT_ROW:
                yield _none_cropped(count_of(had))
                continue
            proposed = [relative_to(box, photo.box) for box in had[BOX.name][FIRST_OBJECT_ROW:]]
            boxes = detection.merged(proposed, detection.detect(photo.rgb, self.precisions))
            kept = taken(had, slice(FIRST_OBJECT_ROW))
            rows = stacked([kept, *self._cropped(photo, boxes, had[WORDS][0])])
            is_cropped = np.arange(count_of(rows)) >= FIRST_OBJECT_ROW
            yield rows | {"mask": rows["mask"].astype("u1"), REGIONS.name: is_cropped.view("u1")}

    def _cropped(self, photo: Picture, boxes: Sequence[Box], context: Array) -> Iterator[Rows]:
        """A row for each box, from passes of its own."""
        frames = [grown(box, _CROP_MARGIN) for box in boxes]
        crops = [crop(photo.rgb, frame) for frame in frames]
        seen = list(self._dino(crops, _DINO_CROP_GRID))
        masks = [
            _mask_of(relative_to(box, frame), len(one["unit"]))
            * (_BOX_WEIGHT + (1 - _BOX_WEIGHT) * main_object(one["unit"]))
            for box, frame, one in zip(boxes, frames, seen, strict=True)
        ]
        closer = self._siglip(crops, [[mask] for mask in masks], grid=_SIGLIP_CROP_GRID)
        for box, rgb, mask, one, rows in zip(boxes, crops, masks, seen, closer, strict=True):
            # It has no outline, so `stacked` gives it zeros.
            rows |= _dino_cells(mask, one) | {KIND.name: np.array([views.OBJECT])}
            yield rows | {
                BOX.name: photo.placed(np.array([box])),
                COLOUR: colour.shares(rgb, mask)[None],
                "mask": np.rint(255 * _mask_of(box, _MASK_SIDE))[None],
                WORDS: views.in_context(np.array([context, rows[WORDS][0]], np.float32))[1:],
            }

    def _dino(self, pictures: Sequence[Array], grid: Sequence[int] = ()) -> Iterator[Rows]:
        if len(pictures):
            network = encoder(self.networks[1], self.precisions)
            yield from seen_by(network, pictures, views.DINO_DEPTHS, grid)

    def _siglip(
        self,
        pictures: Sequence[Array],
        weights: Sequence[Sequence[Array]],
        grid: Sequence[int] = (),
    ) -> Iterator[Rows]:
        """For each picture, a row for each of its weights. The first two pool all of it."""
        if not pictures:
            return
        network = views.siglip(self.networks[0], self.precisions)
        for seen, masks in zip(
            seen_by(network, pictures, views.SIGLIP_DEPTHS, grid), weights, strict=True
        ):
            shares = np.array([averaged_to(mask, len(seen["unit"])).ravel() for mask in masks])
            shares[:FIRST_OBJECT_ROW] = 1
            yield {
                "cells": np.array([cells.on_object(seen["tokens"], mask) for mask in masks]),
                WORDS: unit_rows(network.pooled(seen["last"], shares)),
            }


def with_mirror_images(drawn: Rows) -> list[Rows]:
    """For each sketch, its row and an approximation of its mirror image's."""
    flipped = {name: cells.mirrored(rows) for name, rows in drawn.items() if rows.ndim == 3}
    flipped = drawn | flipped | {"shape": mirrored_shape(drawn["shape"])}
    return [
        {name: np.array([rows[n], flipped[name][n]]) for name, rows in drawn.items()}
        for n in range(len(drawn["shape"]))
    ]


def _dino_row(view: View, seen: Rows) -> Rows:
    own = {"shape": view.shape[None], KIND.name: np.array([view.kind])}
    return _dino_cells(view.weights, seen) | own


def _dino_cells(weights: Array, seen: Rows) -> Rows:
    grid = seen["unit"].shape[:2]
    shares = averaged_to(weights, *grid[::-1]) + 1e-6
    return {
        "patches": cells.on_object(seen["tokens"], weights, grid)[None],
        "gist": unit_rows(np.tensordot(shares, seen["unit"], 2))[None],
    }


def _none_cropped(count: int) -> Rows:
    return {REGIONS.name: np.zeros(count, np.uint8)}


def _mask_of(box: Box, side: int) -> Array:
    """The share of each of (side, side) patches that lies in the box."""
    edges = np.arange(side + 1, dtype=np.float32) / side
    down, across = (np.diff(np.clip(edges, box[n], box[n] + box[n + 2])) for n in (1, 0))
    return np.outer(down, across) * side**2


def _colours(view: View) -> Array:
    """A small object is cut out first, or it would have only a few of the pixels looked at."""
    if view.kind != views.OBJECT:
        return colour.shares(view.rgb, view.weights)
    return colour.shares(
        crop(view.rgb, view.box), crop(cv2.resize(view.weights, (128, 128)), view.box)
    )
