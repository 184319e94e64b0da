"""A product feed as a source: each published product is an item, with the photos that it names."""

import logging
import os
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from sketchspace.common.files import make_folder, write_atomically
from sketchspace.common.languages import language_tag
from sketchspace.common.names import field_name
from sketchspace.common.work import Progress
from sketchspace.errors import InputError, StorageError
from sketchspace.indexing.source import Source
from sketchspace.options import UpdateOptions
from sketchspace.shop.feeds.fetching import delete_unused
from sketchspace.shop.feeds.items import STOREFRONT_FIELDS
from sketchspace.shop.feeds.reading import Feed, read_feed
from sketchspace.shop.feeds.rows import distinct
from sketchspace.shop.feeds.synonyms import read_synonyms
from sketchspace.shop.feeds.translations import store_views, translate
from sketchspace.shop.pictures import FeedPictures, still_withheld
from sketchspace.shop.products import Converter, facets
from sketchspace.shop.settings import SOURCE, ShopState
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.conditions import InFolder
from sketchspace.store.catalog.items import StoredItem
from sketchspace.store.catalog.photos import Difference, Entry
from sketchspace.store.database.formats import DOWNLOADED_PICTURES, FEEDS

_USUAL_MAX_LOSS, _A_FEW = 20, 3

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


def feed_of(options: UpdateOptions) -> Feed | None:
    """It is read and checked whole before anything is downloaded or changed."""
    if not options.products and (options.languages, options.search_fields) != (None, None):
        raise InputError("Languages and searched fields go with a feed: give --products too.")
    return read_feed(options.products) if options.products else None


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
            products, views = feed.products, store_views(feed.products)
            given = options.languages
            sources = self._state.language_sources if given is None else given
            translate(products, {tag: source for tag, source in sources.items() if source})
            # A later run may start in another folder.
            files = {t: s for t, s in sources.items() if s and language_tag(s) not in views}
            self._languages = sources | {t: str(Path(file).absolute()) for t, file in files.items()}
            self._products = [product for product in products if product.published]

    @property
    def has_downloads(self) -> bool:
        return bool(self._pictures and self._pictures.downloaded)

    def find_pictures(self, roots: Collection[Path], progress: Progress) -> set[str]:
        """Match and download the feed's pictures. Return the files that must stay out."""
        if (feed := self._feed) is None:
            return still_withheld(self._state, self.catalog.folders.roots(), roots)
        pictures = self._pictures = FeedPictures(
            feed.products, roots, self._options.add, self._state
        )
        if all(map(os.path.isdir, roots)):  # Otherwise the cause is the disk, and not the feed.
            self._check_loss(feed, {p.id for p in self._products if pictures.may_show(p)})
        if self._seems_cut(feed):
            raise InputError(
                f"{feed.path} seems cut short: it lacks some of the index's products, and its last "
                "line end. Export it again or, if it is whole, end that line. Nothing was changed."
            )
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
            self._keep(self._feed)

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
        self._check_loss(feed, {item.key for item in items if item.photos})
        self.report = self._reported(feed, items, photos, pictures.reasons)
        is_first = state.products is None
        state.products, state.feed_time = len(items), feed.exported
        state.shop_url, state.language_sources = self._shop_url, self._languages
        state.withheld = sorted(map(str, pictures.hidden))
        state.pictured = sorted(set(map(str, pictures.local.values())))
        own = next((tag for tag, source in self._languages.items() if not source), "")
        before = catalog.state.languages, catalog.state.fields
        catalog.state.languages = {"": own} | {language: language for language in others}
        shown = STOREFRONT_FIELDS.union(*(product.options for product in self._products))
        catalog.state.fields = fields = facets(items, shown)
        for name in sorted(set(state.search_fields) - fields.keys()):
            log.warning("The feed has no field %r to search; sketchspace info lists them.", name)
        is_changed = catalog.items.replace(SOURCE, items)
        # A word that has left must not be offered for a slip, so the text index is made afresh.
        if catalog.documents.stale("items") or before[0] != catalog.state.languages:
            catalog.documents.name_file("items", None)
        return is_changed or is_first or before != (catalog.state.languages, catalog.state.fields)

    def _photos(self, pictures: FeedPictures) -> dict[str, Entry]:
        paths = {name: self.catalog.folders.stored(file) for name, file in pictures.local.items()}
        paths |= {name: self._stored(file) for name, file in pictures.downloaded.items()}
        entries = {name: self.catalog.photos.at(path or b"") for name, path in paths.items()}
        pictures.reasons |= {n: "its file cannot be read" for n in entries if not entries[n]}
        return {name: entry for name, entry in entries.items() if entry}

    def _stored(self, download: Path) -> bytes:
        return self.folders[0].prefix + os.fsencode(download.name)

    def _check_loss(self, feed: Feed, after: set[str]) -> None:
        """`after` has the ids of the products that would have a photo."""
        before, percent, spared = self._before, self._options.max_loss, 0
        lost = self._lost = len(before - after)
        if percent is None:  # New products then make up for those that go.
            lost, percent, spared = len(before) - len(after), _USUAL_MAX_LOSS, _A_FEW
        if lost > max(percent * len(before) / 100, spared):
            raise InputError(
                f"{feed.path} drops {lost:,} of the index's {len(before):,} products, or their "
                f"pictures, which is over the limit of {percent:g}%; nothing was changed. If the "
                "export is whole, raise --max-loss."
            )

    def _seems_cut(self, feed: Feed) -> bool:
        """Some programs never end the last line. A cut also loses products, and changes the end."""
        if not (feed.ends_unterminated and self._before - {p.id for p in feed.products}):
            return False
        with suppress(OSError):
            old = (self.catalog.home / FEEDS / "current").read_bytes().strip().splitlines()
            new = feed.content.splitlines()
            return old[-1] not in new and new[-1] not in old
        return True

    def _keep(self, feed: Feed) -> None:
        """The feed in use becomes `current`, and the one before it `previous`, if they differ."""
        current, previous = (self.catalog.home / FEEDS / name for name in ("current", "previous"))
        try:
            make_folder(current.parent, private=True)
            with suppress(FileNotFoundError):
                if current.read_bytes() == feed.content:
                    return
                current.replace(previous)
            write_atomically(current, feed.content)
            os.utime(current, (feed.exported, feed.exported))
        except (OSError, StorageError) as error:
            log.warning("No copy of the feed could be kept: %s", error)
        if self._lost and previous.exists():
            log.info(
                "Products that have left: %d. To undo, give --products %s.", self._lost, previous
            )

    def _reported(
        self, feed: Feed, items: list[StoredItem], photos: dict[str, Entry], why: dict[str, str]
    ) -> FeedReport:
        matched, products = len({entry.path for entry in photos.values()}), self._products
        names = (name for p in products for name in p.all_pictures() if name not in photos)
        has_bare_prices = any(i.record["price"] and not i.record["currency"] for i in items)
        return FeedReport(
            feed.format,
            len(items),
            sum(product.variant_count for product in products),
            len(feed.products) - len(products),
            matched,
            self.catalog.photos.count() - matched,
            [item.key for item in items if not item.photos],
            [item.key for item in items if item.record["price"] is None],
            {name: why.get(name, "no one file has its name") for name in names},
            dict(Counter(language for product in products for language in product.translations)),
            has_bare_prices and not self._state.currency,
        )
