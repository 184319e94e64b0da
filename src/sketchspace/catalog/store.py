"""The catalogue's tables, and who may read and write them. See docs/formats.md."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sketchspace.catalog.database import Format, connect
from sketchspace.common.types import Array
from sketchspace.errors import BusyError, DamagedError, StorageError
from sketchspace.imaging.folders import INDEX_MARKER
from sketchspace.model.storage import Embedder, from_bytes

CATALOG = Format(
    application_id=0x536B4361,
    version=1,
    schema="""
    CREATE TABLE state (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    CREATE TABLE models (id TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE contents (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE,
        size INTEGER NOT NULL);
    CREATE INDEX contents_by_size ON contents (size);
    CREATE TABLE features (content INTEGER NOT NULL, extractor TEXT NOT NULL, data BLOB NOT NULL,
        UNIQUE (content, extractor));
    CREATE TABLE imitations (content INTEGER NOT NULL, extractor TEXT NOT NULL,
        data BLOB NOT NULL, UNIQUE (content, extractor));
    CREATE TABLE scanned (path BLOB PRIMARY KEY, size INTEGER, mtime INTEGER, content INTEGER,
        problem TEXT) WITHOUT ROWID;
    CREATE INDEX scanned_by_content ON scanned (content);
    CREATE TABLE photos (path BLOB PRIMARY KEY, content INTEGER NOT NULL) WITHOUT ROWID;
    CREATE INDEX photos_by_content ON photos (content);
    CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT, content INTEGER NOT NULL UNIQUE,
        data BLOB NOT NULL);
    CREATE TABLE tags (path BLOB PRIMARY KEY, words TEXT NOT NULL) WITHOUT ROWID;
    """,
    remedy="run sketchspace index with --rebuild; collected pairs are kept",
)


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """A snapshot of a finished index."""
    with connect(folder / INDEX_MARKER, CATALOG, write=False) as db:
        if get(db, "model") is None:
            raise StorageError(f"There is no index at {folder}; make one with sketchspace index.")
        yield db


@contextmanager
def writing(folder: Path, *, replace_damaged: bool = False) -> Iterator[sqlite3.Connection]:
    """The index, with no other writer. The system frees the lock if the process dies."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / "writer.lock", timeout=0))
        except Timeout:
            raise BusyError(
                f"Another process is updating the index at {folder}; try again when it is done."
            ) from None
        except OSError as error:
            raise StorageError(
                f"Cannot write to {folder}: {str(error.strerror).lower()}."
            ) from None
        if replace_damaged:
            _set_aside_if_damaged(folder / INDEX_MARKER)
        yield stack.enter_context(connect(folder / INDEX_MARKER, CATALOG, write=True))


def get(db: sqlite3.Connection, key: str) -> Any:
    """A value of the `state` table, or None."""
    row = db.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
    return None if row is None else row[0]


def put(db: sqlite3.Connection, **values: object) -> None:
    """Set values of the `state` table."""
    db.executemany("REPLACE INTO state VALUES (?, ?)", values.items())


def stored_model(db: sqlite3.Connection, key: str = "model") -> Embedder | None:
    """The `model` that the vectors were made with, or the `previous` one."""
    row = db.execute("SELECT data FROM models WHERE id = ?", (get(db, key),)).fetchone()
    if row is None:
        return None
    try:
        return from_bytes(row[0], "The index's model")
    except DamagedError:
        raise DamagedError(f"The index's model is damaged: {CATALOG.remedy}.") from None


def photo_root(db: sqlite3.Connection) -> Path:
    """The folder that photo paths are relative to."""
    return Path(os.fsdecode(get(db, "root")))


def under(folder: bytes) -> tuple[bytes, bytes]:
    """Bounds on the paths inside a folder, for `path >= ? AND path < ?`."""
    name = folder.strip(b"/")
    return name + b"/", name + b"0"  # "0" is the byte after "/".


def unpack(blobs: Sequence[bytes]) -> Array:
    """Equal runs of stored half-precision numbers, as rows of single precision."""
    rows = np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1)
    # OpenCV's conversion is vectorised, and several times faster than NumPy's.
    return np.asarray(cv2.multiply(rows, 1.0, dtype=cv2.CV_32F))


def pack(row: Array) -> bytes:
    """A row as stored."""
    return row.astype("<f2").tobytes()


def _set_aside_if_damaged(file: Path) -> None:
    try:
        with connect(file, CATALOG, write=True) as db:
            if db.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                raise DamagedError
            stored_model(db)
    except DamagedError:
        for suffix in ("-wal", "-shm", ""):
            part = file.with_name(file.name + suffix)
            if part.exists():
                part.replace(file.with_name(f"damaged-{part.name}"))
