"""The rows of the study's tables, and how each one scores a split."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sketchspace import metrics
from sketchspace.common.arrays import cosine
from sketchspace.common.types import Array
from sketchspace.study.data import Views
from sketchspace.subspace.linalg import PrincipalAxes
from sketchspace.subspace.methods import METHODS

CHANCE = "Chance"
KEPT_VARIANCE = 0.95


@dataclass(frozen=True)
class Row:
    """A table row: its name, its method (None for no learning), and whether PCA comes first."""

    name: str
    method: str | None
    pca: bool = False


_AFTER_PCA = ("CCA", "PLS", "BLM", "GMLDA", "GMMFA", "CDFE")
_PAPER_ROWS = (
    *(Row(f"PCA+{method}", method, pca=True) for method in _AFTER_PCA),
    Row("PCA+CCA-3V", "CCA3V", pca=True),
    Row("PCA+LCFS", "LCFS", pca=True),
    Row("LCFS", "LCFS"),
    Row("PCA+JFSSL", "JFSSL", pca=True),
    Row("JFSSL", "JFSSL"),
)
_SHARED_SPACE_ROWS = (
    Row("No learning", None),
    Row("SharedSubspace", "SharedSubspace"),
    Row("Subclass scores", "subclass"),
)


def rows_for(views: Views) -> list[Row]:
    """The rows that this data allows."""
    rows = _PAPER_ROWS + (_SHARED_SPACE_ROWS if views.shared_space else ())
    labelled = views.labels is not None
    return [r for r in rows if labelled or r.method is None or not METHODS[r.method].needs_labels]


class Split:
    """Training and test rows. The PCA is fitted once, on the training rows, for all methods."""

    def __init__(self, views: Views, held_out: Array) -> None:
        self.train, self.test = views.where(~held_out), views.where(held_out)
        self._gallery = self.test.gallery_rows()
        self.own = metrics.relevance(self.test.groups, self.test.groups[self._gallery])
        labels = self.test.labels
        self.alike = None if labels is None else metrics.relevance(labels, labels[self._gallery])

    def scores(self, row: Row, settings: dict[str, Any]) -> tuple[Array, float]:
        """Test queries by test photos, and the seconds that fitting took, any PCA included."""
        train, test, seconds = self._reduced if row.pca else (self.train, self.test, 0.0)
        a, b = test.a, test.b[self._gallery]
        if row.method is None:
            return cosine(a - train.a.mean(axis=0), b - train.b.mean(axis=0)), 0.0
        start = time.perf_counter()
        fitted = METHODS[row.method].estimator(**settings).fit(train.a, train.b, train.labels)
        seconds += time.perf_counter() - start
        return METHODS[row.method].compare(fitted.transform(a), fitted.transform_y(b)), seconds

    def maps(self, scores: Array) -> list[float]:
        """MAP with the first view as the queries, and then the second."""
        assert self.alike is not None
        both = ((scores, self.alike), (scores.T, self.alike.T))
        return [metrics.mean_average_precision(*direction) for direction in both]

    def ranks(self, scores: Array) -> list[Array]:
        """The rank of each query's own partner, in both directions."""
        return [metrics.match_ranks(scores, self.own), metrics.match_ranks(scores.T, self.own.T)]

    @cached_property
    def _reduced(self) -> tuple[Views, Views, float]:
        start = time.perf_counter()
        train_a, test_a = _principal_scores(self.train.a, self.test.a)
        train_b, test_b = _principal_scores(self.train.b, self.test.b)
        train, test = (
            replace(self.train, a=train_a, b=train_b),
            replace(self.test, a=test_a, b=test_b),
        )
        return train, test, time.perf_counter() - start


def _principal_scores(train: Array, test: Array) -> tuple[Array, Array]:
    mean = train.mean(axis=0, dtype=np.float64)
    axes = PrincipalAxes.of(train - mean, KEPT_VARIANCE)
    return axes.scores, (test - mean) @ axes.basis()
