"""The regions that are worth ranking, and the late fusion of the parts' scores for each."""

from functools import cached_property

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import SKETCH, WORDS
from sketchspace.search import filtering, weak_match
from sketchspace.search.calibration import calibrated
from sketchspace.search.parts import Contribution, Table, Term
from sketchspace.search.query import Query
from sketchspace.search.results import Notice
from sketchspace.search.runs import Runs
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog

_FOR_FUSION = 2000


class Candidates:
    """Every region is scored, except in the sketch space of an index large enough for FAISS.

    A region scores for the first part itself. For each other part it has the score of its photo's
    best region.
    """

    def __init__(self, catalog: Catalog, snapshot: Snapshot, query: Query) -> None:
        self._catalog, self._snapshot, self._query = catalog, snapshot, query
        self.among = filtering.allowed(catalog, snapshot, query.filter)
        self._gains = [part for part in query.parts if part.is_lookup]
        self._parts = [part for part in query.parts if part.terms]
        self._first = query.first
        self._is_fused = len(query.terms) + len(self._gains) > 1 or not self._first
        self._judged = [t for part in self._parts if part.sign > 0 for t in part.terms if t.bar]
        self._are_good: dict[Term, bool] = {}
        self._shortlisted = {t: t.poses for t in query.terms if t.poses and snapshot.fast}
        self._scanned = {t: self._scan(t) for t in query.terms if t not in self._shortlisted}
        self._last: tuple[Array, dict[Term, Array]] | None = None

    @property
    def notices(self) -> list[Notice]:
        """Whether the first part, or else the words, match nothing well. A text found is enough."""
        first = [
            good for t, good in self._are_good.items() if self._first and t in self._first.terms
        ]
        if any(part.of_items or part.of_regions for part in self._gains):
            return []
        if first and not any(first):
            return [weak_match.NOTICE]
        are_unmet = (term.space == WORDS and not good for term, good in self._are_good.items())
        return [weak_match.OF_WORDS] * any(are_unmet)

    def best(self, count: int) -> tuple[Array, Array, Array]:
        """Regions that include the best `count`, their scores, and those with their best gains."""
        if not self._shortlisted:
            return self._everywhere
        catalog, snapshot = self._catalog, self._snapshot
        count = max(count, _FOR_FUSION * (self._is_fused or len(self._query.parts) > 1))
        wanted = [term for part in self._parts if part.sign > 0 for term in part.terms]
        lists = [
            snapshot.shortlist(catalog, poses, count, self.among)
            for term, poses in self._shortlisted.items()
            if term in wanted
        ]
        if not lists or self._scanned or any(p.of_items or p.of_regions for p in self._gains):
            every, _, bounds = self._everywhere
            lists.append(every[np.argpartition(-bounds, min(count, len(every) - 1))[:count]])
        ids, vectors = catalog.vectors.read(catalog.vectors.with_siblings(np.concatenate(lists)))
        scores = {term: term.scores(term.probes @ vectors.T) for term in self._shortlisted}
        for term in scores.keys() & self._judged:
            self._judge(term, ids, scores[term], self._sampled(term))
        self._last = ids, scores
        if not self._is_fused:
            (total,) = scores.values()
            return ids, total, total
        rows = np.searchsorted(snapshot.ids(catalog), ids)
        scores |= {
            term: term.standardised(own, self._sampled(term)) for term, own in scores.items()
        }
        scores |= {term: own[rows] for term, own in self._scanned.items()}
        total = self._fused(ids, scores, Runs.of(snapshot.owners(catalog)[rows]))
        return ids, total, total + self._best_gains[rows] if self._gains else total

    def boxes(self, region: int) -> Array | None:
        """Where the first part's objects are in the photo of one of the `best` regions.

        None if they are at that very region.
        """
        if not ((part := self._first) and (self._snapshot.has_regions or part.object_count > 1)):
            return None
        scores, boxes = self._of_photo(region)
        return np.asarray(boxes[part.matched(scores, boxes)])

    def contributions(self, region: int) -> tuple[list[Contribution], Array]:
        """What the parts with terms gave that region's photo, and the boxes that they refer to."""
        if not self._parts:
            return [], np.empty((0, 4))
        scores, boxes = self._of_photo(region)
        return [one for part in self._parts for one in part.contributions(scores, boxes)], boxes

    def _of_photo(self, region: int) -> tuple[dict[Term, Array], Array]:
        every, scores = self._last or (self._snapshot.ids(self._catalog), self._scanned)
        boxes = self._catalog.vectors.boxes(ids := self._catalog.vectors.with_siblings([region]))
        rows = np.searchsorted(every, ids)
        return {term: own[rows] for term, own in scores.items()}, boxes

    @cached_property
    def _everywhere(self) -> tuple[Array, Array, Array]:
        ids = self._snapshot.ids(self._catalog)
        scores = self._fused(ids, self._scanned)
        if self._query.newest and not self._query.parts:
            scores = self._snapshot.kept("by date", self._by_date)
        bounds = scores + self._best_gains if self._gains else scores
        kept = self._allowed(ids)
        if self._gains and not self._first:  # Nothing could rank the other photos.
            kept &= self._best_gains > 0
        return (ids, scores, bounds) if kept.all() else (ids[kept], scores[kept], bounds[kept])

    @cached_property
    def _best_gains(self) -> Array:
        """For every region, the most that its photo's texts, or an item's that it shows, gain."""
        ids = self._snapshot.ids(self._catalog)
        region, item = filtering.links(self._catalog, self._snapshot)
        rows = self._snapshot.kept("linked rows", lambda: np.searchsorted(ids, region))
        best = np.zeros(len(ids), np.float32)
        for part in self._gains:
            of_items, of_regions = part.of_items or {}, part.of_regions or {}
            gains = np.zeros(self._catalog.items.last_number() + 1, np.float32)
            gains[list(of_items)] = list(of_items.values())
            own = np.zeros(len(ids), np.float32)
            own[np.searchsorted(ids, list(of_regions))] = list(of_regions.values())
            np.maximum.at(own, rows, gains[item])
            best += own
        return best

    def _by_date(self) -> Array:
        """For every region, minus its photo's place by date. Photos without one come last."""
        owners, dated = self._snapshot.owners(self._catalog), self._catalog.details.newest_first()
        places = np.full(max(owners.max(), dated.max(initial=0)) + 1, len(dated), np.float32)
        places[dated] = np.arange(len(dated))
        return np.asarray(-places[owners])

    def _allowed(self, ids: Array) -> Array:
        return np.ones(len(ids), bool) if self.among is None else self.among.regions[ids]

    def _fused(self, ids: Array, scores: dict[Term, Array], runs: Runs | None = None) -> Array:
        """From the terms' scores for some whole photos' regions, or for all."""
        catalog, total = self._catalog, np.zeros(len(ids), np.float32)
        table = Table(
            scores,
            self._allowed(ids),
            lambda: runs or self._snapshot.runs(catalog),
            lambda rows: catalog.vectors.boxes(ids[rows]),
        )
        for part in self._parts if len(ids) else ():
            if scores.keys() >= set(part.terms):
                own = part.scored(table)
            else:  # It only chooses candidates, and FAISS has chosen for the other terms.
                own = sum((scores[term] for term in part.terms if term in scores), 0 * total)
            if part is not self._first:
                own = table.runs().spread(table.runs().best(own))
            total += part.sign * own
        return total

    def _sampled(self, term: Term) -> Array:
        return term.scores(term.probes @ self._snapshot.sample(self._catalog, SKETCH).T)

    def _judge(self, term: Term, ids: Array, scores: Array, typical: Array) -> None:
        count = self._snapshot.regions if self.among is None else self.among.count
        if term.bar and (allowed := self._allowed(ids)).any():
            self._are_good[term] = scores[allowed].max() >= term.bar(typical, count)

    def _scan(self, term: Term) -> Array:
        catalog, snapshot = self._catalog, self._snapshot
        typical = scores = term.scores(snapshot.similarities(catalog, term.space, term.probes))
        if term.context and (runs := snapshot.runs(catalog)).are_busy.any():
            # Against one another only, so that an object in a room is not behind one on its own.
            lead = (scores[runs.starts] - scores[runs.starts[runs.are_busy]].mean()) * runs.are_busy
            typical = scores = scores + term.context * runs.spread(lead)
        if term.space == SKETCH:
            typical = scores = calibrated(catalog, snapshot, term, scores)
        elif term.space == WORDS and 0 < (unread := snapshot.unread(catalog)).sum() < len(scores):
            # Until a photo is read for words, it neither gains nor loses by them.
            scores = np.where(unread, (typical := scores[~unread]).mean(), scores)
        if term in self._judged:
            self._judge(term, snapshot.ids(catalog), scores, typical)
        if term.by_row:
            typical = scores = snapshot.runs(catalog).less_row_leads(scores)
        return term.standardised(scores, typical) if self._is_fused else scores
