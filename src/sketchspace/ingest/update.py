"""One run of `index`: mend, scan the folders, settle the model, publish."""

import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from sketchspace.common.work import Progress
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.auto import AUTO
from sketchspace.features.backbone import require_network_extra
from sketchspace.features.describe import describing
from sketchspace.features.extractor import WORDS
from sketchspace.features.registry import make_extractor
from sketchspace.ingest import scan
from sketchspace.ingest.choice import Choice, choose, fitted, suited
from sketchspace.ingest.files import read_photo
from sketchspace.ingest.products import DOWNLOADS, Feed, FeedReport, withheld
from sketchspace.ingest.publish import publish
from sketchspace.ingest.sample import Sample
from sketchspace.ingest.spaces import Spaces
from sketchspace.ingest.tags import TagRows, publish_tags, read_tags
from sketchspace.model.model import Model
from sketchspace.store import mending
from sketchspace.store.catalog import Catalog, writing
from sketchspace.store.conditions import InFolder, Not
from sketchspace.store.database import locked
from sketchspace.store.formats import CATALOG
from sketchspace.store.paths import common_root, prefix_of
from sketchspace.store.photos import Difference

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Changes:
    """What an update did. A renamed photo is removed and added, but not encoded.

    `passed_over` counts the files that are no photos, by suffix. `feed` is set if one was given.
    """

    photos: int
    added: int
    removed: int
    encoded: int
    skipped: int
    passed_over: dict[str, int] = field(default_factory=dict, compare=False)
    feed: FeedReport | None = field(default=None, compare=False)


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


def update(
    folder: Path,
    photo_folders: Sequence[Path],
    request: Request,
    executor: Executor | None,
    progress: Progress,
) -> Changes:
    """Bring the index at `folder` up to date. Until the end, searches see no change."""
    roots, extractor = _roots(photo_folders, may_be_none=bool(request.products)), None
    if request.features != AUTO and (request.features or request.backbone):
        extractor = make_extractor(request.features or "deep", request.backbone)
    if request.words:
        require_network_extra()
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
            choice = choose(catalog, root, request.model, extractor, request.rebuild)
            changes = sync(
                catalog, roots, choice, progress, executor, request, tag_rows, feed, mended
            )
            mending.mend_pairs(folder, partial(_photo_with, catalog))
    return replace(changes, passed_over=others, feed=feed.report if feed else None)


def sync(
    catalog: Catalog,
    roots: Sequence[Path],
    choice: Choice,
    progress: Progress,
    executor: Executor | None = None,
    request: Request = Request(),
    tags: TagRows | None = None,
    feed: Feed | None = None,
    mended: bool = False,
) -> Changes:
    """Read what has changed among the files just listed, and publish them with the choice."""
    root, before, rebuild = common_root(roots), catalog.photos.count(), request.rebuild
    with catalog.transaction():
        key = catalog.features.register(choice.extractor)
        changed = catalog.scanned.compare(key, rebuild)
        if rebuild:
            catalog.features.forget_pseudo_sketches(key)
    with describing(choice.extractor, changed, executor, progress, caching=False) as describer:
        encoded = scan.read_changes(catalog, root, describer, changed, rebuild)
        sample = Sample(catalog, "scanned", choice.extractor)
        if not sample.digests:
            raise InputError(f"None of the pictures in {root} can be read.")
        choice = fitted(choice, sample, root, describer, rebuild)
    spaces = Spaces(catalog, choice.extractor, request.words)
    for space, contents in spaces.lacking("scanned").items():
        options = {"caching": False, "network": space == WORDS}
        with describing(
            choice.extractor, len(contents), executor, progress, **options
        ) as describer:
            spaces.fill(space, contents, root, describer)
    difference = Difference(0, 0, 0)

    def change_photos() -> bool:
        nonlocal difference
        moved = catalog.photos.replace_roots(roots)
        difference = catalog.photos.take_scanned(key)
        if difference.removed:
            catalog.vectors.drop_departed()
            catalog.features.drop_departed()
        tagged = tags is not None and publish_tags(catalog, tags)
        listed = feed is not None and feed.publish(catalog)
        return moved or tagged or listed or any(difference)

    old_roots, embed_all = catalog.photos.roots(), rebuild or mended
    publish(
        catalog, choice, progress, change_photos=change_photos, embed_all=embed_all, spaces=spaces
    )
    if 2 * difference.lost > before:
        left = [str(old) for old in old_roots if old not in roots]
        hint = f" To keep those in {', '.join(left)}, name every folder in one run." if left else ""
        log.warning("%d of the index's %d photos have left it.%s", difference.lost, before, hint)
    skipped = len(catalog.scanned.skipped())
    return Changes(catalog.state["photos"], difference.added, difference.removed, encoded, skipped)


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
