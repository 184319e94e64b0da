"""Fitting a method on one split's training rows, and scoring it on the test rows."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sketchspace import metrics
from sketchspace.common.types import Array
from sketchspace.study.data import Views, class_members
from sketchspace.study.rows import Row
from sketchspace.subspace import CCA3V, external
from sketchspace.subspace.linalg import PrincipalAxes

KEPT_VARIANCE = 0.95
CMC_RANKS = range(1, 51)


class Fit(NamedTuple):
    """Each view's test items, embedded, and the seconds of fitting, any PCA included."""

    embedded: list[Array]
    compare: Callable[[Array, Array], Array]
    seconds: float


class Direction:
    """One view's test items as queries, and the other's as the gallery."""

    def __init__(self, side: int, test: Views, items: list[Array], partners: sparse.csr_array):
        self._side, self._partners, self._labels = side, partners, test.labels
        self._queries, self._gallery = items[side], items[1 - side]
        self._groups = np.unique(test.groups, return_inverse=True)[1]

    def ranks(self, fit: Fit) -> Array:
        """The rank of each query's best partner."""
        blocks = ((scores, self._partners[rows].toarray()) for rows, scores in self._scores(fit))
        return np.concatenate([metrics.match_ranks(*block) for block in blocks])

    def by_label(self, fit: Fit, names: Sequence[str]) -> dict[str, Array]:
        """For each of these `retrieval_metrics`, each query's value."""
        blocks = ((scores, self._relevance(rows)) for rows, scores in self._scores(fit))
        return metrics.by_query(blocks, names)

    def measured(
        self, by_rank: Fit, by_label: Fit, measures: Sequence[str], with_shares: bool
    ) -> dict[str, Any]:
        """Each measure's mean and, `with_shares`, how far each group moves that mean."""
        ranks = self.ranks(by_rank)
        result: dict[str, Any] = {"cmc": [float(np.mean(ranks <= k)) for k in CMC_RANKS]}
        shares = {f"acc@{k}": self._query_shares(ranks <= k) for k in (1, 10)}
        if self._labels is not None:
            values = self.by_label(by_label, ["map", *measures, "pr"])
            result |= {name: each.mean(axis=0).tolist() for name, each in values.items()}
            members = class_members(self._labels[self._queries]).items()
            result["classes"] = {n: float(values["map"][m].mean()) for n, m in members if m.any()}
            for name in ("map", *measures) if with_shares else ():
                shares[name] = self._query_shares(values[name])
                shares[name] += self._gallery_shares(by_label, name)
        if with_shares:
            result["shares"] = {name: each.tolist() for name, each in shares.items()}
        return result

    def chance(self, measures: Sequence[str]) -> dict[str, Any]:
        """The exact expectations of a random ranking. Only MAP@R has none here."""
        own, size = self._partners.sum(axis=1), len(self._gallery)
        result: dict[str, Any] = {
            "cmc": [metrics.expected_accuracy(own, size, k) for k in CMC_RANKS]
        }
        if self._labels is not None:
            blocks = metrics.row_blocks(len(self._queries), size)
            counts = np.concatenate([self._relevance(rows).sum(axis=1) for rows in blocks])
            result["map"] = metrics.expected_map(counts, size)
            for name in measures:
                kind, _, k = name.partition("@")
                result[name] = float(counts.mean()) / max(size, int(k)) if kind == "p" else np.nan
        return result

    def _query_shares(self, values: Array) -> Array:
        return np.bincount(self._groups[self._queries], values - values.mean()) / len(values)

    def _gallery_shares(self, fit: Fit, name: str) -> Array:
        """A group also moves a measure by label by being in other queries' gallery."""
        asked, among = self._groups[self._queries], self._groups[self._gallery]
        shares = np.zeros(len(among))
        for rows, scores in self._scores(fit):
            without = metrics.leaving_each_out(scores, self._relevance(rows), name)
            changes = without.mean(axis=1, keepdims=True) - without
            shares += (changes * (asked[rows, None] != among)).sum(axis=0)
        return np.bincount(among, shares - shares.mean()) / len(asked)

    def _scores(self, fit: Fit) -> Iterator[tuple[slice, Array]]:
        queries, gallery = fit.embedded[self._side], fit.embedded[1 - self._side]
        for rows in metrics.row_blocks(len(queries), len(gallery)):
            yield rows, fit.compare(queries[rows], gallery)

    def _relevance(self, rows: slice) -> Array:
        labels = np.asarray(self._labels)
        return metrics.relevance(labels[self._queries[rows]], labels[self._gallery])


class Split:
    """Training and test rows. The PCA is fitted once, on the training rows, for all methods."""

    def __init__(self, views: Views, trained: Array, tested: Array) -> None:
        self._views, self._trained, self.test = views, trained, views.where(tested)
        self._items, partners = self.test.items()
        self.directions = [
            Direction(0, self.test, self._items, partners),
            Direction(1, self.test, self._items, partners.T.tocsr()),
        ]

    @cached_property
    def train(self) -> Views:
        return self._views.where(self._trained)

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
            external.fit(estimator, views[0], views[1], labels)
            seconds += time.perf_counter() - start
            both = external.embed(estimator, *views[2:])
        embedded = [view[items] for view, items in zip(both, self._items, strict=True)]
        return Fit(embedded, row.compare, seconds)

    def maps(self, fit: Fit) -> list[float]:
        """MAP in each direction."""
        return [float(each.by_label(fit, ["map"])["map"].mean()) for each in self.directions]

    @cached_property
    def _reduced(self) -> tuple[Views, Views, float]:
        start = time.perf_counter()
        train_a, test_a = _principal_scores(self.train.a, self.test.a)
        train_b, test_b = _principal_scores(self.train.b, self.test.b)
        train = replace(self.train, a=train_a, b=train_b)
        return train, replace(self.test, a=test_a, b=test_b), time.perf_counter() - start


def _principal_scores(train: Array, test: Array) -> tuple[Array, Array]:
    mean = train.mean(axis=0, dtype=np.float64)
    axes = PrincipalAxes.of(train - mean, KEPT_VARIANCE)
    return axes.scores, (test - mean) @ axes.basis()
