"""Feature rows to the common subspace. NumPy only, so it loads fast."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sketchspace.common.arrays import class_probabilities, kernel, unit_rows
from sketchspace.common.types import Array
from sketchspace.features.extractor import Regions

_HUB_NEIGHBOURS = 10
_SAME_PHOTO = 0.9999


class PoseRule(NamedTuple):
    """How nearly the best pose alone counts, and what a mirrored pose's cosine loses."""

    sharpness: float = 20.0
    mirror_penalty: float = 0.03


@dataclass(frozen=True)
class Projection:
    """Everything that a model has learned. docs/how-it-works.md gives the equations.

    `landmarks` are embedded training sketches, and `owners` their photos' embeddings. With
    `anchors`, the weights apply to a row's kernel with them, and give class probabilities.
    """

    pose_rule: ClassVar[PoseRule] = PoseRule()

    sketch_mean: Array
    photo_mean: Array
    sketch_weights: Array
    photo_weights: Array
    power: float = 1.0
    anchors: Array | None = None
    hub_weight: float = 0.0
    landmarks: Array | None = None
    owners: Array | None = None
    pseudo_landmarks: bool = False
    kernel_rows: Array | None = None
    kernel_weights: Array | None = None
    nuisance: Array | None = None
    added_dimensions: int = 0

    @property
    def dimensions(self) -> int:
        return int(self.sketch_weights.shape[1])

    @property
    def learned_weights(self) -> Array:
        """The sketch weights as they were in training, before `widened` added to them."""
        return self.sketch_weights[:, : self.dimensions - self.added_dimensions]

    def plain_sketches(self, features: Array) -> Array:
        """Embed sketch features, without the kernel step."""
        return self._project(features, self.sketch_mean, self.sketch_weights)

    def sketches(self, features: Array) -> Array:
        """Embed sketch features, (..., d) to (..., k)."""
        vectors = self.plain_sketches(features)
        if self.kernel_rows is None:
            return vectors
        flat = vectors.reshape(-1, vectors.shape[-1])
        pull = kernel(self._learned(flat), self.kernel_rows) @ self.kernel_weights
        flat[:, : pull.shape[1]] += pull
        return unit_rows(flat).reshape(vectors.shape)

    def photos(self, features: Array) -> Array:
        """Embed photo features, (n, d) to (n, k)."""
        return self._project(features, self.photo_mean, self.photo_weights)

    def gallery(self, photos: Sequence[Regions]) -> Array:
        """Embedded regions with one more column: what to subtract from each one's scores.

        A photo that resembles many sketches of other things would otherwise top every search.
        """
        vectors = self.photos(np.vstack([photo.features for photo in photos], dtype=np.float32))
        offsets: Array = np.zeros(len(vectors), np.float32)
        if self.landmarks is not None and self.owners is not None:
            likeness = self._likeness(vectors, self.landmarks)
            if self.pseudo_landmarks:  # A photo's own pseudo-sketches say nothing about it.
                likeness[self._learned(vectors) @ self.owners.T > _SAME_PHOTO] = 0
            offsets = self.hub_weight * mean_of_largest(likeness)
        return np.column_stack([vectors, offsets])

    def sketch_offsets(self, vectors: Array) -> Array:
        """The same correction for embedded sketches, when photos are the queries."""
        if self.owners is None:
            return np.zeros(len(vectors), np.float32)
        return self.hub_weight * mean_of_largest(self._likeness(vectors, self.owners))

    def _learned(self, vectors: Array) -> Array:
        """Embeddings as they were in training, before `widened` added to them."""
        return unit_rows(vectors[:, : vectors.shape[1] - self.added_dimensions])

    @staticmethod
    def _likeness(vectors: Array, stored: Array) -> Array:
        return np.asarray(vectors[:, : stored.shape[1]] @ stored.T)

    def _project(self, features: Array, mean: Array, weights: Array) -> Array:
        rows = compressed(features - mean, self.power).reshape(-1, len(mean))
        if self.anchors is None:
            vectors = unit_rows(rows @ weights)
        else:
            vectors = class_probabilities(kernel(unit_rows(rows), self.anchors) @ weights)
        return vectors.reshape(*features.shape[:-1], -1)


def compressed(centred: Array, power: float) -> Array:
    """A signed power, which stops a few large differences from outvoting many small ones."""
    centred = centred.astype(np.float32, copy=False)
    return centred if power == 1 else np.copysign(np.abs(centred) ** np.float32(power), centred)


def mean_of_largest(rows: Array, most: int = _HUB_NEIGHBOURS) -> Array:
    count = min(most, rows.shape[1])
    return np.asarray(np.partition(rows, -count, axis=1)[:, -count:].mean(axis=1))
