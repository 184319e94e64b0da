"""A product feed as a source: each published product is an item, with the photos that it names."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sketchspace.common.files import make_folder
from sketchspace.common.names import field_name
from sketchspace.common.work import Progress
from sketchspace.errors import InputError
from sketchspace.indexing.source import Source
from sketchspace.options import UpdateOptions
from sketchspace.shop.feeds import fields
from sketchspace.shop.feeds.fetching import delete_unused
from sketchspace.shop.feeds.items import STOREFRONT_FIELDS, distinct
from sketchspace.shop.feeds.reading import Export, read_feed
from sketchspace.shop.feeds.synonyms import read_synonyms
from sketchspace.shop.feeds.translations import store_views, translate
from sketchspace.shop.loss import check_products, keep_feed
from sketchspace.shop.pictures import FeedPictures, still_withheld
from sketchspace.shop.products import Converter
from sketchspace.shop.settings import SOURCE, ShopState, remembered
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.conditions import InFolder
from sketchspace.store.catalog.items import StoredItem
from sketchspace.store.catalog.photos import Difference, Entry
from sketchspace.store.database.formats import DOWNLOADED_PICTURES

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class FeedReport:
    """What was read of a feed.

    Attributes:
        format: Shopify, WooCommerce, Magento or Google.
        products: How many are published.
        variants: How many variants those have.
        unpublished: How many products were left out.
        matched_photos: The photos that show a product.
        other_photos: The photos that are in no row.
        without_photo: The ids of the products that cannot be found, for lack of a photo.
        without_price: The ids of those that have no price.
        unmatched: The reason for each picture that has no photo.
        languages: How many products have texts in each language besides the feed's own.
        lacks_currency: Whether some prices are shown without one.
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


@dataclass(frozen=True)
class Feed:
    """A feed, read and checked whole before anything is downloaded or changed."""

    path: Path
    export: Export
    content: bytes
    exported: int

    @classmethod
    def given(cls, options: UpdateOptions) -> "Feed | None":
        if path := options.products:
            return cls(path, read_feed(path), path.read_bytes(), int(path.stat().st_mtime))
        if options.languages is not None or options.search_fields is not None:
            raise InputError("Languages and searched fields go with a feed: give --products too.")
        return None


