"""One split of the study, from tuning to metrics. Results are plain JSON, so they can be kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sketchspace import metrics
from sketchspace.common.arrays import grouped_folds
from sketchspace.common.types import Array
from sketchspace.model.validation import FOLDS, cross_validate
from sketchspace.study.data import Views
from sketchspace.study.rows import Row, Settings
from sketchspace.study.split import Split
from sketchspace.subspace import JFSSL
from sketchspace.subspace.methods import on_an_edge

LAMBDAS = (0, 0.0001, 0.001, 0.01, 0.1, 1, 10, 100)
CMC_RANKS = range(1, 51)
_SAMPLE_QUERIES, _SAMPLE_RESULTS = 6, 5


@dataclass(frozen=True)
class Protocol:
    """What decides a result, besides the data, the split and the method.

    `measures` are metrics by label, beyond MAP. Tuning holds out whole classes if `unseen`.
    """

    tune: bool = False
    measures: tuple[str, ...] = ()
    unseen: bool = False


def run_split(
    views: Views, protocol: Protocol, repeat: int, held_out: Array, rows: Sequence[Row]
) -> list[dict[str, Any]]:
    """Each row's metrics in both directions, its fit time and its settings; or its `error`."""
    split, results = Split(views, held_out), []
    groups = split.train.groups
    if protocol.unseen and len(np.unique(np.asarray(split.train.labels))) >= 2 * FOLDS:
        groups = np.asarray(split.train.labels)
    folds = grouped_folds(groups, FOLDS, repeat) if protocol.tune else []
    inner = [Split(split.train, fold) for fold in folds]
    for row in rows:
        try:
            results.append(_run_row(row, split, protocol, *_tuned(row, inner)))
        except (Exception, SystemExit) as error:  # One method must not cost the others' results.
            results.append({"error": f"{type(error).__name__}: {error}"})
    return results


def chance(views: Views, protocol: Protocol, held_out: Array) -> dict[str, Any]:
    """The exact expectations of a random ranking. Only MAP@R has none here."""
    split = Split(views, held_out)
    own = split.relevant_counts(split.test.groups)
    result: dict[str, Any] = {
        "cmc": [[metrics.expected_accuracy(*side, k) for k in CMC_RANKS] for side in own]
    }
    if split.test.labels is not None:
        alike = split.relevant_counts(split.test.labels)
        result["map"] = [metrics.expected_map(*side) for side in alike]
        for name in protocol.measures:
            kind, _, k = name.partition("@")
            shares = [float(counts.mean()) / max(size, int(k)) for counts, size in alike]
            result[name] = shares if kind == "p" else [np.nan, np.nan]
    return result


def run_lambdas(views: Views, held_out: Array, position: int) -> list[list[float]]:
    """JFSSL's MAP on one split, for one λ1 and every λ2."""
    split, row = Split(views, held_out), Row("JFSSL", JFSSL())
    fits = (split.embedded(row, {"l1": LAMBDAS[position], "l2": l2})[0] for l2 in LAMBDAS)
    return [split.by_label(row, embedded, ["map"])["map"] for embedded in fits]


def sample_queries(count: int) -> list[int]:
    """Evenly spaced test queries to show, chosen without regard to how they fare."""
    return sorted({position * count // _SAMPLE_QUERIES for position in range(_SAMPLE_QUERIES)})


def _run_row(
    row: Row, split: Split, protocol: Protocol, for_map: Settings, for_ranks: Settings
) -> dict[str, Any]:
    embedded, seconds = split.embedded(row, for_ranks)
    shown = row.compare(embedded[0][sample_queries(len(embedded[0]))], embedded[1])
    both = split.ranks(row, embedded)
    edges = on_an_edge(for_ranks, row.candidates) + on_an_edge(for_map, row.candidates)
    result = {
        "cmc": [[float(np.mean(ranks <= k)) for k in CMC_RANKS] for ranks in both],
        "seconds": seconds,
        "settings": {"acc": for_ranks, "map": for_map},
        "edges": sorted(set(edges)),
        "samples": np.argsort(-shown, axis=1)[:, :_SAMPLE_RESULTS].tolist(),
    }
    if split.test.labels is not None:
        embedded = embedded if for_map is for_ranks else split.embedded(row, for_map)[0]
        result |= split.by_label(row, embedded, ["map", "pr", *protocol.measures])
    return result


def _tuned(row: Row, inner: list[Split]) -> tuple[Settings, Settings]:
    """The best settings for MAP, and for acc@K, on folds of the training rows."""
    if not inner or not row.candidates:
        defaults: Settings = {}
        return defaults, defaults
    goals = np.sum(cross_validate(partial(_goals, row), row.candidates, inner), axis=1)
    for_map, for_ranks = goals.argmax(axis=0)
    if inner[0].test.labels is None:
        for_map = for_ranks
    return row.candidates[for_map], row.candidates[for_ranks]


def _goals(row: Row, settings: Settings, fold: Split) -> tuple[float, float]:
    embedded = fold.embedded(row, settings)[0]
    # The mean reciprocal rank is a weighted sum of acc@K over every K.
    reciprocal = sum(float(np.mean(1 / ranks)) for ranks in fold.ranks(row, embedded))
    if fold.test.labels is None:
        return 0, reciprocal
    return sum(fold.by_label(row, embedded, ["map"])["map"]), reciprocal
