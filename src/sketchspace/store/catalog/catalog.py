"""The catalogue as one object, whose parts each hold the SQL of a few tables."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sketchspace.errors import BusyError, DamagedError, StorageError
from sketchspace.store.catalog.details import Details
from sketchspace.store.catalog.features import Features
from sketchspace.store.catalog.folders import Directories, Folders
from sketchspace.store.catalog.items import Items
from sketchspace.store.catalog.models import Models
from sketchspace.store.catalog.photos import Photos
from sketchspace.store.catalog.scanned import Scanned
from sketchspace.store.catalog.state import State
from sketchspace.store.catalog.texts import Documents
from sketchspace.store.catalog.vectors import Vectors
from sketchspace.store.database import access
from sketchspace.store.database.connection import is_locked, locked
from sketchspace.store.database.formats import CATALOG
from sketchspace.store.database.rows import Database, Tables


class Catalog(Tables):
    """An open catalog.sqlite, in the index's folder `home`."""

    def __init__(self, db: Database, home: Path) -> None:
        super().__init__(db)
        self.home = home
        self.state = State(db)
        self.folders = Folders(db, home)
        self.directories = Directories(db)
        self.scanned = Scanned(db)
        self.photos = Photos(db, self.folders)
        self.details = Details(db)
        self.items = Items(db)
        self.documents = Documents(db)
        self.features = Features(db)
        self.models = Models(db)
        self.vectors = Vectors(db)

    def transaction(self) -> AbstractContextManager[None]:
        return self._db.transaction()

    def erasing(self) -> AbstractContextManager[None]:
        return self._db.erasing()

    @contextmanager
    def unsynced(self) -> Iterator[None]:
        """Commit quickly. A power cut may lose the last few transactions, but damages nothing."""
        self._db.execute("PRAGMA synchronous = NORMAL")
        yield
        self._db.execute("PRAGMA synchronous = FULL")

    def progress(self) -> dict[str, Any] | None:
        """How far an unfinished update has come, and whether it is `running`."""
        progress = self.state.progress
        return progress and progress | {"running": is_locked(self.home, CATALOG)}

    def require_whole(self) -> None:
        if self.state.repairing:
            raise DamagedError(f"The index at {self.home} is damaged: {CATALOG.remedy}.")


@contextmanager
def reading(home: Path, *, searchable: bool = True) -> Iterator[Catalog]:
    """A snapshot of an index that can be searched; or else of whatever is there, even nothing."""
    with access.reading(home, CATALOG) as db:
        catalog = Catalog(db, home)
        if searchable:
            if catalog.state.model is None and is_locked(home, CATALOG):
                raise BusyError("The index is reading its first photos; try again in a moment.")
            _require_searchable(catalog)
        yield catalog


@contextmanager
def writing(home: Path) -> Iterator[Catalog]:
    """The catalogue, for a caller that holds its lock."""
    with access.writing(home, CATALOG) as db:
        db.execute("PRAGMA temp_store = MEMORY")  # Or each run would write out its list of files.
        yield Catalog(db, home)


@contextmanager
def changing(home: Path) -> Iterator[Catalog]:
    """An index that can be searched, with no other writer."""
    require_index(home)
    with locked(home, CATALOG), writing(home) as catalog:
        _require_searchable(catalog)
        yield catalog


def exists(home: Path) -> bool:
    return (home / CATALOG.file).is_file()


def require_index(home: Path) -> None:
    if not exists(home):
        raise _no_index(home)


def _require_searchable(catalog: Catalog) -> None:
    catalog.require_whole()
    if catalog.state.model is None:
        raise _no_index(catalog.home)


def _no_index(home: Path) -> StorageError:
    return StorageError(f"There is no index at {home}; make one with sketchspace index.")
