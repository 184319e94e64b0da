"""Retrieval metrics: acc@K, CMC, MAP, precision and recall, and their values by chance.

Ties never help: among equal scores, the irrelevant items rank first. Every query counts in the
mean, so one with nothing relevant in the gallery is a miss. Scores that are empty, not finite or
of another shape than `relevant` raise `InputError`, as does a `k` below 1.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from math import comb
from typing import Any, Literal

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
    "precision_at",
    "precision_recall",
    "relevance",
    "retrieval_metrics",
]

Denominator = Literal["relevant", "retrieved", "least"]

_BLOCK_ENTRIES = 4_000_000
_METRIC = re.compile(r"(map|pr)|(map|map-retrieved|map-least|p|acc)@([1-9]\d{0,8})")


def relevance(query_keys: ArrayLike, gallery_keys: ArrayLike) -> Array:
    """Mark the gallery items that share each query's key, such as a label or a photo id.

    Args:
        query_keys: A key for each query. With several labels to a row, a matrix of 0 and 1:
            sharing any label is then enough.
        gallery_keys: The same for the gallery.

    Returns:
        Booleans, (queries, gallery).

    Raises:
        InputError: The shapes cannot be compared.
    """
    queries, gallery = np.asarray(query_keys), np.asarray(gallery_keys)
    if queries.ndim == gallery.ndim == 2 and queries.shape[1] == gallery.shape[1] > 1:
        return np.asarray(np.asarray(queries, np.float32) @ np.asarray(gallery, np.float32).T > 0)
    if queries.size != len(queries) or gallery.size != len(gallery):
        raise InputError(f"Keys of shapes {queries.shape} and {gallery.shape} cannot be compared.")
    return np.asarray(queries.reshape(-1, 1) == gallery.reshape(1, -1))


def match_ranks(scores: ArrayLike, relevant: ArrayLike) -> Array:
    """Find each query's best relevant item.

    Args:
        scores: Similarities, (queries, gallery); higher is closer.
        relevant: Booleans, (queries, gallery), as from `relevance`.

    Returns:
        Its rank for each query, from 1; infinite if there is none.
    """
    ranks = []
    for values, wanted in _blocks(scores, relevant):
        best = np.where(wanted, values, -np.inf).max(axis=1, keepdims=True)
        ahead = ((values >= best) & ~wanted).sum(axis=1)
        ranks.append(np.where(wanted.any(axis=1), 1.0 + ahead, np.inf))
    return np.concatenate(ranks)


def accuracy_at(scores: ArrayLike, relevant: ArrayLike, k: int = 1) -> float:
    """Compute acc@k.

    Args:
        scores: Similarities, (queries, gallery); higher is closer.
        relevant: Booleans, (queries, gallery), as from `relevance`.
        k: How many of the first results count.

    Returns:
        The share of queries with a relevant item in the first `k`.
    """
    return float(np.mean(match_ranks(scores, relevant) <= _cutoff(k)))


def cmc(scores: ArrayLike, relevant: ArrayLike) -> Array:
    """Compute the cumulative match characteristic.

    Args:
        scores: Similarities, (queries, gallery); higher is closer.
        relevant: Booleans, (queries, gallery), as from `relevance`.

    Returns:
        An array as long as the gallery, whose element k - 1 is acc@k.
    """
    ranks = np.sort(match_ranks(scores, relevant))
    cutoffs = np.arange(1, np.shape(scores)[1] + 1)
    return np.searchsorted(ranks, cutoffs, side="right") / len(ranks)


def mean_average_precision(
    scores: ArrayLike,
    relevant: ArrayLike,
    k: int | None = None,
    *,
    denominator: Denominator = "relevant",
) -> float:
    """Compute MAP over the whole ranking, or MAP@R over the first `k`.

    Args:
        scores: Similarities, (queries, gallery); higher is closer.
        relevant: Booleans, (queries, gallery), as from `relevance`.
        k: How many of the first results count; by default, all.
        denominator: What a query's sum of precisions is divided by: its `relevant` items, as in
            trec_eval; those `retrieved` in the first `k`, as in most hashing papers; or the
            `least` of `k` and its relevant items.

    Returns:
        The mean over the queries, from 0 to 1.
    """
    if denominator not in ("relevant", "retrieved", "least"):
        raise InputError(f"The denominator is relevant, retrieved or least, not {denominator!r}.")
    depth = np.inf if k is None else _cutoff(k)
    hits = _hit_ranks(scores, relevant)
    return float(np.mean([_average_precision(ranks, depth, denominator) for ranks in hits]))


def precision_at(scores: ArrayLike, relevant: ArrayLike, k: int = 10) -> float:
    """Compute P@k.

    Args:
        scores: Similarities, (queries, gallery); higher is closer.
        relevant: Booleans, (queries, gallery), as from `relevance`.
        k: How many of the first results count.

    Returns:
        The mean number of relevant items in the first `k`, divided by `k`.
    """
    return float(np.mean(list(map(measure(f"p@{_cutoff(k)}"), _hit_ranks(scores, relevant)))))


def precision_recall(
    scores: ArrayLike, relevant: ArrayLike, levels: int = 11
) -> tuple[Array, Array]:
    """Compute the interpolated curve: a query's highest precision at each recall or beyond.

    Args:
        scores: Similarities, (queries, gallery); higher is closer.
        relevant: Booleans, (queries, gallery), as from `relevance`.
        levels: How many evenly spaced levels of recall.

    Returns:
        The mean precision at each level, and the levels.
    """
    curves = [_interpolated(ranks, levels) for ranks in _hit_ranks(scores, relevant)]
    return np.mean(curves, axis=0), np.linspace(0, 1, levels)


def retrieval_metrics(
    queries: ArrayLike,
    gallery: ArrayLike,
    query_keys: ArrayLike,
    gallery_keys: ArrayLike,
    metrics: Iterable[str] = ("map", "p@10"),
) -> dict[str, Any]:
    """Rank embeddings by cosine and score them, without ever holding the whole score table.

    Args:
        queries: Embeddings, (queries, d).
        gallery: Embeddings, (gallery, d).
        query_keys: As for `relevance`.
        gallery_keys: As for `relevance`.
        metrics: Any of `map`, `map@R`, `map-retrieved@R`, `map-least@R`, `p@K`, `acc@K`, and `pr`
            for the eleven precisions of `precision_recall`.

    Returns:
        Each metric's mean over the queries, by name.

    Raises:
        InputError: A metric is unknown, or the shapes do not match.
    """
    asked, searched, keys = np.asarray(queries), np.asarray(gallery), np.asarray(query_keys)
    if asked.ndim != 2 or searched.shape[1:] != asked.shape[1:] or len(keys) != len(asked):
        raise InputError("Queries and gallery must be equally wide, with a key for each row.")
    lengths = np.sqrt(np.einsum("ij,ij->i", searched, searched, dtype=np.float64))
    scales = 1 / np.where(lengths > 0, lengths, 1)
    others = np.asarray(gallery_keys)
    others = others.astype(np.float32) if others.ndim == 2 and others.shape[1] > 1 else others
    precision = np.result_type(searched, np.float32)
    blocks = (
        (asked[rows].astype(precision) @ searched.T * scales, relevance(keys[rows], others))
        for rows in row_blocks(len(asked), len(searched))
    )
    return {name: each.mean(axis=0).tolist() for name, each in by_query(blocks, metrics).items()}


def chance_accuracy_at(relevant: ArrayLike, k: int = 1) -> float:
    """Compute acc@k under a random ranking.

    Args:
        relevant: Booleans, (queries, gallery), as from `relevance`.
        k: How many of the first results count.

    Returns:
        The exact expectation of `accuracy_at`.
    """
    wanted = np.asarray(relevant, dtype=bool)
    return expected_accuracy(wanted.sum(axis=1), wanted.shape[1], k)


def chance_map(relevant: ArrayLike) -> float:
    """Compute MAP under a random ranking.

    Args:
        relevant: Booleans, (queries, gallery), as from `relevance`.

    Returns:
        The exact expectation of `mean_average_precision`.
    """
    wanted = np.asarray(relevant, dtype=bool)
    return expected_map(wanted.sum(axis=1), wanted.shape[1])


def expected_accuracy(counts: Array, size: int, k: int) -> float:
    """`chance_accuracy_at`, from each query's number of relevant items among `size`."""
    remaining = size - np.arange(min(k, size))
    return float(np.mean(1 - np.clip(1 - counts[:, None] / remaining, 0, None).prod(axis=1)))


