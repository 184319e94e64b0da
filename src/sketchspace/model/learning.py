"""Fitting a `Projection` to examples, in closed form."""

from dataclasses import replace
from typing import Any

import numpy as np

from sketchspace.common.arrays import kernel, spread
from sketchspace.common.shrinking import shared_weights
from sketchspace.common.types import Array
from sketchspace.features.extractor import Extractor
from sketchspace.model.cell_learning import learn_cells
from sketchspace.model.examples import PseudoSketches, RealPairs
from sketchspace.model.projection import Projection, compressed

_POWER = 0.7
_DIMENSIONS = 256
# Network features spread over more directions than a few hundred training pairs can span.
_WIDE_FEATURES = 10_000
# Mixed with real pairs, all the pseudo-sketches together count as this many.
_PSEUDO_SKETCHES_AS_PAIRS = 40
_PSEUDO_MEAN_AS_PAIRS = 10
_REAL_HUB_WEIGHT, _PSEUDO_HUB_WEIGHT = 0.5, 0.3
_KERNEL_WEIGHT = 0.5
_MANY_PAIRS = 80
_MOST_LANDMARKS = 1024
_MOST_KERNEL_ROWS = 3000


def learn_shared(
    extractor: Extractor,
    real: RealPairs | None,
    pseudo: PseudoSketches | None,
    shrinkage: float | None = None,
) -> Projection:
    """Learn with `SharedSubspace` from whichever of the two there is, or from both."""
    if extractor.in_cells:
        return learn_cells(real, pseudo, shrinkage)
    sketch_mean, photo_mean = _means(real, pseudo)
    sketches, photos, unpaired = [], [], None
    if real:
        sketches.append(compressed(real.sketches - sketch_mean, _POWER))
        photos.append(compressed(real.photos - photo_mean, _POWER))
    if pseudo:
        drawn, sources = _pseudo_pairs(pseudo, photo_mean)
        weight = min(1.0, np.sqrt(_PSEUDO_SKETCHES_AS_PAIRS / len(drawn))) if real else 1.0
        sketches.append(sources + weight * (drawn - sources))
        photos.append(sources)
        if len(pseudo.others):
            unpaired = compressed(pseudo.others - photo_mean, _POWER)
    X, y = np.vstack(sketches), np.vstack(photos)
    if not np.ptp(y, axis=0).any():
        return _without_learning(sketch_mean, photo_mean, X)
    wide = X.shape[1] > _WIDE_FEATURES
    extra = (y[:0] if unpaired is None else unpaired) - y.mean(axis=0)
    centred, shrinkage = (X - X.mean(axis=0), y - y.mean(axis=0)), shrinkage or (32 if wide else 8)
    weights, differences = shared_weights(*centred, extra, shrinkage, _DIMENSIONS)
    weights = np.ascontiguousarray(weights, np.float32)
    nuisance = differences[:, :_DIMENSIONS].astype(np.float32) if wide else None
    linear = Projection(sketch_mean, photo_mean, weights, weights, _POWER, nuisance=nuisance)
    # With few pairs, the kernel step pulls every sketch towards those few photos.
    bent = _with_kernel(linear, real) if real and len(real) >= _MANY_PAIRS else linear
    return _with_landmarks(bent, real, pseudo)


def learn(method: str, real: RealPairs, settings: dict[str, Any]) -> Projection:
    """Learn two projections with any other method."""
    from sketchspace.subspace.methods import METHODS  # scikit-learn is slow to import.

    estimator = METHODS[method].estimator(**settings).fit(real.sketches, real.photos, real.labels)
    learned = (estimator.x_mean_, estimator.y_mean_, estimator.x_weights_, estimator.y_weights_)
    sketch_mean, photo_mean, left, right = (array.astype(np.float32) for array in learned)
    anchors = estimator.anchors_.astype(np.float32) if hasattr(estimator, "anchors_") else None
    return Projection(sketch_mean, photo_mean, left, right, anchors=anchors)


def _means(real: RealPairs | None, pseudo: PseudoSketches | None) -> tuple[Array, Array]:
    if pseudo is None:
        assert real is not None
        return real.sketches.mean(axis=0), real.photos.mean(axis=0)
    photo_mean = np.vstack([pseudo.photos, pseudo.others]).mean(axis=0)
    # The gap between a sketch and its own photo is far steadier than a few sketches' mean.
    gap = pseudo.rows[:, 0].mean(axis=(0, 1)) - pseudo.photos.mean(axis=0)
    if real:
        trust = len(real) / (len(real) + _PSEUDO_MEAN_AS_PAIRS)
        gap += trust * ((real.sketches - real.photos).mean(axis=0) - gap)
    return photo_mean + gap, photo_mean


def _pseudo_pairs(pseudo: PseudoSketches, photo_mean: Array) -> tuple[Array, Array]:
    """Each kind of pseudo-sketch, less its own gap from the photos, beside its source."""
    sources = pseudo.photos[:, None, None]
    gaps = (pseudo.rows - sources).mean(axis=(0, 2), keepdims=True)
    drawn = compressed(pseudo.rows - gaps - photo_mean, _POWER)
    repeated = np.broadcast_to(compressed(sources - photo_mean, _POWER), drawn.shape)
    return drawn.reshape(-1, len(photo_mean)), repeated.reshape(-1, len(photo_mean))


def _without_learning(sketch_mean: Array, photo_mean: Array, rows: Array) -> Projection:
    """For a single photo: plain cosine, within the span of it and its pseudo-sketches."""
    spanning = np.vstack([photo_mean, sketch_mean, rows])[:_DIMENSIONS]
    weights = np.linalg.svd(spanning, full_matrices=False)[2].T
    return Projection(0 * sketch_mean, 0 * photo_mean, weights, weights)


def _with_kernel(linear: Projection, real: RealPairs) -> Projection:
    """Add kernel ridge regression from sketches, unfinished ones too, to their photos."""
    owners = np.repeat(np.arange(len(real)), [len(stages) for stages in real.stages])
    kept = spread(len(owners), _MOST_KERNEL_ROWS)
    rows = linear.plain_sketches(np.vstack(real.stages)[kept])
    system = kernel(rows, rows) + np.eye(len(rows), dtype=np.float32)
    weights = np.linalg.solve(system, linear.photos(real.photos[owners[kept]]))
    return replace(linear, kernel_rows=rows, kernel_weights=_KERNEL_WEIGHT * weights)


def _with_landmarks(
    projection: Projection, real: RealPairs | None, pseudo: PseudoSketches | None
) -> Projection:
    if pseudo and len(real or ()) < _MANY_PAIRS:
        drawn = pseudo.rows[:, 0]
        photos = np.repeat(pseudo.photos, drawn.shape[1], axis=0)
        sketches = drawn.reshape(photos.shape)
        projection = replace(projection, hub_weight=_PSEUDO_HUB_WEIGHT, pseudo_landmarks=True)
    else:
        assert real is not None
        sketches, photos = real.sketches, real.photos
        projection = replace(projection, hub_weight=_REAL_HUB_WEIGHT)
    kept = spread(len(sketches), _MOST_LANDMARKS)
    landmarks, owners = projection.sketches(sketches[kept]), projection.photos(photos[kept])
    return replace(projection, landmarks=landmarks, owners=owners)
