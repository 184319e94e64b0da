"""A finished study's numbers, and the statistics on them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import stats

from sketchspace.common.types import Array
from sketchspace.study.rows import CHANCE


@dataclass(frozen=True)
class Results:
    """`run_split` and `run_lambdas` outputs. Direction 0 has the first view as its queries."""

    splits: list[dict[str, Any]]
    lambdas: list[list[list[float]]]
    sides: tuple[str, str]
    tested: int
    trained: int
    measures: tuple[str, ...] = ()
    baseline: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def methods(self) -> list[str]:
        return list(self.splits[0])

    @property
    def metrics(self) -> list[str]:
        """The first is the one that the tables and tests lead with."""
        return ["map"] * ("map" in self.splits[0][CHANCE]) + [*self.measures, "acc@1", "acc@10"]

    @property
    def directions(self) -> list[str]:
        return ["{}_to_{}".format(*self.sides), "{1}_to_{0}".format(*self.sides)]

    @property
    def titles(self) -> list[str]:
        first, second = (side.upper() if len(side) == 1 else side for side in self.sides)
        return [f"{first.title()} queries {second}", f"{second.title()} queries {first}"]

    def curves(self, method: str, direction: int) -> Array:
        """acc@K, (splits, K)."""
        return np.array([split[method]["cmc"][direction] for split in self.splits])

    def values(self, method: str, direction: int, metric: str) -> Array:
        """One value a split."""
        if not metric.startswith("acc@"):
            return np.array([split[method][metric][direction] for split in self.splits])
        return self.curves(method, direction)[:, int(metric.removeprefix("acc@")) - 1]

    def best(self, metric: str) -> str:
        """The row with the highest mean over both directions."""
        return max(
            self.methods, key=lambda m: sum(self.values(m, d, metric).mean() for d in (0, 1))
        )

    def against(self, metric: str) -> str:
        """The row that the others are tested against."""
        return self.baseline or self.best(metric)

    def p_values(self, metric: str, direction: int) -> dict[str, list[float]]:
        """For each other row: the t-test and the corrected test, then both after Holm's correction.

        Chance is no method, so it does not enlarge the family of tests.
        """
        base = self.values(self.against(metric), direction, metric)
        others = [method for method in self.methods if method != self.against(metric)]
        pairs = [(base, self.values(method, direction, metric)) for method in others]
        ratio = self.tested / self.trained
        raw = np.array([[student_p(*pair), corrected_p(*pair, ratio)] for pair in pairs])
        adjusted, family = raw.copy(), np.array(others) != CHANCE
        adjusted[family] = np.column_stack([holm(column) for column in raw[family].T])
        return dict(zip(others, np.hstack([raw, adjusted]).tolist(), strict=True))

    def means(self) -> dict[str, dict[str, dict[str, float]]]:
        return {
            name: {
                method: {m: float(self.values(method, direction, m).mean()) for m in self.metrics}
                for method in self.methods
            }
            for direction, name in enumerate(self.directions)
        }


def student_p(first: Array, second: Array) -> float:
    """The paper's test: two independent samples of equal size and variance."""
    size = len(first)
    if size < 2:
        return np.nan
    variance = (first.var(ddof=1) + second.var(ddof=1)) / size
    return _two_sided(first.mean() - second.mean(), variance, 2 * size - 2)


def corrected_p(first: Array, second: Array, test_to_train: float) -> float:
    """Nadeau and Bengio's paired test, which allows for splits that share most of their rows."""
    gaps = first - second
    if len(gaps) < 2:
        return np.nan
    return _two_sided(
        gaps.mean(), (1 / len(gaps) + test_to_train) * gaps.var(ddof=1), len(gaps) - 1
    )


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment, which bounds the chance of any false finding in the family."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])


def _two_sided(gap: float, variance: float, freedom: int) -> float:
    if variance == 0:
        return float(gap == 0)
    return float(2 * stats.t.sf(abs(gap) / np.sqrt(variance), freedom))