def expected_map(counts: Array, size: int) -> float:
    others_relevant = (counts - 1) / max(size - 1, 1)
    mean_inverse_rank = np.mean(1 / np.arange(1, size + 1))
    expected = others_relevant + (1 - others_relevant) * mean_inverse_rank
    return float(np.mean(np.where(counts > 0, expected, 0)))


def by_chance(name: str, count: int, size: int) -> float:
    """A measure's expectation for a query with `count` relevant items among `size`."""
    kind, _, cutoff = name.partition("@")
    if kind == "m":  # Of a lone partner: its percentile, or its reciprocal rank.
        return 0.5 if cutoff == "A" else expected_map(np.ones(1), size)
    depth = min(int(cutoff or size), size)
    if kind == "acc":
        return expected_accuracy(np.array([count]), size, depth)
    if kind == "p":
        return count / max(size, int(cutoff))
    # However many hits the first results hold, they lie at random among those.
    hits = np.arange(max(1, count + depth - size), min(count, depth) + 1)
    chances = [comb(count, h) * comb(size - count, depth - h) / comb(size, depth) for h in hits]
    sums = np.array([h * expected_map(np.array([h]), depth) for h in hits])
    divisor = {"map": count, "map-retrieved": hits, "map-least": min(count, depth)}[kind]
    return float(np.dot(chances, sums / np.asarray(divisor)))


