"""Reading an indexed photo's file, or its thumbnail."""

from contextlib import suppress
from pathlib import Path

from sketchspace.common.disks import is_at_hand
from sketchspace.common.files import digest_of
from sketchspace.errors import InputError, NotFoundError
from sketchspace.imaging.display.thumbnails import STORED_SIDE, jpeg, photo_thumbnail
from sketchspace.imaging.io.facts import Facts
from sketchspace.imaging.sources import Reoriented, file_bytes
from sketchspace.store.catalog.blocks import Content
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.photos import Entry
from sketchspace.store.thumbnails import read_thumbnails


def read_file(catalog: Catalog, photo: Entry) -> bytes | None:
    """Its content, provided that its file, or a copy, is at hand and still what was indexed."""
    for entry in dict.fromkeys([photo, *catalog.photos.with_id(photo.id)]):
        with suppress(InputError):
            file = catalog.folders.file(entry.path)
            if is_at_hand(file) and digest_of(data := file_bytes(file)) == entry.digest:
                return _upright(data, catalog.details.embedded(photo.content))
    return None


def to_describe(catalog: Catalog, photo: Content) -> Path | bytes:
    """Its file; or that file's content, if a sidecar has turned it."""
    file, facts = catalog.folders.file(photo.path), catalog.details.embedded(photo.id)
    with suppress(InputError):
        return _upright(file_bytes(file), facts) if "turned" in facts else file
    return file


def _upright(data: bytes, facts: Facts) -> bytes:
    turned = facts.get("turned")
    return Reoriented.of(data, facts.get("orientation", 1), turned) if turned else data


def read_thumbnail(catalog: Catalog, photo: Entry) -> bytes:
    """The stored one, or else one made from the file."""
    if stored := read_thumbnails(catalog.home, [photo.digest]).get(photo.digest):
        return stored
    if (data := read_file(catalog, photo)) is None:
        raise NotFoundError(f"There is no picture of {catalog.folders.shown(photo.path)}.")
    return jpeg(photo_thumbnail(data, STORED_SIDE))
