"""The files as the writer last saw them. Searches never see these rows."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.catalog.paths import rebase
from sketchspace.store.catalog.state import State, Tables

_SHUFFLED = "ORDER BY checksum(checksum(path))"
"""An order that looks random, and is always the same."""


class File(NamedTuple):
    path: bytes
    size: int
    mtime: int


class Scanned(Tables):
    """A scan is `list`, then `keep` and `retry` for what could not be listed, then `compare`."""

    def list(self, root: Path, files: Iterable[File]) -> None:
        """Note the files that are there now."""
        state = State(self._db)
        if state["scanned_root"] is not None:
            rebase(self._db, "scanned", Path(os.fsdecode(state["scanned_root"])), root)
        state.update(scanned_root=os.fsencode(root))
        self._db.execute(
            "CREATE TEMP TABLE seen (path BLOB PRIMARY KEY, size, mtime) WITHOUT ROWID"
        )
        self._db.executemany("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", files)

    def unseen(self) -> tuple[bytes, ...]:
        """The photos of the last scan that are not listed now."""
        query = """SELECT path FROM scanned WHERE content IS NOT NULL
            AND path NOT IN (SELECT path FROM seen)"""
        return tuple(path for (path,) in self._db.execute(query))

    def keep(self, paths: Iterable[bytes]) -> None:
        """Take these files to be as they were."""
        query = "INSERT OR IGNORE INTO seen SELECT path, size, mtime FROM scanned WHERE path = ?"
        self._db.executemany(query, zip(paths))

    def found_elsewhere(self, paths: Iterable[bytes]) -> tuple[bytes, ...]:
        """Those whose content is in a file that is new to this scan."""
        query = """SELECT 1 FROM scanned old JOIN scanned new USING (content)
            WHERE old.path = ? AND new.path IN (SELECT path FROM fresh)"""
        return tuple(path for path in paths if self._value(query, path))

    def forget(self, paths: Iterable[bytes]) -> None:
        self._db.executemany("DELETE FROM scanned WHERE path = ?", zip(paths))

    def retry(self, path: bytes) -> None:
        """Have a file read, so that its problem is recorded."""
        self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, 0, 0)", (path,))

    def listed(self) -> int:
        return int(self._value("SELECT count(*) FROM seen"))

    def some(self, count: int) -> tuple[bytes, ...]:
        """Listed paths, from all over the folders."""
        query = f"SELECT path FROM seen {_SHUFFLED} LIMIT ?"
        return tuple(path for (path,) in self._db.execute(query, (count,)))

    def compare(self, blocks: Blocks, everything: bool, kept: Iterable[bytes]) -> int:
        """Forget the files that are gone, and return how many need reading, of those not `kept`."""
        self._db.execute("CREATE TEMP TABLE kept (path BLOB PRIMARY KEY) WITHOUT ROWID")
        self._db.executemany("INSERT INTO kept VALUES (?)", zip(kept))
        self._db.execute("CREATE TEMP TABLE fresh (path BLOB PRIMARY KEY) WITHOUT ROWID")
        self._db.execute("INSERT INTO fresh SELECT path FROM seen EXCEPT SELECT path FROM scanned")
        self._db.execute(
            f"""CREATE TEMP TABLE changed AS
            SELECT seen.* FROM seen LEFT JOIN scanned s USING (path)
            WHERE path NOT IN (SELECT path FROM kept)
            AND (? OR s.size IS NOT seen.size OR s.mtime IS NOT seen.mtime
                OR s.content IS NOT NULL AND NOT {blocks.exists("s.content")}) {_SHUFFLED}""",
            (everything,),
        )
        self._db.execute("DELETE FROM scanned WHERE path NOT IN (SELECT path FROM seen)")
        return int(self._value("SELECT count(*) FROM changed"))

    def changed(self, start: int, count: int) -> tuple[File, ...]:
        """Some of the files that need reading, from all over the folders."""
        rows = self._db.execute("SELECT * FROM changed WHERE rowid > ? LIMIT ?", (start, count))
        return tuple(File(*row) for row in rows)

    def record(self, file: File, content: int | None, problem: str | None = None) -> None:
        self._db.execute("REPLACE INTO scanned VALUES (?, ?, ?, ?, ?)", (*file, content, problem))

    def skipped(self) -> dict[str, str]:
        """Each unreadable file, with the reason."""
        query = "SELECT path, problem FROM scanned WHERE content IS NULL ORDER BY path"
        return {os.fsdecode(path): problem for path, problem in self._db.execute(query)}
