"""Reading an indexed photo's file, or its thumbnail."""

from contextlib import suppress

from sketchspace.common.files import digest_of
from sketchspace.errors import InputError, NotFoundError
from sketchspace.imaging.disks import OFFLINE
from sketchspace.imaging.display.thumbnails import STORED_SIDE, jpeg, photo_thumbnail
from sketchspace.imaging.sources import file_bytes
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.thumbnails import read_thumbnails


def read_photo(catalog: Catalog, photo: str) -> tuple[str, bytes]:
    """A photo's path and content, provided that it, or a copy, is still what was indexed."""
    named, root = catalog.photos.find(photo)[0], catalog.photos.root()
    for entry in dict.fromkeys([named, *catalog.photos.with_id(named.id)]):
        with suppress(InputError):
            if digest_of(data := file_bytes(root / entry.path)).hex() == entry.id:
                return entry.path, data
    if catalog.folders.disks().offline_place(root / named.path):
        raise NotFoundError(f"{named.path} is {OFFLINE}.")
    raise NotFoundError(f"{named.path} has moved or changed; run sketchspace index again.")


def read_thumbnail(catalog: Catalog, photo: str) -> bytes:
    """The stored one, or else one made from the file."""
    digest = bytes.fromhex(catalog.photos.find(photo)[0].id)
    stored = read_thumbnails(catalog.folder, [digest]).get(digest)
    return stored or jpeg(photo_thumbnail(read_photo(catalog, photo)[1], STORED_SIDE))
