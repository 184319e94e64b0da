"""Reading an indexed photo's file."""

from contextlib import suppress

from sketchspace.common.files import digest_of
from sketchspace.errors import InputError, NotFoundError
from sketchspace.imaging.sources import file_bytes
from sketchspace.store.catalog import Catalog


def read_photo(catalog: Catalog, photo: str) -> tuple[str, bytes]:
    """A photo's path and content, provided that it is still the file that was indexed."""
    copies = catalog.photos.find(photo)
    for entry in copies:
        with suppress(InputError):
            data = file_bytes(catalog.photos.root() / entry.path)
            if digest_of(data).hex() == entry.id:
                return entry.path, data
    raise NotFoundError(f"{copies[0].path} has moved or changed; run sketchspace index again.")
