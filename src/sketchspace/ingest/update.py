"""One run of `index`: mend, scan the folders, settle the model, publish."""

import logging
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from pathlib import Path

from sketchspace.common.work import Progress
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.auto import AUTO
from sketchspace.features.registry import how_to_move, make_extractor
from sketchspace.ingest.choice import choose, in_use, suited
from sketchspace.ingest.files import read_photo
from sketchspace.ingest.folders import Wanted, Wishes
from sketchspace.ingest.listing import list_files
from sketchspace.ingest.products import DOWNLOADS, Feed, withheld
from sketchspace.ingest.shop import Shop
from sketchspace.ingest.sync import Changes, Extras, sync
from sketchspace.ingest.tags import read_tags
from sketchspace.model.model import Model
from sketchspace.store import repair as mending
from sketchspace.store.catalog.catalog import Catalog, writing
from sketchspace.store.catalog.conditions import InFolder, Not
from sketchspace.store.catalog.paths import common_root, prefix_of
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import CATALOG

_NO_FOLDER = "Name at least one photo folder; this index remembers none."

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Request:
    """What an update is asked to do, besides following the folders."""

    model: Model | None = None
    features: str | None = None
    backbone: str | None = None
    tags: Path | None = None
    products: Path | None = None
    shop_url: str | None = None
    words: bool = False
    rebuild: bool = False
    quick: bool = False
    max_loss: float | None = None
    shop: Shop = field(default_factory=Shop)


def update(
    folder: Path,
    wishes: Wishes,
    request: Request,
    executor: Executor | None,
    progress: Progress,
) -> Changes:
    """Bring the index at `folder` up to date."""
    extractor, has_source = None, bool(wishes.named or wishes.add or request.products)
    if not (folder / CATALOG.file).exists():  # A mistake should leave no folder behind.
        wishes.require_folders(known=())
        if not has_source:
            raise InputError(_NO_FOLDER)
    if request.max_loss is not None and not (
        isinstance(request.max_loss, Real) and 0 <= request.max_loss <= 100
    ):
        raise InputError("The most that may be lost is a percentage, from 0 to 100.")
    if request.features and request.features != AUTO:
        extractor = make_extractor(request.features, request.backbone)
    if request.shop.needs_feed and not request.products:
        raise InputError("Languages and searched fields go with a feed: give --products too.")
    feed = Feed(request.products, request.shop_url, request.shop) if request.products else None
    with locked(folder, CATALOG):
        may_go = request.rebuild or request.model is not None
        mended = mending.mend_catalog(folder, model_may_go=may_go)
        with writing(folder) as catalog:
            downloads = (folder / DOWNLOADS).resolve()
            wanted = Wanted.of(catalog, wishes)
            if not (wanted.roots or has_source):
                raise InputError(_NO_FOLDER)
            roots = [root for root in wanted.roots if root != downloads]
            if feed:
                feed.check_loss(catalog, request.max_loss)
                feed.find_pictures(roots, downloads, progress)
            has_downloads = feed.has_downloads if feed else downloads in catalog.photos.roots()
            roots = sorted({*roots, *[downloads] * has_downloads})
            if not roots:
                raise InputError("None of the feed's pictures could be had; name a photo folder.")
            tag_rows = None if request.tags is None else read_tags(request.tags, roots)
            left_out, root = feed.withheld if feed else withheld(catalog, roots), common_root(roots)
            # A folder may stand empty beside the downloads, unless it has just lost its photos.
            may_be_empty = has_downloads and not _has_own_photos(catalog, downloads)
            listing = list_files(
                catalog, replace(wanted, roots=roots), left_out, may_be_empty=may_be_empty
            )
            if feed and (away := listing.offline.keys() & {*roots, *listing.anchors}):
                raise InputError(
                    f"The feed's products would lose the photos in {min(away)}: connect its disk, "
                    "or forget it. The index was left as it is."
                )
            if request.features == AUTO:
                extractor = suited(catalog, root, request.backbone)
            elif request.backbone and not request.features:
                used = current.extractor if (current := in_use(catalog)) else None
                extractor = make_extractor(
                    used.name if used and used.networks else "deep", request.backbone
                )
            choice = choose(catalog, root, request.model, extractor, request.rebuild)
            extras = Extras(tag_rows, feed, request.words, request.quick, request.rebuild, mended)
            extras = replace(extras, max_loss=request.max_loss, shop=request.shop)
            changes = sync(catalog, listing, choice, extras, executor, progress)
            if advice := how_to_move(
                choice.extractor, bool(choice.model and choice.model.training["pairs"])
            ):
                log.info("%s", advice)
            mending.mend_pairs(folder, partial(_photo_with, catalog))
            mending.mend_boards(folder)
    others = dict(listing.others.most_common())
    return replace(changes, passed_over=others, feed=feed.report if feed else None)


def _has_own_photos(catalog: Catalog, downloads: Path) -> bool:
    if downloads not in (roots := catalog.photos.roots()):
        return bool(roots)
    return catalog.photos.any_meets(Not(InFolder((prefix_of(downloads, common_root(roots)),))))


def _photo_with(catalog: Catalog, digest: bytes) -> bytes | None:
    with suppress(NotFoundError):
        return read_photo(catalog, digest.hex())[1]
    return None
