"""Scoring a query's poses against regions and photos, for both search and evaluation."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows, count_of, stacked
from sketchspace.model.projection import PoseRule, Projection

_PHOTOS_AT_ONCE = 128


class Poses(NamedTuple):
    """A query's embedded poses, a column of their mirror penalties, and their rule."""

    vectors: Array
    penalties: Array
    rule: PoseRule

    @classmethod
    def of(cls, vectors: Array, rule: PoseRule, mirror: bool = True) -> "Poses":
        """The second half are mirror images, which lose so that the sketch as drawn wins a tie."""
        as_drawn = (len(vectors) + 1) // 2
        vectors = vectors if mirror else vectors[:as_drawn]
        is_mirrored = np.arange(len(vectors))[:, None] >= as_drawn
        return cls(vectors, np.float32(rule.mirror_penalty) * is_mirrored, rule)

    def scores(self, gallery: Array) -> Array:
        """Against `Projection.gallery` rows: the soft maximum over poses, less the hub penalty."""
        # With -1 against the penalty, the gallery is read once, as it lies in memory.
        return self.softest(self.with_offset() @ gallery.T)

    def with_offset(self) -> Array:
        return np.column_stack([self.vectors, np.full(len(self.vectors), -1, np.float32)])

    def softest(self, similarities: Array) -> Array:
        similarity, sharpness = similarities - self.penalties, np.float32(self.rule.sharpness)
        best = similarity.max(axis=0)
        total = np.exp(sharpness * (similarity - best)).sum(axis=0)
        return np.asarray(
            best + np.log(total / np.float32(np.sum(self.penalties == 0))) / sharpness
        )


def region_scores(
    projection: Projection, asked: Sequence[Poses], photos: Iterable[Rows]
) -> tuple[Array, Array]:
    """(queries, regions) scores, and how many regions each photo has."""
    probes, tables, counts = np.vstack([poses.with_offset() for poses in asked]), [], list[int]()
    ends, photos = np.cumsum([len(poses.vectors) for poses in asked]), iter(photos)
    while some := list(islice(photos, _PHOTOS_AT_ONCE)):
        gallery, code = projection.gallery(some), projection.code
        gallery = code.decoded(code.encoded(gallery)) if code else gallery
        similarities = np.split(probes @ gallery.T, ends[:-1])
        tables.append(np.array(list(map(Poses.softest, asked, similarities))))
        counts += map(count_of, some)
    return np.hstack(tables), np.array(counts)


def score_table(projection: Projection, queries: Sequence[Rows], photos: Iterable[Rows]) -> Array:
    """(queries, photos) scores, for queries with equally many poses. A photo is its best region."""
    vectors = np.split(projection.sketches(stacked(queries)), len(queries))
    asked = [Poses.of(poses, projection.pose_rule) for poses in vectors]
    scores, counts = region_scores(projection, asked, photos)
    return np.maximum.reduceat(scores, counts.cumsum() - counts, 1)
