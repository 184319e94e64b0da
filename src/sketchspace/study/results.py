"""A finished study's results, by method, direction and metric."""

from collections import defaultdict
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.study.protocol import Result, Study, runs
from sketchspace.study.rows import CHANCE
from sketchspace.study.statistics import Estimate

BOTH = 2
"""As a direction, the mean of the two."""


class Results:
    """Each split's results by row. Direction 0 has the first view as its queries.

    `rows` lacks Chance. `tested` and `trained` are a split's mean numbers of groups. The first of
    `metrics` is the one that the tables and tests lead with.
    """

    def __init__(
        self,
        study: Study,
        splits: list[dict[str, Result]],
        sides: tuple[str, str] = ("a", "b"),
        baseline: str | None = None,
    ) -> None:
        self.study, self.splits, self.methods = study, splits, list(splits[0])
        self.rows = {row.name: row for row in study.rows if row.name in self.methods}
        self.baseline = baseline if baseline in self.methods else None
        self.tested, self.trained = (
            round(np.mean([len(np.unique(study.views.groups[rows])) for rows in masks]))
            for masks in (map(study.views.tested, study.masks), map(np.invert, study.masks))
        )
        self.left_out = sum(map(study.left_out, range(len(splits))))
        by_label = [] if study.views.labels is None else ["map", *study.measures]
        self.metrics = [*by_label, "acc@1", "acc@10"]
        self.main_metrics = self.metrics[:-1] if by_label else self.metrics
        self.directions = ["{}_to_{}".format(*sides), "{1}_to_{0}".format(*sides)]
        a, b = (side.upper() if len(side) == 1 else side for side in sides)
        pairs = ((x.capitalize() if x.islower() else x, y) for x, y in ((a, b), (b, a)))
        self.titles = [*(f"{x} queries {y}" for x, y in pairs), "Mean of both"]

    def runs(self, method: str) -> list[Result]:
        """On every split and with every seed."""
        return [run for split in self.splits for run in runs(split[method])]

    def values(self, method: str, direction: int, metric: str) -> Array:
        """For each split, the mean over its seeds. `cmc` and `pr` give a curve a split."""
        found = ([value(r, direction, metric) for r in runs(s[method])] for s in self.splits)
        return np.array([each[0] if len(each) == 1 else np.mean(each, axis=0) for each in found])

    def samples(self, method: str, direction: int, metric: str) -> Array:
        """What a spread is taken over: the splits or, if there is one, its seeds."""
        if self.study.single:
            return np.array([value(run, direction, metric) for run in self.runs(method)])
        return self.values(method, direction, metric)

    def estimate(self, method: str, direction: int, metric: str) -> Estimate:
        """On a single split. Chance is exact."""
        values = self.samples(method, direction, metric)
        if method == CHANCE:
            return Estimate(values, np.zeros((1, self.tested)))
        sides = (0, 1) if direction == BOTH else (direction,)
        shares = [[run["shares"][side][metric] for side in sides] for run in self.runs(method)]
        return Estimate(values, np.mean(shares, axis=1))

    def class_means(self, method: str, direction: int) -> dict[str, float]:
        """AP by class, over the splits that test it; empty if a piece is too old to hold that."""
        found = defaultdict(list)
        for run in self.runs(method):
            if "classes" not in run:
                return {}
            for name, mean in run["classes"][direction].items():
                found[name].append(mean)
        return {name: float(np.mean(means)) for name, means in found.items()}

    def has_two_models(self, method: str) -> bool:
        """Whether tuning ever chose other settings for MAP than for acc@K."""
        chosen = (run["settings"] for run in self.runs(method) if "settings" in run)
        return any(settings["map"] != settings["acc"] for settings in chosen)

    def caveats(self) -> list[str]:
        note = f"Test rows left out, since training has the same photo or row: {self.left_out}."
        return [note] if self.left_out else []

    def best(self, metric: str) -> str:
        """The row with the highest mean over both directions."""
        return max(self.methods, key=lambda method: self.values(method, BOTH, metric).mean())

    def means(self) -> dict[str, dict[str, dict[str, float]]]:
        return {
            name: {
                method: {m: float(self.values(method, direction, m).mean()) for m in self.metrics}
                for method in self.methods
            }
            for direction, name in enumerate(self.directions)
        }


def value(run: Result, direction: int, metric: str) -> Any:
    if direction == BOTH:
        return (value(run, 0, metric) + value(run, 1, metric)) / 2
    if metric.startswith("acc@"):
        return run["cmc"][direction][int(metric.removeprefix("acc@")) - 1]
    return run[metric][direction]
