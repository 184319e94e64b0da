"""Significance tests between a study's methods, corrected for multiple comparisons."""

from functools import cached_property
from itertools import combinations, product

import numpy as np

from sketchspace.study import statistics
from sketchspace.study.results import BOTH, Results
from sketchspace.study.rows import CHANCE
from sketchspace.study.statistics import FEWEST_PHOTOS, FEWEST_SEEDS, FEWEST_SPLITS, LEVEL, holm

Column = tuple[int, str]
"""A direction and a metric."""


class Comparisons:
    """Every row against the baseline or else the best row, in each column of the main table."""

    def __init__(self, results: Results) -> None:
        self._results, self._single = results, results.study.single
        every = product((0, 1, BOTH), results.main_metrics)
        self.columns: list[Column] = [(side, m) for side, m in every if side in results.sides(m)]
        self.against = {m: results.baseline or results.best(m) for m in results.main_metrics}
        self.test_names = ["paired"] if self._single else ["t-test", "corrected"]
        self._unsure = [m for m in results.rows if self._single and self._lacks_seeds(m)]
        # The best row is picked from the data, so any pair might have been the one compared.
        pairs = combinations(results.methods, 2)
        self._pairs = [pair for pair in pairs if results.baseline in (None, *pair)]
        self._tests = {
            (frozenset(pair), column): p_values
            for column in self.columns
            for pair, p_values in zip(self._pairs, self._tested(column), strict=True)
        }
        whole = holm(np.array([p_values[-1] for p_values in self._tests.values()]))
        self._whole = dict(zip(self._tests, whole.tolist(), strict=True))
        self.count = int(np.count_nonzero(~np.isnan(whole)))

    def p_values(self, column: Column) -> dict[str, list[float]]:
        """For each other row: each test, each with Holm over the column, and Holm over the table.

        Chance is no method, so it does not enlarge a column's family.
        """
        base = self.against[column[1]]
        keys = {m: (frozenset((m, base)), column) for m in self._results.methods if m != base}
        raw = np.array([self._tests[key] for key in keys.values()])
        adjusted, family = raw.copy(), np.array(list(keys)) != CHANCE
        adjusted[family] = np.column_stack([holm(test) for test in raw[family].T])
        whole = [self._whole[key] for key in keys.values()]
        return dict(zip(keys, np.column_stack([raw, adjusted, whole]).tolist(), strict=True))

    def significant(self, column: Column) -> list[str]:
        return [method for method, found in self.p_values(column).items() if found[-1] < LEVEL]

    @cached_property
    def intervals(self) -> dict[tuple[str, Column], list[float]]:
        """On a single split that is large enough."""
        results = self._results
        if not self._single or results.tested < FEWEST_PHOTOS:
            return {}
        cells = list(product(results.rows, self.columns))
        estimates = [results.estimate(method, *column) for method, column in cells]
        ends = statistics.intervals(estimates, results.study.seed)
        return dict(zip(cells, ends.tolist(), strict=True))

    def notes(self) -> list[str]:
        """Why there is no claim."""
        splits, photos = len(self._results.splits), self._results.tested
        if 1 < splits < FEWEST_SPLITS:
            return [f"No difference is tested: that takes {FEWEST_SPLITS} splits, not {splits}."]
        if self._single and photos < FEWEST_PHOTOS:
            return [
                f"No difference is tested: that takes {FEWEST_PHOTOS} test items, not {photos}."
            ]
        return [
            f"{method} may owe its result to its seed: testing it takes {FEWEST_SEEDS} seeds."
            for method in self._unsure
        ]

    def _lacks_seeds(self, method: str) -> bool:
        runs = self._results.runs(method)
        is_steady = not self._results.rows[method].is_own or runs[0].get("steady")
        return not is_steady and len(runs) < FEWEST_SEEDS

    def _tested(self, column: Column) -> list[list[float]]:
        results = self._results
        if self._single:
            found = {method: results.estimate(method, *column) for method in results.methods}
            return [
                [np.nan if {a, b} & {*self._unsure} else statistics.paired_p(found[a], found[b])]
                for a, b in self._pairs
            ]
        values = {method: results.values(method, *column) for method in results.methods}
        ratio = results.tested / results.trained
        pairs = ((values[a], values[b]) for a, b in self._pairs)
        return [[statistics.student_p(*p), statistics.corrected_p(*p, ratio)] for p in pairs]
