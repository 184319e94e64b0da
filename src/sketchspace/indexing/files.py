"""Reading an indexed photo's file, or its thumbnail."""

from contextlib import suppress

from sketchspace.common.files import digest_of
from sketchspace.errors import InputError, NotFoundError
from sketchspace.imaging.display.thumbnails import STORED_SIDE, jpeg, photo_thumbnail
from sketchspace.imaging.sources import file_bytes
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.photos import Entry
from sketchspace.store.thumbnails import read_thumbnails


def read_file(catalog: Catalog, photo: Entry) -> bytes | None:
    """Its content, provided that its file, or a copy, is still what was indexed."""
    for entry in dict.fromkeys([photo, *catalog.photos.with_id(photo.id)]):
        with suppress(InputError):
            if digest_of(data := file_bytes(catalog.folders.file(entry.path))) == entry.digest:
                return data
    return None


def read_thumbnail(catalog: Catalog, photo: Entry) -> bytes:
    """The stored one, or else one made from the file."""
    if stored := read_thumbnails(catalog.home, [photo.digest]).get(photo.digest):
        return stored
    if (data := read_file(catalog, photo)) is None:
        raise NotFoundError(f"There is no picture of {catalog.folders.shown(photo.path)}.")
    return jpeg(photo_thumbnail(data, STORED_SIDE))
