"""One split of the study, from tuning to metrics. Results are plain JSON, so they can be kept."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sketchspace import metrics
from sketchspace.common.arrays import grouped_folds
from sketchspace.errors import InputError
from sketchspace.model.validation import FOLDS, cross_validate
from sketchspace.study.data import Views, held_out_rows
from sketchspace.study.rows import CHANCE, Row, Split, rows_for
from sketchspace.subspace.methods import METHODS

LAMBDAS = (0, 0.0001, 0.001, 0.01, 0.1, 1, 10, 100)
CMC_RANKS = range(1, 51)
_SAMPLE_QUERIES, _SAMPLE_RESULTS = 6, 5

Settings = dict[str, Any]


@dataclass(frozen=True)
class Protocol:
    """Everything besides the data that decides a split's results."""

    tested: int
    seed: int
    tune: bool

    def split(self, views: Views, repeat: int) -> Split:
        return Split(views, held_out_rows(views, self.tested, self.seed, repeat))


def run_split(views: Views, protocol: Protocol, repeat: int) -> dict[str, Any]:
    """Each row's `map` and `cmc` in both directions, its fit time and its settings."""
    split = protocol.split(views, repeat)
    folds = grouped_folds(split.train.groups, FOLDS, repeat) if protocol.tune else []
    inner = [Split(split.train, fold) for fold in folds]
    results = {}
    for row in rows_for(views):
        try:
            results[row.name] = _run_row(row, split, *_tuned(row, inner))
        except InputError as error:
            raise InputError(f"{row.name} cannot learn from split {repeat}: {error}") from None
    results[CHANCE] = {
        "cmc": [
            [metrics.chance_accuracy_at(o, k) for k in CMC_RANKS] for o in (split.own, split.own.T)
        ]
    }
    if split.alike is not None:
        results[CHANCE]["map"] = [
            metrics.chance_map(split.alike),
            metrics.chance_map(split.alike.T),
        ]
    return results


def run_lambdas(views: Views, protocol: Protocol, position: int) -> list[list[float]]:
    """JFSSL's MAP on the first split, for one λ1 and every λ2."""
    split, row = protocol.split(views, 0), Row("JFSSL", "JFSSL")
    return [split.maps(split.scores(row, {"l1": LAMBDAS[position], "l2": l2})[0]) for l2 in LAMBDAS]


def _run_row(row: Row, split: Split, for_map: Settings, for_ranks: Settings) -> dict[str, Any]:
    scores, seconds = split.scores(row, for_ranks)
    shown = scores[sample_queries(len(scores))]
    result = {
        "cmc": [[float(np.mean(ranks <= k)) for k in CMC_RANKS] for ranks in split.ranks(scores)],
        "seconds": seconds,
        "settings": {"acc": for_ranks, "map": for_map},
        "samples": np.argsort(-shown, axis=1)[:, :_SAMPLE_RESULTS].tolist(),
    }
    if split.alike is not None:
        result["map"] = split.maps(
            scores if for_map == for_ranks else split.scores(row, for_map)[0]
        )
    return result


def sample_queries(count: int) -> list[int]:
    """Evenly spaced test queries to show, chosen without regard to how they fare."""
    return sorted({position * count // _SAMPLE_QUERIES for position in range(_SAMPLE_QUERIES)})


def _tuned(row: Row, inner: list[Split]) -> tuple[Settings, Settings]:
    """The best settings for MAP, and for acc@K, on folds of the training rows."""
    if not inner or row.method is None:
        return {}, {}
    candidates = METHODS[row.method].candidates()
    goals = np.sum(cross_validate(partial(_goals, row), candidates, inner), axis=1)
    for_map, for_ranks = goals.argmax(axis=0)
    return candidates[for_map], candidates[for_ranks]


def _goals(row: Row, settings: Settings, fold: Split) -> tuple[float, float]:
    scores = fold.scores(row, settings)[0]
    # The mean reciprocal rank is a weighted sum of acc@K over every K.
    reciprocal = sum(float(np.mean(1 / ranks)) for ranks in fold.ranks(scores))
    return 0 if fold.alike is None else sum(fold.maps(scores)), reciprocal
