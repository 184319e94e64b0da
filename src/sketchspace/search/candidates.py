"""The regions that are worth ranking, and what the query's signals give each."""

from functools import cached_property

import numpy as np

from sketchspace.common.types import Array
from sketchspace.search import filtering
from sketchspace.search.query import Query
from sketchspace.search.signals import DEVIATION, Signal
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog import Catalog

_DEVIATIONS_OF_BEST_TEXT = 2.0
_FOR_A_MIX = 2000


class Candidates:
    """Every region is scored, except in the sketch space of an index large enough for FAISS.

    `texts` is what each product gains from its own words.
    """

    def __init__(self, catalog: Catalog, snapshot: Snapshot, query: Query) -> None:
        self._catalog, self._snapshot, self._query = catalog, snapshot, query
        self.among = filtering.allowed(catalog, snapshot, query.filter)
        self._is_mix = len(query.signals) + bool(query.words) > 1
        self._shortlisted = [s for s in query.signals if s.poses is not None and snapshot.fast]
        matches = catalog.products.matching(query.words)
        scale = DEVIATION * _DEVIATIONS_OF_BEST_TEXT / (max(matches.values(), default=1) or 1)
        self.texts = {product: scale * score for product, score in matches.items()}

    def best(self, count: int) -> tuple[Array, Array, Array]:
        """Regions that include the best `count`, their scores, and those with their best text."""
        if not self._shortlisted:
            return self._scanned
        catalog, snapshot = self._catalog, self._snapshot
        count = max(count, _FOR_A_MIX * (self._is_mix or bool(self._query.tags)))
        lists = [
            snapshot.shortlist(catalog, s.poses, count, self.among)
            for s in self._shortlisted
            if s.poses
        ]
        if has_others := len(self._shortlisted) < len(self._query.signals) or bool(self.texts):
            every, others, bounds = self._scanned
            lists.append(
                every[np.argpartition(-bounds, count)[:count]] if count < len(every) else every
            )
        ids, vectors = catalog.vectors.read(np.unique(np.concatenate(lists)))
        scores = np.zeros(len(ids), np.float32)
        for signal in self._shortlisted:
            own = signal.scores(vectors)
            scores += (
                signal.mixed(own, signal.scores(snapshot.sample(catalog))) if self._is_mix else own
            )
        if not has_others:
            return ids, scores, scores
        rows = np.searchsorted(every, ids)
        return ids, scores + others[rows], scores + bounds[rows]

    @cached_property
    def _scanned(self) -> tuple[Array, Array, Array]:
        ids = self._snapshot.ids(self._catalog)
        scores = np.zeros(len(ids), np.float32)
        for signal in self._query.signals:
            if not (signal.poses is not None and self._shortlisted):
                scores += self._over_all(signal)
        bounds, kept = (
            scores,
            np.ones(len(ids), bool) if self.among is None else self.among.regions[ids],
        )
        if self._query.words:
            region, product = filtering.links(self._catalog, self._snapshot)
            of_product, gains = np.zeros(self._snapshot.products + 1, np.float32), 0 * scores
            of_product[list(self.texts)] = list(self.texts.values())
            np.maximum.at(gains, np.searchsorted(ids, region), of_product[product])
            bounds = scores + gains
            if not self._query.signals:  # Nothing could rank the other photos.
                kept &= gains > 0
        return (ids, scores, bounds) if kept.all() else (ids[kept], scores[kept], bounds[kept])

    def _over_all(self, signal: Signal) -> Array:
        scores = signal.scores(self._snapshot.matrix(self._catalog, signal.space))
        return signal.mixed(scores, scores) if self._is_mix else scores
