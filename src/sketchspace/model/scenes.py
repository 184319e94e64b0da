"""Fitting the projection of `scene` features: whitened cells, weighted blocks and hub penalties."""

from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from sketchspace.common.arrays import spread
from sketchspace.features.blocks import Rows, count_of, stacked, taken
from sketchspace.features.views import FRAME, KIND, PLAIN
from sketchspace.model.examples import Examples, PseudoSketches, sampled_regions
from sketchspace.model.projection import PHOTOS, SKETCHES, VECTOR, PoseRule, Projection
from sketchspace.model.steps.centring import RegionCentre
from sketchspace.model.steps.expansion import QueryExpansion
from sketchspace.model.steps.linear import Linear, ShrinkGap
from sketchspace.model.steps.neighbours import HubPenalty
from sketchspace.model.steps.scaling import Join, L2Norm, PowerNorm

_CELL_POWER = 0.6
_LEAST_OWN_HUB_WEIGHT, _PSEUDO_HUBS_AS_PAIRS = 0.1, 40
_SAME_PHOTO = 0.98
_MOST_SKETCHES = 768
# Most people draw an object facing the way that it does, so a mirror image must win by a margin.
_POSE_RULE = PoseRule(sharpness=100.0, mirror_penalty=0.03)

ByKind = tuple[float, float, float]
"""A setting for a main object among clutter, for one on a plain backdrop, and for a proposal.

A model averages the three by their shares in its sample.
"""


class BlockUse(NamedTuple):
    """A block's weight, and how many principal axes it keeps."""

    weight: ByKind
    axes: int | None = None


class Recipe(NamedTuple):
    """The settings for one set of blocks. `identity_block` tells one photo from another.

    A trained model gives `own_hub_weight` to pseudo-sketches of the photos that it searches, and
    takes half as much off the weight of its real sketches. `expansion` has the arguments of
    `QueryExpansion.between`.
    """

    blocks: dict[str, BlockUse]
    bits: ByKind
    identity_block: str = "gist"
    hub_weight: ByKind = (0.8, 0.45, 0.8)
    own_hub_weight: ByKind = (0, 0, 0)
    expansion: tuple[str, str, float, int] | None = None


# An outline is a guess among clutter, and exact on a plain backdrop.
QUICK = Recipe(
    {
        "patches": BlockUse((1, 1, 1), 256),
        "gist": BlockUse((0.2, 0.1, 0.2)),
        "shape": BlockUse((0.07, 0.2, 0.07), 128),
    },
    bits=(3, 3, 2),
)
FULL = Recipe(
    {
        "patches": BlockUse((0.7, 0.2, 0.7), 192),
        "gist": BlockUse((0.05, 0.01, 0.05)),
        "shape": BlockUse((0.12, 0.2, 0.12), 128),
        "cells": BlockUse((1, 1, 1), 384),
        "words": BlockUse((0.35, 0.25, 0.65)),
    },
    bits=(1, 3, 1),
    own_hub_weight=(0.4, 0, 0.3),
    expansion=("words", "gist", 15.0, 20),
)


def fit(examples: Examples, recipe: Recipe) -> Projection:
    """Each block is reduced and normalised alone, and then all are joined by weight."""
    centres = (RegionCentre.fit(examples, name) for name in recipe.blocks)
    fitted, objects = Projection(tuple(centres), _POSE_RULE), _objects(examples)
    drawn, owners = (stacked(side) for side in zip(*examples.pairs, strict=True))
    photos = fitted.applied(objects, PHOTOS)
    lines = fitted.applied(taken(drawn, spread(count_of(drawn), _MOST_SKETCHES)), SKETCHES)
    plain, proposed = np.mean(objects[KIND.name] == PLAIN), np.mean(~objects["shape"].any(axis=1))
    kinds, weights = (1 - plain - proposed, plain, proposed), {}
    for name, use in recipe.blocks.items():
        has_cells = photos[name].ndim == 3
        if use.axes:
            values = np.vstack([photos[name], lines[name][: 128 if has_cells else 256]])
            fitted = fitted.then(Linear.fit(name, values, use.axes, whiten=has_cells))
        if has_cells:
            fitted = fitted.then(PowerNorm(name, _CELL_POWER))
        fitted = fitted.then(L2Norm(name))
        weights[name] = float(np.dot(kinds, use.weight)) ** 0.5
    fitted = fitted.then(join := Join.fit(taken(drawn, [0]), fitted, weights))
    if examples.real:
        fitted = fitted.then(ShrinkGap.fit(examples, fitted))
    fitted = fitted.then(L2Norm(VECTOR))
    if recipe.expansion:
        expansion = QueryExpansion.between(join, *recipe.expansion)
        fitted = fitted.then(expansion.adapted(examples.sample, fitted))
    return _with_penalties(fitted, examples, (drawn, owners), recipe, kinds)


def refit_last_penalty(
    projection: Projection, last: HubPenalty, pseudo: PseudoSketches
) -> Projection:
    """With the pseudo-sketches as the landmarks of its `last` step."""
    before = replace(projection, steps=projection.steps[:-1])
    own = HubPenalty.fit(
        pseudo.pairs(), before, last.weight, last.same, last.block, last.neighbours
    )
    return _in_half_precision(before.then(replace(own, by_photo=True)))


def _with_penalties(
    fitted: Projection,
    examples: Examples,
    all_pairs: tuple[Rows, Rows],
    recipe: Recipe,
    kinds: tuple[Any, ...],
) -> Projection:
    """One hub penalty or, if trained among clutter, one for real and one for pseudo-sketches."""
    weight, own, bits = (
        float(np.dot(kinds, setting))
        for setting in (recipe.hub_weight, recipe.own_hub_weight, recipe.bits)
    )
    is_split = examples.real and own >= _LEAST_OWN_HUB_WEIGHT
    pairs = examples.pairs[-1] if is_split else all_pairs
    hubs = HubPenalty.fit(
        pairs, fitted, weight, _SAME_PHOTO, recipe.identity_block, 5, _MOST_SKETCHES
    )
    if not bits:
        return fitted.then(hubs)
    fitted, hubs = replace(fitted, bits=round(bits)), replace(hubs, by_photo=True)
    if not is_split:
        return _in_half_precision(fitted.then(hubs))
    share = examples.real_share(_PSEUDO_HUBS_AS_PAIRS) if examples.pseudo else 1
    real = replace(hubs, weight=share * (weight - own / 2))
    blank = replace(hubs, landmarks=0 * hubs.landmarks[:1], owners=0 * hubs.owners[:1])
    blank = replace(blank, weight=weight + share * (own - weight))
    fitted = _in_half_precision(fitted.then(real, blank))
    return refit_last_penalty(fitted, blank, examples.pseudo) if examples.pseudo else fitted


def _in_half_precision(projection: Projection) -> Projection:
    """That halves the model's file, and is far finer than its bits."""
    steps = []
    for step in projection.steps:
        values = ((field.name, getattr(step, field.name)) for field in fields(step))
        arrays = {n: v.astype("f2").astype("f4") for n, v in values if isinstance(v, np.ndarray)}
        steps.append(replace(step, **arrays))  # type: ignore[arg-type]
    return replace(projection, steps=tuple(steps))


def _objects(examples: Examples) -> Rows:
    """Some of the sample's regions that are not whole frames."""
    places = [(p, int(n)) for p in examples.sample for n in np.flatnonzero(p[KIND.name] != FRAME)]
    return sampled_regions(places)
