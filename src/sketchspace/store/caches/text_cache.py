"""A large text index as a file beside the catalogue. Without one, it is made in memory."""

import logging
import zlib
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from sketchspace.common.files import write_atomically
from sketchspace.errors import StorageError
from sketchspace.store.caches import text_index
from sketchspace.store.caches.files import mapped, name_for
from sketchspace.store.caches.text_index import Words
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.texts import CORPORA, Corpus

DOCUMENTS_WORTH_A_FILE = 1000
_MOST_STALE = 0.02
# Files that are open stay readable when it goes, or on Windows stay where they are.
_scratch = partial(TemporaryDirectory, prefix="sketchspace-", ignore_cleanup_errors=True)

log = logging.getLogger("sketchspace")


def load(catalog: Catalog, corpus: Corpus) -> dict[str, Words]:
    """tantivy takes locks in its folder, and the index's may be read-only, so it gets a copy."""
    documents, languages = catalog.documents, _languages(catalog, corpus)
    if (data := mapped(catalog.home, _file(catalog, corpus))) is not None:
        with suppress(OSError), _scratch() as folder:
            ZipFile(BytesIO(data.data)).extractall(folder)
            newer = documents.rows(corpus, only_stale=True)
            return text_index.build(newer, languages, folder, replaced=documents.stale(corpus))
    return text_index.build(documents.rows(corpus), languages)


def refresh(catalog: Catalog) -> None:
    """Write each corpus's file again if it is far behind, or was written by another version."""
    documents = catalog.documents
    for corpus in CORPORA:
        count = documents.count(corpus)
        if _file(catalog, corpus) and len(documents.stale(corpus)) <= _MOST_STALE * count:
            continue
        name = _write(catalog, corpus) if count >= DOCUMENTS_WORTH_A_FILE else None
        documents.name_file(corpus, name)
    if catalog.state.text_files:
        catalog.state.text_version = _version()


def _write(catalog: Catalog, corpus: Corpus) -> str | None:
    try:
        with _scratch() as folder, ZipFile(packed := BytesIO(), "w") as archive:
            text_index.build(catalog.documents.rows(corpus), _languages(catalog, corpus), folder)
            for file in Path(folder).iterdir():
                archive.write(file, file.name)
        name = name_for(catalog, 0, zlib.crc32(packed.getbuffer()), "words")
        write_atomically(catalog.home / name, packed.getbuffer(), private=True)
    except (OSError, ValueError, StorageError) as error:
        log.warning("The first search for words will be slow: %s", error)
        return None
    return name


def _file(catalog: Catalog, corpus: Corpus) -> str | None:
    name = catalog.state.text_files.get(corpus)
    return name if name and catalog.state.text_version == _version() else None


def _languages(catalog: Catalog, corpus: Corpus) -> dict[str, str]:
    return catalog.state.languages if corpus == "items" else {"": ""}


@cache
def _version() -> str:
    return f"{text_index.VERSION} {version('tantivy')}"
