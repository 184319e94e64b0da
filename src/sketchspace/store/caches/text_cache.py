"""A large shop's word index as a file beside the catalogue. Without one, it is made in memory."""

import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import tantivy

from sketchspace.common.files import write_atomically
from sketchspace.errors import StorageError
from sketchspace.store.caches.files import mapped, name_for
from sketchspace.store.caches.text_index import WordIndex, build
from sketchspace.store.catalog.catalog import Catalog

PRODUCTS_WORTH_A_FILE = 1000

log = logging.getLogger("sketchspace")


def load(catalog: Catalog) -> WordIndex:
    if (index := _from_file(catalog)) is not None:
        return index
    if catalog.products.count() >= PRODUCTS_WORTH_A_FILE:
        log.warning("The first search for words is slow until you run sketchspace index again.")
    languages = catalog.products.languages()
    return WordIndex(build(catalog.products.texts(), languages), languages)


def refresh(catalog: Catalog) -> None:
    """Write the file, unless the one there is still right. Changed texts have cleared its name."""
    is_there = mapped(catalog.folder, catalog.state["word_cache"]) is not None
    is_right = is_there and catalog.state["word_cache_by"] == version("tantivy")
    if is_right or catalog.products.count() < PRODUCTS_WORTH_A_FILE:
        return
    try:
        with _scratch() as folder, ZipFile(packed := BytesIO(), "w") as archive:
            build(catalog.products.texts(), catalog.products.languages(), folder)
            for file in Path(folder).iterdir():
                archive.write(file, file.name)
        name = name_for(catalog, 0, zlib.crc32(packed.getbuffer()), "words")
        write_atomically(catalog.folder / name, packed.getbuffer())
    except (OSError, ValueError, StorageError) as error:
        log.warning("The first search for words will be slow: %s", error)
    else:
        catalog.state.update(word_cache=name, word_cache_by=version("tantivy"))


def _from_file(catalog: Catalog) -> WordIndex | None:
    """tantivy takes locks in its folder, and the index's may be read-only, so it gets a copy."""
    if (data := mapped(catalog.folder, catalog.state["word_cache"])) is not None:
        # ValueError is what tantivy raises for the files of a release that it cannot read.
        with suppress(OSError, ValueError), _scratch() as folder:
            ZipFile(BytesIO(data.data)).extractall(folder)
            return WordIndex(tantivy.Index.open(folder), catalog.products.languages())
    return None


@contextmanager
def _scratch() -> Iterator[str]:
    """Files that are open stay readable when it goes, or on Windows stay where they are."""
    with TemporaryDirectory(prefix="sketchspace-", ignore_cleanup_errors=True) as folder:
        yield folder
