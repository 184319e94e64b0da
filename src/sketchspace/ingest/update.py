"""One run of `index`: mend, scan the folders, settle the model, publish."""

import logging
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sketchspace.common.work import Progress
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.describe import describing
from sketchspace.features.extractor import Extractor
from sketchspace.ingest import scan
from sketchspace.ingest.choice import Choice, choose, fitted
from sketchspace.ingest.files import read_photo
from sketchspace.ingest.publish import publish
from sketchspace.ingest.sample import Sample
from sketchspace.ingest.tags import TagRows, publish_tags, read_tags
from sketchspace.model.model import Model
from sketchspace.store import mending
from sketchspace.store.catalog import Catalog, writing
from sketchspace.store.database import locked
from sketchspace.store.formats import CATALOG
from sketchspace.store.paths import common_root
from sketchspace.store.photos import Difference

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Changes:
    """What an update did. A renamed photo is removed and added, but not encoded."""

    photos: int
    added: int
    removed: int
    encoded: int
    skipped: int


def update(
    folder: Path,
    photo_folders: Sequence[Path],
    *,
    model: Model | None,
    extractor: Extractor | None,
    tags: Path | None,
    rebuild: bool,
    executor: Executor | None,
    progress: Progress,
) -> Changes:
    """Bring the index at `folder` up to date. Until the end, searches see no change."""
    roots = _roots(photo_folders)
    tag_rows = None if tags is None else read_tags(tags, roots)
    with locked(folder, CATALOG):
        mended = mending.mend_catalog(folder, model_may_go=rebuild or model is not None)
        with writing(folder) as catalog:
            scan.list_files(catalog, roots)
            choice = choose(catalog, model, extractor, rebuild)
            changes = sync(
                catalog, roots, choice, progress, executor, tag_rows, rebuild, rebuild or mended
            )
            mending.mend_pairs(folder, partial(_photo_with, catalog))
    return changes


def sync(
    catalog: Catalog,
    roots: Sequence[Path],
    choice: Choice,
    progress: Progress,
    executor: Executor | None = None,
    tags: TagRows | None = None,
    rebuild: bool = False,
    embed_all: bool = False,
) -> Changes:
    """Read what has changed among the files just listed, and publish them with the choice."""
    root, before = common_root(roots), catalog.photos.count()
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
    difference = Difference(0, 0, 0)

    def change_photos() -> bool:
        nonlocal difference
        moved = catalog.photos.replace_roots(roots)
        difference = catalog.photos.take_scanned(key)
        if difference.removed:
            catalog.vectors.drop_departed()
            catalog.features.drop_departed()
        tagged = tags is not None and publish_tags(catalog, tags)
        return moved or tagged or any(difference)

    old_roots = catalog.photos.roots()
    publish(catalog, choice, progress, change_photos=change_photos, embed_all=embed_all)
    if 2 * difference.lost > before:
        left = [str(old) for old in old_roots if old not in roots]
        hint = f" To keep those in {', '.join(left)}, name every folder in one run." if left else ""
        log.warning("%d of the index's %d photos have left it.%s", difference.lost, before, hint)
    skipped = len(catalog.scanned.skipped())
    return Changes(catalog.state["photos"], difference.added, difference.removed, encoded, skipped)


def _roots(folders: Sequence[Path]) -> list[Path]:
    if not folders:
        raise InputError("Name at least one photo folder.")
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"There is no folder at {folder}.")
    return sorted({folder.resolve() for folder in folders})


def _photo_with(catalog: Catalog, digest: bytes) -> bytes | None:
    with suppress(NotFoundError):
        return read_photo(catalog, digest.hex())[1]
    return None
