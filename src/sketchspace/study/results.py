"""A finished study's results, by method, direction and metric."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.study.protocol import Protocol, Result, runs
from sketchspace.study.rows import CHANCE, Row
from sketchspace.study.statistics import Estimate

BOTH = 2
"""As a direction, the mean of the two."""


@dataclass(frozen=True)
class Results:
    """Each split's results by row. Direction 0 has the first view as its queries.

    `rows` lacks Chance. `tested` and `trained` count groups.
    """

    splits: list[dict[str, Result]]
    rows: Mapping[str, Row]
    protocol: Protocol
    sides: tuple[str, str]
    tested: int
    trained: int
    baseline: str | None

    @property
    def methods(self) -> list[str]:
        return list(self.splits[0])

    @property
    def metrics(self) -> list[str]:
        """The first is the one that the tables and tests lead with."""
        by_label = ["map", *self.protocol.measures] if "map" in self.splits[0][CHANCE] else []
        return [*by_label, "acc@1", "acc@10"]

    @property
    def main_metrics(self) -> list[str]:
        return self.metrics[:-1] if "map" in self.metrics else self.metrics

    @property
    def directions(self) -> list[str]:
        return ["{}_to_{}".format(*self.sides), "{1}_to_{0}".format(*self.sides)]

    @property
    def titles(self) -> list[str]:
        """Of each direction, and of `BOTH`."""
        a, b = (side.upper() if len(side) == 1 else side for side in self.sides)
        pairs = ((x.capitalize() if x.islower() else x, y) for x, y in ((a, b), (b, a)))
        return [*(f"{x} queries {y}" for x, y in pairs), "Mean of both"]

    def runs(self, method: str) -> list[Result]:
        """On every split and with every seed."""
        return [run for split in self.splits for run in runs(split[method])]

    def values(self, method: str, direction: int, metric: str) -> Array:
        """For each split, the mean over its seeds. `cmc` and `pr` give a curve a split."""
        found = ([value(r, direction, metric) for r in runs(s[method])] for s in self.splits)
        return np.array([each[0] if len(each) == 1 else np.mean(each, axis=0) for each in found])

    def samples(self, method: str, direction: int, metric: str) -> Array:
        """What a spread is taken over: the splits or, if there is one, its seeds."""
        if self.protocol.single:
            return np.array([value(run, direction, metric) for run in self.runs(method)])
        return self.values(method, direction, metric)

    def estimate(self, method: str, direction: int, metric: str) -> Estimate:
        """On a single split. Chance is exact."""
        values, sides = self.samples(method, direction, metric), _sides(direction)
        if method == CHANCE:
            return Estimate(values, np.zeros((1, self.tested)))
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


def _sides(direction: int) -> tuple[int, ...]:
    return (0, 1) if direction == BOTH else (direction,)
