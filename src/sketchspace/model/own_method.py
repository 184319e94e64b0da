"""Converting a user's linear estimator to a projection, so that a model needs none of its code."""

from functools import partial
from typing import Any

import numpy as np

from sketchspace.common.arrays import spread
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features.blocks import joined
from sketchspace.features.extractor import Extractor
from sketchspace.metrics import row_blocks
from sketchspace.model.examples import Examples, RealPairs
from sketchspace.model.learning import centred
from sketchspace.model.projection import VECTOR, Projection
from sketchspace.model.steps.centring import Centre
from sketchspace.model.steps.linear import Linear
from sketchspace.model.steps.scaling import L2Norm
from sketchspace.subspace.external import Settings, class_name, embed, fit, fresh, seeded, with_seed

_CHECKED_ROWS = 64
_TOLERANCE = 1e-3


def learn_own(extractor: Extractor, method: Any, real: RealPairs, settings: Settings) -> Projection:
    """`method` is an estimator or its class. It sees the same rows as in a study."""
    views = [joined(side, extractor.learned) for side in (real.sketches, real.photos)]
    name = class_name(method)
    try:
        found = seeded(0, partial(_affine_maps, method, settings, views, real.labels))
    except Exception as error:  # It is the user's own code.
        hint = " (The pairs have no labels.)" * (real.labels is None)
        raise InputError(f"{name} failed: {type(error).__name__}: {error}{hint}") from error
    if found is None:
        raise InputError(
            f"{name} is not linear, so it cannot be stored as arrays: each view's transform must "
            "be rows @ weights + bias, and leave out any scaling to unit length. "
            "A study can still compare it."
        )
    weights, biases = found
    bias = Centre(VECTOR, -biases[0], -biases[1])
    return centred(Examples(extractor.learned, real, None)).then(
        Linear(VECTOR, *weights), bias, L2Norm(VECTOR)
    )


def _affine_maps(
    method: Any, settings: Settings, views: list[Array], labels: Array | None
) -> tuple[Array, Array] | None:
    """Each view's weights, and its embedding of its mean; None unless those explain it.

    They are read off what it does to each feature alone, whatever it calls its attributes.
    """
    estimator = with_seed(fresh(method, settings), 0)
    fit(estimator, views[0].copy(), views[1].copy(), labels)
    means = np.array([view.mean(axis=0) for view in views])

    def embedded(moves: Array) -> Array:
        both = embed(estimator, *(means[:, None] + moves).astype(np.float32))
        return np.array(both, np.float64)

    # A step as long as a whole row keeps rounding small beside its effect.
    moves = np.array([view[spread(len(view), _CHECKED_ROWS)] for view in views]) - means[:, None]
    step, width = float(np.linalg.norm(moves, axis=2).mean()), means.shape[1]
    biases = embedded(np.zeros((2, width)))[:, :1]
    if not np.isfinite(seen := embedded(moves)).all():
        raise InputError("its embeddings hold NaN or infinity.")
    blocks = (range(width)[rows] for rows in row_blocks(width, width))
    units = (np.eye(len(block), width, block.start, np.float32) for block in blocks)
    weights = np.hstack([embedded(step * rows) - biases for rows in units]) / step
    errors = np.linalg.norm(moves @ weights + biases - seen, axis=(1, 2))
    if not (errors <= _TOLERANCE * np.linalg.norm(seen - biases, axis=(1, 2))).all():
        return None
    return weights.astype(np.float32), biases[:, 0].astype(np.float32)
