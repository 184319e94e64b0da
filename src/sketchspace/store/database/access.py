"""Reading and writing a database, always at the current version of its format."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sketchspace.errors import DamagedError, StorageError
from sketchspace.store.database.connection import (
    connect,
    explaining,
    locked,
    logged_bytes,
    open_file,
    version_of,
)
from sketchspace.store.database.formats import Format
from sketchspace.store.database.rows import transaction
from sketchspace.store.database.upgrade import climb, new_file, upgrade, upgraded_copy

# Old files that could not be upgraded in place: each one's stamp, and its `upgraded_copy`.
_copies: dict[Path, tuple[object, str, object]] = {}
_upgrading = threading.Lock()


@contextmanager
def reading(folder: Path, kind: Format) -> Iterator[sqlite3.Connection]:
    """One snapshot throughout, with empty tables if nothing was ever written."""
    with explaining(folder / kind.file, kind), closing(_reader(folder, kind)) as db:
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(folder: Path, kind: Format) -> Iterator[sqlite3.Connection]:
    """The file, created or upgraded if need be. The caller holds its lock."""
    path = folder / kind.file
    with explaining(path, kind):
        if not path.exists():
            with new_file(folder, kind):
                pass
        with closing(open_file(path, write=True)) as db:
            if version_of(db, path, kind) < kind.version:
                upgrade(db, folder, kind)
            yield db


@contextmanager
def changing(folder: Path, kind: Format) -> Iterator[sqlite3.Connection]:
    """The file, under its lock and in one transaction."""
    with locked(folder, kind), writing(folder, kind) as db, transaction(db):
        yield db


def _reader(folder: Path, kind: Format) -> sqlite3.Connection:
    path = (folder / kind.file).absolute()
    if not path.is_file():
        climb(empty := connect(":memory:"), folder, kind)
        return empty
    db = open_file(path, write=False)
    try:
        if version_of(db, path, kind) == kind.version:
            _copies.pop(path, None)
            return db
    except BaseException:
        db.close()
        raise
    db.close()
    with _upgrading:
        if _copies.get(path, [None])[0] != _stamp(path):
            if _upgraded_in_place(folder, kind):
                return open_file(path, write=False)
            with closing(open_file(path, write=False)) as db:
                db.execute("BEGIN")
                _copies[path] = (_stamp(path), *upgraded_copy(db, folder, kind))
        return connect(_copies[path][1])


def _upgraded_in_place(folder: Path, kind: Format) -> bool:
    try:
        with locked(folder, kind), writing(folder, kind):
            return True
    except DamagedError:
        raise
    except StorageError:  # The disk is read-only or full, or another process is writing.
        return False


def _stamp(path: Path) -> object:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, logged_bytes(path)
