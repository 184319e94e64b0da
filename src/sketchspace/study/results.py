"""A finished study's results, by method, direction and metric."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.model.protocol import ON_THE_FLY
from sketchspace.study.formatting import metric_title
from sketchspace.study.protocol import Result, Study, runs
from sketchspace.study.rows import CHANCE
from sketchspace.study.statistics import Estimate

BOTH = 2
"""As a direction, the mean of the two."""
DIRECTIONS = ("sketch_to_photo", "photo_to_sketch")


class Results:
    """Each split's results by row. Direction 0 has the first view as its queries.

    `rows` lacks Chance. `tested` and `trained` are a split's mean numbers of groups. The main table
    has the `main_metrics` in the directions `shown`, and the figures and tests lead with the first.
    """

    def __init__(
        self,
        study: Study,
        splits: list[dict[str, Result]],
        sides: tuple[str, str] = ("a", "b"),
        baseline: str | None = None,
        asked: Sequence[str] = (),
        shown: Sequence[int] = (0, 1),
    ) -> None:
        self.study, self.splits, self.methods = study, splits, list(splits[0])
        self.rows = {row.name: row for row in study.rows if row.name in self.methods}
        self.baseline = baseline if baseline in self.methods else None
        self.tested, self.trained = (
            round(np.mean([len(np.unique(study.views.groups[rows])) for rows in masks]))
            for masks in (map(study.views.tested, study.masks), map(np.invert, study.masks))
        )
        self.left_out = sum(map(study.left_out, range(len(splits))))
        self.shown, self._asked = shown, asked
        self._lacking = {
            (side, name): why
            for split, side in product(splits, shown)
            for name, why in split[CHANCE]["lacking"][side].items()
        }
        self._always = [*["map"] * (study.views.labels is not None), "acc@1", "acc@10"]
        self.metrics = [*self._always[:-2], *study.measures, "acc@1", "acc@10"]
        first, usual = (
            [name for name in names if self.sides(name)] for names in (asked, self._always[:2])
        )
        self.main_metrics = (first or usual) + [n for n in study.measures if n in ON_THE_FLY]
        self.directions = ["{}_to_{}".format(*sides), "{1}_to_{0}".format(*sides)]
        a, b = (side.upper() if len(side) == 1 else side for side in sides)
        pairs = ((x.capitalize() if x.islower() else x, y) for x, y in ((a, b), (b, a)))
        self.titles = [*(f"{x} queries {y}" for x, y in pairs), "Mean of both"]

    def sides(self, metric: str) -> list[int]:
        """The directions in which it is shown and means something; then `BOTH`, if that is two."""
        sides = [side for side in self.shown if (side, metric) not in self._lacking]
        sides = [side for side in sides if not (side and metric in ON_THE_FLY)]
        return sides + [BOTH] * (len(sides) == 2)

    def recorded(self, direction: int) -> list[str]:
        """Programs may count on MAP, acc@1 and acc@10, even where no table shows them."""
        return [m for m in self.metrics if m in self._always or direction in self.sides(m)]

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
        return [note] * bool(self.left_out) + without_meaning(
            self._lacking, self._asked, self.directions
        )

    def best(self, metric: str) -> str:
        """The row with the highest mean over its directions."""
        side = self.sides(metric)[-1]
        return max(self.methods, key=lambda method: self.values(method, side, metric).mean())

    def means(self) -> dict[str, dict[str, dict[str, float]]]:
        return {
            self.directions[side]: {
                method: {m: float(self.values(method, side, m).mean()) for m in self.recorded(side)}
                for method in self.methods
            }
            for side in self.shown
        }


def shown_sides(direction: str | None, names: Sequence[str], partial: bool) -> list[int]:
    """The direction of that name, or both."""
    if direction is not None and direction not in names:
        raise InputError(f"The direction is {' or '.join(names)}, not {direction}.")
    if partial and direction == names[1]:
        raise InputError(f"--partial ranks photos for sketches, so it needs {names[0]}.")
    return [side for side, name in enumerate(names) if direction in (None, name)]


def without_meaning(
    lacking: Mapping[tuple[int, str], str], asked: Sequence[str], directions: Sequence[str]
) -> list[str]:
    """A note for each measure that was asked for in vain."""
    return [
        f"{metric_title(name)} is left out for {directions[side].replace('_', ' ')}: {why}."
        for (side, name), why in lacking.items()
        if name in asked
    ]


def value(run: Result, direction: int, metric: str) -> Any:
    if direction == BOTH:
        return (value(run, 0, metric) + value(run, 1, metric)) / 2
    if metric.startswith("acc@") and metric not in run:
        return run["cmc"][direction][int(metric.removeprefix("acc@")) - 1]
    return run[metric][direction]
