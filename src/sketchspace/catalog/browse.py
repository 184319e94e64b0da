"""Looking things up in the catalogue without ranking: photos, folders, tags."""

import os
import secrets
import sqlite3
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from sketchspace.catalog import store
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.describe import digest_of
from sketchspace.imaging.sources import file_bytes

_MOST_LISTED = 500


class Entry(NamedTuple):
    """An indexed photo."""

    path: str
    id: str
    content: int


def find(db: sqlite3.Connection, photo: str) -> list[Entry]:
    """The photo at a path within the folder, or every copy of the photo with an id."""
    digest = b""
    with suppress(ValueError):
        digest = bytes.fromhex(photo)
    query = "SELECT path, digest, id FROM photos JOIN contents ON id = content WHERE"
    rows = db.execute(f"{query} digest = ? ORDER BY path", (digest,)).fetchall()
    rows = rows or db.execute(f"{query} path = ?", (os.fsencode(photo),)).fetchall()
    if not rows:
        raise NotFoundError(f"There is no photo {photo} in the index.")
    return [Entry(os.fsdecode(path), digest.hex(), content) for path, digest, content in rows]


def read_photo(db: sqlite3.Connection, photo: str) -> tuple[str, bytes]:
    """A photo's path and file, provided that it is still the file that was indexed."""
    copies = find(db, photo)
    for entry in copies:
        with suppress(InputError):
            data = file_bytes(store.photo_root(db) / entry.path)
            if digest_of(data).hex() == entry.id:
                return entry.path, data
    raise NotFoundError(f"{copies[0].path} has moved or changed; run sketchspace index again.")


def random_photos(db: sqlite3.Connection, count: int) -> list[Entry]:
    """The photos that follow a random point in the order of hashes."""
    query = """SELECT min(path), digest, id FROM contents CROSS JOIN photos ON id = content
        WHERE digest >= ? GROUP BY digest ORDER BY digest LIMIT ?"""
    rows = db.execute(query, (secrets.token_bytes(16), count)).fetchall()
    rows += db.execute(query, (b"", count - len(rows))).fetchall()
    return [Entry(os.fsdecode(path), d.hex(), content) for path, d, content in dict.fromkeys(rows)]


def folders(db: sqlite3.Connection) -> list[str]:
    """The subfolders that hold photos, at any depth; the shallowest, if there are very many."""
    names: set[str] = set()
    for folder in {path.rpartition(b"/")[0] for (path,) in db.execute("SELECT path FROM photos")}:
        parts = os.fsdecode(folder).split("/") if folder else []
        names.update("/".join(parts[: depth + 1]) for depth in range(len(parts)))
    return sorted(sorted(names, key=lambda name: (name.count("/"), name))[:_MOST_LISTED])


def vocabulary(db: sqlite3.Connection) -> list[str]:
    """The commonest tags."""
    rows = db.execute("SELECT words FROM tags JOIN photos USING (path)")
    counts = Counter(tag for (words,) in rows for tag in words.split())
    return sorted(tag for tag, _ in counts.most_common(_MOST_LISTED))


def skipped(db: sqlite3.Connection) -> dict[str, str]:
    """Each unreadable file, with the reason."""
    rows = db.execute("SELECT path, problem FROM scanned WHERE content IS NULL ORDER BY path")
    return {os.fsdecode(path): problem for path, problem in rows}
