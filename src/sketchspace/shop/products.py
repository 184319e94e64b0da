"""A feed's product as an item: its record, its texts, and its fields for filters and facets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from sketchspace.common.names import as_number, composed, folded
from sketchspace.shop.feeds.items import STOREFRONT_FIELDS, Offer, Product
from sketchspace.shop.feeds.pictures import is_address
from sketchspace.shop.feeds.rows import IN_STOCK, distinct
from sketchspace.store.catalog.items import FieldValue, Label, Scope, StoredItem, Variant
from sketchspace.store.catalog.photos import Entry
from sketchspace.store.catalog.texts import Texts

_LONGEST_VALUE, _MOST_VALUES = 200, 200
_NO_LABELS = {"id", "price", "availability"}
# Shops name these in many ways, such as style_bottom, and they are written for shoppers.
_DESCRIPTIVE = {"style", "fit", "fabric", "features", "activity", "occasion", "season", "climate"}
_PRIVATE = {"code", "cost", "internal", "note", "notes", "price", "supplier", "vendor"}
_CODES = ("gtin", "ean", "upc", "isbn", "barcode", "mpn")


def offered(variants: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """From variants' records: their lowest and highest price, and whether any is in stock."""
    priced = [variant for variant in variants if variant["price"] is not None]
    cheapest = min(priced, key=lambda variant: variant["price"], default=variants[0])
    facts = {name: cheapest[name] for name in ("price", "currency")}
    facts["price_max"] = max((variant["price"] for variant in priced), default=None)
    if stock := [variant["availability"] for variant in variants if "availability" in variant]:
        facts["availability"] = IN_STOCK if IN_STOCK in stock else min(stock)
    return facts


@dataclass(frozen=True)
class Converter:
    """`photos` has the indexed photo of each picture that a feed names, and `views` its languages.

    Words match only the fields that a shopper may see, and the `also_searched`: searching a field
    gives it away.
    """

    photos: Mapping[str, Entry]
    views: Sequence[str]
    shop_url: str
    also_searched: Sequence[str]

    def item(self, product: Product) -> StoredItem:
        variants = [self._variant(product, offer) for offer in product.shown_offers()]
        entries = [self.photos[name] for name in product.all_pictures() if name in self.photos]
        record = {
            "id": product.id,
            "title": product.title or product.id,
            "link": self._link(product.link),
            **offered([variant.record for variant in variants]),
            "photos": [entry.id for entry in entries[:1]],
        }
        paths = list(dict.fromkeys(entry.path for entry in entries))
        return StoredItem(product.id, record, paths, variants, self._texts(product))

    def _variant(self, product: Product, offer: Offer) -> Variant:
        fields: dict[str, list[FieldValue]] = {
            name: [Label(v.casefold() if name == "tag" else v) for v in map(composed, given)]
            for name, given in (product.fields | offer.fields).items()
            if given and max(map(len, given)) <= _LONGEST_VALUE and name != "price"
        }
        fields["id"] = [Label(product.id)]
        record: dict[str, Any] = {"price": None, "currency": None}
        if price := offer.payable:
            fields["price"] = [float(price.amount)]
            record = {"price": price.amount, "currency": price.currency}
        record |= {"availability": fields["availability"][0]} if "availability" in fields else {}
        record |= {"link": self._link(offer.link)} if offer.link else {}
        record |= {"codes": codes} if (codes := _codes_of(product, offer)) else {}
        record["photos"] = [self.photos[name].id for name in offer.pictures if name in self.photos]
        views = None
        if offer.views is not None or offer.except_views:
            wanted = self.views if offer.views is None else offer.views
            views = tuple(sorted(set(wanted) - offer.except_views))
        return Variant(record, fields, Scope(offer.since, offer.until, views))

    def _texts(self, product: Product) -> list[Texts]:
        searched = {*STOREFRONT_FIELDS, *product.options, *self.also_searched} - _NO_LABELS
        codes = [code for offer in product.offers for code in _codes_of(product, offer)]
        labels, codes = _labels(product, searched), [product.id, *product.other_ids, *codes]
        texts = [Texts("", product.title or product.id, labels, product.description, _lines(codes))]
        for language, other in product.translations.items():
            labels, link = _labels(other, searched), self._link(other.link)
            texts.append(Texts(language, other.title, labels, other.description, link=link))
        return texts

    def _link(self, link: str) -> str | None:
        """Only a web address, or a path on the shop, is a link."""
        with suppress(ValueError):
            if is_address(link) and not link.startswith("//"):
                return link
            if link and not re.search(r"^[^/?#]*:|^[/\\]{2}|[\x00-\x1f]", link):
                return urljoin(self.shop_url, link.lstrip("/")) if self.shop_url else link
        return None


def facets(items: Sequence[StoredItem], shown: Set[str]) -> dict[str, dict[str, Any]]:
    """Every field's range, or its commonest values, among the items that have a photo."""
    counts: dict[str, Counter[Any]] = defaultdict(Counter)
    spelling: dict[tuple[str, object], Any] = {}
    for item in (item for item in items if item.photos):
        held = dict.fromkeys((n, v) for o in item.variants for n in o.fields for v in o.fields[n])
        spelt = ((name, spelling.setdefault((name, folded(str(v))), v)) for name, v in held)
        for name, value in dict.fromkeys(spelt):
            counts[name][value] += 1
    described = {}
    for name in sorted({name for item in items for one in item.variants for name in one.fields}):
        values = counts[name]
        numbers = [as_number(value) for value in values]
        facts: dict[str, Any] = {"shown": name in shown}
        if numbers and all(number == number for number in numbers) and name != "id":
            facts |= {"min": min(numbers), "max": max(numbers)}
        if name not in ("id", "price") and ("min" not in facts or len(values) <= 30):
            common = values.most_common(_MOST_VALUES)
            facts |= {"values": [str(v) for v, _ in common], "counts": [n for _, n in common]}
        described[name] = facts
    return described


def _codes_of(product: Product, offer: Offer) -> list[str]:
    """A variant's SKU and barcodes."""
    own = product.fields | offer.fields
    return distinct([offer.id, *(code for name in _CODES for code in own.get(name, ()))])


def _is_descriptive(name: str) -> bool:
    first, *rest = name.split("_")
    return first in _DESCRIPTIVE and _PRIVATE.isdisjoint(rest)


def _labels(product: Product, searched: set[str]) -> str:
    every = [product.fields | offer.fields for offer in product.offers] or [product.fields]
    names = {n for own in every for n in own if n in searched or _is_descriptive(n)}
    return _lines(v for own in every for name in own if name in names for v in own[name])


def _lines(values: Iterable[str]) -> str:
    return "\n".join(distinct(values))
