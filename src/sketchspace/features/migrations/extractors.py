"""Version 1 of each extractor, for stored models and indexes. Their numbers never change."""

from collections.abc import Iterator, Sequence

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features import cells, colour, proposals, views, words
from sketchspace.features.blocks import BOX, COLOUR, STYLE, WORDS, Block, Rows, stacked
from sketchspace.features.cache import cached
from sketchspace.features.cutout import CutOut
from sketchspace.features.deep import Deep
from sketchspace.features.extractor import Extractor
from sketchspace.features.hog import Hog
from sketchspace.features.proposals import main_object
from sketchspace.features.scene import with_mirror_images
from sketchspace.features.shape import Shape
from sketchspace.features.views import KIND, PLAIN, Picture, View, seen_by
from sketchspace.imaging.boxes import crop, grown
from sketchspace.imaging.photo.backdrop import Photo
from sketchspace.imaging.raster import fit_within
from sketchspace.imaging.sources import PictureSource, load_photo
from sketchspace.imaging.synthetic.tracing import cut_along, traced_by_hand
from sketchspace.networks.encoder import encoder
from sketchspace.networks.runtimes import PUBLISHED
from sketchspace.networks.weights import DINOV2, SIGLIP2

_POOLED_LENGTH, _SHAPE_LENGTH = 0.45, 0.25
_CROP_MARGIN = 0.12


class _KeepsFrames(CutOut):
    """Version 1 did not crop bars and frames off a photo."""

    version = 1

    def read_photo(self, source: PictureSource) -> Photo:
        return load_photo(source)


class FirstShape(_KeepsFrames, Shape):
    pass


class FirstHog(_KeepsFrames, Hog):
    pass


class FirstDeep(_KeepsFrames, Deep):
    precisions = PUBLISHED


class FirstScene(Extractor):
    """The main object, the whole frame and up to ten proposals, each cropped for its own passes."""

    name = "scene"
    version = 1
    blocks = (BOX, *map(Block, ("cells", "pooled", "shape")), KIND, colour.BLOCK, words.BLOCK)
    default_networks = (SIGLIP2, DINOV2)

    def read_photo(self, source: PictureSource) -> Picture:
        return Picture.read(source)

    def describe(self, photos: Sequence[Picture], known: Sequence[Rows] = ()) -> list[Rows]:
        """Always every block: rounding can change which objects are proposed."""

        def compute(new: list[int]) -> list[Rows]:
            return [self._regions(photos[n]) for n in new]

        found = [stacked([r]) for r in cached(self.recipe, [p.rgb for p in photos], compute)]
        for rows, photo in zip(found, photos, strict=True):
            rows |= {
                BOX.name: photo.placed(rows[BOX.name]),
                WORDS: views.in_context(rows["pooled"]),
            }
        return found

    def main_region(self, photo: Picture) -> Rows:
        small = photo._replace(rgb=fit_within(photo.rgb, views.LARGE - 1))
        return super().main_region(small)

    def sketches(self, sketches: Sequence[Array]) -> Rows:
        def compute(new: list[int]) -> list[Rows]:
            return [
                _halved([row]) for row, _ in self._seen([View.of_sketch(sketches[n]) for n in new])
            ]

        return stacked(cached((self.recipe, "sketch"), sketches, compute))

    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        return with_mirror_images(self.sketches(sketches))

    def pseudo_sketches(self, photo: Picture, rng: np.random.Generator) -> Rows:
        small = fit_within(photo.rgb, 256)
        thing = photo.cut_out or cut_along(small, main_object(next(self._unit_tokens([small]))))
        return self.sketches([traced_by_hand(thing, rng)]) | {STYLE.name: np.zeros(1)}

    def _regions(self, photo: Picture) -> Rows:
        shown, rows = (
            [View.of_cut_out(photo.cut_out)] if photo.cut_out else self._objects(photo.rgb),
            [],
        )
        for view, (own, whole) in zip(shown, self._seen(shown), strict=True):
            # A whole frame has the colours of its main object, not those of its backdrop.
            colours = {COLOUR: colour.shares(view.rgb, view.weights)[None]}
            rows.append(own | colours | {BOX.name: np.array([view.box])})
            if view is shown[0] and view.kind != PLAIN:
                rows.append(whole | colours | {BOX.name: np.array([view.whole().box])})
        return _halved(rows)

    def _objects(self, rgb: Array) -> list[View]:
        main = View.of_object(rgb, main_object(tokens := next(self._unit_tokens([rgb]))))
        if max(rgb.shape) < views.LARGE or not (
            count := proposals.boxes_wanted(tokens, main.weights)
        ):
            return [main]
        found = proposals.propose_boxes(next(self._unit_tokens([rgb], views.fine_grid(rgb))), count)
        boxes = [grown(box, _CROP_MARGIN) for box in found]
        crops = [crop(rgb, box) for box in boxes]
        return [
            main,
            *map(View.of_object, crops, map(main_object, self._unit_tokens(crops)), boxes),
        ]

    def _seen(self, shown: Sequence[View]) -> Iterator[list[Rows]]:
        """Each view's row, and that of its whole frame: one pass gives both."""
        network = views.siglip(self.networks[0], self.precisions)
        passes = seen_by(network, [view.rgb for view in shown], views.SIGLIP_DEPTHS)
        for view, seen in zip(shown, passes, strict=True):
            pooled = _POOLED_LENGTH * unit_rows(network.pooled(seen["last"]))
            yield [
                {
                    "cells": cells.on_object(seen["tokens"], one.weights)[None],
                    "pooled": pooled,
                    "shape": _SHAPE_LENGTH * one.shape[None],
                    KIND.name: np.array([one.kind]),
                }
                for one in (view, view.whole())
            ]

    def _unit_tokens(self, pictures: Sequence[Array], grid: Sequence[int] = ()) -> Iterator[Array]:
        network = encoder(self.networks[1], self.precisions)
        return (seen["unit"] for seen in seen_by(network, pictures, (), grid))


def _halved(rows: list[Rows]) -> Rows:
    return {name: values.astype(np.float16) for name, values in stacked(rows).items()}
