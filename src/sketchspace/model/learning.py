"""Which steps each kind of features takes, fitted one after another, in closed form."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.arrays import spread
from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows, count_of, joined, stacked, taken
from sketchspace.features.extractor import Extractor
from sketchspace.features.views import FRAME, KIND, PLAIN
from sketchspace.model.examples import Examples, PseudoSketches, RealPairs
from sketchspace.model.projection import PHOTOS, SKETCHES, VECTOR, PoseRule, Projection
from sketchspace.model.steps.axes import DIMENSIONS, Axes, Classify, Shared, Shrink
from sketchspace.model.steps.centring import Centre, RegionCentre
from sketchspace.model.steps.neighbours import Hubs, KernelPull
from sketchspace.model.steps.scaling import Join, Power, Unit

_POWER, _CELL_POWER = 0.7, 0.6
_REAL_HUB_WEIGHT, _PSEUDO_HUB_WEIGHT = 0.5, 0.3
_MANY_PAIRS = 80
_LEAST_OWN_HUBS, _PSEUDO_HUBS_AS_PAIRS = 0.1, 40
_SAME_VECTOR, _SAME_PHOTO = 0.9999, 0.98
_MOST_THINGS, _MOST_SKETCHES = 1024, 768
# Most people draw a thing facing the way that it does, so a mirror image must win by a margin.
_FLIPPED_CELLS = PoseRule(sharpness=100.0, mirror_penalty=0.03)


class Share(NamedTuple):
    """A block's weights, and the axes that it keeps.

    The weights are for a main object among clutter, for one on a plain backdrop, and for the other
    things in a busy photo. A model mixes them as its sample does.
    """

    weights: tuple[float, float, float]
    axes: int | None = None


class Mix(NamedTuple):
    """Photos are told apart by the block `known_by`. The triples are as in `Share`.

    A trained model gives the weight `own_hubs` to pseudo-sketches of the photos that it searches,
    and its real sketches lose half as much.
    """

    shares: dict[str, Share]
    known_by: str = "gist"
    hubs: tuple[float, float, float] = (0.8, 0.45, 0.8)
    bits: tuple[int, int, int] = (0, 0, 0)
    own_hubs: tuple[float, float, float] = (0, 0, 0)


# An outline is a guess among clutter, and exact on a plain backdrop.
_FIRST_SCENE = {
    "cells": Share((1, 1, 1), 384),
    "pooled": Share((0.2, 0.2, 0.2)),
    "shape": Share((0.07, 0.2, 0.07), 256),
}
_QUICK_SCENE = {
    "patches": Share((1, 1, 1), 256),
    "gist": Share((0.2, 0.1, 0.2)),
    "shape": Share((0.07, 0.2, 0.07), 128),
}
_SCENE = {
    "patches": Share((0.7, 0.2, 0.7), 192),
    "gist": Share((0.05, 0.01, 0.05)),
    "shape": Share((0.12, 0.2, 0.12), 128),
    "cells": Share((1, 1, 1), 384),
    "words": Share((0.35, 0.25, 0.65)),
}
_MIXES = (
    Mix(_FIRST_SCENE, "pooled", (0.7, 0.45, 0.7)),
    Mix(_QUICK_SCENE, bits=(3, 3, 2)),
    Mix(_SCENE, bits=(1, 3, 1), own_hubs=(0.4, 0, 0.3)),
)


def as_one_row(examples: Examples) -> Projection:
    """For a cut-out object: all its blocks together, through `SharedSubspace`."""
    real, pairs = examples.real, examples.pairs
    if not np.ptp(joined(stacked(photos for _, photos in pairs), examples.blocks), axis=0).any():
        return _for_one_photo(examples)
    fitted = _centred(examples).then(Power(VECTOR, _POWER))
    fitted = fitted.then(Shared.fit_pairs(examples, fitted), Unit(VECTOR))
    # With few pairs, the kernel step pulls every sketch towards those few photos.
    if real and len(real) >= _MANY_PAIRS:
        fitted = fitted.then(KernelPull.fit(real, fitted))
    elif examples.pseudo:
        return fitted.then(Hubs.fit(pairs[0], fitted, _PSEUDO_HUB_WEIGHT, _SAME_VECTOR))
    return fitted.then(Hubs.fit(pairs[-1], fitted, _REAL_HUB_WEIGHT, None))


def cell_by_cell(examples: Examples, mix: Mix) -> Projection:
    """For things in scenes: every cell is treated alike, and the blocks are mixed by weight."""
    centres = (RegionCentre.fit(examples, name) for name in mix.shares)
    fitted, things = Projection(tuple(centres), _FLIPPED_CELLS), _things(examples)
    drawn, owners = (stacked(side) for side in zip(*examples.pairs, strict=True))
    photos = fitted.applied(things, PHOTOS)
    lines = fitted.applied(taken(drawn, spread(count_of(drawn), _MOST_SKETCHES)), SKETCHES)
    plain, other = np.mean(things[KIND.name] == PLAIN), np.mean(~things["shape"].any(axis=1))
    kinds, weights = (1 - plain - other, plain, other), {}
    for name, share in mix.shares.items():
        has_cells = photos[name].ndim == 3
        if share.axes:
            values = np.vstack([photos[name], lines[name][: 128 if has_cells else 256]])
            fitted = fitted.then(Axes.fit(name, values, share.axes, whiten=has_cells))
        fitted = fitted.then(*[Power(name, _CELL_POWER)] * has_cells, Unit(name))
        weights[name] = float(np.dot(kinds, share.weights)) ** 0.5
    fitted = fitted.then(Join.fit(taken(drawn, [0]), fitted, weights))
    if examples.real:
        fitted = fitted.then(Shrink.fit(examples, fitted))
    fitted, weight = fitted.then(Unit(VECTOR)), float(np.dot(kinds, mix.hubs))
    bits, own = round(np.dot(kinds, mix.bits)), float(np.dot(kinds, mix.own_hubs))
    is_split = examples.real and own >= _LEAST_OWN_HUBS
    pairs = examples.pairs[-1] if is_split else (drawn, owners)
    hubs = Hubs.fit(pairs, fitted, weight, _SAME_PHOTO, mix.known_by, 5, _MOST_SKETCHES)
    if not bits:
        return fitted.then(hubs)
    fitted, hubs = replace(fitted, bits=bits), replace(hubs, by_photo=True)
    if not is_split:
        return _halved(fitted.then(hubs))
    trust = examples.trust(_PSEUDO_HUBS_AS_PAIRS) if examples.pseudo else 1
    blank = replace(hubs, landmarks=0 * hubs.landmarks[:1], owners=0 * hubs.owners[:1])
    fitted = fitted.then(
        replace(hubs, weight=trust * (weight - own / 2)),
        replace(blank, weight=weight + trust * (own - weight)),
    )
    return with_own_hubs(_halved(fitted), lambda: examples.pseudo)


def with_own_hubs(projection: Projection, draw: Callable[[], PseudoSketches | None]) -> Projection:
    """If it has a second step of hubs, that one is for pseudo-sketches of the searched photos."""
    *before, own = projection.steps
    if not (isinstance(own, Hubs) and isinstance(before[-1], Hubs) and (pseudo := draw())):
        return projection
    fitted = replace(projection, steps=tuple(before))
    hubs = Hubs.fit(pseudo.pairs(), fitted, own.weight, own.same, own.block, own.neighbours)
    return _halved(fitted.then(replace(hubs, by_photo=True)))


_RECIPES: dict[frozenset[str], Callable[[Examples], Projection]] = {
    frozenset([*mix.shares, KIND.name]): partial(cell_by_cell, mix=mix) for mix in _MIXES
}


def learn_shared(
    extractor: Extractor,
    real: RealPairs | None,
    pseudo: PseudoSketches | None,
    shrinkage: float | None = None,
) -> Projection:
    """Learn with `SharedSubspace` from whichever of the two there is, or from both."""
    recipe = _RECIPES.get(frozenset(block.name for block in extractor.learned), as_one_row)
    return recipe(Examples(extractor.learned, real, pseudo, shrinkage))


def learn(extractor: Extractor, method: str, real: RealPairs, **settings: Any) -> Projection:
    """Learn with any other method, which gives each side its own weights."""
    from sketchspace.subspace.methods import METHODS  # scikit-learn is slow to import.

    a, b = (joined(side, extractor.learned) for side in (real.sketches, real.photos))
    estimator = METHODS[method].estimator(**settings).fit(a, b, real.labels)
    left, right = (w.astype(np.float32) for w in (estimator.x_weights_, estimator.y_weights_))
    centred = _centred(Examples(extractor.learned, real, None))
    if hasattr(estimator, "anchors_"):
        return centred.then(Classify(VECTOR, left, right, estimator.anchors_.astype(np.float32)))
    return centred.then(Axes(VECTOR, left, right), Unit(VECTOR))


def _centred(examples: Examples) -> Projection:
    centres = (Centre.fit(examples, block.name) for block in examples.blocks)
    return Projection(tuple(centres)).then(_join(examples))


def _join(examples: Examples) -> Join:
    weights = {block.name: block.weight for block in examples.blocks}
    return Join.fit(taken(examples.pairs[0][0], [0]), Projection(), weights)


def _for_one_photo(examples: Examples) -> Projection:
    """Plain cosine, within the span of it and its sketches."""
    rows: Array = joined(stacked(reversed(examples.pairs[0])), examples.blocks)
    return Projection((_join(examples), Axes.fit(VECTOR, rows, DIMENSIONS), Unit(VECTOR)))


def _halved(projection: Projection) -> Projection:
    """Rounded to half precision, which halves the model's file and is far finer than its bits."""
    steps = []
    for step in projection.steps:
        values = ((field.name, getattr(step, field.name)) for field in fields(step))
        arrays = {n: v.astype("f2").astype("f4") for n, v in values if isinstance(v, np.ndarray)}
        steps.append(replace(step, **arrays))  # type: ignore[arg-type]
    return replace(projection, steps=tuple(steps))


def _things(examples: Examples) -> Rows:
    """Some of the sample's regions that are not whole frames."""
    places = [(p, n) for p in examples.sample for n in np.flatnonzero(p[KIND.name] != FRAME)]
    chosen = (places[position] for position in spread(len(places), _MOST_THINGS))
    return stacked(taken(photo, [row]) for photo, row in chosen)
