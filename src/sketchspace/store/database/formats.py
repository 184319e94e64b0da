"""The databases of an index."""

import re
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sketchspace.imaging.io.folders import INDEX_MARKER
from sketchspace.store.migrations import catalog, first_versions, pairs

Migration = Callable[[sqlite3.Connection, Path], None]
"""Takes a database, in the given index folder, up one version. It runs inside a transaction."""


TEXT_SEARCH = "product_search"
"""The FTS5 table of versions 2 to 4. Its rows, and those kept for it, are never copied."""


@dataclass(frozen=True)
class Format:
    """A kind of database. Searches never read its `bulk` tables, which can be made again.

    A new file gets its `schema`, if it has one, and otherwise all of its `migrations`.
    """

    file: str
    application_id: int
    migrations: tuple[Migration, ...]
    lock: str
    lock_seconds: float
    remedy: str
    bulk: tuple[str, ...] = ()
    schema: Path | None = None

    @property
    def version(self) -> int:
        return len(self.migrations)


CATALOG = Format(
    INDEX_MARKER,
    0x536B4361,
    catalog.LADDER,
    lock="writer.lock",
    lock_seconds=0.5,  # A reader takes it for a moment, to see whether a writer is at work.
    remedy="run sketchspace index to repair it, with --rebuild if that fails",
    bulk=("features", "imitations", "pseudo_sketches", "traits", "blocks"),
    schema=Path(__file__).parents[1] / "catalog" / "schema.sql",
)
PAIRS = Format(
    "pairs.sqlite",
    0x536B5061,
    pairs.LADDER,
    lock="pairs.lock",
    lock_seconds=15,
    remedy="restore it from a backup, or run sketchspace index to save the pairs that are whole",
)
BOARDS = Format(
    "boards.sqlite",
    0x536B426F,
    first_versions.BOARDS,
    lock="boards.lock",
    lock_seconds=15,
    remedy="restore it from a backup, or run sketchspace index to save what is whole of the boards",
)
LIBRARY = Format(
    "library.sqlite",
    0x536B4C69,
    first_versions.LIBRARY,
    lock="library.lock",
    lock_seconds=15,
    remedy="restore it from a backup, or run sketchspace index to save the tags that are whole",
)
ITEMS = Format(
    "items.sqlite",
    0x536B4974,
    first_versions.ITEMS,
    lock="items.lock",
    lock_seconds=15,
    remedy="restore it from a backup, or run sketchspace index to save the items that are whole",
)
THUMBNAILS = Format(
    "thumbnails.sqlite",
    0x536B5468,
    first_versions.THUMBNAILS,
    lock=CATALOG.lock,
    lock_seconds=CATALOG.lock_seconds,
    remedy="delete it, and sketchspace index makes it again",
)
SEARCHES = Format(
    "searches.sqlite",
    0x536B5365,
    first_versions.SEARCHES,
    lock="searches.lock",
    lock_seconds=3,  # A server's thread waits for it.
    remedy="restore it from a backup, or delete it to start counting afresh",
)
USERS_WORK = (PAIRS, BOARDS, LIBRARY, ITEMS)
"""What cannot be computed again."""

ADDED_PICTURES, DOWNLOADED_PICTURES, FEEDS = "added-pictures", "downloaded-pictures", "feeds"
SUBFOLDERS = (ADDED_PICTURES, DOWNLOADED_PICTURES, FEEDS)
OUR_FILES = re.compile(
    "|".join([r".*\.(sqlite(-wal|-shm)?|lock)|v1-.*|open\..*|token.*", *SUBFOLDERS])
)
"""The names of all that we keep in an index's folder."""
