"""The parts of a query. Each scores regions, or files and products, in its own way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from sketchspace.common.arrays import unit_rows
from sketchspace.common.types import Array
from sketchspace.features.blocks import COLOUR, SKETCH, WORDS
from sketchspace.model.scoring import Poses
from sketchspace.model.tags import TAG_WEIGHT, tag_scores
from sketchspace.search import weakness
from sketchspace.search.runs import Runs, best_thing
from sketchspace.store.catalog.vectors import Place

DEVIATION = 0.1
"""In a mix, each term is measured in standard deviations over the index, and one is worth this."""

_TEXT_WEIGHT, _PHOTO_WEIGHT, _PHOTO_CONTEXT = 0.6, 3.0, 0.8
_SHARE_OF_SKETCHES = 0.6
_DEVIATIONS_OF_COLOUR = 3.0
_DEVIATIONS_OF_NAMES = 3.0


@dataclass(frozen=True, eq=False)
class Term:
    """It `scores` regions from their (probes, regions) products with its `probes`.

    `poses` are set where FAISS can shortlist for them. With `context`, a busy photo's regions also
    gain so much of the lead of its first. `bar` is the score of a good match, given the typical
    scores and the number of regions. `by_row`, regions are measured against those in the same row
    of other photos: a thing pooled from a sketch resembles any thing that was pooled from a photo.
    In a mix, it counts only within its `limits`, in deviations.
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

    def mixed(self, scores: Array, typical: Array) -> Array:
        """On the common scale, given its scores over the whole index or a sample of it."""
        deviations = (scores - typical.mean()) / max(float(typical.std()), 1e-4)
        return np.asarray(DEVIATION * self.weight * np.clip(deviations, *self.limits))


class _ColourTerm(Term):
    def mixed(self, scores: Array, typical: Array) -> Array:
        """A rare colour would be many deviations above the rest, so it has a fixed worth."""
        return np.asarray(DEVIATION * _DEVIATIONS_OF_COLOUR * np.sqrt(scores))


class Table(NamedTuple):
    """Some whole photos' regions: their scores, which pass the filter, and some rows' boxes."""

    scores: Mapping[Term, Array]
    allowed: Array
    runs: Callable[[], Runs]
    boxes: Callable[[Array], Array]


class Part:
    """One region must meet all its `terms`, and a photo scores as its best region for them.

    `gains` are for what a region's vector cannot know. They are at most `reach`, or what
    `of_products` gives a product, or `of_regions` a region, by its number. A picture has a
    `thing_count`, and each thing's first term is among its `leads`.
    """

    sign = 1
    reach = 0.0
    of_products: dict[int, float] | None = None
    of_regions: dict[int, float] | None = None

    def __init__(self, *terms: Term, thing_count: int = 0) -> None:
        self.terms, self.leads, self.thing_count = terms, list(terms[:1]), thing_count

    def summed(self, scores: Mapping[Term, Array]) -> Array:
        return reduce(np.add, (scores[term] for term in self.terms))

    def scored(self, table: Table) -> Array:
        return self.summed(table.scores)

    def matched(self, scores: Mapping[Term, Array], boxes: Array) -> Array:
        """Which of one photo's regions each thing is."""
        return np.array([best_thing(self.summed(scores))])

    def gains(self, places: Sequence[Place]) -> Array | float:
        return 0

    @property
    def is_lookup(self) -> bool:
        """Whether it finds some photos by their texts, and says nothing of the rest."""
        return self.of_products is not None or self.of_regions is not None


class Against(Part):
    """A photo loses what its best region scores."""

    sign = -1


class PhotoWords(Part):
    """Words, found in names, keywords and captions: the share of them, by path and by region."""

    def __init__(self, of_paths: Mapping[bytes, float], of_regions: Mapping[int, float]) -> None:
        super().__init__()
        scale = DEVIATION * _DEVIATIONS_OF_NAMES
        self._of_paths = {path: scale * share for path, share in of_paths.items()}
        self.of_regions = {region: scale * share for region, share in of_regions.items()}

    def gains(self, places: Sequence[Place]) -> Array:
        return np.array([self._of_paths.get(place.path, 0) for place in places], np.float32)


class Tags(Part):
    reach = TAG_WEIGHT

    def __init__(self, tags: Sequence[str], keywords: Mapping[bytes, str]) -> None:
        super().__init__()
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
    bar = partial(weakness.for_sketch, dimensions=poses.vectors.shape[1])
    return replace(shape(poses), bar=bar if can_judge else None)


def text(vector: Array) -> Term:
    return Term(WORDS, vector[None], weight=_TEXT_WEIGHT)


def looks(vector: Array, of_sketches: Array | float) -> Term:
    """For a photo's pooled output. A thing is likelier to stand in a room that resembles it.

    It loses some of the sketches' mean, which stands for what any picture of one thing has, and
    would favour the same few plain regions in every search.
    """
    asked = vector - _SHARE_OF_SKETCHES * of_sketches
    return Term(WORDS, asked[None], weight=_PHOTO_WEIGHT, context=_PHOTO_CONTEXT)


def centred_looks(vector: Array, mean: Array) -> Term:
    """The same for features without stages: a cosine, with both sides less the index's mean."""
    asked = unit_rows(vector - mean)

    def scores(products: Array) -> Array:
        along, on_mean = products
        lengths = np.sqrt(np.maximum(1 - 2 * on_mean + mean @ mean, 1e-3))
        return np.asarray((along - asked @ mean) / lengths)

    return Term(WORDS, np.array([asked, mean]), scores, _PHOTO_WEIGHT)


def colour(fit: Array) -> Term:
    return _ColourTerm(COLOUR, fit[None])
