"""The parts of a query. Each scores regions, or photos and items, in its own way."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.blocks import COLOUR, SKETCH, WORDS
from sketchspace.features.views import FRAME_ROW
from sketchspace.model.scoring import Poses
from sketchspace.model.tags import TAG_WEIGHT, tag_scores
from sketchspace.search import weak_match
from sketchspace.search.runs import Runs, best_object
from sketchspace.store.catalog.vectors import Place

Z_UNIT = 0.1
"""In late fusion each term's scores become z-scores over the index, and one unit is worth this."""

_TEXT_WEIGHT, _PHOTO_WEIGHT, _PHOTO_CONTEXT = 0.6, 3.0, 0.8
_SHARE_OF_SKETCHES = 0.6
_Z_OF_COLOUR = 3.0
_NAMES = {SKETCH: "sketch", WORDS: "words", COLOUR: "color"}


@dataclass(frozen=True, eq=False)
class Term:
    """It `scores` regions from their (probes, regions) dot products with its `probes`.

    `poses` are set where FAISS can shortlist for them. With `context`, a busy photo's regions also
    gain so much of the lead of its first. `bar` is the score of a good match, given the typical
    scores and the number of regions. `by_row`, regions are measured against those in the same row
    of other photos, since each row has a usual score of its own.
    In late fusion, its z-scores are clipped to its `limits`.
    """

    space: str
    probes: Array
    scores: Callable[[Array], Array] = itemgetter(0)
    weight: float = 1.0
    poses: Poses | None = None
    context: float = 0.0
    bar: Callable[[Array, int], float] | None = None
    by_row: bool = False
    limits: tuple[float, float] = (-np.inf, np.inf)

    def standardised(self, scores: Array, typical: Array) -> Array:
        """As weighted z-scores, given its scores over the whole index or a sample of it."""
        z_scores = (scores - typical.mean()) / max(float(typical.std()), 1e-4)
        return np.asarray(Z_UNIT * self.weight * np.clip(z_scores, *self.limits))


class _ColourTerm(Term):
    def standardised(self, scores: Array, typical: Array) -> Array:
        """A rare colour would have a huge z-score, so it has a fixed worth."""
        return np.asarray(Z_UNIT * _Z_OF_COLOUR * np.sqrt(scores))


class Table(NamedTuple):
    """Some whole photos' regions: their scores, which pass the filter, and some rows' boxes."""

    scores: Mapping[Term, Array]
    allowed: Array
    runs: Callable[[], Runs]
    boxes: Callable[[Array], Array]


class Contribution(NamedTuple):
    """What a part gave one photo, and at which of its regions."""

    name: str
    score: float
    region: int | None = None
    thing: int | None = None


class Part:
    """One region must meet all its `terms`, and a photo scores as its best region for them.

    `gains` are for what a region's vector cannot know. They are at most `reach`, or what
    `of_items` gives an item, or `of_regions` a region, by its number. A picture has an
    `object_count`, and each object's first term is among its `leads`. Users know it by its `name`.
    """

    sign = 1
    reach = 0.0
    of_items: dict[int, float] | None = None
    of_regions: dict[int, float] | None = None

    def __init__(self, *terms: Term, name: str = "", object_count: int = 0) -> None:
        self.name = name
        self.terms, self.leads, self.object_count = terms, list(terms[:1]), object_count

    def summed(self, scores: Mapping[Term, Array]) -> Array:
        return reduce(np.add, (scores[term] for term in self.terms))

    def scored(self, table: Table) -> Array:
        return self.summed(table.scores)

    def matched(self, scores: Mapping[Term, Array], boxes: Array) -> Array:
        """Which of one photo's regions each object is."""
        return np.array([best_object(self.summed(scores))])

    def contributions(self, scores: Mapping[Term, Array], boxes: Array) -> Iterator[Contribution]:
        """For one photo's regions."""
        return self.at(scores, int(self.matched(scores, boxes)[0]))

    def at(self, scores: Mapping[Term, Array], region: int) -> Iterator[Contribution]:
        yield Contribution(self.name, self.sign * float(self.summed(scores)[region]), region)

    def gains(self, places: Sequence[Place]) -> Array | float:
        return 0

    @property
    def is_lookup(self) -> bool:
        """Whether it finds some photos by their texts, and says nothing of the rest."""
        return self.of_items is not None or self.of_regions is not None


class DrawnObject(Part):
    """Its colours are read from the region that its other terms choose in each photo.

    If a colour had a say in that choice, a red pillow would beat a grey couch.
    """

    def __init__(self, *terms: Term) -> None:
        super().__init__(*terms, object_count=1)
        self._form = Part(*(term for term in terms if term.space != COLOUR))
        self._colours = Part(*(term for term in terms if term.space == COLOUR))

    def scored(self, table: Table) -> Array:
        own = self._form.scored(table)
        if not self._colours.terms:
            return own
        runs = table.runs()
        objects = np.where(runs.places == FRAME_ROW, -np.inf, own)
        is_chosen = objects == runs.spread(runs.best(objects))
        return np.asarray(own + runs.spread(runs.best(self._colours.scored(table) * is_chosen)))

    def matched(self, scores: Mapping[Term, Array], boxes: Array) -> Array:
        return self._form.matched(scores, boxes)

    def at(self, scores: Mapping[Term, Array], region: int) -> Iterator[Contribution]:
        for term in self.terms:
            yield Contribution(_NAMES[term.space], float(scores[term][region]), region)


class Against(Part):
    """A photo loses what its best region scores."""

    sign = -1


class Tags(Part):
    reach = TAG_WEIGHT

    def __init__(self, tags: Sequence[str], keywords: Mapping[bytes, str]) -> None:
        super().__init__(name="tags")
        self._tags, self._keywords = tags, keywords

    def gains(self, places: Sequence[Place]) -> Array:
        held = [
            {*place.tags.split(), *self._keywords.get(place.path, "").split()} for place in places
        ]
        return TAG_WEIGHT * tag_scores(self._tags, held)


def shape(poses: Poses) -> Term:
    """For a photo embedded as the index's are."""
    return Term(SKETCH, poses.with_offset(), poses.softest, poses=poses)


def sketch(poses: Poses, can_judge: bool) -> Term:
    bar = partial(weak_match.for_sketch, dimensions=poses.vectors.shape[1])
    return replace(shape(poses), bar=bar if can_judge else None)


def text(vector: Array) -> Term:
    return Term(WORDS, vector[None], weight=_TEXT_WEIGHT)


def appearance(vector: Array, of_sketches: Array | float) -> Term:
    """For a photo's pooled output. An object is likelier to stand in a room that resembles it.

    It loses some of the sketches' mean, which stands for what any picture of one object has, and
    would favour the same few plain regions in every search.
    """
    asked = vector - _SHARE_OF_SKETCHES * of_sketches
    return Term(WORDS, asked[None], weight=_PHOTO_WEIGHT, context=_PHOTO_CONTEXT)


def centred_appearance(vector: Array, mean: Array) -> Term:
    """The same for features without stages: a cosine, with both sides less the index's mean."""
    asked = unit_rows(vector - mean)

    def scores(similarities: Array) -> Array:
        along, on_mean = similarities
        lengths = np.sqrt(np.maximum(1 - 2 * on_mean + mean @ mean, 1e-3))
        return np.asarray((along - asked @ mean) / lengths)

    return Term(WORDS, np.array([asked, mean]), scores, _PHOTO_WEIGHT)


def colour(fit: Array) -> Term:
    return _ColourTerm(COLOUR, fit[None])
