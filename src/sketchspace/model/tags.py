"""Scoring a query's tags against each photo's."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from sketchspace.common.names import composed
from sketchspace.common.types import Array

TAG_WEIGHT = 0.3


def tag_scores(query: Collection[str], photos: Sequence[Collection[str]]) -> Array:
    """The cosine between two sets of tags, for each photo. No tags score 0."""
    words = set(query)
    cosines = [
        len(words.intersection(map(composed, t))) / math.sqrt(len(words) * len(t) or 1)
        for t in photos
    ]
    return np.array(cosines, np.float32)
