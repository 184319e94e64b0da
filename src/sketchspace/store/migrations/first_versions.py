"""The databases that have had only one version."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from sketchspace.store.database.rows import run


def _ladder(script: str) -> tuple[Callable[[sqlite3.Connection, Path], None]]:
    def first_tables(db: sqlite3.Connection, folder: Path) -> None:
        run(db, script)

    return (first_tables,)


BOARDS = _ladder("""
    CREATE TABLE boards (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
        crc INTEGER);
    CREATE TABLE pins (board INTEGER NOT NULL, position INTEGER NOT NULL, digest BLOB NOT NULL,
        file BLOB NOT NULL, crc INTEGER, UNIQUE (board, position));
    CREATE TABLE pictures (digest BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER)
""")
LIBRARY = _ladder("""
    CREATE TABLE lists (kind TEXT NOT NULL, value BLOB NOT NULL, crc INTEGER, UNIQUE (kind, value));
    CREATE TABLE tags (digest BLOB PRIMARY KEY, words TEXT NOT NULL, crc INTEGER);
    CREATE TABLE edits (digest BLOB PRIMARY KEY, became BLOB NOT NULL, crc INTEGER)
""")
ITEMS = _ladder("CREATE TABLE items (key TEXT PRIMARY KEY, record TEXT NOT NULL, crc INTEGER)")
THUMBNAILS = _ladder(
    "CREATE TABLE thumbnails (digest BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER)"
)
SEARCHES = _ladder("""
    CREATE TABLE searches (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL,
        kinds TEXT NOT NULL, words TEXT NOT NULL, outcome TEXT NOT NULL, crc INTEGER);
    CREATE INDEX searches_by_time ON searches (at);
    CREATE TABLE clicks (search INTEGER NOT NULL, digest BLOB NOT NULL, rank INTEGER NOT NULL,
        crc INTEGER, UNIQUE (search, digest));
    CREATE TABLE visits (key BLOB PRIMARY KEY, search INTEGER NOT NULL, at_ms INTEGER NOT NULL,
        query BLOB NOT NULL, strokes TEXT, crc INTEGER);
    CREATE TABLE possible_pairs (id INTEGER PRIMARY KEY AUTOINCREMENT, search INTEGER NOT NULL,
        digest BLOB NOT NULL, rank INTEGER NOT NULL, strokes TEXT NOT NULL, crc INTEGER)
""")
