"""Retrieval metrics on arrays.

Each takes `scores`, (queries, gallery) with higher meaning closer, and `relevant`, a boolean
array of the same shape.

Ties never help: among equal scores, the irrelevant items rank first. Every query counts in the
mean, so one with nothing relevant in the gallery is a miss. Non-finite scores are an error.
"""

import numpy as np
from numpy.typing import ArrayLike

from sketchspace.common.types import Array
from sketchspace.errors import InputError

__all__ = [
    "accuracy_at",
    "chance_accuracy_at",
    "chance_map",
    "cmc",
    "match_ranks",
    "mean_average_precision",
    "relevance",
]


def relevance(query_keys: ArrayLike, gallery_keys: ArrayLike) -> Array:
    """Mark the gallery items that share each query's key, such as a label or a photo id."""
    return np.asarray(np.asarray(query_keys)[:, None] == np.asarray(gallery_keys)[None, :])


def match_ranks(scores: ArrayLike, relevant: ArrayLike) -> Array:
    """The rank of each query's best relevant item, from 1; infinite if it has none."""
    values, wanted = _checked(scores, relevant)
    best = np.where(wanted, values, -np.inf).max(axis=1, keepdims=True)
    ranks = 1.0 + ((values >= best) & ~wanted).sum(axis=1)
    return np.where(wanted.any(axis=1), ranks, np.inf)


def accuracy_at(scores: ArrayLike, relevant: ArrayLike, k: int = 1) -> float:
    """The share of queries with a relevant item in the first `k`."""
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}.")
    return float(np.mean(match_ranks(scores, relevant) <= k))


def cmc(scores: ArrayLike, relevant: ArrayLike) -> Array:
    """The cumulative match characteristic: element k - 1 is acc@k, for the whole gallery."""
    ranks = np.sort(match_ranks(scores, relevant))
    cutoffs = np.arange(1, np.shape(scores)[1] + 1)
    return np.searchsorted(ranks, cutoffs, side="right") / len(ranks)


def mean_average_precision(scores: ArrayLike, relevant: ArrayLike) -> float:
    """MAP over the whole ranking; each query divides by its number of relevant items."""
    values, wanted = _checked(scores, relevant)
    hits = np.take_along_axis(wanted, np.lexsort((wanted, -values), axis=1), axis=1)
    precision = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return float(np.mean((precision * hits).sum(axis=1) / np.maximum(hits.sum(axis=1), 1)))


def chance_accuracy_at(relevant: ArrayLike, k: int = 1) -> float:
    """The exact expectation of `accuracy_at` under a random ranking."""
    wanted = np.asarray(relevant, dtype=bool)
    remaining = wanted.shape[1] - np.arange(min(k, wanted.shape[1]))
    miss = np.clip(1 - wanted.sum(axis=1, keepdims=True) / remaining, 0, None).prod(axis=1)
    return float(np.mean(1 - miss))


def chance_map(relevant: ArrayLike) -> float:
    """The exact expectation of `mean_average_precision` under a random ranking."""
    wanted = np.asarray(relevant, dtype=bool)
    size, count = wanted.shape[1], wanted.sum(axis=1)
    others_relevant = (count - 1) / max(size - 1, 1)
    mean_inverse_rank = np.mean(1 / np.arange(1, size + 1))
    expected = others_relevant + (1 - others_relevant) * mean_inverse_rank
    return float(np.mean(np.where(count > 0, expected, 0)))


def _checked(scores: ArrayLike, relevant: ArrayLike) -> tuple[Array, Array]:
    values, wanted = np.asarray(scores, dtype=np.float64), np.asarray(relevant, dtype=bool)
    if values.ndim != 2 or values.shape != wanted.shape or values.size == 0:
        raise InputError(
            "Scores and relevance must both be queries by gallery, and not empty; "
            f"their shapes are {values.shape} and {wanted.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError("The scores contain NaN or infinity, so they cannot be ranked.")
    return values, wanted
