"""`scene`: SigLIP's patch tokens on each thing in an ordinary photo, and on the whole of it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import cells, colour, things, words
from sketchspace.features.blocks import BOX, COLOUR, STYLE, WORDS, Block, Rows, stacked
from sketchspace.features.cache import cached
from sketchspace.features.extractor import Extractor
from sketchspace.features.foreground import main_object
from sketchspace.features.shape import enclosed, mirrored_shape, photo_shape, sketch_shape
from sketchspace.imaging.boxes import WHOLE, Box, bounds, crop, grown, within
from sketchspace.imaging.frames import unframed
from sketchspace.imaging.photo import Photo, framed_object, is_plain, normalise_photo
from sketchspace.imaging.raster import fit_within, squashed
from sketchspace.imaging.sources import PictureSource, photo_pixels
from sketchspace.imaging.tracing import cut_along, traced_by_hand
from sketchspace.networks.architecture import SIGLIP
from sketchspace.networks.encoder import encoder
from sketchspace.networks.runtimes import precision
from sketchspace.networks.weights import DINOV2, SIGLIP2

OBJECT, PLAIN, FRAME = range(3)
KIND = Block("kind", weight=2.0**-10)
"""A thing among clutter or a sketch, a cut-out product, or a whole photo."""

_DEPTHS = (7, 9, 11)
_POOLED_LENGTH, _SHAPE_LENGTH = 0.45, 0.25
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
    kind: int = OBJECT
    has_frame: bool = False


class Scene(Extractor):
    """A photo's regions are its main object, its whole frame and up to ten other things."""

    name = "scene"
    version = 1
    blocks = (BOX, *map(Block, ("cells", "pooled", "shape")), KIND, colour.BLOCK, words.BLOCK)
    default_networks = (SIGLIP2, DINOV2)

    def read_photo(self, source: PictureSource) -> Picture:
        rgb, box = unframed(fit_within(photo_pixels(source, _SIDE), _SIDE), mounts=True)
        return Picture(rgb, box, normalise_photo(rgb) if is_plain(rgb) else None)

    def describe(
        self, photos: Sequence[Picture], wanted: Collection[str] | None = None
    ) -> list[Rows]:
        """Always every block: rounding can change which things are found."""

        def compute(new: list[int]) -> list[Rows]:
            views = self._views([photos[n] for n in new])
            rows = self._seen([view for seen in views for view in seen])
            return [
                _halved([row for view in seen for row in _placed(view, next(rows))])
                for seen in views
            ]

        found = cached((self, self.blocks, precision()), [photo.rgb for photo in photos], compute)
        for position, photo in enumerate(photos):
            found[position] = rows = stacked([found[position]])
            boxes = np.array([within(box, photo.box) for box in rows[BOX.name]], np.float32)
            boxes[:, 2:] = np.minimum(boxes[:, 2:], 1 - boxes[:, :2])
            in_context = unit_rows(rows["pooled"] + _CONTEXT_WEIGHT * rows["pooled"][0])
            rows |= {BOX.name: boxes, WORDS: in_context}
        return found

    def main_region(self, photo: Picture) -> Rows:
        return super().main_region(photo._replace(rgb=fit_within(photo.rgb, _LARGE - 1)))

    def sketches(self, sketches: Sequence[Array]) -> Rows:
        def compute(new: list[int]) -> list[Rows]:
            return list(map(_halved, self._seen([_drawn(sketches[n]) for n in new])))

        return stacked(cached((self, "sketch", precision()), sketches, compute))

    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        drawn = self.sketches(sketches)
        flipped = {"cells": cells.mirrored(drawn["cells"]), "shape": mirrored_shape(drawn["shape"])}
        return [
            {name: np.array([rows[n], (drawn | flipped)[name][n]]) for name, rows in drawn.items()}
            for n in range(len(sketches))
        ]

    def pseudo_sketches(self, photo: Picture, rng: np.random.Generator) -> Rows:
        def weights(_: list[int]) -> list[Rows]:
            return [{"weights": main_object(next(self._likeness([small])))}]

        small, recipe = fit_within(photo.rgb, 256), (self, "object", precision())
        thing = photo.cut_out or cut_along(small, cached(recipe, [small], weights)[0]["weights"])
        return self.sketches([traced_by_hand(thing, rng)]) | {STYLE.name: np.zeros(1)}

    def _seen(self, views: Sequence[_View]) -> Iterator[list[Rows]]:
        """Each view's row, and that of its whole frame if it has one: one pass gives both."""
        network, name = encoder(self.networks[0]), self.networks[0].name
        if network.architecture.family != SIGLIP:
            raise InputError(f"The scene features need a SigLIP backbone, unlike {name}.")
        pictures = [squashed(view.rgb, network.architecture.side) for view in views]
        for view, seen in zip(views, network.pictures(pictures, _DEPTHS, to_end=True), strict=True):
            frame = view._replace(
                weights=np.ones_like(view.weights), shape=0 * view.shape, kind=FRAME
            )
            yield [
                {
                    "cells": cells.on_object(seen["tokens"], one.weights)[None],
                    "pooled": _POOLED_LENGTH * unit_rows(seen["pooled"][None]),
                    "shape": _SHAPE_LENGTH * one.shape[None],
                    KIND.name: np.array([one.kind]),
                }
                for one in (view, frame)[: 1 + view.has_frame]
            ]

    def _views(self, photos: Sequence[Picture]) -> list[list[_View]]:
        likeness, views = self._likeness([p.rgb for p in photos if p.cut_out is None]), []
        for rgb, _, cut_out in photos:
            if cut_out is not None:
                shape, weights = photo_shape(cut_out), cut_out.mask / np.float32(255)
                views.append([_View(cut_out.rgb, weights, cut_out.box, shape, PLAIN)])
                continue
            tokens = next(likeness)
            main = _of_object(rgb, tokens, WHOLE)._replace(has_frame=True)
            count = things.things_wanted(tokens, main.weights) if max(rgb.shape) >= _LARGE else 0
            views.append([main, *(self._other_things(rgb, count) if count else ())])
        return views

    def _other_things(self, rgb: Array, count: int) -> list[_View]:
        proportion = np.clip(np.sqrt(rgb.shape[0] / rgb.shape[1]), 0.4, 2.5)
        rows, columns = (round(things.PATCHES**0.5 * side) for side in (proportion, 1 / proportion))
        found = things.things(next(self._likeness([rgb], rows, columns)), count)
        boxes = [grown(box, _MARGIN) for box in found]
        crops = [crop(rgb, box) for box in boxes]
        return list(map(_of_object, crops, self._likeness(crops), boxes))

    def _likeness(
        self, pictures: Sequence[Array], rows: int = 16, columns: int = 16
    ) -> Iterator[Array]:
        """DINOv2's last (rows, columns, d) unit tokens. Patches of one thing have alike ones."""
        network = encoder(self.networks[1])
        patch = network.architecture.patch
        shown = [squashed(picture, columns * patch, rows * patch) for picture in pictures]
        for seen in network.pictures(shown, to_end=True):
            yield unit_rows(seen["last"]).reshape(rows, columns, -1)


def _placed(view: _View, rows: list[Rows]) -> list[Rows]:
    """A whole frame has the colours of its main object, not those of its backdrop."""
    colours = {COLOUR: colour.shares(view.rgb, view.weights)[None]}
    boxes = zip(rows, (view.box, WHOLE), strict=False)
    return [row | colours | {BOX.name: np.array([box])} for row, box in boxes]


def _halved(rows: list[Rows]) -> Rows:
    return {name: values.astype(np.float16) for name, values in stacked(rows).items()}


def _of_object(rgb: Array, tokens: Array, place: Box) -> _View:
    weights = main_object(tokens)
    solid = cv2.resize(weights, (128, 128)) > 0.4
    shape = photo_shape(framed_object(rgb, solid.view(np.uint8)))
    return _View(rgb, weights, within(bounds(solid), place), shape)


def _drawn(lines: Array) -> _View:
    ink = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 1.4), alpha=4.5)
    near = cv2.dilate((lines > 0).view(np.uint8), np.ones((13, 13), np.uint8))
    weights = np.maximum(near, np.float32(_INSIDE_WEIGHT) * enclosed(lines > 0))
    return _View(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB), weights, WHOLE, sketch_shape(lines))
