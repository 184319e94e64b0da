"""The versions of boards.sqlite."""

import sqlite3
from pathlib import Path

from sketchspace.store.database.rows import run


def first_tables(db: sqlite3.Connection, folder: Path) -> None:
    run(
        db,
        """
        CREATE TABLE boards (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
            crc INTEGER);
        CREATE TABLE pins (board INTEGER NOT NULL, position INTEGER NOT NULL, digest BLOB NOT NULL,
            file BLOB NOT NULL, crc INTEGER, UNIQUE (board, position));
        CREATE TABLE pictures (digest BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER)
        """,
    )


LADDER = (first_tables,)
