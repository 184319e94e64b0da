"""Each photo's details: what its file, its sidecar and its name say."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from sketchspace.common.tables import split_tags
from sketchspace.common.words import searchable
from sketchspace.imaging.io.metadata import MAX_XMP_BYTES, Facts, of_xmp
from sketchspace.ingest.listing import Listing
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.details import Detail
from sketchspace.store.catalog.paths import common_root, prefix_of


def publish_details(catalog: Catalog, listing: Listing) -> bool:
    """Bring them in step with the photos, and return whether that changed any."""
    moved = catalog.folders.remember(
        excluded=listing.wanted.excluded, anchors=listing.anchors, offline=listing.offline
    )
    dropped, root, rows = catalog.details.drop_outdated(), common_root(listing.roots), []
    starts = {prefix_of(folder, root): folder.name for folder in listing.roots}
    for path, content, old in catalog.details.stamps():
        name = os.fsdecode(path)
        stem = name.rpartition(".")[0]
        beside = listing.sidecars.get(name.lower()) or listing.sidecars.get(stem.lower())
        sidecar, stamp = beside or (None, "")
        if old is None or (old != stamp and path not in listing.kept):
            facts = catalog.details.embedded(content) | (_read(root / sidecar) if sidecar else {})
            # What lies above a photo folder, such as a user's name, says nothing of the photo.
            start = next(filter(name.startswith, starts), "")
            names = f"{starts.get(start, '')} {stem.removeprefix(start)}"
            rows.append(_detail(path, content, stamp, names, facts))
    catalog.details.put(rows)
    return bool(moved or dropped or rows)


def details_of(catalog: Catalog, photo: str) -> dict[str, Any]:
    entry = catalog.photos.find(photo)[0]
    file, detail = catalog.photos.root() / entry.path, catalog.details.of(entry.path)
    names = ("taken", "rating", "camera", "orientation", "width", "height", "caption")
    return {
        "path": entry.path,
        "id": entry.id,
        "file": str(file),
        "bytes": catalog.details.size_of(entry.content),
        "offline": bool(catalog.folders.disks().offline_place(file)),
        "keywords": json.loads(detail.keywords) if detail else [],
    } | {name: getattr(detail, name, None) for name in names}


def _read(sidecar: Path) -> Facts:
    with suppress(OSError):
        if sidecar.is_file() and sidecar.stat().st_size <= MAX_XMP_BYTES:
            return of_xmp(sidecar.read_bytes())
    return {}


def _detail(path: bytes, content: int, stamp: str, names: str, facts: Facts) -> Detail:
    width, height, keywords = facts.get("width"), facts.get("height"), facts.get("keywords", [])
    orientation = None
    if width and height:
        orientation = "square" if width == height else "landscape" if width > height else "portrait"
    return Detail(
        path,
        content,
        stamp,
        facts.get("taken"),
        facts.get("rating"),
        facts.get("camera"),
        orientation,
        width,
        height,
        facts.get("caption"),
        json.dumps(keywords),
        " ".join(tag for keyword in keywords for tag in split_tags(keyword)),
        searchable(" ".join([names, *keywords, facts.get("caption", "")])),
    )
