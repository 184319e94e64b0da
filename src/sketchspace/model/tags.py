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


def tag_matrix(rows: Sequence[Collection[str]]) -> Array:
    """A column a distinct tag, 1 where the row has it."""
    vocabulary = sorted({tag for tags in rows for tag in tags})
    return np.array([[tag in tags for tag in vocabulary] for tags in rows], np.float64)
