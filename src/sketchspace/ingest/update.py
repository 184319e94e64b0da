"""One run of `index`: mend, scan the folders, settle the model, publish."""

import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sketchspace.common.work import Progress
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.auto import AUTO
from sketchspace.features.registry import how_to_move, make_extractor
from sketchspace.ingest import scan
from sketchspace.ingest.choice import choose, in_use, suited
from sketchspace.ingest.files import read_photo
from sketchspace.ingest.products import DOWNLOADS, Feed, withheld
from sketchspace.ingest.sync import Changes, Extras, sync
from sketchspace.ingest.tags import read_tags
from sketchspace.model.model import Model
from sketchspace.store import mending
from sketchspace.store.catalog import Catalog, writing
from sketchspace.store.conditions import InFolder, Not
from sketchspace.store.database import locked
from sketchspace.store.formats import CATALOG
from sketchspace.store.paths import common_root, prefix_of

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


def update(
    folder: Path,
    photo_folders: Sequence[Path],
    request: Request,
    executor: Executor | None,
    progress: Progress,
) -> Changes:
    """Bring the index at `folder` up to date."""
    roots, extractor = _roots(photo_folders, may_be_none=bool(request.products)), None
    if request.features and request.features != AUTO:
        extractor = make_extractor(request.features, request.backbone)
    feed = Feed(request.products, request.shop_url) if request.products else None
    with locked(folder, CATALOG):
        may_go = request.rebuild or request.model is not None
        mended = mending.mend_catalog(folder, model_may_go=may_go)
        with writing(folder) as catalog:
            downloads = (folder / DOWNLOADS).resolve()
            if feed:
                feed.find_pictures(roots, downloads, progress)
            has_downloads = feed.has_downloads if feed else downloads in catalog.photos.roots()
            roots = sorted({*roots, *[downloads] * has_downloads})
            if not roots:
                raise InputError("None of the feed's pictures could be had; name a photo folder.")
            tag_rows = None if request.tags is None else read_tags(request.tags, roots)
            left_out, root = feed.withheld if feed else withheld(catalog), common_root(roots)
            # A folder may stand empty beside the downloads, unless it has just lost its photos.
            may_be_empty = has_downloads and not _has_own_photos(catalog, downloads)
            others = scan.list_files(catalog, roots, left_out, may_be_empty=may_be_empty)
            if request.features == AUTO:
                extractor = suited(catalog, root, request.backbone)
            elif request.backbone and not request.features:
                used = current.extractor if (current := in_use(catalog)) else None
                extractor = make_extractor(
                    used.name if used and used.networks else "deep", request.backbone
                )
            choice = choose(catalog, root, request.model, extractor, request.rebuild)
            extras = Extras(tag_rows, feed, request.words, request.quick, request.rebuild, mended)
            changes = sync(catalog, roots, choice, extras, executor, progress)
            if advice := how_to_move(
                choice.extractor, bool(choice.model and choice.model.training["pairs"])
            ):
                log.info("%s", advice)
            mending.mend_pairs(folder, partial(_photo_with, catalog))
    return replace(changes, passed_over=others, feed=feed.report if feed else None)


def _roots(folders: Sequence[Path], may_be_none: bool) -> list[Path]:
    if not folders and not may_be_none:
        raise InputError("Name at least one photo folder.")
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"There is no folder at {folder}.")
    return sorted({folder.resolve() for folder in folders})


def _has_own_photos(catalog: Catalog, downloads: Path) -> bool:
    if downloads not in (roots := catalog.photos.roots()):
        return bool(roots)
    return catalog.photos.any_meets(Not(InFolder((prefix_of(downloads, common_root(roots)),))))


def _photo_with(catalog: Catalog, digest: bytes) -> bytes | None:
    with suppress(NotFoundError):
        return read_photo(catalog, digest.hex())[1]
    return None
