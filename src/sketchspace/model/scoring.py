"""How well a query matches a region, and a photo. Searches and evaluation both score here."""

from collections.abc import Sequence

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.extractor import Regions
from sketchspace.model.projection import Projection

_POSE_SHARPNESS = 20.0
_MIRROR_PENALTY = 0.03


def pose_scores(poses: Array, gallery: Array) -> Array:
    """Score one query's embedded poses against `Projection.gallery` rows: a soft best pose."""
    similarity = poses @ gallery[:, :-1].T - pose_penalties(len(poses))
    total = np.exp(_POSE_SHARPNESS * similarity).sum(axis=0) / _poses_a_side(len(poses))
    return np.asarray(np.log(total) / _POSE_SHARPNESS - gallery[:, -1])


def pose_penalties(count: int) -> Array:
    """A column of what each pose's cosine loses, so that the sketch as drawn wins a near tie."""
    return np.float32(_MIRROR_PENALTY) * (np.arange(count)[:, None] >= _poses_a_side(count))


def best_of_regions(scores: Array, photos: Sequence[Regions]) -> Array:
    """(queries, regions) scores as (queries, photos): a photo scores as its best region."""
    starts = np.cumsum([0, *(len(photo.boxes) for photo in photos[:-1])])
    return np.maximum.reduceat(scores, starts, axis=1)


def score_table(projection: Projection, queries: Array, photos: Sequence[Regions]) -> Array:
    """The score of each photo for each of the (queries, poses, d) features."""
    gallery = projection.gallery(photos)
    scores = np.array([pose_scores(poses, gallery) for poses in projection.sketches(queries)])
    return best_of_regions(scores, photos)


def _poses_a_side(count: int) -> int:
    return (count + 1) // 2
