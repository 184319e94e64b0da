"""A finished study's numbers, and the statistics on them."""

from dataclasses import dataclass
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

    @property
    def methods(self) -> list[str]:
        return list(self.splits[0])

    @property
    def metrics(self) -> list[str]:
        """The first is the one that the tables and tests lead with."""
        return ["map"] * ("map" in self.splits[0][CHANCE]) + ["acc@1", "acc@10"]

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
        if metric == "map":
            return np.array([split[method]["map"][direction] for split in self.splits])
        return self.curves(method, direction)[:, int(metric.removeprefix("acc@")) - 1]

    def best(self, metric: str) -> str:
        """The row with the highest mean over both directions."""
        return max(
            self.methods, key=lambda m: sum(self.values(m, d, metric).mean() for d in (0, 1))
        )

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


def _two_sided(gap: float, variance: float, freedom: int) -> float:
    if variance == 0:
        return float(gap == 0)
    return float(2 * stats.t.sf(abs(gap) / np.sqrt(variance), freedom))
