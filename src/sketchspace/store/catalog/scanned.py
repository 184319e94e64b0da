"""The files as the writer last saw them. Searches never see these rows."""

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.catalog.folders import under
from sketchspace.store.database.rows import Tables

_SHUFFLED = "checksum(checksum(substr(path, instr(path, x'2f') + 1)))"
"""An order that looks random, and rests on nothing but the names within the folders."""


class File(NamedTuple):
    """A picture file, by its stored path."""

    path: bytes
    size: int
    mtime: int

    @classmethod
    def of(cls, path: bytes, status: os.stat_result) -> "File":
        # A date centuries away would overflow SQLite's integers.
        return cls(path, status.st_size, (status.st_mtime_ns + 2**63) % 2**64 - 2**63)


def outside(folders: Collection[int]) -> str:
    """SQL for whether a `path` is in none of the folders with these numbers."""
    return f"CAST(path AS INTEGER) NOT IN ({', '.join(map(str, folders))})"


class Scanned(Tables):
    """A scan is `begin`, then `list`, `keep` and `retry` by each source, then `compare`."""

    def begin(self) -> None:
        self._db.execute(
            "CREATE TEMP TABLE seen (path BLOB PRIMARY KEY, size, mtime) WITHOUT ROWID"
        )
        self._db.execute("CREATE TEMP TABLE kept (path BLOB PRIMARY KEY) WITHOUT ROWID")

    def list(self, files: Iterable[File]) -> None:
        """Note files that are there now."""
        self._db.insert("seen", files, "IGNORE")

    def unseen(self, prefix: bytes) -> tuple[bytes, ...]:
        """A folder's photos of the last scan that are not listed now."""
        query = """SELECT path FROM scanned WHERE path >= ? AND path < ? AND content IS NOT NULL
            AND path NOT IN (SELECT path FROM seen)"""
        return tuple(self._db.values(query, *under(prefix)))

    def keep(self, paths: Collection[bytes]) -> None:
        """Take these files to be as they were, and never read them."""
        query = "INSERT OR IGNORE INTO seen SELECT path, size, mtime FROM scanned WHERE path = ?"
        self._db.executemany(query, zip(paths))
        self._db.insert("kept", zip(paths))

    def kept(self) -> set[bytes]:
        return set(self._db.values("SELECT path FROM kept"))

    def retry(self, path: bytes) -> None:
        """Have a file read, so that its problem is recorded."""
        self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, 0, 0)", (path,))

    def retry_skipped(self) -> None:
        self._db.execute("UPDATE scanned SET size = -1 WHERE content IS NULL")

    def found_elsewhere(self, paths: Iterable[bytes]) -> tuple[bytes, ...]:
        """Those whose content is in a file that searches do not know yet."""
        query = """SELECT 1 FROM scanned old JOIN scanned new USING (content) WHERE old.path = ?
            AND new.path != old.path AND new.path NOT IN (SELECT path FROM photos)"""
        return tuple(path for path in paths if self._db.value(query, path))

    def forget(self, paths: Iterable[bytes]) -> None:
        self._db.delete("scanned", "path", paths)

    def listed(self) -> int:
        return self._db.count("seen")

    def some(self, count: int, *, only_changed: bool = False) -> tuple[bytes, ...]:
        """Listed paths, from all over the folders."""
        query = f"""SELECT path FROM seen LEFT JOIN scanned s USING (path)
            WHERE path NOT IN (SELECT path FROM kept)
            AND (NOT ? OR s.size IS NOT seen.size OR s.mtime IS NOT seen.mtime)
            ORDER BY {_SHUFFLED} LIMIT ?"""
        return tuple(self._db.values(query, only_changed, count))

    def compare(self, blocks: Blocks, untouched: Collection[int], *, everything: bool) -> int:
        """Forget the files that are gone, and return how many need reading.

        Those that searches already see come first.
        """
        self._db.execute(
            f"""CREATE TEMP TABLE changed AS
            SELECT seen.* FROM seen LEFT JOIN scanned s USING (path)
            WHERE path NOT IN (SELECT path FROM kept)
            AND (? OR s.size IS NOT seen.size OR s.mtime IS NOT seen.mtime
                OR s.content IS NOT NULL AND NOT {blocks.exists("s.content")})
            ORDER BY path NOT IN (SELECT path FROM photos), {_SHUFFLED}""",
            (everything,),
        )
        self._db.execute(
            f"""DELETE FROM scanned WHERE path NOT IN (SELECT path FROM seen)
            AND {outside(untouched)}"""
        )
        return self._db.count("changed")

    def changed(self, start: int, count: int) -> tuple[File, ...]:
        """Some of the files that need reading, from all over the folders."""
        rows = self._db.execute("SELECT * FROM changed WHERE rowid > ? LIMIT ?", (start, count))
        return tuple(File(*row) for row in rows)

    def record(self, file: File, content: int | None, problem: str | None = None) -> None:
        self._db.insert("scanned", [(*file, content, problem)])

    def skipped(self) -> dict[bytes, str]:
        """Each unreadable file, with the reason."""
        query = "SELECT path, problem FROM scanned WHERE content IS NULL ORDER BY path"
        return dict(self._db.execute(query))
