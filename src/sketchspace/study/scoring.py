"""Fitting a method on one split's training rows, and scoring it on the test rows."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sketchspace import metrics
from sketchspace.common.types import Array
from sketchspace.study.data import Views
from sketchspace.study.rows import Row
from sketchspace.subspace import CCA3V, adapters
from sketchspace.subspace.linalg import PrincipalAxes

KEPT_VARIANCE = 0.95
DIRECTIONS = (0, 1)


class Fit(NamedTuple):
    """Each view's distinct test rows, embedded, and the seconds of fitting, any PCA included."""

    embedded: list[Array]
    seconds: float


class Split:
    """The PCA is fitted once, on the training rows, for all methods.

    Queries and gallery are the test rows' `items`. Direction 0 has the first view as its queries.
    """

    def __init__(self, views: Views, held_out: Array) -> None:
        self._views, self._held_out, self.test = views, held_out, views.where(held_out)
        self.firsts, paired = self.test.items()
        self._partners = paired, paired.T.tocsr()

    @cached_property
    def train(self) -> Views:
        return self._views.where(~self._held_out)

    def fit(self, row: Row, estimator: Any) -> Fit:
        train, test, seconds = self._reduced if row.pca else (self.train, self.test, 0.0)
        if estimator is None:
            both = test.a - train.a.mean(axis=0), test.b - train.b.mean(axis=0)
        else:
            views = [train.a, train.b, test.a, test.b]
            labels = train.labels if isinstance(estimator, CCA3V) else train.classes()
            if row.is_own:  # It may write to what it is given.
                views, labels = [view.copy() for view in views], train.given_labels()
                labels = None if labels is None else labels.copy()
            start = time.perf_counter()
            adapters.fit(estimator, views[0], views[1], labels)
            seconds += time.perf_counter() - start
            both = adapters.embed(estimator, *views[2:])
        return Fit([view[first] for view, first in zip(both, self.firsts, strict=True)], seconds)

    def ranks(self, row: Row, fit: Fit, direction: int) -> Array:
        """The rank of each query's best partner."""
        blocks = self._scores(row, fit, direction)
        return np.concatenate(
            [
                metrics.match_ranks(s, self._partners[direction][rows].toarray())
                for rows, s in blocks
            ]
        )

    def by_label(self, row: Row, fit: Fit, direction: int, names: Sequence[str]) -> list[Array]:
        """For each of these `retrieval_metrics`, each query's value."""
        measures = [metrics.measure(name) for name in names]
        values = [
            [measure(ranks) for measure in measures]
            for rows, scores in self._scores(row, fit, direction)
            for ranks in metrics.hit_ranks(scores, self._relevance(direction, rows))
        ]
        return [np.array(column) for column in zip(*values, strict=True)]

    def class_means(self, direction: int, values: Array) -> dict[str, float]:
        """Over each class's queries. Columns of a label matrix are numbered from 1."""
        labels = np.asarray(self.test.labels)[self.firsts[direction]]
        names = np.unique(labels) if labels.ndim == 1 else range(1, labels.shape[1] + 1)
        members = labels == np.c_[names] if labels.ndim == 1 else labels.T
        pairs = zip(names, members, strict=True)
        return {str(name): float(values[mask].mean()) for name, mask in pairs if mask.any()}

    def query_shares(self, direction: int, values: Array) -> Array:
        """How far each group's queries move the mean of `values`."""
        return np.bincount(self._groups[direction], values - values.mean()) / len(values)

    def gallery_shares(self, row: Row, fit: Fit, direction: int, name: str) -> Array:
        """How far each group moves a measure by label, by being in other queries' gallery."""
        asked, among = self._groups[direction], self._groups[1 - direction]
        shares = np.zeros(len(among))
        for rows, scores in self._scores(row, fit, direction):
            without = metrics.leaving_each_out(scores, self._relevance(direction, rows), name)
            changes = without.mean(axis=1, keepdims=True) - without
            shares += (changes * (asked[rows, None] != among)).sum(axis=0)
        return np.bincount(among, shares - shares.mean()) / len(asked)

    def partner_counts(self, direction: int) -> tuple[Array, int]:
        """How many partners each query has, and among how many items."""
        return self._partners[direction].sum(axis=1), len(self.firsts[1 - direction])

    def relevant_counts(self, direction: int) -> tuple[Array, int]:
        """How many items share a label with each query, and among how many."""
        size = len(self.firsts[1 - direction])
        blocks = metrics.row_blocks(len(self.firsts[direction]), size)
        return np.concatenate(
            [self._relevance(direction, rows).sum(axis=1) for rows in blocks]
        ), size

    def _scores(self, row: Row, fit: Fit, direction: int) -> Iterator[tuple[slice, Array]]:
        queries, gallery = fit.embedded[direction], fit.embedded[1 - direction]
        for rows in metrics.row_blocks(len(queries), len(gallery)):
            yield rows, row.compare(queries[rows], gallery)

    def _relevance(self, direction: int, rows: slice) -> Array:
        labels, asked = np.asarray(self.test.labels), self.firsts[direction][rows]
        return metrics.relevance(labels[asked], labels[self.firsts[1 - direction]])

    @cached_property
    def _groups(self) -> list[Array]:
        """Of each view's items, numbered within the test rows."""
        groups = np.unique(self.test.groups, return_inverse=True)[1]
        return [groups[first] for first in self.firsts]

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
