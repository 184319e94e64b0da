"""Photo paths. They are bytes, relative to the folder that holds all of an index's roots."""

import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from sketchspace.store.database.rows import put, verified


def common_root(roots: Sequence[Path]) -> Path:
    """The deepest folder that holds every root, or those on the first one's drive."""
    return Path(os.path.commonpath([root for root in roots if root.anchor == roots[0].anchor]))


def prefix_of(folder: Path, root: Path) -> str:
    """What goes before a path in `folder`, so that `root / path` is its file."""
    name = (folder.relative_to(root) if folder.is_relative_to(root) else folder).as_posix()
    return "" if name == "." else f"{name.rstrip('/')}/"


def under(folder: bytes) -> tuple[bytes, bytes]:
    """Bounds on the paths inside a folder, for `path >= ? AND path < ?`."""
    name = folder.strip(b"/")
    return (name + b"/", name + b"0") if name else (b"", b"\xff" * 8)  # "0" follows "/".


def rebase(db: sqlite3.Connection, table: str, old: Path, new: Path) -> None:
    """Restate a table's paths when the common root moves up or down, as roots come and go."""
    if old == new or not (old.is_relative_to(new) or new.is_relative_to(old)):
        return
    upward = old.is_relative_to(new)
    added = os.fsencode(prefix_of(old, new)) if upward else b""
    removed = b"" if upward else os.fsencode(prefix_of(new, old))
    inside = f"FROM {table} WHERE path >= ? AND path < ?"
    cursor = db.execute(f"SELECT * {inside}", under(removed))
    checked, rows = cursor.description[-1][0] == "crc", cursor.fetchall()
    db.execute(f"DELETE {inside}", under(removed))
    for path, *rest in map(verified, rows) if checked else rows:
        row = (added + path[len(removed) :], *rest)
        if checked:
            put(db, table, [row])
        else:
            db.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
