"""Running the study's methods on one split, from tuning to metrics. Results are plain JSON."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from sketchspace import metrics
from sketchspace.common.arrays import grouped_folds
from sketchspace.common.types import Array
from sketchspace.model.validation import FOLDS, cross_validate
from sketchspace.study.data import Views
from sketchspace.study.rows import Row
from sketchspace.study.scoring import DIRECTIONS, Fit, Split
from sketchspace.subspace import JFSSL
from sketchspace.subspace.loading import Settings
from sketchspace.subspace.methods import on_an_edge
from sketchspace.subspace.seeding import seed_settings, seeded, with_seed

LAMBDAS = (0, 0.0001, 0.001, 0.01, 0.1, 1, 10, 100)
CMC_RANKS = range(1, 51)
GOALS = ("map", "acc")
_SEEDS_ON_ONE_SPLIT = 5
_SAMPLE_QUERIES, _SAMPLE_RESULTS = 6, 5

Result: TypeAlias = dict[str, Any]
"""A row's run on a split, or its `error`. The runs with further seeds are its `others`."""

Fitter: TypeAlias = Callable[[Split, Settings], Fit]


@dataclass(frozen=True)
class Protocol:
    """What decides a result, besides the data, the split and the method.

    `measures` are metrics by label, beyond MAP. Tuning holds out whole classes if `unseen`, and
    serves one `goal`, or else each with a model of its own. On a `single` split, a result also
    holds each photo's `shares` in its means, from which their uncertainty comes.
    """

    tune: bool = False
    measures: tuple[str, ...] = ()
    unseen: bool = False
    goal: str | None = None
    single: bool = False
    seed: int = 0
    seeds: int | None = None

    def seeds_for(self, row: Row) -> int:
        """Ours are never random, and a seed that the user fixed stays unless `seeds` is given."""
        if not row.is_own:
            return 1
        is_fixed = any(value is not None for value in seed_settings(row.estimator).values())
        return self.seeds or (_SEEDS_ON_ONE_SPLIT if self.single and not is_fixed else 1)

    def is_finished(self, row: Row, result: Result | None) -> bool:
        if result is None:
            return False
        return "error" in result or result.get("steady") or len(runs(result)) >= self.seeds_for(row)


def runs(result: Result) -> list[Result]:
    return [result, *result.get("others", ())]


def run_split(
    views: Views,
    protocol: Protocol,
    repeat: int,
    held_out: Array,
    rows: Sequence[Row],
    begun: Mapping[str, Result] | None = None,
    on_result: Callable[[Row, int, Result], object] | None = None,
) -> list[Result]:
    """Each row's result, going on from any that is `begun`. `on_result` gets every run."""
    split, results = Split(views, held_out), []
    groups = split.train.groups
    if protocol.unseen and len(np.unique(np.asarray(split.train.labels))) >= 2 * FOLDS:
        groups = np.asarray(split.train.labels)
    folds = grouped_folds(groups, FOLDS, repeat) if protocol.tune else []
    inner = [Split(split.train, fold) for fold in folds]
    for row in rows:
        result = (begun or {}).get(row.name)
        while result is None or not protocol.is_finished(row, result):
            number = len(runs(result)) if result else 0
            seed = _seed(protocol.seed, row.name, repeat, number)
            work = partial(_run, row, split, inner, protocol, seed, override=number > 0)
            try:
                result = _joined(result, seeded(seed, work) if row.is_own else work())
            except (Exception, SystemExit) as error:  # It must not cost the others' results.
                result = {"error": f"{type(error).__name__}: {error}"}
            if on_result:
                on_result(row, repeat, result)
        results.append(result)
    return results


def chance(views: Views, protocol: Protocol, held_out: Array) -> Result:
    """The exact expectations of a random ranking. Only MAP@R has none here."""
    split = Split(views, held_out)
    own = [split.partner_counts(direction) for direction in DIRECTIONS]
    result: Result = {
        "cmc": [[metrics.expected_accuracy(*side, k) for k in CMC_RANKS] for side in own]
    }
    if split.test.labels is not None:
        relevant = [split.relevant_counts(direction) for direction in DIRECTIONS]
        result["map"] = [metrics.expected_map(*side) for side in relevant]
        for name in protocol.measures:
            kind, _, k = name.partition("@")
            shares = [float(counts.mean()) / max(size, int(k)) for counts, size in relevant]
            result[name] = shares if kind == "p" else [np.nan, np.nan]
    return result


def run_lambdas(views: Views, held_out: Array, position: int) -> list[list[float]]:
    """JFSSL's MAP on one split, for one λ1 and every λ2."""
    split, row = Split(views, held_out), Row("JFSSL", JFSSL())
    fits = (split.fit(row, JFSSL(l1=LAMBDAS[position], l2=l2)) for l2 in LAMBDAS)
    return [_maps(split, row, fit) for fit in fits]


