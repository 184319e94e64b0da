"""Searching the collected sketches with a photo."""

from pathlib import Path

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.extractor import Extractor
from sketchspace.feedback.collection import CollectedPair, listed
from sketchspace.model.model import Model, read_sketch
from sketchspace.store.pairs import reading_pairs


class SketchLookup:
    """It remembers each sketch's features, since a pair never changes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._features: dict[tuple[Extractor, CollectedPair], Array] = {}

    def nearest(self, model: Model, photo: Array, k: int) -> list[tuple[CollectedPair, float]]:
        """The `k` pairs whose sketches are most like an embedded photo, with their scores."""
        pairs = []
        with reading_pairs(self._folder) as stored:
            for pair in stored:
                pairs.append(listed(pair))
                if (key := (model.extractor, pairs[-1])) not in self._features:
                    lines = read_sketch(model, pair.sketch)
                    self._features[key] = model.extractor.sketches([lines])[0]
        if not pairs:
            return []
        features = np.array([self._features[model.extractor, pair] for pair in pairs])
        sketches = model.projection.sketches(features)
        scores = sketches @ photo - model.projection.sketch_offsets(sketches)
        return [(pairs[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[:k]]
