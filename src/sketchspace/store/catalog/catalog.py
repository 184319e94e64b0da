"""The catalogue as one object, whose parts each hold the SQL of a few tables."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sketchspace.errors import BusyError, DamagedError, StorageError
from sketchspace.store.catalog.details import Details
from sketchspace.store.catalog.features import Features
from sketchspace.store.catalog.folders import Folders
from sketchspace.store.catalog.models import Models
from sketchspace.store.catalog.photos import Photos
from sketchspace.store.catalog.products import Products
from sketchspace.store.catalog.scanned import Scanned
from sketchspace.store.catalog.state import State
from sketchspace.store.catalog.vectors import Vectors
from sketchspace.store.database import access
from sketchspace.store.database.connection import is_locked, locked
from sketchspace.store.database.formats import CATALOG
from sketchspace.store.database.rows import transaction
from sketchspace.store.migrations.blocks import move_wide_rows


class Catalog:
    """An open catalog.sqlite."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self.folder = folder
        self.state = State(db)
        self.scanned = Scanned(db)
        self.features = Features(db)
        self.photos = Photos(db)
        self.details = Details(db)
        self.folders = Folders(db)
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

    def progress(self) -> dict[str, Any] | None:
        """How far an unfinished update has come, and whether it is `running`."""
        if self.state["progress"] is None:
            return None
        return dict(json.loads(self.state["progress"]), running=is_locked(self.folder, CATALOG))

    def require_searchable(self) -> None:
        if self.state["mending"]:
            raise DamagedError(f"The index at {self.folder} is damaged: {CATALOG.remedy}.")
        if self.state["model"] is None:
            raise no_index(self.folder)


@contextmanager
def reading(folder: Path) -> Iterator[Catalog]:
    """A snapshot of an index that can be searched."""
    with access.reading(folder, CATALOG) as db:
        catalog = Catalog(db, folder)
        if catalog.state["model"] is None and is_locked(folder, CATALOG):
            raise BusyError("The index is reading its first photos; try again in a moment.")
        catalog.require_searchable()
        yield catalog


@contextmanager
def writing(folder: Path) -> Iterator[Catalog]:
    """The catalogue, for a caller that holds its lock."""
    with access.writing(folder, CATALOG) as db:
        db.execute("PRAGMA temp_store = MEMORY")  # Or each run would write out its list of files.
        move_wide_rows(db)
        yield Catalog(db, folder)


@contextmanager
def changing(folder: Path) -> Iterator[Catalog]:
    """An index that can be searched, with no other writer."""
    require_index(folder)
    with locked(folder, CATALOG), writing(folder) as catalog:
        catalog.require_searchable()
        yield catalog


def require_index(folder: Path) -> None:
    if not (folder / CATALOG.file).is_file():
        raise no_index(folder)


def no_index(folder: Path) -> StorageError:
    return StorageError(f"There is no index at {folder}; make one with sketchspace index.")
