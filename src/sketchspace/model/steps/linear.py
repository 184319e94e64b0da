"""Steps that multiply by a learned matrix: PCA, whitening and shrinkage of the domain gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sketchspace.common.arrays import class_probabilities, kernel, spread, unit_rows
from sketchspace.common.shrinking import principal_axes, shared_weights, shrinking, shrunk
from sketchspace.common.types import Array
from sketchspace.features.blocks import STYLE, Rows, firsts, taken
from sketchspace.model.examples import Examples, PseudoSketches
from sketchspace.model.projection import SKETCHES, VECTOR, Projection, Step

DIMENSIONS = 256
# Network features spread over more directions than a few hundred training pairs can span.
_WIDE_FEATURES = 10_000
_SHRINKAGE, _WIDE_SHRINKAGE, _CELL_SHRINKAGE = 8, 32, 20
# Mixed with real pairs, all the pseudo-sketches together count as this many.
_PSEUDO_SKETCHES_AS_PAIRS = 40
_MOST_PAIRS, _SHRUNK_AXES = 1024, 192
_WHITENING_FLOOR = 3.0


@dataclass(frozen=True)
class Linear(Step):
    """Multiplies by `weights`, along the block's last axis. Photos may have their own."""

    weights: Array
    photo_weights: Array | None = None

    @classmethod
    def fit(cls, block: str, values: Array, most: int, whiten: bool = False) -> "Linear":
        """PCA. Whitening scales down the few axes that would decide every match."""
        rows = values.reshape(-1, values.shape[-1])
        usual = float(np.vdot(rows, rows)) / rows.shape[1] or 1.0
        if whiten:  # As rows of its own, the floor also keeps axes that a small sample lacks.
            floor = (_WHITENING_FLOOR * usual) ** 0.5 * np.eye(rows.shape[1], dtype=rows.dtype)
            rows = np.vstack([rows, floor])
        energies, axes = principal_axes(rows, most)
        axes = axes / np.sqrt(energies / usual) if whiten else axes
        return cls(block, np.ascontiguousarray(axes, np.float32))

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        own = self.weights if side == SKETCHES or self.photo_weights is None else self.photo_weights
        return np.asarray(values.reshape(-1, len(own)) @ own).reshape(*values.shape[:-1], -1)

    def width(self, before: int) -> int:
        return int(self.weights.shape[1])

    def learned(self) -> Array:
        return self.weights


@dataclass(frozen=True)
class Shared(Linear):
    """`SharedSubspace`. With wide features, it adds the axes along which searched photos differ.

    Those avoid the `nuisance` axes, so nothing that training learned to shrink comes back.
    """

    nuisance: Array | None = None
    added: int = 0

    @classmethod
    def fit_pairs(cls, examples: Examples, before: Projection) -> "Shared":
        real, pseudo, sketches, photos = examples.real, examples.pseudo, [], []
        if real:
            sketches, photos = [before.sketches(real.sketches)], [before.photos(real.photos)]
        unpaired = np.empty((0, before.dimensions), np.float32)
        if pseudo:
            sample, drawn = before.photos(pseudo.photos), before.photos(_like_photos(pseudo))
            sources, unpaired = sample[pseudo.sources], np.delete(sample, pseudo.sources, axis=0)
            weight = min(1.0, (_PSEUDO_SKETCHES_AS_PAIRS / len(drawn)) ** 0.5) if real else 1.0
            sketches.append(sources + weight * (drawn - sources))
            photos.append(sources)
        X, y, wide = np.vstack(sketches), np.vstack(photos), before.dimensions > _WIDE_FEATURES
        centred = X - X.mean(axis=0), y - y.mean(axis=0), unpaired - y.mean(axis=0)
        shrinkage = examples.shrinkage or (_WIDE_SHRINKAGE if wide else _SHRINKAGE)
        weights, differences = shared_weights(*centred, shrinkage, DIMENSIONS)
        nuisance = differences[:, :DIMENSIONS] if wide else None
        return cls(VECTOR, np.ascontiguousarray(weights), nuisance=nuisance)

    def adapted(self, sample: Sequence[Rows], before: Projection) -> "Shared":
        if self.nuisance is None:
            return self
        known = np.hstack([self.learned(), self.nuisance], dtype=np.float64)
        known = principal_axes(known.T, floor=1e-8)[1]
        rows = before.photos(firsts(sample)).astype(np.float64)
        floor = 1e-3 * np.vdot(rows, rows) / len(rows)
        added = principal_axes(shrunk(rows, known), DIMENSIONS, floor)[1]
        weights = np.hstack([self.learned(), added], dtype=np.float32)
        return replace(self, weights=weights, added=added.shape[1])

    def learned(self) -> Array:
        return self.weights[:, : self.weights.shape[1] - self.added]


@dataclass(frozen=True)
class Classify(Linear):
    """The weights apply to a row's kernel with `anchors`, and give each class's probability."""

    anchors: Array | None = None

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        assert self.anchors is not None
        similarity = kernel(unit_rows(values), self.anchors)
        return class_probabilities(super().transform(similarity, side, given))


@dataclass(frozen=True)
class ShrinkGap(Step):
    """Scales down the leading directions in which real sketches differ from their photos."""

    by: Array

    @classmethod
    def fit(cls, examples: Examples, before: Projection) -> "ShrinkGap":
        sketches, photos = examples.pairs[-1]
        kept = spread(len(examples.real or ()), _MOST_PAIRS)
        gaps = unit_rows(before.sketches(taken(sketches, kept)))
        gaps -= unit_rows(before.photos(taken(photos, kept)))
        floor = (examples.shrinkage or _CELL_SHRINKAGE) * np.vdot(gaps, gaps) / _SHRUNK_AXES / 4
        return cls(VECTOR, shrinking(*principal_axes(gaps, _SHRUNK_AXES, 1e-9), float(floor)))

    def transform(self, values: Array, side: str, given: Rows) -> Array:
        return shrunk(values, self.by)


def _like_photos(pseudo: PseudoSketches) -> Rows:
    """Each style of pseudo-sketch, less its own gap from the photos."""
    styles = pseudo.sketches[STYLE.name]
    rows = {name: v.copy() for name, v in pseudo.sketches.items() if name in pseudo.photos}
    for style in np.unique(styles):
        drawn, shown = pseudo.pairs(style)
        for name, values in rows.items():
            values[styles == style] -= (drawn[name] - shown[name]).mean(axis=0)
    return rows
