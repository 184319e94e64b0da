"""Running the study's methods on one split, from tuning to metrics. Results are plain JSON."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from sketchspace.common.arrays import grouped_folds
from sketchspace.common.types import Array
from sketchspace.model.validation import FOLDS, cross_validate
from sketchspace.study import retrievals
from sketchspace.study.data import Views
from sketchspace.study.rows import Row
from sketchspace.study.scoring import Fit, Split
from sketchspace.subspace import JFSSL
from sketchspace.subspace.external import Settings, seed_settings, seeded, with_seed
from sketchspace.subspace.methods import METHODS, on_an_edge

LAMBDAS = (0, 0.0001, 0.001, 0.01, 0.1, 1, 10, 100)
GOALS = ("map", "acc")
_SEEDS_ON_ONE_SPLIT = 5

Result: TypeAlias = dict[str, Any]
"""A row's run on a split, or its `error`. The runs with further seeds are its `others`."""


@dataclass(frozen=True)
class Study:
    """All that decides the results. Each of `masks` marks the rows that a split holds out.

    `measures` are those beyond MAP, acc@1 and acc@10. Tuning holds out whole classes if
    `unseen`, and serves one `goal`, or else each with a model of its own.
    """

    views: Views
    rows: Sequence[Row]
    masks: Sequence[Array]
    tune: bool = False
    measures: tuple[str, ...] = ()
    unseen: bool = False
    goal: str | None = None
    seed: int = 0
    seeds: int | None = None

    @property
    def single(self) -> bool:
        """On a single split, a result's uncertainty comes from each photo's `shares` in it."""
        return len(self.masks) == 1

    def split(self, repeat: int, views: Views | None = None) -> Split:
        return Split(
            views or self.views, ~self.masks[repeat], self.views.tested(self.masks[repeat])
        )

    def left_out(self, repeat: int) -> int:
        """How many of a split's held-out rows are not tested."""
        return int(self.masks[repeat].sum() - self.views.tested(self.masks[repeat]).sum())

    def seeds_for(self, row: Row) -> int:
        """Ours are never random, and a seed that the user fixed stays unless `seeds` is given."""
        if not row.is_own:
            return 1
        is_fixed = any(value is not None for value in seed_settings(row.estimator).values())
        return self.seeds or (_SEEDS_ON_ONE_SPLIT if self.single and not is_fixed else 1)

    def is_finished(self, row: Row, result: Result) -> bool:
        return "error" in result or "steady" in result or len(runs(result)) >= self.seeds_for(row)


def runs(result: Result) -> list[Result]:
    return [result, *result.get("others", ())] if result else []


def run_split(
    study: Study,
    repeat: int,
    begun: Mapping[str, Result],
    on_result: Callable[[Row, int, Result], object] | None = None,
) -> list[Result]:
    """Each row's result, going on from any that is `begun`. `on_result` gets every run."""
    results, prepared = [], dict[int, tuple[Split, list[Split]]]()
    for row in study.rows:
        if id(row.views) not in prepared:
            prepared = {id(row.views): _with_folds(study, study.split(repeat, row.views), repeat)}
        split, inner = prepared[id(row.views)]
        result = begun.get(row.name, {})
        while not study.is_finished(row, result):
            seed = _seed(study.seed, row.name, repeat, len(runs(result)))
            work = partial(_run, study, row, split, inner, seed, override=bool(result))
            try:
                result = _joined(result, seeded(seed, work) if row.is_own else work())
            except (Exception, SystemExit) as error:  # It must not cost the others' results.
                result = {"error": f"{type(error).__name__}: {error}"}
            if on_result:
                on_result(row, repeat, result)
        results.append(result)
    return results


def chance(study: Study, repeat: int) -> Result:
    split = study.split(repeat)
    return _paired(split.chance(side, study.measures) for side in (0, 1))


def run_lambdas(study: Study, l1: float) -> list[list[float]]:
    """JFSSL's MAP on the first split, for one λ1 and every λ2."""
    split = study.split(0)
    return [split.maps(split.fit(Row("JFSSL"), JFSSL(l1=l1, l2=l2))) for l2 in LAMBDAS]


def _with_folds(study: Study, split: Split, repeat: int) -> tuple[Split, list[Split]]:
    groups = split.train.groups
    if study.unseen and len(np.unique(np.asarray(split.train.labels))) >= 2 * FOLDS:
        groups = np.asarray(split.train.labels)
    folds = grouped_folds(groups, FOLDS, repeat) if study.tune else []
    return split, [Split(split.train, ~fold, fold) for fold in folds]


def _seed(*parts: object) -> int:
    """From the row's name, so that it is the same whatever other rows there are."""
    return int.from_bytes(hashlib.sha256(" ".join(map(ascii, parts)).encode()).digest()[:4]) >> 2


def _joined(result: Result, run: Result) -> Result:
    """A method whose second seed changes nothing is `steady`, and needs no more."""
    if not result:
        return run
    if "others" not in result and result["digest"] == run["digest"]:
        return result | {"steady": True}
    return result | {"others": [*result.get("others", ()), run]}


def _paired(directions: Iterable[Result]) -> Result:
    """Each measure as a pair, for the two directions."""
    forward, back = directions
    return {name: [forward[name], back.get(name)] for name in forward}


def _run(
    study: Study, row: Row, split: Split, inner: list[Split], seed: int, override: bool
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

    def goals(settings: Settings, fold: Split) -> tuple[float, float]:
        fit = fitted(fold, settings)
        # The mean reciprocal rank is a weighted sum of acc@K over every K.
        both = zip(fold.protocols, fit.rankings, strict=True)
        reciprocal = sum(float(np.mean(1 / each.ranks(ranking.whole))) for each, ranking in both)
        return 0 if fold.test.labels is None else sum(fold.maps(fit)), reciprocal

    chosen = dict.fromkeys(("acc", "map"), Settings())
    if inner and row.candidates:
        scores = np.sum(cross_validate(goals, row.candidates, inner), axis=1)
        best = dict(zip(GOALS, scores.argmax(axis=0), strict=True))
        only = "acc" if split.test.labels is None else study.goal
        chosen = {goal: row.candidates[best[only or goal]] for goal in chosen}
    if row.searches:
        by_rank, training = split.search()
        tried = METHODS[training["method"]].candidates() * bool(training["cv"])
        result |= {"searched": tried, "fits": len(tried) * FOLDS + 1}
    else:
        by_rank = fitted(split, chosen["acc"])
    by_label = by_rank if chosen["map"] is chosen["acc"] else fitted(split, chosen["map"])
    edges = {edge for settings in chosen.values() for edge in on_an_edge(settings, row.candidates)}
    result |= {"seconds": by_rank.seconds, "settings": chosen, "edges": sorted(edges)}
    if row.is_own:
        views = (*by_rank.embedded, *by_label.embedded)
        result["digest"] = hashlib.sha256(b"".join(view.tobytes() for view in views)).hexdigest()
    result |= _paired(
        split.measured(side, by_rank, by_label, study.measures, study.single) for side in (0, 1)
    )
    return result | {"samples": retrievals.samples(split.protocols[0], by_rank.rankings[0].whole)}
