"""The catalogue as one object, whose parts each hold the SQL of a few tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sketchspace.errors import DamagedError, StorageError
from sketchspace.store import access
from sketchspace.store.database import locked
from sketchspace.store.features import Features
from sketchspace.store.formats import CATALOG
from sketchspace.store.models import Models
from sketchspace.store.photos import Photos
from sketchspace.store.products import Products
from sketchspace.store.rows import transaction
from sketchspace.store.scanned import Scanned
from sketchspace.store.state import State
from sketchspace.store.vectors import Vectors


class Catalog:
    """An open catalog.sqlite."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self.folder = folder
        self.state = State(db)
        self.scanned = Scanned(db)
        self.features = Features(db)
        self.photos = Photos(db)
        self.products = Products(db)
        self.models = Models(db)
        self.vectors = Vectors(db)

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    @contextmanager
    def unsynced(self) -> Iterator[None]:
        """Commit quickly. A power cut may lose the last few transactions, but damages nothing."""
        self._db.execute("PRAGMA synchronous = NORMAL")
        yield
        self._db.execute("PRAGMA synchronous = FULL")

    def require_finished(self) -> None:
        if self.state["mending"]:
            raise DamagedError(f"The index at {self.folder} is damaged: {CATALOG.remedy}.")
        if self.state["model"] is None:
            raise no_index(self.folder)


@contextmanager
def reading(folder: Path) -> Iterator[Catalog]:
    """A snapshot of a finished index."""
    with access.reading(folder, CATALOG) as db:
        catalog = Catalog(db, folder)
        catalog.require_finished()
        yield catalog


@contextmanager
def writing(folder: Path) -> Iterator[Catalog]:
    """The catalogue, for a caller that holds its lock."""
    with access.writing(folder, CATALOG) as db:
        yield Catalog(db, folder)


@contextmanager
def changing(folder: Path) -> Iterator[Catalog]:
    """A finished index, with no other writer."""
    if not (folder / CATALOG.file).is_file():
        raise no_index(folder)
    with locked(folder, CATALOG), writing(folder) as catalog:
        catalog.require_finished()
        yield catalog


def no_index(folder: Path) -> StorageError:
    return StorageError(f"There is no index at {folder}; make one with sketchspace index.")
