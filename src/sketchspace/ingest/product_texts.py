"""What words may match of a product, in each of its languages."""

from collections.abc import Callable, Iterable

from sketchspace.shop.feeds.items import STOREFRONT_FIELDS, Offer, Product, distinct
from sketchspace.store.catalog.products import Texts

_NO_LABELS = {"id", "price", "availability"}
# Shops name these in many ways, such as style_bottom, and they are written for shoppers.
_DESCRIPTIVE = {"style", "fit", "fabric", "features", "activity", "occasion", "season", "climate"}
_PRIVATE = {"code", "cost", "internal", "note", "notes", "price", "supplier", "vendor"}
_CODES = ("gtin", "ean", "upc", "isbn", "barcode", "mpn")


def texts_of(
    item: Product, also_searched: Iterable[str], link_of: Callable[[str], str | None]
) -> list[Texts]:
    """Of its fields, only those that a shopper may see: searching one gives it away."""
    searched = {*STOREFRONT_FIELDS, *item.options, *also_searched} - _NO_LABELS
    codes = [item.id, *item.other_ids, *(c for offer in item.offers for c in codes_of(item, offer))]
    labels = _labels(item, searched)
    texts = [Texts("", item.title or item.id, labels, item.description, _lines(codes))]
    for language, other in item.translations.items():
        labels, link = _labels(other, searched), link_of(other.link)
        texts.append(Texts(language, other.title, labels, other.description, link=link))
    return texts


def codes_of(item: Product, offer: Offer) -> list[str]:
    """A variant's SKU and barcodes."""
    own = item.fields | offer.fields
    return distinct([offer.id, *(code for name in _CODES for code in own.get(name, ()))])


def _is_descriptive(name: str) -> bool:
    first, *rest = name.split("_")
    return first in _DESCRIPTIVE and _PRIVATE.isdisjoint(rest)


def _labels(item: Product, searched: set[str]) -> str:
    every = [item.fields | offer.fields for offer in item.offers] or [item.fields]
    names = {n for own in every for n in own if n in searched or _is_descriptive(n)}
    return _lines(v for own in every for name in own if name in names for v in own[name])


def _lines(values: Iterable[str]) -> str:
    return "\n".join(distinct(values))
