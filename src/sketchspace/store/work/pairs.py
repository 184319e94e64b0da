"""The tables of collected pairs. They have a database of their own, which no rebuild touches."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from sketchspace.common.arguments import Whole, validated
from sketchspace.common.files import digest_of
from sketchspace.errors import NotFoundError
from sketchspace.store.database.access import WholeFile
from sketchspace.store.database.formats import PAIRS
from sketchspace.store.database.rows import is_sound


class StoredPair(NamedTuple):
    """`digest` and `path` are its photo's; `suffix` names the format of its sketch."""

    id: int
    created: str
    digest: bytes
    path: bytes
    suffix: str
    sketch: bytes


class Pairs(WholeFile):
    """Each pair keeps a copy of its photo, so it outlives the file."""

    kind = PAIRS

    def count(self) -> int:
        return self._db.count("pairs")

    def __iter__(self) -> Iterator[StoredPair]:
        """Oldest first."""
        return map(StoredPair._make, self._db.rows("pairs ORDER BY id"))

    def get(self, number: int) -> StoredPair:
        number = validated(Whole, number, "A pair's number")
        if 0 < number < 2**63 and (row := self._db.row("pairs WHERE id = ?", number)):
            return StoredPair(*row)
        raise NotFoundError(f"There is no pair {number}.")

    def photo(self, digest: bytes) -> bytes:
        """A photo, as its file was."""
        return bytes(self._db.required("photos WHERE digest = ?", digest)[1])

    def add(self, suffix: str, sketch: bytes, path: str, photo: bytes) -> StoredPair:
        """Save a pair. Saving the very same one again changes nothing."""
        digest, now = digest_of(photo), datetime.now(UTC).isoformat(timespec="seconds")
        if same := self._db.row("pairs WHERE digest = ? AND sketch = ?", digest, sketch):
            return StoredPair(*same)
        pair = StoredPair(self._db.next_id("pairs"), now, digest, os.fsencode(path), suffix, sketch)
        self.add_photo(photo)
        self._db.put("pairs", [pair])
        return pair

    def add_photo(self, photo: bytes) -> None:
        query = "SELECT * FROM photos WHERE digest = ?"
        row = self._db.execute(query, (digest_of(photo),)).fetchone()
        if not row or not is_sound(row):
            self._db.put("photos", [(digest_of(photo), photo)])

    def delete(self, number: int, key: str | None = None) -> None:
        """`key` is kept, so that a model which learned from the pair can be told to unlearn it."""
        self._db.execute("DELETE FROM pairs WHERE id = ?", (number,))
        self._db.execute("DELETE FROM photos WHERE digest NOT IN (SELECT digest FROM pairs)")
        self._db.put("withdrawn", [(key,)] if key else [])

    def withdrawn(self) -> set[str]:
        """The keys of the pairs that were deleted."""
        return {key for (key,) in self._db.rows("withdrawn")}

    def without_photos(self) -> list[tuple[int, bytes]]:
        """The number and photo digest of each pair whose photo is missing."""
        query = "SELECT id, digest FROM pairs WHERE digest NOT IN (SELECT digest FROM photos)"
        return self._db.execute(query).fetchall()
