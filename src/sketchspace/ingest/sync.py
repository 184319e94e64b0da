"""Reading what has changed among the listed files, stage by stage, and publishing it."""

import logging
from collections.abc import Container, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from sketchspace.common.work import Progress
from sketchspace.errors import InputError
from sketchspace.features.describe import describing
from sketchspace.ingest import previews, scan, stages
from sketchspace.ingest.choice import Choice, fitted
from sketchspace.ingest.details import publish_details
from sketchspace.ingest.growth import Growth
from sketchspace.ingest.listing import Listing, follow_moves
from sketchspace.ingest.loss import check_loss
from sketchspace.ingest.products import Feed, FeedReport
from sketchspace.ingest.publish import publish
from sketchspace.ingest.sample import Sample
from sketchspace.ingest.shop import Shop
from sketchspace.ingest.tags import TagRows, publish_tags
from sketchspace.store.catalog.blocks import Blocks, Content
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.paths import common_root
from sketchspace.store.catalog.photos import Difference
from sketchspace.store.thumbnails import Thumbnails, writing_thumbnails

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
class Extras:
    """What else a run does. With `at_once`, searches see nothing of it until they see all."""

    tags: TagRows | None = None
    feed: Feed | None = None
    words: bool = False
    quick: bool = False
    rebuild: bool = False
    mended: bool = False
    at_once: bool = False
    max_loss: float | None = None
    shop: Shop = field(default_factory=Shop)


def sync(
    catalog: Catalog,
    listing: Listing,
    choice: Choice,
    extras: Extras,
    executor: Executor | None,
    progress: Progress,
) -> Changes:
    with writing_thumbnails(catalog.folder) as thumbnails:
        changes = _sync(catalog, thumbnails, listing, choice, extras, executor, progress)
        thumbnails.keep_only(catalog.details.digests())
    return changes


def _sync(
    catalog: Catalog,
    thumbnails: Thumbnails,
    listing: Listing,
    choice: Choice,
    extras: Extras,
    executor: Executor | None,
    progress: Progress,
) -> Changes:
    roots = listing.roots
    root, before, old_roots = common_root(roots), catalog.photos.count(), catalog.photos.roots()
    in_batches = _only_grows(catalog, roots, choice, extras)
    own, *others = stages.readers_of(catalog, choice.extractor, extras.words)
    passes = (
        own.stages()[:1] if extras.quick else [*(own.stages() if in_batches else [own]), *others]
    )
    with catalog.transaction():
        first, *later = map(catalog.features.of, passes)
        _require_connected(first, listing, {*roots, *listing.anchors})
        changed = catalog.scanned.compare(first, extras.rebuild, listing.kept)
        if extras.rebuild and not listing.kept:
            first.forget_pseudo_sketches()
    growth, difference = Growth(catalog, listing, choice, progress, in_batches), Difference(0, 0, 0)
    described = partial(describing, executor=executor, progress=growth.report, caching=False)

    def lacking(stage: Blocks) -> list[Content]:
        return [content for content in stages.lacking(stage) if content.path not in listing.kept]

    def fill(stage: Blocks) -> int:
        with described(stage.reader, len(wanted := lacking(stage))) as describer:
            refined = partial(growth.refined, describer)
            return stages.fill(catalog, stage, wanted, root, describer, refined)

    @cache  # It is done as soon as may be: after the first stage, or else at the end.
    def change_photos() -> bool:
        nonlocal difference
        moved = catalog.photos.replace_roots(roots)
        difference = catalog.photos.take_scanned(first)
        check_loss("photos", difference.lost, before, extras.max_loss)
        catalog.features.expire_departed(at_once=extras.rebuild)
        tagged = extras.tags is not None and publish_tags(catalog, extras.tags, extras.max_loss)
        listed = extras.shop.publish(catalog)
        listed |= extras.feed is not None and extras.feed.publish(catalog)
        catalog.state.update(words=int(bool(extras.words or catalog.state["words"])))
        return publish_details(catalog, listing) or moved or tagged or listed or any(difference)

    def finish() -> bool:
        catalog.state.update(progress=None, provisional=None)
        return change_photos()

    with catalog.unsynced(), described(first.reader, changed) as describer:
        stored = partial(growth.read, describer)
        encoded = scan.read_changes(
            catalog, thumbnails, root, describer, changed, extras.rebuild, stored
        )
        with catalog.transaction():
            follow_moves(catalog, listing)
        # Only now is it known whether an empty subfolder's photos have just moved out of it.
        _require_connected(first, listing, listing.offline)
        previews.fill(catalog, thumbnails, root, describer, listing.kept)
        encoded += fill(first)
        if not first.lowest_hashes("scanned", 1):
            raise InputError(f"None of the pictures in {root} can be read.")
        if in_batches and any(map(lacking, later)):
            growth.show(describer, change_photos)
        encoded = max([encoded, *map(fill, later)])
        afresh = extras.rebuild or bool(catalog.state["provisional"])
        sample = Sample(catalog, "scanned", choice.extractor)
        choice = fitted(growth.choice, sample, root, describer, afresh)
    publish(catalog, choice, progress, change_photos=finish, embed_all=afresh or extras.mended)
    if 2 * difference.lost > before:
        left = [str(old) for old in old_roots if old not in roots and listing.wanted.is_named]
        hint = f" To keep those in {', '.join(left)}, name every folder in one run." if left else ""
        log.warning("%d of the index's %d photos have left it.%s", difference.lost, before, hint)
    added, skipped = growth.added + difference.added, len(catalog.scanned.skipped())
    return Changes(catalog.state["photos"], added, difference.removed, encoded, skipped)


def _require_connected(blocks: Blocks, listing: Listing, places: Container[Path]) -> None:
    """Other features can only be made from the files, and offline photos must not be lost."""
    lacking = {photo.path for photo in stages.lacking_boxes(blocks)} if listing.offline else set()
    for place, paths in listing.offline.items():
        if place in places and lacking.intersection(paths):
            raise InputError(
                f"The photos in {place} must be read again: connect its disk, or forget it."
            )


def _only_grows(catalog: Catalog, roots: Sequence[Path], choice: Choice, extras: Extras) -> bool:
    """Anything but more photos for the same model, in the same folders, switches all at once."""
    return (
        extras.max_loss is None
        and not (extras.at_once or extras.feed or extras.rebuild or extras.mended)
        and catalog.state["model"] in (None, choice.entry and choice.entry.number)
        and all(any(map(old.is_relative_to, roots)) for old in catalog.photos.roots())
    )
