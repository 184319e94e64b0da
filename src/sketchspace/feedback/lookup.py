"""Searching the collected sketches with a photo."""

from pathlib import Path

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows, stacked
from sketchspace.features.extractor import Extractor
from sketchspace.feedback.collection import CollectedPair, listed
from sketchspace.model.model import Model, read_sketch
from sketchspace.model.projection import SKETCHES
from sketchspace.store.work.pairs import Pairs


class SketchLookup:
    """It remembers each sketch's features, since a pair never changes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._features: dict[tuple[Extractor, CollectedPair], Rows] = {}

    def nearest(self, model: Model, photo: Array, k: int) -> list[tuple[CollectedPair, float]]:
        """The `k` pairs whose sketches are most like an embedded photo, with their scores."""
        pairs = []
        with Pairs.reading(self._folder) as stored:
            for pair in stored:
                pairs.append(listed(pair))
                if (key := (model.extractor, pairs[-1])) not in self._features:
                    self._features[key] = model.extractor.sketches([read_sketch(pair.sketch)])
        if not pairs:
            return []
        features = stacked(self._features[model.extractor, pair] for pair in pairs)
        scores = model.projection.with_offsets(features, SKETCHES) @ np.append(photo, -1)
        return [(pairs[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[:k]]
