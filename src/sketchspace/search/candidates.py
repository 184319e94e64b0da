"""The regions that are worth ranking, and what the query's parts give each."""

from functools import cached_property

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import SKETCH, WORDS
from sketchspace.search import filtering
from sketchspace.search.levelling import levelled
from sketchspace.search.parts import Term
from sketchspace.search.query import Query
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog import Catalog

_FOR_A_MIX = 2000
_MAIN_AND_FRAME = 2


class Candidates:
    """Every region is scored, except in the sketch space of an index large enough for FAISS.

    A region scores for the first part itself, and so gives the box. For each other part it has
    the score of its photo's best region.
    """

    def __init__(self, catalog: Catalog, snapshot: Snapshot, query: Query) -> None:
        self._catalog, self._snapshot, self._query = catalog, snapshot, query
        self.among = filtering.allowed(catalog, snapshot, query.filter)
        self._gains = [part for part in query.parts if part.is_lookup]
        self._is_mix = len(query.terms) + len(self._gains) > 1
        self._shortlisted = {t: t.poses for t in query.terms if t.poses and snapshot.fast}
        self._scanned = {t: self._scan(t) for t in query.terms if t not in self._shortlisted}

    def best(self, count: int) -> tuple[Array, Array, Array]:
        """Regions that include the best `count`, their scores, and those with their best gains."""
        if not self._shortlisted:
            return self._everywhere
        catalog, snapshot = self._catalog, self._snapshot
        count = max(count, _FOR_A_MIX * (self._is_mix or len(self._query.parts) > 1))
        lists = [
            snapshot.shortlist(catalog, p, count, self.among) for p in self._shortlisted.values()
        ]
        if self._scanned or any(p.of_products or p.of_regions for p in self._gains):
            every, _, bounds = self._everywhere
            lists.append(every[np.argpartition(-bounds, min(count, len(every) - 1))[:count]])
        ids = np.unique(np.concatenate(lists))
        if sum(bool(part.terms) for part in self._query.parts) > 1:
            ids = catalog.vectors.with_siblings(ids)
        ids, vectors = catalog.vectors.read(ids)
        scores = {term: term.scores(term.probes @ vectors.T) for term in self._shortlisted}
        if not self._is_mix:
            (total,) = scores.values()
            return ids, total, total
        rows, sample = np.searchsorted(snapshot.ids(catalog), ids), snapshot.sample(catalog, SKETCH)
        scores = {
            term: term.mixed(own, term.scores(term.probes @ sample.T))
            for term, own in scores.items()
        }
        total = self._fused(scores | {t: s[rows] for t, s in self._scanned.items()}, rows, len(ids))
        return ids, total, total + self._best_gains[rows] if self._gains else total

    @cached_property
    def _everywhere(self) -> tuple[Array, Array, Array]:
        ids = self._snapshot.ids(self._catalog)
        scores = self._fused(self._scanned, slice(None), len(ids))
        bounds = scores + self._best_gains if self._gains else scores
        kept = np.ones(len(ids), bool) if self.among is None else self.among.regions[ids]
        if self._gains and not self._query.terms:  # Nothing could rank the other photos.
            kept &= self._best_gains > 0
        return (ids, scores, bounds) if kept.all() else (ids[kept], scores[kept], bounds[kept])

    @cached_property
    def _best_gains(self) -> Array:
        """For every region, the most that its photo's texts, or a product's that it shows, gain."""
        ids = self._snapshot.ids(self._catalog)
        region, product = filtering.links(self._catalog, self._snapshot)
        of_product = np.zeros(self._catalog.products.last_id() + 1, np.float32)
        for gains in filter(None, (part.of_products for part in self._gains)):
            of_product[list(gains)] += list(gains.values())
        best = np.zeros(len(ids), np.float32)
        np.maximum.at(best, np.searchsorted(ids, region), of_product[product])
        for gains in filter(None, (part.of_regions for part in self._gains)):
            best[np.searchsorted(ids, list(gains))] += list(gains.values())
        return best

    def _fused(self, scores: dict[Term, Array], rows: Array | slice, count: int) -> Array:
        """From the terms' scores for some rows, which must hold whole photos."""
        total, parts = np.zeros(count, np.float32), [p for p in self._query.parts if p.terms]
        for part in parts:
            own = sum((scores[term] for term in part.terms if term in scores), 0 * total)
            if part is not parts[0] and count:
                photos = self._snapshot.kept("photos", self._catalog.vectors.photos)[rows]
                starts, counts = _runs(photos)
                own = np.maximum.reduceat(own, starts).repeat(counts)
            total += own
        return total

    def _scan(self, term: Term) -> Array:
        catalog, snapshot = self._catalog, self._snapshot
        typical = scores = term.scores(snapshot.products_with(catalog, term.space, term.probes))
        if term.context:
            photos = snapshot.kept("photos", catalog.vectors.photos)
            starts, counts = _runs(photos)
            if (is_busy := counts > _MAIN_AND_FRAME).any():
                # Against one another only, so that a thing in a room is not behind one on its own.
                lead = (scores[starts] - scores[starts[is_busy]].mean()) * is_busy
                typical = scores = scores + term.context * lead.repeat(counts)
        if term.space == SKETCH:
            typical = scores = levelled(catalog, snapshot, term, scores)
        elif term.space == WORDS and 0 < (unread := snapshot.unread(catalog)).sum() < len(scores):
            # Until a photo is read for words, it neither gains nor loses by them.
            scores = np.where(unread, (typical := scores[~unread]).mean(), scores)
        return term.mixed(scores, typical) if self._is_mix else scores


def _runs(photos: Array) -> tuple[Array, Array]:
    """Where each photo's regions start, and how many they are."""
    starts = np.flatnonzero(np.diff(photos, prepend=-1))
    return starts, np.diff(starts, append=len(photos))
