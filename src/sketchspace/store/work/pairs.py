"""The tables of collected pairs. They have a database of their own, which no rebuild touches."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.arguments import Whole, validated
from sketchspace.common.files import digest_of
from sketchspace.errors import NotFoundError
from sketchspace.store.catalog.state import Tables
from sketchspace.store.database import access
from sketchspace.store.database.formats import PAIRS
from sketchspace.store.database.rows import BadRowError, is_sound, next_id, put, verified


class StoredPair(NamedTuple):
    """`digest` and `path` are its photo's; `suffix` names the format of its sketch."""

    id: int
    created: str
    digest: bytes
    path: bytes
    suffix: str
    sketch: bytes


class Pairs(Tables):
    """Each pair keeps a copy of its photo, so it outlives the file."""

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM pairs"))

    def __iter__(self) -> Iterator[StoredPair]:
        """Oldest first."""
        rows = self._db.execute("SELECT * FROM pairs ORDER BY id")
        return (StoredPair(*verified(row)) for row in rows)

    def get(self, number: int) -> StoredPair:
        row = None
        if 0 < (number := validated(Whole, number, "A pair's number")) < 2**63:
            row = self._db.execute("SELECT * FROM pairs WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise NotFoundError(f"There is no pair {number}.")
        return StoredPair(*verified(row))

    def photo(self, digest: bytes) -> bytes:
        """A photo, as its file was."""
        row = self._db.execute("SELECT * FROM photos WHERE digest = ?", (digest,)).fetchone()
        if row is None:
            raise BadRowError("a pair's photo is missing")
        return bytes(verified(row)[1])

    def add(self, suffix: str, sketch: bytes, path: str, photo: bytes) -> StoredPair:
        """Save a pair. Saving the very same one again changes nothing."""
        digest, now = digest_of(photo), datetime.now(UTC).isoformat(timespec="seconds")
        same = self._value("SELECT id FROM pairs WHERE digest = ? AND sketch = ?", digest, sketch)
        if same:
            return self.get(same)
        pair = StoredPair(
            next_id(self._db, "pairs"), now, digest, os.fsencode(path), suffix, sketch
        )
        self.add_photo(photo)
        put(self._db, "pairs", [pair])
        return pair

    def add_photo(self, photo: bytes) -> None:
        query = "SELECT * FROM photos WHERE digest = ?"
        row = self._db.execute(query, (digest_of(photo),)).fetchone()
        if not row or not is_sound(row):
            put(self._db, "photos", [(digest_of(photo), photo)])

    def delete(self, number: int, key: str | None = None) -> None:
        """`key` is kept, so that a model which learned from the pair can be told to unlearn it."""
        self._db.execute("DELETE FROM pairs WHERE id = ?", (number,))
        self._db.execute("DELETE FROM photos WHERE digest NOT IN (SELECT digest FROM pairs)")
        put(self._db, "withdrawn", [(key,)] if key else [])

    def withdrawn(self) -> set[str]:
        """The keys of the pairs that were deleted."""
        return {verified(row)[0] for row in self._db.execute("SELECT * FROM withdrawn")}

    def without_photos(self) -> list[tuple[int, bytes]]:
        """The number and photo digest of each pair whose photo is missing."""
        query = "SELECT id, digest FROM pairs WHERE digest NOT IN (SELECT digest FROM photos)"
        return self._db.execute(query).fetchall()


@contextmanager
def reading_pairs(folder: Path) -> Iterator[Pairs]:
    """The pairs as they are now, whatever is added or deleted during the block."""
    with access.reading(folder, PAIRS) as db:
        yield Pairs(db)


@contextmanager
def writing_pairs(folder: Path) -> Iterator[Pairs]:
    """The pairs, in one transaction."""
    with access.changing(folder, PAIRS) as db:
        yield Pairs(db)
