"""The versions of searches.sqlite."""

import sqlite3
from pathlib import Path

from sketchspace.store.database.rows import run


def first_tables(db: sqlite3.Connection, folder: Path) -> None:
    run(
        db,
        """
        CREATE TABLE searches (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL,
            kinds TEXT NOT NULL, words TEXT NOT NULL, outcome TEXT NOT NULL, crc INTEGER);
        CREATE INDEX searches_by_time ON searches (at);
        CREATE TABLE clicks (search INTEGER NOT NULL, digest BLOB NOT NULL, rank INTEGER NOT NULL,
            crc INTEGER, UNIQUE (search, digest));
        CREATE TABLE visits (key BLOB PRIMARY KEY, search INTEGER NOT NULL, at_ms INTEGER NOT NULL,
            query BLOB NOT NULL, strokes TEXT, crc INTEGER);
        CREATE TABLE possible_pairs (id INTEGER PRIMARY KEY AUTOINCREMENT, search INTEGER NOT NULL,
            digest BLOB NOT NULL, rank INTEGER NOT NULL, strokes TEXT NOT NULL, crc INTEGER)
        """,
    )


LADDER = (first_tables,)
