"""Words, found in items' texts, and in photos' names, keywords and captions."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sketchspace.common.types import Array
from sketchspace.search import filtering
from sketchspace.search.codes import patterns_of, read_with_codes
from sketchspace.search.interpretations import Interpreter
from sketchspace.search.parts import Z_UNIT, Part
from sketchspace.search.query import Filter
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.caches.text_index import Interpretation, Kind, Matches
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.texts import Corpus
from sketchspace.store.catalog.vectors import Place

_BEST_OF_ITEMS, _BEST_OF_PHOTOS = 2 * Z_UNIT, 3 * Z_UNIT
_LEAD = 100 * Z_UNIT  # More than a sketch or a photo can make up.
_SHARE_OF_BM25 = 0.1
_CODES = Kind.CODE, Kind.PART_OF_CODE
_ENOUGH_TO_STAND_ALONE, _FIRST_TRY, _WIDENING = 24, 128, 8


class TextMatch(Part):
    """What each item gains by its texts, and each photo by its own. A hit has the larger."""

    def __init__(self, of_items: dict[int, float], photos: "PhotoText | None") -> None:
        super().__init__()
        self.of_items: dict[int, float] = of_items
        self._of_paths, self.of_regions = photos.gains if photos else ({}, {})

    def gains(self, places: Sequence[Place]) -> Array:
        of_items = [
            self.of_items.get(place.item.number, 0) if place.item else 0 for place in places
        ]
        of_paths = [self._of_paths.get(place.path, 0) for place in places]
        return np.maximum(of_items, of_paths).astype(np.float32)


class _TextQuery:
    """Typed words, with what each may mean in one corpus."""

    def __init__(
        self, catalog: Catalog, snapshot: Snapshot, corpus: Corpus, text: str, language: str
    ) -> None:
        self._catalog, self._snapshot, self._text = catalog, snapshot, text
        self._index = snapshot.words(catalog, corpus, language)
        self._interpreter = snapshot.kept(
            ("interpreter", corpus, language),
            lambda: Interpreter(self._index, catalog.state.synonyms),
        )


class PhotoText(_TextQuery):
    """A match raises a photo by the share of the words that it has. A whole file name leads.

    Slips are guessed at only if asked: where pictures can answer, "horse" is no slip for "house".
    """

    def __init__(self, catalog: Catalog, snapshot: Snapshot, text: str, guess: bool) -> None:
        super().__init__(catalog, snapshot, "photos", text, "")
        self._guess = guess

    @property
    def gains(self) -> tuple[dict[bytes, float], dict[int, float]]:
        """By path, and by region. The page sends the same words with every stroke."""
        return self._snapshot.recent(("photo text", self._text, self._guess), self._gains)

    def with_all(self) -> list[tuple[bytes, bytes]]:
        """The paths and digests of the photos that have all the words."""
        matches = self._matches()
        found = self._catalog.details.located(matches.numbers[matches.found == len(self._wanted)])
        return [(path, digest) for _, path, digest, _ in found]

    def _gains(self) -> tuple[dict[bytes, float], dict[int, float]]:
        numbers, found, _, relevance, *_ = self._matches()
        shares = found / max(len(self._wanted), 1)
        shares = shares * (1 - _SHARE_OF_BM25 * (1 - relevance / relevance.max(initial=1e-9)))
        gains = dict(zip(numbers.tolist(), (_BEST_OF_PHOTOS * shares).tolist(), strict=True))
        gains |= dict.fromkeys(self._index.named(self._text), 4 * _LEAD)
        of_paths, of_regions = dict[bytes, float](), dict[int, float]()
        for number, path, _, region in self._catalog.details.located(np.array(list(gains))):
            of_paths[path] = gains[number]
            of_regions[region] = max(of_regions.get(region, 0), gains[number])
        return of_paths, of_regions

    def _matches(self) -> Matches:
        return self._index.search(self._wanted, self._snapshot.photos)

    @cached_property
    def _wanted(self) -> list[set[Interpretation]]:
        return self._interpreter.read(self._text, self._guess)


class ItemText(_TextQuery):
    """The items that have the words and pass a filter. Having more words goes before all else.

    `words` and `codes` are what the text may mean among these items, and so may name a variant.
    Part of a code is a pattern with stars.
    """

    def __init__(
        self, catalog: Catalog, snapshot: Snapshot, text: str, language: str, asked: Filter
    ) -> None:
        super().__init__(catalog, snapshot, "items", text, language)
        self._filter, self._key = asked, (text, language, asked)
        self._wanted = read_with_codes(self._interpreter, self._index, text)
        self.words, whole, parts = (
            tuple({" ".join(r.words) for some in self._wanted for r in some if r.kind is kind})
            for kind in (Kind.WORDS, Kind.CODE, Kind.PART_OF_CODE)
        )
        self.codes = patterns_of(whole, parts)
        self._first: Matches | None = None

    def can_stand_alone(self) -> bool:
        """Whether the texts answer so well that the pictures need not be asked.

        It must not depend on the page, or pages would overlap.
        """
        is_code = all(any(r.kind in _CODES for r in some) for some in self._wanted)
        is_code &= any(character.isdigit() for code in self.codes for character in code)
        complete = self._best(_ENOUGH_TO_STAND_ALONE).found == len(self._wanted)
        return bool(complete.sum() >= (1 if is_code else _ENOUGH_TO_STAND_ALONE))

    def with_all(self) -> set[int]:
        matches = self._best(self._snapshot.items)
        return set(matches.numbers[matches.found == len(self._wanted)].tolist())

    def alone(self, count: int) -> dict[int, float]:
        """The gains of the first `count` items, where nothing else ranks them."""
        numbers, found, named, relevance, closeness, degrees = self._best(count)
        steps = len(self._wanted) + 1
        shares = (found + (named + (closeness + np.sqrt(relevance)) / degrees) / steps) / steps
        # Equals keep their order, which is then the same however many are asked for.
        shares *= np.exp(-1e-6 * np.arange(len(numbers)))
        return dict(zip(numbers.tolist(), shares.tolist(), strict=True))

    def fused(self, has_picture: bool) -> dict[int, float]:
        """The gains beside other parts. The page sends the same words with every stroke."""
        # Beside a picture, "lamp" names a kind of thing, and not the product that is called so.
        by_title = not has_picture or len(self._text.split()) > 1
        key = "item text", self._key, by_title
        return self._snapshot.recent(key, lambda: self._fused(by_title))

    def _fused(self, by_title: bool) -> dict[int, float]:
        """Those with the most words lead; of them, those that have them in titles and labels;
        and of those, the closest.

        If that is no more than half of the words, they probably say how the thing looks.
        """
        numbers, found, named, relevance, closeness, _ = self._best(self._snapshot.items)
        if not len(numbers):
            return {}
        gains = _BEST_OF_ITEMS * (found / found[0] + relevance / relevance.max()) / 2
        if 2 * found[0] > len(self._wanted):
            are_closest = (closeness == closeness[0]) & (by_title and closeness[0] > 0)
            gains += _LEAD * (found == found[0]) * (1 + (named == named[0]) * (1 + are_closest))
        return dict(zip(numbers.tolist(), gains.tolist(), strict=True))

    def _best(self, count: int) -> Matches:
        """At least so many, if there are."""
        if self._first is not None and len(self._first.numbers) >= count:
            return self._first
        findable = self._snapshot.recent(("findable", self._filter), self._findable)
        limit = max(count, _FIRST_TRY)
        while True:
            matches = self._index.search(self._wanted, limit, self._text)
            kept = findable[matches.numbers]
            if kept.sum() >= count or len(kept) < limit:
                self._first = Matches(*(column[kept] for column in matches))
                return self._first
            limit *= _WIDENING

    def _findable(self) -> Array:
        """By number, which items have a photo and pass the filter."""
        catalog, snapshot = self._catalog, self._snapshot
        among = filtering.allowed(catalog, snapshot, self._filter)
        region, item = filtering.links(catalog, snapshot)
        findable = np.zeros(catalog.items.last_number() + 1, bool)
        findable[item if among is None else item[among.regions[region]]] = True
        findable[list(filtering.absent(catalog, snapshot, self._filter))] = False
        return findable if among is None or among.items is None else findable & among.items
