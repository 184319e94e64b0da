"""The projection of `scene` features, which treats every cell of a region alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.cells import FRAME, parts_of
from sketchspace.features.extractor import Regions
from sketchspace.model.projection import PoseRule, Projection, compressed, mean_of_largest

_HUB_NEIGHBOURS = 5
_SAME_PHOTO = 0.98


@dataclass(frozen=True)
class CellProjection(Projection):
    """The weights map one cell's channels. Whole frames are centred on `frame_mean`.

    `owners` are the pooled outputs of the landmarks' photos. `shrunk` holds the directions in
    which sketches differ from their photos, each as long as the root of the share that it loses.
    """

    # Flipped cells only resemble the mirror image's, so they must win clearly.
    pose_rule: ClassVar[PoseRule] = PoseRule(sharpness=100.0, mirror_penalty=0.06)

    frame_mean: Array = field(kw_only=True)
    shape_axes: Array = field(kw_only=True)
    pooled_weight: float = field(kw_only=True)
    shape_weight: float = field(kw_only=True)
    shrunk: Array | None = None

    @property
    def dimensions(self) -> int:
        cells, pooled, _, _ = parts_of(self.photo_mean[None])
        channels = self.sketch_weights.shape[1]
        return int(cells.shape[1] * channels + pooled.shape[1] + self.shape_axes.shape[1])

    def plain_sketches(self, features: Array) -> Array:
        rows = features.reshape(-1, features.shape[-1]) - self.sketch_mean
        return self._joined(rows, True).reshape(*features.shape[:-1], -1)

    def photos(self, features: Array) -> Array:
        is_frame = parts_of(features).kinds[:, None] == FRAME
        means = np.where(is_frame, self.frame_mean, self.photo_mean)
        return self._joined(features - means, ~is_frame)

    def gallery(self, photos: Sequence[Regions]) -> Array:
        features = np.vstack([photo.features for photo in photos], dtype=np.float32)
        vectors = self.photos(features)
        offsets: Array = np.zeros(len(features), np.float32)
        if self.landmarks is not None and self.owners is not None:
            likeness = vectors @ self.landmarks.T
            # A photo's own sketches say nothing about it.
            likeness[unit_rows(parts_of(features).pooled) @ self.owners.T > _SAME_PHOTO] = 0
            offsets = self.hub_weight * mean_of_largest(likeness, _HUB_NEIGHBOURS)
        return np.column_stack([vectors, offsets])

    def sketch_offsets(self, vectors: Array) -> Array:
        return np.zeros(len(vectors), np.float32)

    def centred_on(self, sample: Sequence[Regions]) -> "CellProjection":
        """With the means of the photos that are searched."""
        photo_mean, frame_mean = region_means(sample)
        return replace(self, photo_mean=photo_mean, frame_mean=frame_mean)

    def _joined(self, centred: Array, has_shape: Array | bool) -> Array:
        cells, pooled, shape, _ = parts_of(centred.astype(np.float32, copy=False))
        mapped = (cells.reshape(-1, cells.shape[2]) @ self.sketch_weights).reshape(len(cells), -1)
        parts = [
            unit_rows(compressed(mapped, self.power)),
            np.float32(self.pooled_weight**0.5) * unit_rows(pooled),
            np.float32(self.shape_weight**0.5) * unit_rows(shape @ self.shape_axes) * has_shape,
        ]
        vectors = np.hstack(parts)
        if self.shrunk is not None:
            vectors -= (vectors @ self.shrunk) @ self.shrunk.T
        return unit_rows(vectors)


def region_means(sample: Sequence[Regions]) -> tuple[Array, Array]:
    """Of the things, and of the whole frames, each shrunk so that a lone photo is not all mean."""
    rows = np.vstack([photo.features for photo in sample], dtype=np.float32)
    is_frame = parts_of(rows).kinds == FRAME
    things = shrunk_mean(rows[~is_frame])
    # The mean of a few frames would take away what they show, so it leans on the things'.
    return things, (rows[is_frame].sum(axis=0) + 10 * things) / np.float32(is_frame.sum() + 10)


def shrunk_mean(rows: Array) -> Array:
    return np.asarray(rows.sum(axis=0, dtype=np.float32) / np.float32(len(rows) + 1 / len(rows)))