class ShopSource(Source):
    """Without a feed, it keeps the products, and the pictures that were downloaded for them.

    `offline` are the places whose photos cannot be looked at, as the photo folders come to know.
    """

    name = SOURCE

    def __init__(
        self, catalog: Catalog, options: UpdateOptions, feed: Feed | None, offline: Collection[Path]
    ) -> None:
        super().__init__(catalog)
        self._options, self._feed, self._offline = options, feed, offline
        self._state, self._downloads = ShopState.of(catalog), catalog.home / DOWNLOADED_PICTURES
        self._shop_url = self._state.shop_url if options.shop_url is None else options.shop_url
        self._synonyms = read_synonyms(Path(options.synonyms)) if options.synonyms else []
        self._pictures: FeedPictures | None = None
        self._before = catalog.items.findable(SOURCE) if feed else set()
        self._lost = 0
        self.switches_at_once = feed is not None
        self.report: FeedReport | None = None
        if feed:
            products, given = feed.export.products, options.languages
            sources = self._state.language_sources if given is None else given
            self._languages = remembered(sources, store_views(products))
            translate(products, {tag: source for tag, source in sources.items() if source})
            self._products = [product for product in products if product.published]

    @property
    def has_downloads(self) -> bool:
        return bool(self._pictures and self._pictures.downloaded)

    def find_pictures(self, roots: Collection[Path], progress: Progress) -> set[str]:
        """Match and download the feed's pictures. Return the files that must stay out."""
        if self._feed is None:
            return still_withheld(self._state, self.catalog.folders.roots(), roots)
        self._pictures = pictures = FeedPictures(self._feed.export.products, roots, self._state)
        if not any(map(_is_absent, roots)):  # Otherwise the cause is the disk, and not the feed.
            self._check_loss(
                {product.id for product in self._products if pictures.may_show(product)}
            )
        self._check_ending(self._feed)
        if pictures.addresses:
            make_folder(self._downloads, private=True)
        pictures.download(self._downloads, self._shop_url, progress)
        if not (roots or pictures.downloaded):
            raise InputError("None of the feed's pictures could be had; name a photo folder.")
        return pictures.withheld

    def list_files(self) -> None:
        catalog = self.catalog
        if self.has_downloads or any(f.source == SOURCE for f in catalog.folders.all.values()):
            self.folders = [folder := catalog.folders.enter(SOURCE, Path(DOWNLOADED_PICTURES))]
            if self._pictures:
                self.list_stored(set(map(self._stored, self._pictures.downloaded.values())))
            else:
                published = catalog.photos.meeting([InFolder((folder.prefix,))])
                self.list_stored(entry.path for entry in published)

    def publish(self, difference: Difference) -> bool:
        state, options = self._state, self._options
        before = self.catalog.state.synonyms, state.currency
        if options.synonyms is not None:
            self.catalog.state.synonyms = self._synonyms
        if options.currency is not None:
            state.currency = options.currency
        is_changed = before != (self.catalog.state.synonyms, state.currency)
        if self._feed and self._pictures:
            is_changed |= self._publish_products(self._feed, self._pictures)
        return is_changed

    def clean_up(self) -> None:
        if self._feed and self._pictures:
            delete_unused(self._downloads, self._pictures.downloaded.values())
            keep_feed(self.catalog.home, self._feed.content, self._feed.exported, self._lost)

    def _publish_products(self, feed: Feed, pictures: FeedPictures) -> bool:
        catalog, state = self.catalog, self._state
        if self._offline:
            raise InputError(
                f"The feed's products would lose the photos in {min(self._offline)}: connect its "
                "disk, or forget it. The index was left as it is."
            )
        if self._options.search_fields is not None:
            state.search_fields = distinct(map(field_name, self._options.search_fields))
        photos, others = self._photos(pictures), sorted(store_views(self._products))
        converter = Converter(photos, ["", *others], self._shop_url, state.search_fields)
        items = list(map(converter.item, self._products))
        self._check_loss({item.key for item in items if item.photos})
        self.report = self._reported(feed, pictures, photos, items)
        is_first, state.products, state.feed_time = (
            state.products is None,
            len(items),
            feed.exported,
        )
        state.shop_url, state.language_sources = self._shop_url, self._languages
        state.withheld = sorted(map(str, pictures.hidden))
        state.pictured = sorted(set(map(str, pictures.local.values())))
        own = next((tag for tag, source in self._languages.items() if not source), "")
        before = catalog.state.languages, catalog.state.fields
        catalog.state.languages = {"": own} | {language: language for language in others}
        catalog.state.fields = self._summary(items)
        is_changed = catalog.items.replace(SOURCE, items)
        # A word that has left must not be offered for a slip, so the text index is made afresh.
        if catalog.documents.stale("items") or before[0] != catalog.state.languages:
            catalog.documents.name_file("items", None)
        return is_changed or is_first or before != (catalog.state.languages, catalog.state.fields)

    def _photos(self, pictures: FeedPictures) -> dict[str, Entry]:
        paths = {name: self.catalog.folders.stored(file) for name, file in pictures.local.items()}
        paths |= {name: self._stored(file) for name, file in pictures.downloaded.items()}
        entries = {name: self.catalog.photos.at(path or b"") for name, path in paths.items()}
        pictures.reasons |= {
            name: "its file cannot be read" for name in entries if not entries[name]
        }
        return {name: entry for name, entry in entries.items() if entry}

    def _stored(self, download: Path) -> bytes:
        return self.folders[0].prefix + os.fsencode(download.name)

    def _check_loss(self, after: set[str]) -> None:
        assert self._feed is not None
        check_products(self._feed.path, self._before, after, self._options.max_loss)
        self._lost = len(self._before - after)

    def _check_ending(self, feed: Feed) -> None:
        """A table that lacks its last line end may be whole, but not if products are gone too."""
        listed = {product.id for product in feed.export.products}
        if feed.export.ends_unterminated and self._before - listed:
            raise InputError(
                f"{feed.path} seems cut short: it lacks some of the index's products, and its last "
                "line end. Export it again or, if it is whole, end that line. Nothing was changed."
            )

    def _summary(self, items: Sequence[StoredItem]) -> dict[str, dict[str, object]]:
        names = {name for item in items for variant in item.variants for name in variant.fields}
        for name in sorted(set(self._state.search_fields) - names):
            log.warning("The feed has no field %r to search; sketchspace info lists them.", name)
        findable = ([variant.fields for variant in item.variants] for item in items if item.photos)
        shown = STOREFRONT_FIELDS.union(*(product.options for product in self._products))
        return fields.summary(findable, names, shown)

    def _reported(
        self,
        feed: Feed,
        pictures: FeedPictures,
        photos: dict[str, Entry],
        items: Sequence[StoredItem],
    ) -> FeedReport:
        matched, products = len({entry.path for entry in photos.values()}), self._products
        names = (
            name for product in products for name in product.all_pictures() if name not in photos
        )
        has_bare_prices = any(
            item.record["price"] and not item.record["currency"] for item in items
        )
        return FeedReport(
            feed.export.format,
            len(items),
            sum(product.variant_count for product in products),
            len(feed.export.products) - len(products),
            matched,
            self.catalog.photos.count() - matched,
            [item.key for item in items if not item.photos],
            [item.key for item in items if item.record["price"] is None],
            {name: pictures.reasons.get(name, "no one file has its name") for name in names},
            dict(Counter(language for product in products for language in product.translations)),
            has_bare_prices and not self._state.currency,
        )


def _is_absent(root: Path) -> bool:
    return not os.path.isdir(root)  # noqa: PTH112 (it never raises)
