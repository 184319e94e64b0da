"""A multi-object query: each object takes a region of its own, laid out as they were drawn."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.views import FIRST_OBJECT_ROW, FRAME_ROW
from sketchspace.imaging.boxes import Box, overlaps
from sketchspace.search.parts import Z_UNIT, Contribution, Part, Table, Term
from sketchspace.search.runs import Runs

_PHOTOS_LAID_OUT, _MOST_WAYS = 256, 256
# In z-scores, for objects that lie the opposite way round, differ in size, or share a region.
_DIRECTION_COST, _SIZE_COST, _OVERLAP_COST = 2.0, 0.2, 1.0
_NEAR = 0.05
_WORST_SHARE = 0.5
_WHOLE_WEIGHT, _CHANCE_OF_OBJECTS = 0.7, 0.5


class MultiObject(Part):
    """Objects with their `places` in a sketch, which may also be read `whole`; or several photos.

    A photo's first region has its score, and the others lie well below.
    """

    def __init__(
        self, objects: Sequence[Part], places: Sequence[Box] = (), whole: Part | None = None
    ) -> None:
        terms = (term for part in (*objects, whole or Part()) for term in part.terms)
        super().__init__(*terms, object_count=len(objects))
        self.leads = [part.terms[0] for part in objects]
        self._is_drawn = bool(places)
        self._objects, self._places, self._whole = objects, np.array(places), whole

    def scored(self, table: Table) -> Array:
        runs, rows_within = table.runs(), table.runs().places
        own = self._of_objects(table.scores, runs)
        total = self._together(runs.best(own))
        is_allowed = runs.best(table.allowed)
        best = np.argsort(np.where(is_allowed, -total, np.inf), kind="stable")[:_PHOTOS_LAID_OUT]
        # A photo with fewer regions than another repeats its last.
        steps = np.minimum(np.arange(runs.counts.max()), runs.counts[best, None] - 1)
        rows = runs.starts[best, None] + steps
        total -= Z_UNIT * (_OVERLAP_COST + self._is_drawn * (_DIRECTION_COST + _SIZE_COST))
        total[best] = self._laid_out(own[:, rows], table.boxes(rows))[0]
        if self._whole:
            whole = np.where(rows_within < FIRST_OBJECT_ROW, self._whole.scored(table), -np.inf)
            # Objects only add to it, so a photo without regions for them is still found whole.
            gain = np.maximum(total - Z_UNIT * _CHANCE_OF_OBJECTS, 0)
            total = _WHOLE_WEIGHT * runs.best(whole) + gain
        return np.asarray(runs.spread(total) - (rows_within > 0), np.float32)

    def matched(self, scores: Mapping[Term, Array], boxes: Array) -> Array:
        own = self._of_objects(scores, Runs.of(np.zeros(len(boxes), int)))
        return np.asarray(self._laid_out(own[:, None], boxes[None])[1][:, 0])

    def contributions(self, scores: Mapping[Term, Array], boxes: Array) -> Iterator[Contribution]:
        for thing, region in enumerate(self.matched(scores, boxes).tolist()):
            for one in self._objects[thing].at(scores, region):
                yield one._replace(score=one.score / self.object_count, thing=thing)

    def _of_objects(self, scores: Mapping[Term, Array], runs: Runs) -> Array:
        """(objects, regions). A frame is no object, and a busy photo's main one is often many."""
        own = np.array([one.summed(scores) for one in self._objects])
        is_vague = (runs.places == FRAME_ROW) | ((runs.places == 0) & runs.spread(runs.are_busy))
        return np.where(is_vague, own.min() - 1, own)

    def _together(self, scores: Array) -> Array:
        """One good match does not make up for an object that was drawn and is missing."""
        share = _WORST_SHARE * self._is_drawn
        return np.asarray((1 - share) * scores.mean(axis=0) + share * scores.min(axis=0))

    def _laid_out(self, scores: Array, boxes: Array) -> tuple[Array, Array]:
        """Each photo's score, and the (objects, photos) regions that give it.

        From (objects, photos, regions) scores and (photos, regions, 4) boxes.
        """
        objects, photos, regions = scores.shape
        tried = min(int(_MOST_WAYS ** (1 / objects) + 1e-9), regions)
        ways = np.array(list(product(range(tried), repeat=objects))).T
        likeliest = np.argsort(-scores, axis=2, kind="stable")[..., :tried]
        placed = boxes[np.arange(photos)[:, None], likeliest]
        costs = [
            self._cost(placed[a][:, :, None], placed[b][:, None], a, b)[:, ways[a], ways[b]]
            for a, b in combinations(range(objects), 2)
        ]
        chosen = np.take_along_axis(likeliest, ways[:, None], axis=2)
        totals = self._together(np.take_along_axis(scores, chosen, axis=2))
        totals -= Z_UNIT * np.mean(costs, axis=0)
        return totals.max(axis=1), chosen[:, np.arange(photos), totals.argmax(axis=1)]

    def _cost(self, here: Array, there: Array, first: int, second: int) -> Array:
        """For the first object to be in the boxes `here`, and the second `there`."""
        cost = _OVERLAP_COST * overlaps(here, there)
        if not self._is_drawn:
            return cost
        way, growth = _relation(here, there)
        drawn_way, drawn_growth = _relation(self._places[first], self._places[second])
        cost += _DIRECTION_COST * (1 - way @ drawn_way) / 2
        return np.asarray(cost + _SIZE_COST * np.minimum(np.abs(growth - drawn_growth), 1))


def _relation(first: Array, second: Array) -> tuple[Array, Array]:
    """The way from one box to another, fading as they meet, and the log of their sizes' ratio."""
    way = second[..., :2] + second[..., 2:] / 2 - first[..., :2] - first[..., 2:] / 2
    way /= np.linalg.norm(way, axis=-1, keepdims=True) + _NEAR
    return way, np.log(second[..., 2:].max(axis=-1) / first[..., 2:].max(axis=-1))
