"""A feed's way into the index: its pictures found, and its products tied to the photos."""

import json
import logging
import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from sketchspace.common.names import composed
from sketchspace.common.work import Progress
from sketchspace.errors import InputError
from sketchspace.imaging.io.folders import walk
from sketchspace.imaging.sources import PHOTO_SUFFIXES
from sketchspace.ingest.product_texts import codes_of, texts_of
from sketchspace.ingest.shop import Shop, remembered
from sketchspace.shop.feeds import fields
from sketchspace.shop.feeds.copies import copies_among
from sketchspace.shop.feeds.fetching import fetch
from sketchspace.shop.feeds.items import STOREFRONT_FIELDS, Offer
from sketchspace.shop.feeds.items import Product as FeedProduct
from sketchspace.shop.feeds.pictures import Files, is_address
from sketchspace.shop.feeds.reading import read_feed
from sketchspace.shop.feeds.states import IN_STOCK
from sketchspace.shop.feeds.translations import store_views, translate
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.paths import prefix_of
from sketchspace.store.catalog.products import Product, Variant

DOWNLOADS = "downloaded-pictures"
_LONGEST_VALUE = 200
_LARGE_LOSS = 20

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class FeedReport:
    """What was read of a feed. `unmatched` gives the reason for each picture that has no photo.

    `languages` counts the products that have texts in each language besides the feed's own.
    """

    format: str
    products: int
    variants: int
    unpublished: int
    matched_photos: int
    other_photos: int
    without_photo: list[str] = field(default_factory=list)
    without_price: list[str] = field(default_factory=list)
    unmatched: dict[str, str] = field(default_factory=dict)
    languages: dict[str, int] = field(default_factory=dict)
    lacks_currency: bool = False


