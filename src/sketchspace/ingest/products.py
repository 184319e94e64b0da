"""A feed's way into the index: its pictures found, and its products tied to the photos."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from sketchspace.common.names import composed
from sketchspace.common.work import Progress
from sketchspace.errors import InputError
from sketchspace.feeds import fields, pictures
from sketchspace.feeds.items import IN_STOCK, STOREFRONT_FIELDS, Item, Offer
from sketchspace.feeds.prices import Price, decimal_mark, payable, price_of
from sketchspace.feeds.reading import read_feed
from sketchspace.imaging.folders import walk
from sketchspace.imaging.sources import PHOTO_SUFFIXES
from sketchspace.store.catalog import Catalog
from sketchspace.store.paths import prefix_of
from sketchspace.store.products import Product, Variant

DOWNLOADS = "downloaded-pictures"
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class FeedReport:
    """What was read of a feed. `unmatched` gives the reason for each picture that has no photo."""

    format: str
    products: int
    variants: int
    unpublished: int
    matched_photos: int
    other_photos: int
    without_photo: list[str] = field(default_factory=list)
    without_price: list[str] = field(default_factory=list)
    unmatched: dict[str, str] = field(default_factory=dict)


class Feed:
    """It is read and checked whole before anything is downloaded or changed."""

    def __init__(self, path: Path, shop_url: str | None) -> None:
        if shop_url and not pictures.is_address(shop_url):
            raise InputError(f"The shop's address must start with https://, unlike {shop_url}.")
        self._shop_url = shop_url and f"{shop_url.rstrip('/')}/"
        self._format, items = read_feed(path)
        self._items = [item for item in items if item.published]
        self._unpublished = [item for item in items if not item.published]
        offers = [offer for item in self._items for offer in item.offers]
        self._prices: dict[str, Price | None] = {"": None}
        mark = decimal_mark(text for offer in offers for text in (offer.price, offer.sale))
        for offer in offers:
            try:
                for text in (offer.price, offer.sale):
                    if text not in self._prices:
                        self._prices[text] = price_of(text, mark)
            except InputError as error:
                raise InputError(f"{path}, row {offer.line}: {error}.") from None
        self._files: dict[str, Path] = {}
        self._reasons: dict[str, str] = {}
        self.has_downloads = False
        self.withheld: set[str] = set()
        self.report: FeedReport | None = None

    def find_pictures(self, roots: Sequence[Path], downloads: Path, progress: Progress) -> None:
        wanted = dict.fromkeys(name for item in self._items for name in item.all_pictures())
        hidden = [name for item in self._unpublished for name in item.all_pictures()]
        local = (
            root / name
            for root in roots
            if root != downloads
            for name, _ in walk(str(root), PHOTO_SUFFIXES, lambda name, error: None)
        )
        found = pictures.match_by_name([*wanted, *hidden], dict.fromkeys(local))
        self._files = {name: found[name] for name in wanted if name in found}
        # A product that is not on sale yet must not be found by its picture.
        self.withheld = set(map(str, set(found.values()) - set(self._files.values())))
        missing = [name for name in wanted if name not in found and pictures.is_address(name)]
        fetched, self._reasons = pictures.fetch(missing, downloads, progress)
        self._files |= fetched
        self.has_downloads = bool(fetched)

    def publish(self, catalog: Catalog) -> bool:
        """Replace all products, and return whether that changed any."""
        root, digests, photos = catalog.photos.root(), catalog.photos.digests(), {}
        prefixes = {
            folder: prefix_of(folder, root) for folder in {f.parent for f in self._files.values()}
        }
        for name, file in self._files.items():
            path = prefixes[file.parent] + file.name
            if digest := digests.get(os.fsencode(path)):
                photos[name] = path, digest.hex()
            else:
                self._reasons[name] = "its file cannot be read"
        products = [self._product(item, photos) for item in self._items]
        shown = STOREFRONT_FIELDS.union(*(item.options for item in self._items))
        matched = len({path for path, _ in photos.values()})
        names = (name for item in self._items for name in item.all_pictures() if name not in photos)
        self.report = FeedReport(
            self._format,
            len(products),
            sum(len(item.offers) for item in self._items),
            len(self._unpublished),
            matched,
            len(digests) - matched,
            [product.record["id"] for product in products if not product.photos],
            [product.record["id"] for product in products if product.record["price"] is None],
            {name: self._reasons.get(name, "no one file has its name") for name in names},
        )
        catalog.state.update(withheld=json.dumps(sorted(self.withheld)))
        findable = ([v.fields for v in p.variants] for p in products if p.photos)
        every = {name for p in products for v in p.variants for name in v.fields}
        summary = fields.summary(findable, every, shown)
        return catalog.products.replace(products, summary)

    def _product(self, item: Item, photos: dict[str, tuple[str, str]]) -> Product:
        variants = [self._variant(item, offer, photos) for offer in item.offers or [Offer("", 0)]]
        priced = [v.record for v in variants if v.record["price"] is not None]
        cheapest = min(priced, key=lambda record: record["price"], default=variants[0].record)
        record: dict[str, Any] = {
            "id": item.id,
            "title": item.title or item.id,
            "link": self._link(item.link),
        }
        record |= {name: cheapest[name] for name in ("price", "currency")}
        record["price_max"] = max((variant["price"] for variant in priced), default=None)
        if stock := [v.record["availability"] for v in variants if "availability" in v.record]:
            record["availability"] = IN_STOCK if IN_STOCK in stock else min(stock)
        paths = dict(photos[name] for name in item.all_pictures() if name in photos)
        record["photos"] = list(paths.values())[:1]
        text = " ".join([item.description, *dict.fromkeys(_words(item, variants))])
        return Product(record, list(paths), variants, text)

    def _variant(self, item: Item, offer: Offer, photos: dict[str, tuple[str, str]]) -> Variant:
        values: dict[str, list[Any]] = {
            name: [v.casefold() if name == "tag" else v for v in map(composed, given)]
            for name, given in (item.fields | offer.fields).items()
            if given and max(map(len, given)) <= _LONGEST_VALUE and name != "price"
        }
        price = payable(self._prices[offer.price], self._prices[offer.sale])
        values |= {"id": [item.id]} | ({"price": [price.amount]} if price else {})
        record = {"price": price and price.amount, "currency": price and price.currency}
        record |= {"availability": values["availability"][0]} if "availability" in values else {}
        record |= {"link": self._link(offer.link)} if offer.link else {}
        own = [photos[name][1] for name in offer.pictures if name in photos]
        return Variant(record | {"photos": own}, values)

    def _link(self, link: str) -> str | None:
        """Only a web address, or a path on the shop, is a link."""
        with suppress(ValueError):
            if pictures.is_address(link):
                return link
            if link and not re.search(r"^[^/?#]*:|^[/\\]{2}|[\x00-\x1f]", link):
                return urljoin(self._shop_url, link.lstrip("/")) if self._shop_url else link
        return None


def withheld(catalog: Catalog) -> set[str]:
    """The files that only the last feed's unpublished products show."""
    return set(json.loads(catalog.state["withheld"] or "[]"))


def _words(item: Item, variants: Sequence[Variant]) -> Iterator[str]:
    """The values that a shopper sees, which a text query may therefore match."""
    searched = (STOREFRONT_FIELDS | item.options) - {"price", "availability", "size"}
    for variant in variants:
        for name, values in variant.fields.items():
            yield from map(str, values) if name in searched else ()
