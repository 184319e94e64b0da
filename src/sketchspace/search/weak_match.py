"""The score that the best region must reach, or else the search says that nothing matches well."""

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.views import KIND
from sketchspace.model.model import Model
from sketchspace.search.results import Notice

NOTICE = Notice("weak_match", "Nothing here matches well. These are only the nearest.")
OF_WORDS = Notice("no_text_match", "Nothing here matches those words well.")

# Cosines run higher between short vectors than between those of many cells.
_LEAD_IF_SHORT, _LEAD_IF_LONG, _LONG = 0.075, 0.026, 2000
_SHARE_OF_USUAL, _FEWEST = 0.5, 8
_WORDS_COSINE = 0.1
_INK_OF_A_SCENE = 0.025  # As a share of the pixels. Few sketches of one object have so much.
_MANY, _STRIDE = 20_000, 23  # A prime, so that it meets every kind of region.


def can_judge(model: Model, lines: Array) -> bool:
    """A trained model, or a sketch of a whole scene, would be judged weak wrongly too often."""
    is_scene = KIND in model.extractor.blocks and np.mean(lines > 0) >= _INK_OF_A_SCENE
    return model.projection.corrects_hubness and not (model.training["pairs"] or is_scene)


def for_sketch(scores: Array, count: int, dimensions: int) -> float:
    """From a sketch's scores over the index, and the number of regions that were allowed.

    By chance alone, the best of many lies further above the usual score than the best of few. Where
    all the photos are of one kind they all do well, so the usual score counts only half.
    """
    lead = _LEAD_IF_LONG if dimensions >= _LONG else _LEAD_IF_SHORT
    by_chance = np.sqrt(2 * np.log(max(count, _FEWEST)))
    usual = np.median(scores[:: _STRIDE if len(scores) > _MANY else 1])
    return float(_SHARE_OF_USUAL * usual + lead * by_chance)


def for_words(scores: Array, count: int) -> float:
    """SigLIP 2 was trained to give the same cosine the same meaning, whatever the photos."""
    return _WORDS_COSINE
