"""The databases of an index."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sketchspace.imaging.io.folders import INDEX_MARKER
from sketchspace.store.database.rows import Database
from sketchspace.store.migrations.catalog import migrate_catalog
from sketchspace.store.migrations.pairs import migrate_pairs


@dataclass(frozen=True)
class Format:
    """A kind of database.

    Its `migration` takes one of any earlier version, with the index's folder and the `schema`, to
    this `version`, inside a transaction. Searches never read its `bulk` tables.
    """

    file: str
    application_id: int
    schema: str
    lock: str
    lock_seconds: float = 15
    remedy: str = "restore it from a backup, or run sketchspace index to save what is whole"
    version: int = 1
    migration: Callable[[Database, Path, str], None] | None = None
    bulk: tuple[str, ...] = ()


CATALOG = Format(
    INDEX_MARKER,
    0x536B4361,
    (Path(__file__).parents[1] / "catalog" / "schema.sql").read_text(encoding="utf-8"),
    lock="writer.lock",
    lock_seconds=0.5,  # A reader takes it for a moment, to see whether a writer is at work.
    remedy="run sketchspace index to repair it, with --rebuild if that fails",
    version=6,
    migration=migrate_catalog,
    bulk=("features", "imitations", "pseudo_sketches", "traits", "blocks"),
)
PAIRS = Format(
    "pairs.sqlite",
    0x536B5061,
    """CREATE TABLE photos (digest BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER);
    CREATE TABLE pairs (id INTEGER PRIMARY KEY AUTOINCREMENT, created TEXT NOT NULL, digest BLOB
        NOT NULL, path BLOB NOT NULL, suffix TEXT NOT NULL, sketch BLOB NOT NULL, crc INTEGER);
    CREATE TABLE withdrawn (key TEXT PRIMARY KEY, crc INTEGER)""",
    lock="pairs.lock",
    version=2,
    migration=migrate_pairs,
)
BOARDS = Format(
    "boards.sqlite",
    0x536B426F,
    """CREATE TABLE boards (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,
        crc INTEGER);
    CREATE TABLE pins (board INTEGER NOT NULL, position INTEGER NOT NULL, digest BLOB NOT NULL,
        file BLOB NOT NULL, crc INTEGER, UNIQUE (board, position));
    CREATE TABLE pictures (digest BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER)""",
    lock="boards.lock",
)
LIBRARY = Format(
    "library.sqlite",
    0x536B4C69,
    """CREATE TABLE lists (kind TEXT NOT NULL, value BLOB NOT NULL, crc INTEGER,
        UNIQUE (kind, value));
    CREATE TABLE tags (digest BLOB PRIMARY KEY, words TEXT NOT NULL, crc INTEGER);
    CREATE TABLE edits (digest BLOB PRIMARY KEY, became BLOB NOT NULL, crc INTEGER)""",
    lock="library.lock",
)
ITEMS = Format(
    "items.sqlite",
    0x536B4974,
    "CREATE TABLE items (key TEXT PRIMARY KEY, record TEXT NOT NULL, crc INTEGER)",
    lock="items.lock",
)
THUMBNAILS = Format(
    "thumbnails.sqlite",
    0x536B5468,
    "CREATE TABLE thumbnails (digest BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER)",
    lock=CATALOG.lock,
    remedy="delete it, and sketchspace index makes it again",
)
SEARCHES = Format(
    "searches.sqlite",
    0x536B5365,
    """CREATE TABLE searches (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL,
        kinds TEXT NOT NULL, words TEXT NOT NULL, outcome TEXT NOT NULL, crc INTEGER);
    CREATE INDEX searches_by_time ON searches (at);
    CREATE TABLE clicks (search INTEGER NOT NULL, digest BLOB NOT NULL, rank INTEGER NOT NULL,
        crc INTEGER, UNIQUE (search, digest));
    CREATE TABLE visits (key BLOB PRIMARY KEY, search INTEGER NOT NULL, at_ms INTEGER NOT NULL,
        query BLOB NOT NULL, strokes TEXT, crc INTEGER);
    CREATE TABLE possible_pairs (id INTEGER PRIMARY KEY AUTOINCREMENT, search INTEGER NOT NULL,
        digest BLOB NOT NULL, rank INTEGER NOT NULL, strokes TEXT NOT NULL, crc INTEGER)""",
    lock="searches.lock",
    lock_seconds=3,  # A server's thread waits for it.
    remedy="restore it from a backup, or delete it to start counting afresh",
)
USERS_WORK = (PAIRS, BOARDS, LIBRARY, ITEMS)
"""What cannot be computed again."""

ADDED_PICTURES, DOWNLOADED_PICTURES, FEEDS = "added-pictures", "downloaded-pictures", "feeds"
SUBFOLDERS = (ADDED_PICTURES, DOWNLOADED_PICTURES, FEEDS)
OUR_FILES = re.compile(
    "|".join([r".*\.(sqlite(-wal|-shm|-journal)?|lock)|v1-.*|open\..*|token.*", *SUBFOLDERS])
)
"""The names of all that we keep in an index's folder."""
