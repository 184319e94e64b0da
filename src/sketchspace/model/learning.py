"""Fitting a projection: which steps each kind of features takes, each in closed form."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import joined, stacked, taken
from sketchspace.features.extractor import Extractor
from sketchspace.features.views import KIND
from sketchspace.model import scenes
from sketchspace.model.examples import Examples, PseudoSketches, RealPairs
from sketchspace.model.migrations.first_scene import FIRST_SCENE
from sketchspace.model.projection import VECTOR, Projection
from sketchspace.model.steps.centring import Centre
from sketchspace.model.steps.linear import DIMENSIONS, Classify, Linear, Shared
from sketchspace.model.steps.neighbours import HubPenalty, KernelRidge
from sketchspace.model.steps.scaling import Join, L2Norm, PowerNorm

_POWER = 0.7
_REAL_HUB_WEIGHT, _PSEUDO_HUB_WEIGHT = 0.5, 0.3
_MANY_PAIRS = 80
_SAME_VECTOR = 0.9999


def with_own_hubs(projection: Projection, draw: Callable[[], PseudoSketches | None]) -> Projection:
    """Fit its second hub penalty, if it has two, to pseudo-sketches of the searched photos."""
    *_, before, last = projection.steps
    if isinstance(before, HubPenalty) and isinstance(last, HubPenalty) and (pseudo := draw()):
        return scenes.refit_last_penalty(projection, last, pseudo)
    return projection


def learn_shared(
    extractor: Extractor,
    real: RealPairs | None,
    pseudo: PseudoSketches | None,
    shrinkage: float | None = None,
) -> Projection:
    """Learn with `SharedSubspace` from whichever of the two there is, or from both."""
    examples = Examples(extractor.learned, real, pseudo, shrinkage)
    names = {block.name for block in extractor.learned} - {KIND.name}
    for recipe in (scenes.FULL, scenes.QUICK, FIRST_SCENE):
        if recipe.blocks.keys() == names:
            return scenes.fit(examples, recipe)
    return _for_cut_outs(examples)


def learn(extractor: Extractor, method: str, real: RealPairs, **settings: Any) -> Projection:
    """Learn with any other method, which gives each side its own weights."""
    from sketchspace.subspace.methods import METHODS  # scikit-learn is slow to import.

    a, b = (joined(side, extractor.learned) for side in (real.sketches, real.photos))
    estimator = METHODS[method].estimator(**settings).fit(a, b, real.labels)
    left, right = (w.astype(np.float32) for w in (estimator.x_weights_, estimator.y_weights_))
    start = centred(Examples(extractor.learned, real, None))
    if hasattr(estimator, "anchors_"):
        return start.then(Classify(VECTOR, left, right, estimator.anchors_.astype(np.float32)))
    return start.then(Linear(VECTOR, left, right), L2Norm(VECTOR))


def _for_cut_outs(examples: Examples) -> Projection:
    """For a cut-out object: all its blocks together, through `SharedSubspace`."""
    real, pairs = examples.real, examples.pairs
    if not np.ptp(joined(stacked(photos for _, photos in pairs), examples.blocks), axis=0).any():
        return _for_one_photo(examples)
    fitted = centred(examples).then(PowerNorm(VECTOR, _POWER))
    fitted = fitted.then(Shared.fit_pairs(examples, fitted), L2Norm(VECTOR))
    # With few pairs, the kernel step pulls every sketch towards those few photos.
    if real and len(real) >= _MANY_PAIRS:
        fitted = fitted.then(KernelRidge.fit(real, fitted))
    elif examples.pseudo:
        return fitted.then(HubPenalty.fit(pairs[0], fitted, _PSEUDO_HUB_WEIGHT, _SAME_VECTOR))
    return fitted.then(HubPenalty.fit(pairs[-1], fitted, _REAL_HUB_WEIGHT, None))


def centred(examples: Examples) -> Projection:
    """Each block centred, and then all joined into one row."""
    centres = (Centre.fit(examples, block.name) for block in examples.blocks)
    return Projection(tuple(centres)).then(_join(examples))


def _join(examples: Examples) -> Join:
    weights = {block.name: block.weight for block in examples.blocks}
    return Join.fit(taken(examples.pairs[0][0], [0]), Projection(), weights)


def _for_one_photo(examples: Examples) -> Projection:
    """Plain cosine, within the span of it and its sketches."""
    rows: Array = joined(stacked(reversed(examples.pairs[0])), examples.blocks)
    return Projection((_join(examples), Linear.fit(VECTOR, rows, DIMENSIONS), L2Norm(VECTOR)))