def sample_queries(count: int) -> list[int]:
    """Evenly spaced test queries to show, chosen without regard to how they fare."""
    return sorted({position * count // _SAMPLE_QUERIES for position in range(_SAMPLE_QUERIES)})


def _seed(*parts: object) -> int:
    """From the row's name, so that it is the same whatever other rows there are."""
    return int.from_bytes(hashlib.sha256(" ".join(map(ascii, parts)).encode()).digest()[:4]) >> 2


def _joined(result: Result | None, run: Result) -> Result:
    """A method whose second seed changes nothing is `steady`, and needs no more."""
    if result is None:
        return run
    if "others" not in result and result["digest"] == run["digest"]:
        return result | {"steady": True}
    return result | {"others": [*result.get("others", ()), run]}


def _run(
    row: Row, split: Split, inner: list[Split], protocol: Protocol, seed: int, override: bool
) -> Result:
    """Tuning is part of each run, so that its luck shows in the spread between seeds."""
    result: Result = {"fits": 0}

    def fitted(rows: Split, settings: Settings) -> Fit:
        estimator = None if row.estimator is None else row.made(settings)
        fit = rows.fit(row, with_seed(estimator, seed, override) if row.is_own else estimator)
        result["fits"] += estimator is not None
        if searched := getattr(estimator, "cv_results_", {}).get("params"):
            result["searched"] = searched
            result["fits"] += len(searched) * getattr(estimator, "n_splits_", 1)
        return fit

    chosen = _tuned(row, fitted, inner, protocol.goal)
    by_rank = by_label = fitted(split, chosen["acc"])
    if chosen["map"] is not chosen["acc"]:
        by_label = fitted(split, chosen["map"])
    edges = {edge for settings in chosen.values() for edge in on_an_edge(settings, row.candidates)}
    result |= {"seconds": by_rank.seconds, "settings": chosen, "edges": sorted(edges)}
    if row.is_own:
        views = (*by_rank.embedded, *by_label.embedded)
        result["digest"] = hashlib.sha256(b"".join(view.tobytes() for view in views)).hexdigest()
    return result | _measured(row, split, protocol, by_rank, by_label)


def _measured(row: Row, split: Split, protocol: Protocol, by_rank: Fit, by_label: Fit) -> Result:
    """Each measure is a pair, for the two directions."""
    sides: list[Result] = []
    for direction in DIRECTIONS:
        ranks = split.ranks(row, by_rank, direction)
        side: Result = {"cmc": [float(np.mean(ranks <= k)) for k in CMC_RANKS]}
        values: dict[str, Array] = {f"acc@{k}": ranks <= k for k in (1, 10)}
        if split.test.labels is not None:
            names = ["map", *protocol.measures, "pr"]
            found = dict(zip(names, split.by_label(row, by_label, direction, names), strict=True))
            side |= {name: each.mean(axis=0).tolist() for name, each in found.items()}
            side["classes"] = split.class_means(direction, found["map"])
            values |= {name: found[name] for name in names[:-1]}
        if protocol.single:
            side["shares"] = {}
            for name, each in values.items():
                shares = split.query_shares(direction, each)
                if not name.startswith("acc@"):
                    shares += split.gallery_shares(row, by_label, direction, name)
                side["shares"][name] = shares.tolist()
        sides.append(side)
    queries, gallery = by_rank.embedded
    shown = row.compare(queries[sample_queries(len(queries))], gallery)
    samples = np.argsort(-shown, axis=1)[:, :_SAMPLE_RESULTS].tolist()
    return {name: [side[name] for side in sides] for name in sides[0]} | {"samples": samples}


def _tuned(row: Row, fitted: Fitter, inner: list[Split], only: str | None) -> dict[str, Settings]:
    """The best settings for each of `GOALS`, on folds of the training rows."""
    if not inner or not row.candidates:
        return {"acc": (defaults := dict[str, Any]()), "map": defaults}
    scores = np.sum(cross_validate(partial(_goals, row, fitted), row.candidates, inner), axis=1)
    best = dict(zip(GOALS, scores.argmax(axis=0), strict=True))
    only = "acc" if inner[0].test.labels is None else only
    return {goal: row.candidates[best[only or goal]] for goal in ("acc", "map")}


def _goals(row: Row, fitted: Fitter, settings: Settings, fold: Split) -> tuple[float, float]:
    fit = fitted(fold, settings)
    # The mean reciprocal rank is a weighted sum of acc@K over every K.
    reciprocal = sum(float(np.mean(1 / fold.ranks(row, fit, side))) for side in DIRECTIONS)
    return 0 if fold.test.labels is None else sum(_maps(fold, row, fit)), reciprocal


def _maps(split: Split, row: Row, fit: Fit) -> list[float]:
    return [float(split.by_label(row, fit, side, ["map"])[0].mean()) for side in DIRECTIONS]