class Feed:
    """It is read and checked whole before anything is downloaded or changed."""

    def __init__(self, path: Path, shop_url: str | None, shop: Shop | None = None) -> None:
        if shop_url and not shop_url.lower().startswith(("http://", "https://")):
            raise InputError(f"The shop's address must start with https://, unlike {shop_url}.")
        self._path, self._shop_url = path, shop_url and f"{shop_url.rstrip('/')}/"
        self._format, items, _ = read_feed(path)
        self._exported = int(path.stat().st_mtime)
        self._items = [item for item in items if item.published]
        self._unpublished = [item for item in items if not item.published]
        self._languages: dict[str, str] | None = None
        self._searched = shop.search_fields if shop else None
        if shop and shop.languages is not None:
            self._translate(shop.languages)
        self._files: dict[str, Path] = {}
        self._reasons: dict[str, str] = {}
        self._hidden: set[Path] = set()
        self._hidden_before: set[Path] = set()
        self.has_downloads = False
        self.withheld: set[str] = set()
        self.report: FeedReport | None = None

    def check_loss(self, catalog: Catalog, max_loss: float | None) -> None:
        """Warn if many of the index's products would go, and refuse more than `max_loss` percent.

        Call it before `find_pictures`, which needs what it recalls of the earlier feeds.
        """
        if max_loss is not None and not 0 <= max_loss <= 100:
            raise InputError(f"--max-loss is a percentage from 0 to 100, unlike {max_loss:g}.")
        self._recall(catalog)
        before = set(map(str, catalog.products.column("id").values))
        lost = len(before - {item.id for item in self._items})
        percent = 100 * lost / max(len(before), 1)
        loss = f"{self._path} drops {lost:,} of the index's {len(before):,} products"
        if max_loss is not None and percent > max_loss:
            raise InputError(
                f"{loss}, which is over the limit of {max_loss:g}%; nothing was changed. "
                "If the export is whole, raise --max-loss."
            )
        if percent > _LARGE_LOSS:
            log.warning("%s. Was the export cut short? --max-loss refuses such a feed.", loss)

    def find_pictures(self, roots: Sequence[Path], downloads: Path, progress: Progress) -> None:
        wanted = dict.fromkeys(name for item in self._items for name in item.all_pictures())
        hidden = [name for item in self._unpublished for name in item.all_pictures()]
        hidden += [n for item in (*self._items, *self._unpublished) for n in item.hidden_pictures]
        files = Files(local := _photos_in(root for root in roots if root != downloads))
        found = files.match(dict.fromkeys([*wanted, *hidden]))
        self._files = {name: found[name] for name in wanted if name in found}
        # A product that is not on sale yet must not be found by its picture, and a row that has
        # gone missing does not publish it. Earlier paths count as names, since folders move.
        earlier = set(filter(os.path.exists, self._hidden_before))
        moved = (file.as_posix() for file in self._hidden_before.difference(local))
        shown = set(self._files.values())
        self._hidden = (files.meant_by([*hidden, *moved]) | earlier) - shown
        self.withheld = _left_out(local, shown, self._hidden)
        if self.withheld:
            log.info("Files left out as copies or unpublished pictures: %d.", len(self.withheld))
        scheme = (self._shop_url or "https:").partition("//")[0]
        missing = {
            name: scheme * name.startswith("//") + name
            for name in wanted
            if name not in found and is_address(name)
        }
        fetched, reasons = fetch(list(dict.fromkeys(missing.values())), downloads, progress)
        self._files |= {name: fetched[url] for name, url in missing.items() if url in fetched}
        self._reasons = {name: reasons[url] for name, url in missing.items() if url in reasons}
        self.has_downloads = bool(fetched)

    def publish(self, catalog: Catalog) -> bool:
        """Replace all products, and return whether that changed any."""
        self._recall(catalog)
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
            sum(item.variant_count for item in self._items),
            len(self._unpublished),
            matched,
            len(digests) - matched,
            [product.record["id"] for product in products if not product.photos],
            [product.record["id"] for product in products if product.record["price"] is None],
            {name: self._reasons.get(name, "no one file has its name") for name in names},
            dict(Counter(language for item in self._items for language in item.translations)),
            any(p.record["price"] and not p.record["currency"] for p in products)
            and not catalog.state["currency"],
        )
        catalog.state.update(
            withheld=json.dumps(sorted(map(str, self._hidden))),
            pictured=json.dumps(sorted(set(map(str, self._files.values())))),
            shop_url=self._shop_url or None,
            feed_time=self._exported,
            language_sources=json.dumps(self._languages),
            search_fields=json.dumps(self._searched),
        )
        findable = ([v.fields for v in p.variants] for p in products if p.photos)
        every = {name for p in products for v in p.variants for name in v.fields}
        for name in sorted(set(self._searched or ()) - every):
            log.warning("The feed has no field %r to search; sketchspace info lists them.", name)
        summary = fields.summary(findable, every, shown)
        own = next((tag for tag, source in (self._languages or {}).items() if not source), "")
        renamed = catalog.products.name_languages(own, self.report.languages)
        return catalog.products.replace(products, summary) or renamed

    def _recall(self, catalog: Catalog) -> None:
        self._hidden_before = _stored_files(catalog, "withheld")
        if self._shop_url is None:
            self._shop_url = catalog.state["shop_url"]
        if self._searched is None:
            self._searched = json.loads(catalog.state["search_fields"] or "[]")
        if self._languages is None:
            self._translate(json.loads(catalog.state["language_sources"] or "{}"))

    def _translate(self, sources: dict[str, str]) -> None:
        items = [*self._items, *self._unpublished]
        self._languages = remembered(sources, store_views(items))
        translate(items, {tag: source for tag, source in sources.items() if source})

    def _product(self, item: FeedProduct, photos: dict[str, tuple[str, str]]) -> Product:
        offers = [offer for offer in item.offers if offer.holds(time.time())]
        variants = [self._variant(item, offer, photos) for offer in offers or [Offer("", 0)]]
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
        texts = texts_of(item, self._searched or (), self._link)
        return Product(record, list(paths), variants, texts)

    def _variant(
        self, item: FeedProduct, offer: Offer, photos: dict[str, tuple[str, str]]
    ) -> Variant:
        values: dict[str, list[Any]] = {
            name: [v.casefold() if name == "tag" else v for v in map(composed, given)]
            for name, given in (item.fields | offer.fields).items()
            if given and max(map(len, given)) <= _LONGEST_VALUE and name != "price"
        }
        price = offer.payable
        values |= {"id": [item.id]} | ({"price": [price.amount]} if price else {})
        record: dict[str, Any] = {"price": price and price.amount}
        record["currency"] = price and price.currency
        record |= {"availability": values["availability"][0]} if "availability" in values else {}
        record |= {"link": self._link(offer.link)} if offer.link else {}
        record |= {"codes": codes} if (codes := codes_of(item, offer)) else {}
        own = [photos[name][1] for name in offer.pictures if name in photos]
        return Variant(record | {"photos": own}, values)

    def _link(self, link: str) -> str | None:
        """Only a web address, or a path on the shop, is a link."""
        with suppress(ValueError):
            if is_address(link) and not link.startswith("//"):
                return link
            if link and not re.search(r"^[^/?#]*:|^[/\\]{2}|[\x00-\x1f]", link):
                return urljoin(self._shop_url, link.lstrip("/")) if self._shop_url else link
        return None


def withheld(catalog: Catalog, roots: Sequence[Path]) -> set[str]:
    """The files that feeds have hidden, and the copies that their pictures have by now."""
    for key in ("withheld", "pictured"):
        _follow_moves(catalog, key, roots)
    hidden = _stored_files(catalog, "withheld")
    if catalog.state["pictured"] is None:
        return set(map(str, hidden))
    local = _photos_in(roots)
    return _left_out(local, _stored_files(catalog, "pictured").intersection(local), hidden)


def _follow_moves(catalog: Catalog, key: str, roots: Sequence[Path]) -> None:
    """In a folder that takes another's place, a file is what its namesake was."""
    old, files = set(catalog.photos.roots()), _stored_files(catalog, key)
    moves = [(gone, new) for gone in old - set(roots) for new in set(roots) - old]
    moved = {
        new / f.relative_to(gone) for gone, new in moves for f in files if f.is_relative_to(gone)
    }
    if moved := set(filter(Path.exists, moved)):
        catalog.state.update(**{key: json.dumps(sorted(map(str, files | moved)))})


def _left_out(local: Iterable[Path], shown: set[Path], hidden: set[Path]) -> set[str]:
    return set(map(str, hidden | copies_among(local, shown | hidden)))


def _stored_files(catalog: Catalog, key: str) -> set[Path]:
    return set(map(Path, json.loads(catalog.state[key] or "[]")))


def _photos_in(roots: Iterable[Path]) -> list[Path]:
    files = (
        root / name
        for root in roots
        for name, _ in walk(str(root), PHOTO_SUFFIXES, lambda name, error: None)
    )
    return list(dict.fromkeys(files))
