"""The databases of an index."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sketchspace.imaging.io.folders import INDEX_MARKER
from sketchspace.store.migrations import boards, catalog, pairs, searches, thumbnails

Migration = Callable[[sqlite3.Connection, Path], None]
"""Takes a database, in the given index folder, up one version. It runs inside a transaction."""


TEXT_SEARCH = "product_search"
"""The FTS5 table of versions 2 to 4. Its rows, and those kept for it, are never copied."""


@dataclass(frozen=True)
class Format:
    """A kind of database. Searches never read its `bulk` tables, which can be made again."""

    file: str
    application_id: int
    ladder: tuple[Migration, ...]
    lock: str
    lock_seconds: float
    remedy: str
    bulk: tuple[str, ...] = ()

    @property
    def version(self) -> int:
        return len(self.ladder)


CATALOG = Format(
    INDEX_MARKER,
    0x536B4361,
    catalog.LADDER,
    lock="writer.lock",
    lock_seconds=0.5,  # A reader takes it for a moment, to see whether a writer is at work.
    remedy="run sketchspace index to mend it, with --rebuild if that fails",
    bulk=("features", "imitations", "pseudo_sketches", "traits", "blocks"),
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
    boards.LADDER,
    lock="boards.lock",
    lock_seconds=15,
    remedy="restore it from a backup, or run sketchspace index to save what is whole of the boards",
)
THUMBNAILS = Format(
    "thumbnails.sqlite",
    0x536B5468,
    thumbnails.LADDER,
    lock=CATALOG.lock,
    lock_seconds=CATALOG.lock_seconds,
    remedy="delete it, and sketchspace index makes it again",
)
SEARCHES = Format(
    "searches.sqlite",
    0x536B5365,
    searches.LADDER,
    lock="searches.lock",
    lock_seconds=3,  # A server's thread waits for it.
    remedy="restore it from a backup, or delete it to start counting afresh",
)
USERS_WORK = (PAIRS, BOARDS)
"""What cannot be computed again."""
