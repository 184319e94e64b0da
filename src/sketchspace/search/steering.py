"""Steering a search: towards photos that are liked, and away from others and from words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sketchspace.common.arguments import as_texts
from sketchspace.common.types import Array
from sketchspace.common.words import terms_of
from sketchspace.errors import InputError, LimitError
from sketchspace.features import colour
from sketchspace.features.blocks import COLOUR, SKETCH, WORDS
from sketchspace.model.scoring import Poses
from sketchspace.search import parts, said
from sketchspace.search.parts import Against, Part, Term
from sketchspace.search.product_words import Typed
from sketchspace.search.query import Query
from sketchspace.search.runs import best_thing
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.where import Filter
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.photos import Entry

MOST_MARKS, MOST_PHRASES = 200, 8
_LIKE_WEIGHT, _UNLIKE_WEIGHT = 0.5, 0.25
# With words, a like mostly names the kind of thing, and within that kind the sketch decides.
_WEIGHT_BESIDE_WORDS, _KIND_WEIGHT, _SAME_KIND = 0.15, 1.0, (-np.inf, 2.0)
# Only what clearly shows it loses, and nothing gains by being its opposite.
_UNWANTED_WEIGHT, _UNWANTED = 1.5, (1.0, np.inf)


class Steering:
    """It checks what it is given at once, and is `applied` to the rest of the query."""

    def __init__(
        self, catalog: Catalog, snapshot: Snapshot, like: object, unlike: object, without: object
    ) -> None:
        self._catalog, self._snapshot = catalog, snapshot
        marks = as_texts(like, "like"), as_texts(unlike, "unlike")
        if sum(map(len, marks)) > MOST_MARKS:
            raise LimitError(f"A search can have {MOST_MARKS} photos marked at most.")
        self.liked, self._unliked = (
            {entry.id: entry for photo in photos for entry in catalog.photos.find(photo)[:1]}
            for photos in marks
        )
        if self.liked.keys() & self._unliked.keys():
            raise InputError("A photo cannot be both liked and unliked.")
        phrases = said.tidy(",".join(as_texts(without, "without")), "without").split(",")
        self._phrases = list(dict.fromkeys(filter(None, map(str.strip, phrases))))
        if len(self._phrases) > MOST_PHRASES:
            raise LimitError(f"A search can leave out {MOST_PHRASES} things at most.")
        self.is_used = bool(self.liked or self._unliked or self._phrases)
        self.warnings: list[str] = []

    def applied(self, query: Query, details: bool) -> Query:
        """What is unliked is left out, and so is what has unwanted words in its texts."""
        catalog, added = self._catalog, list[Part]()
        leads = query.first.leads if query.first else []
        if self.liked:
            terms = self._likeness(self.liked.values(), leads, _LIKE_WEIGHT)
            if leads:
                terms[1:] = [replace(t, weight=_KIND_WEIGHT, limits=_SAME_KIND) for t in terms[1:]]
            added.append(Part(*terms))
        if self._unliked:
            added.append(Against(*self._likeness(self._unliked.values(), leads, _UNLIKE_WEIGHT)))
        photos = set(map(bytes.fromhex, self._unliked))
        products = set[int]().union(
            *(catalog.products.showing(entry.content) for entry in self._unliked.values())
        )
        for phrase in self._phrases:
            named: set[Any]
            if self._snapshot.products:
                typed = Typed(catalog, self._snapshot, phrase, query.language, Filter())
                products |= (named := typed.with_all())
            else:
                photos |= (named := self._photos_with(phrase) if details else set())
            added += map(Against, shown := self._showing(phrase))
            if not (named or shown):
                self.warnings.append(f"No text has the words {phrase!r}, so nothing is left out.")
        return replace(
            query,
            parts=(*query.parts, *added),
            without=query.without | photos,
            without_products=query.without_products | products,
        )

    def _likeness(
        self, entries: Iterable[Entry], leads: Sequence[Term], weight: float
    ) -> list[Term]:
        """A mark is for the region that the search had found in that photo."""
        spaces = {SKETCH, *({WORDS} & set(self._snapshot.spaces))}
        each = [_regions_found(self._catalog, entry, leads, spaces) for entry in entries]
        means = {space: np.vstack([one[space] for one in each]).mean(axis=0) for space in spaces}
        rule = self._snapshot.model.projection.pose_rule
        terms = [parts.shape(Poses.of(means[SKETCH][None, :-1], rule))]
        if WORDS in spaces:
            terms, weight = [*terms, Term(WORDS, means[WORDS][None])], _WEIGHT_BESIDE_WORDS
        return [replace(term, weight=weight) for term in terms]

    def _showing(self, phrase: str) -> list[Term]:
        if colour.is_basic(phrase) and COLOUR in self._snapshot.spaces:
            return [said.coloured(self._snapshot, phrase)]
        if WORDS in self._snapshot.spaces:
            term = said.shown(self._snapshot, phrase)
            return [replace(term, weight=_UNWANTED_WEIGHT, limits=_UNWANTED)]
        return []

    def _photos_with(self, phrase: str) -> set[bytes]:
        photos, details = self._catalog.photos, self._catalog.details
        each = [{path for path, _ in details.with_term(term)} for term in terms_of(phrase)]
        return {bytes.fromhex(photos.at(path).id) for path in set.intersection(*each or [set()])}


def _regions_found(
    catalog: Catalog, entry: Entry, leads: Sequence[Term], spaces: set[str]
) -> dict[str, Array]:
    needed = spaces | {term.space for term in leads}
    vectors = {space: catalog.vectors.of_photo(entry.content, space)[1] for space in needed}
    scores = (term.scores(term.probes @ vectors[term.space].T) for term in leads)
    rows = list(map(best_thing, scores)) or [0]
    return {space: vectors[space][rows] for space in spaces}
