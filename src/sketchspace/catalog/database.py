"""Opening the index's SQLite files, with their faults turned into clear errors."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sketchspace.errors import BusyError, DamagedError, StorageError


@dataclass(frozen=True)
class Format:
    """A kind of database: its identity, its tables, and what to do when it is damaged."""

    application_id: int
    version: int
    schema: str
    remedy: str


@contextmanager
def connect(path: Path, kind: Format, *, write: bool) -> Iterator[sqlite3.Connection]:
    """Open a database. A writer creates it if need be.

    A reader sees one snapshot throughout, and empty tables if nothing was ever written.
    """
    try:
        with closing(_open(path, write)) as db:
            if _is_new(db):
                _create(db, kind)
            if db.execute("PRAGMA application_id").fetchone()[0] != kind.application_id:
                raise DamagedError(f"{path} is not a sketchspace file: {kind.remedy}.")
            if db.execute("PRAGMA user_version").fetchone()[0] > kind.version:
                raise StorageError(
                    f"{path} was made by a newer version of sketchspace; upgrade to use it."
                )
            if not write:
                db.execute("BEGIN")
            yield db
    except sqlite3.DatabaseError as error:
        raise _explained(error, path, kind) from error


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All of the block's changes, or none."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def _open(path: Path, write: bool) -> sqlite3.Connection:
    if not write and not path.is_file():
        return sqlite3.connect(":memory:", isolation_level=None)
    uri = path.absolute().as_uri()
    db = sqlite3.connect(
        f"{uri}?mode={'rwc' if write else 'rw'}", 15, uri=True, isolation_level=None
    )
    try:
        if _is_new(db) and not write:
            db.close()
            return sqlite3.connect(":memory:", isolation_level=None)
    except sqlite3.DatabaseError as error:
        db.close()
        log = path.with_name(f"{path.name}-wal")
        unmerged = log.exists() and log.stat().st_size > 0
        if write or unmerged or not isinstance(error, sqlite3.OperationalError):
            raise
        # Readers normally create a side file, which a full or read-only disk does not allow.
        return sqlite3.connect(f"{uri}?immutable=1", uri=True, isolation_level=None)
    return db


def _is_new(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchone() is None


def _create(db: sqlite3.Connection, kind: Format) -> None:
    # Large pages hold whole feature rows; the write-ahead log lets searches run during writes.
    db.executescript(
        f"""PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;
        BEGIN IMMEDIATE; {kind.schema}
        PRAGMA application_id = {kind.application_id}; PRAGMA user_version = {kind.version};
        COMMIT;"""
    )


def _explained(error: sqlite3.DatabaseError, path: Path, kind: Format) -> StorageError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return StorageError(f"Cannot write {path}: the disk is full or failing. Nothing was lost.")
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return BusyError(f"Another process is writing {path}; try again when it has finished.")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return StorageError(f"Cannot open {path}: {error}.")
    return DamagedError(f"{path} is damaged ({error}): {kind.remedy}.")
