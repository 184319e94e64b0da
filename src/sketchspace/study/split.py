"""Training and test rows, and how a method fares on them."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from sketchspace import metrics
from sketchspace.common.types import Array
from sketchspace.study.data import Views
from sketchspace.study.rows import Row, Settings
from sketchspace.subspace import CCA3V, adapters
from sketchspace.subspace.base import SubspaceEstimator
from sketchspace.subspace.linalg import PrincipalAxes

KEPT_VARIANCE = 0.95

Embedded = tuple[Array, Array]
"""The test rows of the first view, and the distinct ones of the second."""


class Split:
    """The PCA is fitted once, on the training rows, for all methods."""

    def __init__(self, views: Views, held_out: Array) -> None:
        self.train, self.test = views.where(~held_out), views.where(held_out)
        self._gallery = self.test.gallery_rows()

    def embedded(self, row: Row, settings: Settings) -> tuple[Embedded, float]:
        """Also the seconds that fitting took, any PCA included."""
        train, test, seconds = self._reduced if row.pca else (self.train, self.test, 0.0)
        if row.estimator is None:
            return (test.a - train.a.mean(axis=0), test.b[self._gallery] - train.b.mean(axis=0)), 0
        estimator, start = row.made(settings), time.perf_counter()
        views, labels = [train.a, train.b, test.a, test.b], train.labels
        if not type(estimator).__module__.startswith("sketchspace."):
            views, labels = (
                [view.copy() for view in views],
                labels if labels is None else labels.copy(),
            )
        elif isinstance(estimator, SubspaceEstimator) and not isinstance(estimator, CCA3V):
            labels = train.classes()
        adapters.fit(estimator, views[0], views[1], labels)
        seconds += time.perf_counter() - start
        a, b = adapters.embed(estimator, *views[2:])
        return (a, b[self._gallery]), seconds

    def ranks(self, row: Row, embedded: Embedded) -> list[Array]:
        """The rank of each query's own partner, in both directions."""
        blocks = self._blocks(row, embedded, self.test.groups)
        return [np.concatenate([metrics.match_ranks(*block) for block in side]) for side in blocks]

    def by_label(self, row: Row, embedded: Embedded, names: Sequence[str]) -> dict[str, list[Any]]:
        """Each of `retrieval_metrics`, in both directions."""
        assert self.test.labels is not None
        measures, found = [metrics.measure(name) for name in names], []
        for side in self._blocks(row, embedded, self.test.labels):
            hits = (ranks for block in side for ranks in metrics.hit_ranks(*block))
            values = zip(*([measure(ranks) for measure in measures] for ranks in hits), strict=True)
            found.append([np.mean(column, axis=0).tolist() for column in values])
        return {name: list(both) for name, *both in zip(names, *found, strict=True)}

    def relevant_counts(self, keys: Array) -> list[tuple[Array, int]]:
        """In each direction, how many items share a key with each query, and of how many."""
        return [
            (
                np.concatenate(
                    [
                        metrics.relevance(asked[rows], among).sum(axis=1)
                        for rows in metrics.row_blocks(len(asked), len(among))
                    ]
                ),
                len(among),
            )
            for asked, among in ((keys, keys[self._gallery]), (keys[self._gallery], keys))
        ]

    def _blocks(self, row: Row, embedded: Embedded, keys: Array) -> list[Any]:
        """In each direction, scores and relevance, a block of queries at a time."""

        def direction(queries: Array, gallery: Array, asked: Array, among: Array) -> Any:
            for rows in metrics.row_blocks(len(queries), len(gallery)):
                yield row.compare(queries[rows], gallery), metrics.relevance(asked[rows], among)

        (a, b), distinct = embedded, keys[self._gallery]
        return [direction(a, b, keys, distinct), direction(b, a, distinct, keys)]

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
