"""Putting the sources together for an update."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sketchspace.added.source import AddedSource
from sketchspace.common.work import Progress
from sketchspace.errors import InputError
from sketchspace.features.registry import AUTO, how_to_move, make_extractor
from sketchspace.indexing.files import read_file
from sketchspace.indexing.update import Update
from sketchspace.library.folders import require_folders
from sketchspace.library.source import FolderSource
from sketchspace.options import UpdateOptions
from sketchspace.search.results import Item
from sketchspace.shop.source import FeedReport, ShopSource, feed_of
from sketchspace.store import repair
from sketchspace.store.catalog.catalog import Catalog, exists, require_index, writing
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import CATALOG, LIBRARY

# Unlike an update, a change of a few items is soon over, so another process may wait for it.
_SECONDS_TO_WAIT = 20

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Changes:
    """What an update did.

    Attributes:
        photos: How many the index now has.
        added: How many paths came. A renamed photo is removed and added, but not encoded.
        removed: How many went.
        encoded: How many photos were described afresh.
        skipped: How many files cannot be read.
        passed_over: How many files are no photos, by suffix.
        feed: What was read of the feed, if one was given.
        in_cloud: How many photos are not indexed since they are only in the cloud; see `fetch`.
    """

    photos: int
    added: int
    removed: int
    encoded: int
    skipped: int
    passed_over: dict[str, int] = field(default_factory=dict, compare=False)
    feed: FeedReport | None = field(default=None, compare=False)
    in_cloud: int = field(default=0, compare=False)


def update(
    home: Path, options: UpdateOptions, executor: Executor | None, progress: Progress
) -> Changes:
    """Repair any damage, and catch up with every source. `options.model` is loaded already."""
    if not (exists(home) or (home / LIBRARY.file).exists()):  # A slip leaves no folder behind.
        require_folders(options.add)
        if not (options.add or options.products or options.features or options.model):
            raise InputError(
                "Name at least one photo folder, or the features for an index that starts empty."
            )
    _check_features(options)
    feed = feed_of(options)
    with locked(home, CATALOG):
        may_go = options.rebuild or options.model is not None
        repaired = repair.repair_catalog(home, model_may_go=may_go)
        repair.repair_lists(home)
        with writing(home) as catalog:
            library = FolderSource(catalog, options)
            shop = ShopSource(catalog, options, feed, library.offline)
            library.withheld = shop.find_pictures(library.selection.roots, progress)
            library.may_be_empty = shop.has_downloads
            # What the last two write outside the catalogue cannot be rolled back.
            sources = [shop, AddedSource(catalog), library]
            counts = Update(catalog, sources, options, executor, progress, repaired).run()
            _advise(catalog)
            repair.repair_collections(home, partial(_photo_with, catalog))
    return Changes(*counts, dict(library.passed_over.most_common()), shop.report, library.in_cloud)


def add(
    home: Path,
    items: Iterable[Item],
    options: UpdateOptions,
    executor: Executor | None,
    progress: Progress,
) -> Changes:
    _check_features(options)
    with _added(home) as source:
        source.add(items)
        return Changes(*Update(source.catalog, [source], options, executor, progress).run())


def remove(home: Path, keys: Iterable[str], progress: Progress) -> int:
    require_index(home)
    with _added(home) as source:
        if count := source.remove(keys):
            Update(source.catalog, [source], UpdateOptions(quick=True), None, progress).run()
        return count


@contextmanager
def _added(home: Path) -> Iterator[AddedSource]:
    with locked(home, CATALOG, _SECONDS_TO_WAIT), writing(home) as catalog, catalog.erasing():
        catalog.require_whole()
        source = AddedSource(catalog)
        try:
            yield source
        except BaseException:
            source.clean_up()
            raise


def _check_features(options: UpdateOptions) -> None:
    """Features that do not exist are refused before anything is made."""
    if options.features and options.features != AUTO:
        make_extractor(options.features, options.backbone)


def _advise(catalog: Catalog) -> None:
    entry = catalog.models.in_use()
    if advice := entry and how_to_move(
        catalog.features.extractor(entry.extractor), bool(entry.pairs)
    ):
        log.info("%s", advice)


def _photo_with(catalog: Catalog, digest: bytes) -> bytes | None:
    copies = catalog.photos.with_id(digest.hex())
    return read_file(catalog, copies[0]) if copies else None
