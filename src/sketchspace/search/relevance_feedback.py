"""Relevance feedback: towards photos that are liked, and away from others and from words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.features import colour
from sketchspace.features.blocks import COLOUR, SKETCH, WORDS
from sketchspace.model.scoring import Poses
from sketchspace.options import MOST_MARKS, SearchRequest
from sketchspace.search import filtering, parts, terms
from sketchspace.search.parts import Against, Part, Term
from sketchspace.search.query import Filter, Query
from sketchspace.search.results import Notice
from sketchspace.search.runs import best_object
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.text_search import ItemText, PhotoText
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.conditions import ShowsItem
from sketchspace.store.catalog.photos import Entry

_LIKE_WEIGHT, _UNLIKE_WEIGHT = 0.5, 0.25
# With words, a like mostly names the kind of thing, and within that kind the sketch decides.
_WEIGHT_BESIDE_WORDS, _KIND_WEIGHT, _SAME_KIND = 0.15, 1.0, (-np.inf, 2.0)
# Only what clearly shows it loses, and nothing gains by being its opposite.
_UNWANTED_WEIGHT, _UNWANTED = 1.5, (1.0, np.inf)


class RelevanceFeedback:
    """It checks the request's marks at once, and is `applied` to the rest of the query."""

    def __init__(self, catalog: Catalog, snapshot: Snapshot, request: SearchRequest) -> None:
        self._catalog, self._snapshot, self._request = catalog, snapshot, request
        if len(request.like) + len(request.unlike) > MOST_MARKS:
            raise LimitError(f"A search can have {MOST_MARKS} photos marked at most.")
        self.liked, self._unliked = (
            {entry.digest: entry for entry in map(catalog.photos.find, photos)}
            for photos in (request.like, request.unlike)
        )
        if self.liked.keys() & self._unliked.keys():
            raise InputError("A photo cannot be both liked and unliked.")
        self.is_used = bool(self.liked or self._unliked or request.without)
        self.notices: list[Notice] = []

    def applied(self, query: Query) -> Query:
        """What is unliked is left out, and so is what has unwanted words in its texts."""
        catalog, added = self._catalog, list[Part]()
        leads = query.first.leads if query.first else []
        if self.liked:
            own = self._likeness(self.liked.values(), leads, _LIKE_WEIGHT)
            if leads:
                own[1:] = [replace(t, weight=_KIND_WEIGHT, limits=_SAME_KIND) for t in own[1:]]
            added.append(Part(*own, name="like"))
        if self._unliked:
            own = self._likeness(self._unliked.values(), leads, _UNLIKE_WEIGHT)
            added.append(Against(*own, name="unlike"))
        photos = set(self._unliked)
        items = {
            n for entry in self._unliked.values() for n in catalog.items.showing(entry.content)
        }
        for phrase in dict.fromkeys(self._request.without):
            named, are_any = self._items_with(phrase, query.language)
            items, photos = items | named, photos | (digests := self._photos_with(phrase))
            added += (shown := [Against(term, name="without") for term in self._showing(phrase)])
            if not (are_any or digests or shown):
                message = f"No text has the words {phrase!r}, so nothing is left out."
                self.notices.append(Notice("nothing_left_out", message))
        return replace(
            query,
            parts=(*query.parts, *added),
            without_photos=query.without_photos | photos,
            without_items=query.without_items | items,
        )

    def _likeness(
        self, entries: Iterable[Entry], leads: Sequence[Term], weight: float
    ) -> list[Term]:
        """A mark is for the region that the search had found in that photo."""
        spaces = {SKETCH, *({WORDS} & set(self._snapshot.spaces))}
        each = [_regions_found(self._catalog, entry, leads, spaces) for entry in entries]
        means = {space: np.vstack([one[space] for one in each]).mean(axis=0) for space in spaces}
        rule = self._snapshot.model.projection.pose_rule
        own = [parts.shape(Poses.of(means[SKETCH][None, :-1], rule))]
        if WORDS in spaces:
            own, weight = [*own, Term(WORDS, means[WORDS][None])], _WEIGHT_BESIDE_WORDS
        return [replace(term, weight=weight) for term in own]

    def _showing(self, phrase: str) -> list[Term]:
        if colour.is_basic(phrase) and COLOUR in self._snapshot.spaces:
            return [terms.of_colour(self._snapshot, phrase)]
        if WORDS in self._snapshot.spaces:
            term = terms.of_text(self._snapshot, phrase)
            return [replace(term, weight=_UNWANTED_WEIGHT, limits=_UNWANTED)]
        return []

    def _items_with(self, phrase: str, language: str) -> tuple[set[int], bool]:
        """The items that are left out whole, and whether any has the words.

        Where the words are a variant's, as "red" is of a shirt in red or black, the filter leaves
        out only that variant.
        """
        catalog, snapshot = self._catalog, self._snapshot
        if not snapshot.items:
            return set(), False
        named = ItemText(catalog, snapshot, phrase, language, Filter()).with_all()
        if (wanted := filtering.wanted(catalog, snapshot, [phrase])) is None:
            return named, bool(named)
        return named - filtering.items_of(catalog, snapshot, ~wanted), True

    def _photos_with(self, phrase: str) -> set[bytes]:
        """An item's own texts say what its photos show."""
        if not self._request.details:
            return set()
        photos, has_items = self._catalog.photos, self._snapshot.items > 0
        found = PhotoText(self._catalog, self._snapshot, phrase, guess=False).with_all()
        return {d for path, d in found if not (has_items and photos.meets(path, [ShowsItem()]))}


def _regions_found(
    catalog: Catalog, entry: Entry, leads: Sequence[Term], spaces: set[str]
) -> dict[str, Array]:
    needed = spaces | {term.space for term in leads}
    vectors = {space: catalog.vectors.of_photo(entry.content, space)[1] for space in needed}
    scores = (term.scores(term.probes @ vectors[term.space].T) for term in leads)
    rows = list(map(best_object, scores)) or [0]
    return {space: vectors[space][rows] for space in spaces}
