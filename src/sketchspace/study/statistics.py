"""t-tests, bootstrap intervals and Holm's correction. A p-value is NaN if no claim can be made."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from sketchspace.common.types import Array
from sketchspace.metrics import row_blocks

LEVEL = 0.05
FEWEST_SPLITS, FEWEST_SEEDS, FEWEST_PHOTOS = 5, 3, 20
RESAMPLES = 2000
# Measures lie between 0 and 1, so less than this is rounding error.
_NOTHING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A measure on one split: its `values` by seed, and `shares`, (seeds, photos).

    A share is how far that photo moves that value, so each seed's shares sum to zero.
    """

    values: Array
    shares: Array

    @property
    def seed_noise(self) -> float:
        """The part of the variance between photos that is only the seeds' doing."""
        seeds = len(self.values)
        return float(self.shares.var(axis=0, ddof=1).sum()) / seeds if seeds > 1 else 0.0

    @property
    def seed_variance(self) -> float:
        """Of the mean over the seeds. The noise sets a floor, since a few may agree by luck."""
        seeds = len(self.values)
        found = float(self.values.var(ddof=1)) / seeds if seeds > 1 else 0.0
        return max(found, self.seed_noise / 4)


def paired_p(first: Estimate, second: Estimate) -> float:
    """A t-test on one split, paired by photo, to which each side adds the luck of its seeds."""
    gaps = first.shares.mean(axis=0) - second.shares.mean(axis=0)
    photos = len(gaps)
    if photos < FEWEST_PHOTOS:
        return np.nan
    between = (float(gaps @ gaps) - first.seed_noise - second.seed_noise) * photos / (photos - 1)
    parts = [(max(between, 0), photos - 1)]
    parts += [(side.seed_variance, len(side.values) - 1) for side in (first, second)]
    variance = sum(part for part, _ in parts)
    # Satterthwaite's degrees of freedom: a variance from a few seeds is itself unsure.
    doubt = sum(part**2 / freedom for part, freedom in parts if part) or 1.0
    return _two_sided(first.values.mean() - second.values.mean(), variance, variance**2 / doubt)


def intervals(estimates: Sequence[Estimate], seed: int) -> Array:
    """(estimates, 2): 95% bootstrap intervals, from drawing the photos again, and the seeds."""
    rng = np.random.default_rng(seed)
    shares = np.column_stack([estimate.shares.mean(axis=0) for estimate in estimates])
    photos = len(shares)
    blocks = (len(range(RESAMPLES)[rows]) for rows in row_blocks(RESAMPLES, photos))
    draws = np.vstack([rng.multinomial(photos, [1 / photos] * photos, n) @ shares for n in blocks])
    for column, estimate in zip(draws.T, estimates, strict=True):
        if estimate.seed_variance:  # Too few to resample, so their mean comes from Student's t.
            luck = np.random.default_rng([seed, 1]).standard_t(len(estimate.values) - 1, RESAMPLES)
            column *= max(1 - estimate.seed_noise / (column.var() or 1), 0) ** 0.5
            column += estimate.seed_variance**0.5 * luck
        column += estimate.values.mean()
    return np.asarray(np.quantile(draws, [LEVEL / 2, 1 - LEVEL / 2], axis=0).T.clip(0, 1))


def student_p(first: Array, second: Array) -> float:
    """The paper's test: two independent samples of equal size and variance."""
    size = len(first)
    if size < FEWEST_SPLITS:
        return np.nan
    variance = (first.var(ddof=1) + second.var(ddof=1)) / size
    return _two_sided(first.mean() - second.mean(), variance, 2 * size - 2)


def corrected_p(first: Array, second: Array, test_to_train: float) -> float:
    """Nadeau and Bengio's paired test, which allows for splits that share most of their rows."""
    gaps = first - second
    if len(gaps) < FEWEST_SPLITS:
        return np.nan
    variance = (1 / len(gaps) + test_to_train) * gaps.var(ddof=1)
    return _two_sided(gaps.mean(), variance, len(gaps) - 1)


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment, which bounds the chance of any false finding in the family."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(adjusted, 1))


def _two_sided(gap: float, variance: float, freedom: float) -> float:
    if variance < _NOTHING**2:  # Equal differences say nothing of how much they vary.
        return 1.0 if abs(gap) < _NOTHING else np.nan
    return float(2 * special.stdtr(freedom, -abs(gap) / np.sqrt(variance)))
