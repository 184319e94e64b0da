"""Bringing the `scanned` table up to date with the folder. Searches never see this work."""

import logging
import os
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sketchspace.catalog import store
from sketchspace.catalog.database import transaction
from sketchspace.common.work import Progress, ordered_map
from sketchspace.errors import InputError
from sketchspace.features.describe import BATCH, PhotoRow, digest_of, photo_rows
from sketchspace.features.extractors import Extractor, identity
from sketchspace.imaging.folders import walk
from sketchspace.imaging.sources import PHOTO_SUFFIXES, file_bytes

log = logging.getLogger("sketchspace")


class _File(NamedTuple):
    path: bytes
    size: int
    mtime: int


def find_changes(db: sqlite3.Connection, root: Path, extractor: Extractor, everything: bool) -> int:
    """List the folder, forget the files that are gone, and return how many need reading."""
    closed: list[tuple[str, OSError]] = []
    listing = walk(str(root), PHOTO_SUFFIXES, lambda name, error: closed.append((name, error)))
    with transaction(db):
        db.execute("CREATE TEMP TABLE seen (path BLOB PRIMARY KEY, size, mtime) WITHOUT ROWID")
        db.executemany(
            "INSERT INTO seen VALUES (?, ?, ?)",
            ((os.fsencode(name), status.st_size, status.st_mtime_ns) for name, status in listing),
        )
        if not db.execute("SELECT 1 FROM seen").fetchone():
            kept = "; the index was left as it is" if store.get(db, "model") else ""
            raise InputError(f"There are no photos in {root}{kept}.")
        db.execute(
            """CREATE TEMP TABLE changed AS SELECT seen.* FROM seen LEFT JOIN scanned s USING (path)
            WHERE ? OR s.size IS NOT seen.size OR s.mtime IS NOT seen.mtime
                OR s.content IS NOT NULL AND NOT EXISTS
                (SELECT 1 FROM features f WHERE f.content = s.content AND extractor = ?)""",
            (everything, identity(extractor)),
        )
        for name, error in closed:
            if name.endswith("/"):
                log.warning("Cannot open %s (%s); its photos are kept.", name, error.strerror)
                db.execute(
                    "INSERT INTO seen SELECT path, 0, 0 FROM scanned WHERE path >= ? AND path < ?",
                    store.under(os.fsencode(name)),
                )
            else:  # Reading it will fail again, and record why.
                db.execute("INSERT INTO changed VALUES (?, 0, 0)", (os.fsencode(name),))
        db.execute("DELETE FROM scanned WHERE path NOT IN (SELECT path FROM seen)")
    return int(db.execute("SELECT count(*) FROM changed").fetchone()[0])


def read_changes(
    db: sqlite3.Connection,
    root: Path,
    extractor: Extractor,
    *,
    everything: bool,
    executor: Executor | None,
    progress: Progress,
) -> int:
    """Describe the changed files, committing batch by batch. Return how many were encoded."""
    key, total = identity(extractor), db.execute("SELECT count(*) FROM changed").fetchone()[0]
    done = encoded = 0

    def unknown_files() -> Iterator[list[_File]]:
        nonlocal done
        for start in range(0, total, BATCH):
            rows = db.execute("SELECT * FROM changed WHERE rowid > ? LIMIT ?", (start, BATCH))
            files = [_File(*row) for row in rows]
            with transaction(db):
                unknown = [file for file in files if everything or not _adopt(db, root, file, key)]
            done += len(files) - len(unknown)
            if unknown:
                yield unknown

    # A power cut may lose the last few batches, which are then read again.
    db.execute("PRAGMA synchronous = NORMAL")
    for batch in ordered_map(partial(_describe, extractor, root), unknown_files(), executor):
        with transaction(db):
            for file, row in batch:
                _record(db, file, row, key)
                encoded += row.features is not None
        done += len(batch)
        progress("Reading photos", done, total)
    db.execute("PRAGMA synchronous = FULL")
    return encoded


def _describe(
    extractor: Extractor, root: Path, files: Sequence[_File]
) -> list[tuple[_File, PhotoRow]]:
    rows = photo_rows(extractor, [root / os.fsdecode(file.path) for file in files])
    return list(zip(files, rows, strict=True))


def _adopt(db: sqlite3.Connection, root: Path, file: _File, extractor: str) -> bool:
    """Reuse the features of a renamed, copied or touched file. Only a known size is hashed."""
    if not db.execute("SELECT 1 FROM contents WHERE size = ?", (file.size,)).fetchone():
        return False
    known = None
    with suppress(InputError):
        known = db.execute(
            """SELECT id FROM contents JOIN features ON content = id
            WHERE digest = ? AND extractor = ?""",
            (digest_of(file_bytes(root / os.fsdecode(file.path))), extractor),
        ).fetchone()
    if known:
        db.execute("REPLACE INTO scanned VALUES (?, ?, ?, ?, NULL)", (*file, known[0]))
    return bool(known)


def _record(db: sqlite3.Connection, file: _File, row: PhotoRow, extractor: str) -> None:
    if row.features is None:
        log.warning("Skipped %s: %s.", os.fsdecode(file.path), row.problem)
        unread = file._replace(size=-1) if row.retry else file
        db.execute("REPLACE INTO scanned VALUES (?, ?, ?, NULL, ?)", (*unread, row.problem))
        return
    db.execute(
        "INSERT OR IGNORE INTO contents (digest, size) VALUES (?, ?)", (row.digest, file.size)
    )
    (content,) = db.execute("SELECT id FROM contents WHERE digest = ?", (row.digest,)).fetchone()
    db.execute(
        "REPLACE INTO features VALUES (?, ?, ?)", (content, extractor, store.pack(row.features))
    )
    db.execute("REPLACE INTO scanned VALUES (?, ?, ?, ?, NULL)", (*file, content))
