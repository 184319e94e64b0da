"""Giving catalogue photos their tags, from a CSV."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sketchspace.common.tables import read_records, split_tags
from sketchspace.datasets.pairs import listing
from sketchspace.errors import InputError
from sketchspace.ingest.loss import check_loss
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.paths import common_root, prefix_of

log = logging.getLogger("sketchspace")

TagRows = list[tuple[list[str], tuple[str, ...]]]


def read_tags(table: Path, roots: Sequence[Path]) -> TagRows:
    """Each row's possible paths and its tags. A path is relative to the photos or to the CSV."""
    root, rows = common_root(roots), []
    prefixes = dict.fromkeys(["", *(prefix_of(folder, root) for folder in roots)])
    for record in read_records(table, ("photo", "tags")):
        name = Path(record.cells.get("photo", "").replace("\\", "/"))
        names = [prefix + name.as_posix() for prefix in prefixes]
        with suppress(ValueError):  # A NUL, or another drive.
            names.append(prefix_of((table.parent / name).parent.resolve(), root) + name.name)
        rows.append((names, split_tags(record.cells.get("tags", ""))))
    return rows


def publish_tags(catalog: Catalog, rows: TagRows, max_loss: float | None) -> bool:
    """Replace all tags, and return whether that changed any."""
    words: dict[bytes, dict[str, None]] = {}
    unknown = []
    for names, tags in rows:
        paths = [catalog.photos.spelled(name) for name in names]
        found = [path for path in paths if path]
        if len(set(found)) > 1 and not paths[-1]:
            both = " or ".join(map(os.fsdecode, found[:2]))
            raise InputError(f"In the tags file, {names[0]} could be {both}; write which.")
        if found:
            words.setdefault(found[-1], {}).update(dict.fromkeys(tags))
        else:
            unknown.append(names[0])
    if unknown and not words:
        raise InputError(f"No photo in the tags file is in the index: {listing(unknown[:3])}.")
    if unknown:
        log.warning(
            "%d tagged photos are not in the index: %s.", len(unknown), listing(unknown[:3])
        )
    old, new = catalog.photos.tags(), {path: " ".join(w) for path, w in words.items() if w}
    check_loss("tagged photos' tags", lost := len(old.keys() - new), len(old), max_loss)
    if 2 * lost > len(old):
        log.warning("The tags file leaves %d of the %d tagged photos with no tags.", lost, len(old))
    elif not new:
        log.warning("The tags file gives no photo a tag.")
    return catalog.photos.replace_tags(new)
