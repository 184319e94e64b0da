"""What a shop adds to a search: amounts of money in filters, and the product that a hit shows."""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.blocks import COLOUR
from sketchspace.imaging.boxes import rounded
from sketchspace.search import filtering
from sketchspace.search.hooks import Hooks
from sketchspace.search.query import Comparison, Query
from sketchspace.search.results import Hit
from sketchspace.search.snapshot import Snapshot
from sketchspace.shop.feeds.prices import price_of
from sketchspace.shop.products import offered
from sketchspace.shop.settings import SOURCE, ShopState
from sketchspace.store.caches.text_index import Interpretation, Kind, code_of, words_of
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.vectors import Place

Record = dict[str, Any]

_MOST_WITH_ONE_CODE = 100
_AMOUNT = re.compile(r"\D{0,5}[\d.,'’\s]+[^\d\s<>=;]{0,4}")  # With only a currency beside it.


class ShopHooks(Hooks):
    source = SOURCE

    def filter(self, asked: Comparison, is_of_items: bool) -> Comparison:
        """A price may be written as in a feed: 1.299,00 €."""
        if asked.field != "price" or "price" not in self.catalog.state.fields:
            return asked
        value = asked.values[0]
        if asked.number is not None or ("|" in value and asked.operator in ("=", "!=")):
            return asked
        try:
            price = price_of(value) if _AMOUNT.fullmatch(value) else None
        except InputError as error:
            raise InputError(f"In {asked.text!r}, {error}.") from None
        if price is None:
            raise InputError(f"{asked.text!r} needs a number to compare with.")
        return replace(asked, values=(repr(price.amount),))

    def decorate(self, hit: Hit, place: Place, query: Query) -> Hit:
        """The product as the variants that were asked for have it, and with their photo."""
        if place.item is None or place.item.source != SOURCE:
            return hit
        number, product = place.item.number, json.loads(place.item.record)
        main = product.pop("photos")
        needed = hit.id not in main or query.colours is not None
        variants, asked = self._variants(number, query, needed)
        if variants:
            product |= offered(variants)
        if asked:
            prices = [variant["price"] for variant in asked if variant["price"] is not None]
            cheapest = next(v for v in asked if v["price"] == min(prices, default=None))
            product |= {
                name: cheapest[name] for name in cheapest if name not in ("photos", "codes")
            }
            product["price_max"] = max(prices, default=None)
        own = [variant["photos"] for variant in asked]
        suited = [photo for photos in own for photo in photos] if all(own) else []
        # Where nothing ranks a product's photos, it shows its first.
        suited = suited if query.first else (suited or main)[:1]
        hit = self._with_photo(hit, suited[0]) if suited and hit.id not in suited else hit
        if query.colours is not None:
            hit = self._in_colours(hit, asked or variants, query.colours)
        # The photo that matched may be a close-up or the back, which no shop puts on a card.
        sets = (variant["photos"] for variant in (*asked, *variants))
        product["picture"] = next((s for s in sets if hit.id in s), main or [hit.id])[0]
        product["currency"] = product.get("currency") or self._currency
        if query.language and (texts := self.catalog.items.texts_in(query.language, number)):
            product["title"] = texts.title or product["title"]
            product["link"] = texts.link or product["link"]
        fields = {name: product[name] for name in ("price", "availability") if name in product}
        return replace(hit, product=product, fields=fields)

    def _variants(
        self, number: int, query: Query, needed: bool
    ) -> tuple[list[Record], list[Record]]:
        """Those on offer now, and those that the query narrows them to, if it does."""
        catalog, snapshot = self.catalog, self.snapshot
        allowed = filtering.allowed(catalog, snapshot, query.filter)
        current = filtering.current(catalog, snapshot, query.filter.lapsed)
        masks = [
            allowed and allowed.variants,
            filtering.wanted(catalog, snapshot, query.filter.unwanted),
            filtering.coloured(catalog, snapshot, query.words),
        ]
        masks = [mask for mask in masks if mask is not None]
        if not (needed or masks or query.codes or current is not None):
            return [], []
        variants = catalog.items.variants(number)
        variants = {n: v for n, v in variants.items() if current is None or current[n]}
        choices = [{n for n in variants if mask[n]} for mask in masks]  # type: ignore[index]
        choices.append({n for n, variant in variants.items() if _has_code(variant, query.codes)})
        asked: set[int] = set()
        for chosen in choices:  # Each narrows them, unless that would leave none.
            asked = chosen & (asked or set(variants)) or asked
        return list(variants.values()), [variants[n] for n in sorted(asked)]

    def _in_colours(self, hit: Hit, variants: Sequence[Record], colours: Array) -> Hit:
        """Variants share their shape, so which of their photos matched says nothing of them."""

        def likeness(photo: str) -> float:
            entries = self.catalog.photos.with_id(photo)[:1]
            own = (self.catalog.vectors.of_photo(e.content, COLOUR)[1][0] for e in entries)
            return sum(float(np.minimum(shares, colours).sum()) for shares in own)

        sets = dict.fromkeys(tuple(variant["photos"]) for variant in variants if variant["photos"])
        if len(firsts := dict.fromkeys(photos[0] for photos in sets)) < 2:
            return hit
        best = max(firsts, key=likeness)
        is_of_it = any(hit.id in photos for photos in sets if photos[0] == best)
        return hit if is_of_it else self._with_photo(hit, best)

    def _with_photo(self, hit: Hit, photo: str) -> Hit:
        for entry in self.catalog.photos.with_id(photo)[:1]:
            box = rounded(self.catalog.vectors.of_photo(entry.content)[0][0])
            path = self.catalog.folders.shown(entry.path)
            hit = replace(hit, path=path, id=entry.id, box=box, boxes=(box,) * len(hit.boxes))
        return hit

    @cached_property
    def _currency(self) -> str | None:
        return ShopState.of(self.catalog).currency or None


def current_fields(catalog: Catalog, snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    """The items' fields, with the range of the prices that hold now."""
    fields, lapsed = deepcopy(snapshot.fields), filtering.lapsed(catalog, snapshot, "")
    current = filtering.current(catalog, snapshot, lapsed) if "price" in fields else None
    if current is not None and (
        prices := filtering.field(catalog, snapshot, "price").range_among(current)
    ):
        fields["price"] |= {"min": prices[0], "max": prices[1]}
    return fields


def main_photo(catalog: Catalog, snapshot: Snapshot, name: str) -> str:
    """The id of a product's first photo, or of a variant's. A product's own id goes first."""
    code, items = code_of(words_of(name)), catalog.items
    wanted = [{Interpretation((code,), Kind.CODE)}]
    numbers = snapshot.words(catalog, "items").search(wanted, _MOST_WITH_ONE_CODE).numbers.tolist()
    for row in sorted(map(items.get, numbers), key=lambda row: row.key != name)[:1]:
        variants = items.variants(row.number).values() if row.key != name else ()
        own = [photo for v in variants if _has_code(v, [code]) for photo in v["photos"]]
        if photos := own or json.loads(row.record)["photos"]:
            return str(photos[0])
    raise NotFoundError(f"There is no product {name[:100]!r} with a photo in the index.")


def _has_code(variant: Record, codes: Sequence[str]) -> bool:
    own = (code_of(words_of(code)) for code in variant.get("codes", ()))
    return bool(codes) and any(fnmatchcase(code, pattern) for code in own for pattern in codes)
