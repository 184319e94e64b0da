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
from sketchspace.features.describe import describing
from sketchspace.features.registry import make_extractor
from sketchspace.ingest import scan, stages
from sketchspace.ingest.choice import Choice, choose, fitted, in_use, suited
from sketchspace.ingest.files import read_photo
from sketchspace.ingest.growth import Growth
from sketchspace.ingest.products import DOWNLOADS, Feed, FeedReport, withheld
from sketchspace.ingest.publish import publish
from sketchspace.ingest.sample import Sample
from sketchspace.ingest.tags import TagRows, publish_tags, read_tags
from sketchspace.model.model import Model
from sketchspace.networks.runtimes import require_runtime
from sketchspace.store import mending
from sketchspace.store.blocks import Blocks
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
    in_batches: bool = True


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
    if request.words:
        require_runtime()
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
    request: Request = Request(in_batches=False),
    tags: TagRows | None = None,
    feed: Feed | None = None,
    mended: bool = False,
) -> Changes:
    """Read what has changed among the files just listed, and publish them with the choice."""
    root, before, rebuild = common_root(roots), catalog.photos.count(), request.rebuild
    old_roots, extractor = catalog.photos.roots(), choice.extractor
    with catalog.transaction():
        own, *later = stages.stages_of(catalog, extractor, request.words)
        changed = catalog.scanned.compare(own, rebuild)
        if rebuild:
            own.forget_pseudo_sketches()
    # Anything but more photos for the same model, in the same folders, switches all at once.
    only_grows = catalog.state["model"] in (None, choice.entry and choice.entry.number) and all(
        any(map(old.is_relative_to, roots)) for old in old_roots
    )
    in_batches = request.in_batches and only_grows and not (feed or rebuild or mended)
    growth = Growth(catalog, roots, choice, progress, in_batches)
    described = partial(describing, executor=executor, progress=growth.report, caching=False)

    def fill(stage: Blocks) -> int:
        with described(stage.reader, len(wanted := stages.lacking(stage))) as describer:
            return stages.fill(catalog, stage, wanted, root, describer, growth.refined)

    with catalog.unsynced():
        if request.words and in_batches:
            catalog.state.update(words=1)
        with described(extractor, changed) as describer:
            stored = partial(growth.read, describer)
            encoded = scan.read_changes(catalog, root, describer, changed, rebuild, stored)
            encoded += fill(own)
            sample = Sample(catalog, "scanned", extractor)
            if not sample.digests:
                raise InputError(f"None of the pictures in {root} can be read.")
            afresh = rebuild or bool(catalog.state["provisional"])
            growth.choice = fitted(growth.choice, sample, root, describer, afresh)
        for stage in later:
            fill(stage)
    difference = Difference(0, 0, 0)

    def change_photos() -> bool:
        nonlocal difference
        moved = catalog.photos.replace_roots(roots)
        difference = catalog.photos.take_scanned(own)
        catalog.features.expire_departed(at_once=rebuild)
        tagged = tags is not None and publish_tags(catalog, tags)
        listed = feed is not None and feed.publish(catalog)
        words = int(bool(request.words or catalog.state["words"]))
        catalog.state.update(words=words, progress=None, provisional=None)
        return moved or tagged or listed or any(difference)

    publish(
        catalog, growth.choice, progress, change_photos=change_photos, embed_all=afresh or mended
    )
    if 2 * difference.lost > before:
        left = [str(old) for old in old_roots if old not in roots]
        hint = f" To keep those in {', '.join(left)}, name every folder in one run." if left else ""
        log.warning("%d of the index's %d photos have left it.%s", difference.lost, before, hint)
    skipped = len(catalog.scanned.skipped())
    added = growth.added + difference.added
    return Changes(catalog.state["photos"], added, difference.removed, encoded, skipped)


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
