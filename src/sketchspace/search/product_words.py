"""Words, found in the products' own texts. Having more of them goes before anything else."""

import json
from collections.abc import Sequence

import numpy as np

from sketchspace.common.languages import nearest_language
from sketchspace.common.types import Array
from sketchspace.search import filtering
from sketchspace.search.parts import DEVIATION, Part
from sketchspace.search.readings import Reader
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.where import Filter
from sketchspace.store.caches import text_cache as word_cache
from sketchspace.store.caches.text_index import Kind, Matches, Words
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.vectors import Place

_BEST = 2 * DEVIATION
_LEAD = 100 * DEVIATION  # More than a sketch or a photo can make up.
_ENOUGH_TO_STAND_ALONE, _FIRST_TRY, _WIDENING = 24, 128, 8


class ProductWords(Part):
    def __init__(self, products: Array, gains: Array) -> None:
        super().__init__()
        pairs = zip(products.tolist(), gains.tolist(), strict=True)
        self.of_products: dict[int, float] = dict(pairs)

    def gains(self, places: Sequence[Place]) -> Array:
        return np.array([self.of_products.get(p.product or 0, 0) for p in places], np.float32)


class Typed:
    """A shopper's words, and the products that have them and pass a filter.

    `words` and `codes` are what they may mean in this shop, and so may name a variant.
    """

    def __init__(
        self, catalog: Catalog, snapshot: Snapshot, text: str, language: str, wanted: Filter
    ) -> None:
        self._catalog, self._snapshot, self._filter = catalog, snapshot, wanted
        self._key, self._shop = (text, language, wanted), words_in(catalog, snapshot, language)
        reader = snapshot.kept(
            ("reader", language),
            lambda: Reader(self._shop, json.loads(catalog.state["synonyms"] or "[]")),
        )
        self._wanted = reader.read(text)
        self.words, self.codes = (
            tuple({" ".join(r.words) for some in self._wanted for r in some if r.kind is kind})
            for kind in (Kind.WORDS, Kind.CODE)
        )
        self._first: Matches | None = None

    def can_stand_alone(self) -> bool:
        """Whether the texts answer so well that the pictures need not be asked.

        It must not depend on the page, or pages would overlap.
        """
        is_code = all(any(r.kind is Kind.CODE for r in some) for some in self._wanted)
        is_code &= any(character.isdigit() for code in self.codes for character in code)
        complete = self._best(_ENOUGH_TO_STAND_ALONE).found == len(self._wanted)
        return bool(complete.sum() >= (1 if is_code else _ENOUGH_TO_STAND_ALONE))

    def with_all(self) -> set[int]:
        matches = self._best(self._snapshot.products)
        return set(matches.products[matches.found == len(self._wanted)].tolist())

    def alone(self, count: int) -> ProductWords:
        """The first `count` products, where nothing else ranks them."""
        products, found, named, relevance = self._best(count)
        steps = len(self._wanted) + 1
        shares = (found + (named + np.sqrt(relevance)) / steps) / steps
        # Equals keep their order, which is then the same however many are asked for.
        return ProductWords(products, shares * np.exp(-1e-6 * np.arange(len(products))))

    def in_a_mix(self) -> ProductWords:
        """The page sends the same words with every stroke, so this is kept."""
        return self._snapshot.recent(("product words", self._key), self._in_a_mix)

    def _in_a_mix(self) -> ProductWords:
        """Those with the most words lead; of them, those that have them in names and labels.

        If that is no more than half of the words, they probably say how the thing looks.
        """
        products, found, named, relevance = self._best(self._snapshot.products)
        if not len(products):
            return ProductWords(products, relevance)
        gains = _BEST * (found / found[0] + relevance / relevance.max()) / 2
        if 2 * found[0] > len(self._wanted):
            gains += _LEAD * (found == found[0]) * (1 + (named == named[0]))
        return ProductWords(products, gains)

    def _best(self, count: int) -> Matches:
        """At least so many, if there are."""
        if self._first is not None and len(self._first.products) >= count:
            return self._first
        findable, limit = self._findable(), max(count, _FIRST_TRY)
        while True:
            matches = self._shop.search(self._wanted, limit)
            kept = findable[matches.products]
            if kept.sum() >= count or len(kept) < limit:
                self._first = Matches(*(column[kept] for column in matches))
                return self._first
            limit *= _WIDENING

    def _findable(self) -> Array:
        """By number, which products have a photo and pass the filter."""
        catalog, snapshot = self._catalog, self._snapshot

        def mask() -> list[Array]:
            among = filtering.allowed(catalog, snapshot, self._filter)
            region, product = filtering.links(catalog, snapshot)
            findable = np.zeros(catalog.products.last_id() + 1, bool)
            findable[product if among is None else product[among.regions[region]]] = True
            return [
                findable if among is None or among.products is None else findable & among.products
            ]

        return snapshot.recent(("findable", self._filter), mask)[0]


def language_of(catalog: Catalog, asked: str) -> str:
    """The key of the texts that suit it best; '' for the feed's own."""
    keys = {language: key for key, language in catalog.products.languages().items() if language}
    return keys.get(nearest_language(asked, keys) or "", "")


def words_in(catalog: Catalog, snapshot: Snapshot, language: str = "") -> Words:
    return snapshot.kept("word index", lambda: word_cache.load(catalog)).within(language)
