"""The versions of pairs.sqlite."""

import sqlite3
from pathlib import Path

from sketchspace.common.files import digest_of
from sketchspace.errors import InputError
from sketchspace.imaging.sources import only_drawing
from sketchspace.store.database.rows import run


def first_tables(db: sqlite3.Connection, folder: Path) -> None:
    run(
        db,
        """
        CREATE TABLE photos (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
        CREATE TABLE pairs (id INTEGER PRIMARY KEY AUTOINCREMENT, created TEXT NOT NULL,
            digest BLOB NOT NULL, path BLOB NOT NULL, suffix TEXT NOT NULL, sketch BLOB NOT NULL)
        """,
    )


def checksums_and_withdrawals(db: sqlite3.Connection, folder: Path) -> None:
    # What is damaged already gets no checksum, so it is reported and never taken for sound.
    db.create_function("digest_of", 1, digest_of)
    db.create_function("is_drawing", 1, _is_drawing)
    run(
        db,
        """
        ALTER TABLE photos ADD COLUMN crc INTEGER;
        UPDATE photos SET crc = checksum(digest, data) WHERE digest = digest_of(data);
        ALTER TABLE pairs ADD COLUMN crc INTEGER;
        UPDATE pairs SET crc = checksum(id, created, digest, path, suffix, sketch)
            WHERE is_drawing(sketch);
        CREATE TABLE withdrawn (key TEXT PRIMARY KEY, crc INTEGER)
        """,
    )


def _is_drawing(sketch: bytes) -> bool:
    try:
        only_drawing(sketch)
    except InputError:
        return False
    return True


LADDER = (first_tables, checksums_and_withdrawals)