def measure(name: str) -> Callable[[Array], Any]:
    """The metric of that name for one query, as a function of its relevant items' ranks."""
    if not (parts := _METRIC.fullmatch(name)):
        raise InputError(
            f"There is no metric {name!r}; choose acc@K, p@K, map, map@K, map-retrieved@K or "
            "map-least@K."
        )
    kind, depth = parts[1] or parts[2], float(parts[3] or np.inf)
    if kind == "pr":
        return _interpolated
    if kind.startswith("map"):
        return lambda ranks: _average_precision(ranks, depth, kind[4:] or "relevant")
    return lambda ranks: (ranks <= depth).sum() / depth if kind == "p" else (ranks <= depth).any()


def by_query(blocks: Iterable[tuple[Array, Array]], names: Iterable[str]) -> dict[str, Array]:
    """Each metric's value for every query, from blocks of scores and relevance."""
    measures = {name: measure(name) for name in names}
    hits = (ranks for block in blocks for ranks in _hit_ranks(*block))
    values = [[function(ranks) for function in measures.values()] for ranks in hits]
    return dict(zip(measures, map(np.array, zip(*values, strict=True)), strict=True))


def leaving_each_out(scores: Array, relevant: Array, name: str) -> Array:
    """(queries, gallery): each query's MAP, MAP@R or P@K if that one item were not there."""
    kind, _, cutoff = name.partition("@")
    depth, order = float(cutoff or np.inf), np.lexsort((relevant, -scores), axis=1)
    hits, ranks = np.take_along_axis(relevant, order, 1), np.arange(1, order.shape[1] + 1)
    counts = hits.cumsum(axis=1)
    # Hits before the item that is left out stay where they are, and those after it move up.
    staying, moving = hits & (ranks <= depth), hits & (ranks <= depth + 1)

    def before(values: Array) -> Array:
        return np.asarray(values.cumsum(axis=1) - values)

    def after(values: Array) -> Array:
        return np.asarray(values.sum(axis=1, keepdims=True) - values.cumsum(axis=1))

    found, left = before(staying) + after(moving), counts[:, -1:] - hits
    values = found / depth
    if kind != "p":
        moved = moving / np.maximum(ranks - 1, 1)
        sums = before(staying * counts / ranks) + after(moved * counts) - hits * after(moved)
        divisor = {"map": left, "map-retrieved": found, "map-least": np.minimum(left, depth)}[kind]
        values = sums / np.maximum(divisor, 1)
    np.put_along_axis(unsorted := np.empty_like(values), order, values, 1)
    return np.asarray(unsorted)


def _hit_ranks(scores: ArrayLike, relevant: ArrayLike) -> Iterator[Array]:
    """For each query, the ranks of its relevant items, from 1 and rising."""
    for values, wanted in _blocks(scores, relevant):
        for row, mask in zip(values, wanted, strict=True):
            hits, misses = np.sort(-row[mask]), np.sort(-row[~mask])
            yield np.searchsorted(misses, hits, side="right") + np.arange(1, len(hits) + 1)


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices of a table's rows, each of a bounded number of entries."""
    step = max(1, _BLOCK_ENTRIES // max(columns, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def _average_precision(ranks: Array, depth: float, denominator: str) -> float:
    found = ranks[ranks <= depth]
    counts = {"relevant": len(ranks), "retrieved": len(found), "least": min(len(ranks), depth)}
    return float((np.arange(1, len(found) + 1) / found).sum() / max(counts[denominator], 1))


def _interpolated(ranks: Array, levels: int = 11) -> Array:
    if not len(ranks):
        return np.zeros(levels)
    best = np.maximum.accumulate((np.arange(1, len(ranks) + 1) / ranks)[::-1])[::-1]
    needed = -(-np.arange(levels) * len(ranks) // max(levels - 1, 1))
    return np.asarray(best[np.maximum(needed - 1, 0)])


def _cutoff(k: int) -> int:
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}.")
    return k


def _blocks(scores: ArrayLike, relevant: ArrayLike) -> Iterator[tuple[Array, Array]]:
    values, wanted = np.asarray(scores), np.asarray(relevant)
    if values.ndim != 2 or values.shape != wanted.shape or values.size == 0:
        raise InputError(
            "Scores and relevance must both be queries by gallery, and not empty; "
            f"their shapes are {values.shape} and {wanted.shape}."
        )
    for rows in row_blocks(*values.shape):
        block = np.asarray(values[rows], np.float64)
        if not np.isfinite(block).all():
            raise InputError("The scores contain NaN or infinity, so they cannot be ranked.")
        yield block, np.asarray(wanted[rows], bool)
