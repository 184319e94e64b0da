"""How often the study marks a difference between two methods that are equally good.

Usage: python -m benchmarks.false_stars [TRIALS]

Each trial draws new data, in which the two methods read different halves of the features, or add
noise of their own. It goes through the study's own splits, seeds, measures and tests.
"""

import sys

import numpy as np
from sklearn.base import BaseEstimator

from sketchspace.study.comparisons import Comparisons
from sketchspace.study.data import Views
from sketchspace.study.protocol import Study, chance, run_split
from sketchspace.study.results import Results
from sketchspace.study.rows import CHANCE, rows_for
from sketchspace.study.statistics import LEVEL

WIDTH, CLASSES, PHOTOS = 6, 4, 100


class Part(BaseEstimator):
    """One noisy copy of the signal, plus `noise` whose strength varies by `luck` with the seed."""

    def __init__(self, part=0, noise=0.0, luck=0.0, random_state=None):
        self.part, self.noise, self.luck, self.random_state = part, noise, luck, random_state

    def fit(self, X, y):
        return self

    def transform(self, X, y):
        rng = np.random.default_rng(self.random_state)
        strength = self.noise * np.exp(self.luck * rng.normal())
        parts = (view[:, self.part * WIDTH :][:, :WIDTH] for view in (X, y))
        return [part + strength * rng.normal(size=part.shape) for part in parts]


CASES = {
    "Not random": ([Part(0), Part(1)], 1),
    "Not random, 3 sketches a photo": ([Part(0), Part(1)], 3),
    "Random": ([Part(0, 0.5)] * 2, 1),
    "Random, with lucky seeds": ([Part(0, 0.5, 0.3)] * 2, 1),
    "Four methods against the best": ([Part(part) for part in range(4)], 1),
}


def compared(methods, sketches, seed):
    """The tests of one study on a single split."""
    rng, groups = np.random.default_rng(seed), np.arange(PHOTOS + 6).repeat(sketches)
    labels = rng.integers(CLASSES, size=PHOTOS + 6)
    signal = np.tile(2.5 * np.eye(WIDTH)[labels] + rng.normal(size=(len(labels), WIDTH)), 4)
    a, b = ((signal + 0.5 * rng.normal(size=signal.shape))[groups] for _ in range(2))
    a += 0.2 * rng.normal(size=a.shape)
    views, held_out = Views(a, b, groups, labels[groups].astype(str), False), groups < PHOTOS
    study = Study(views, rows_for(views, dict(enumerate(methods))), [held_out], seed=seed)
    found = dict(zip((row.name for row in study.rows), run_split(study, 0, {}), strict=True))
    return Comparisons(Results(study, [found | {CHANCE: chance(study, 0)}]))


def false_rates(methods, sketches, trials):
    """The shares of trials with p below the level for MAP, for acc@1, and with any mark."""
    outcomes = []
    for seed in range(trials):
        tests = compared(methods, sketches, seed)
        alone = [
            min(p[0] for name, p in tests.p_values((0, metric)).items() if name != CHANCE) < LEVEL
            for metric in ("map", "acc@1")
        ]
        marked = {name for column in tests.columns for name in tests.significant(column)}
        outcomes.append([*alone, bool(marked - {CHANCE})])
    return np.mean(outcomes, axis=0)


if __name__ == "__main__":
    from benchmarks.common import header, row

    header("Equal methods", "p < 0.05 for MAP", "For acc@1", "Any mark in the table")
    for name, case in CASES.items():
        rates = false_rates(*case, int(sys.argv[1]) if sys.argv[1:] else 400)
        row(name, *(f"{rate:.1%}" for rate in rates))
