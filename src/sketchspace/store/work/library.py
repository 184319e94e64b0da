"""library.sqlite: the user's folders, exclusions and tags, and which photo is an edit of which."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from sketchspace.store.catalog.state import Tables
from sketchspace.store.database import access
from sketchspace.store.database.formats import LIBRARY
from sketchspace.store.database.rows import put, verified

Listed = Literal["folder", "excluded", "dropped", "adopted"]
"""`dropped` are offline subfolders that are to be forgotten. `adopted` has a row once the
catalogue's copies of the folders and tags have been taken over."""


class Library(Tables):
    def listed(self, kind: Listed) -> list[str]:
        rows = self._db.execute("SELECT * FROM lists WHERE kind = ? ORDER BY value", (kind,))
        return [os.fsdecode(verified(row)[1]) for row in rows]

    def add(self, kind: Listed, values: Iterable[str | Path]) -> None:
        new = set(map(str, values)).difference(self.listed(kind))
        put(self._db, "lists", ((kind, os.fsencode(value)) for value in new))

    def remove(self, kind: Listed, values: Iterable[str | Path]) -> None:
        rows = ((kind, os.fsencode(value)) for value in values)
        self._db.executemany("DELETE FROM lists WHERE kind = ? AND value = ?", rows)

    def tags(self) -> dict[bytes, str]:
        """By digest, separated by spaces."""
        return {row[0]: verified(row)[1] for row in self._db.execute("SELECT * FROM tags")}

    def set_tags(self, tags: Mapping[bytes, str]) -> None:
        """Of these photos alone. An empty text takes a photo's tags away."""
        changed = tags.items() - self.tags().items()
        self._db.executemany("DELETE FROM tags WHERE digest = ?", (row[:1] for row in changed))
        put(self._db, "tags", (row for row in changed if row[1]))

    def edits(self) -> dict[bytes, bytes]:
        """For the digest of a photo that was edited, that of what it became."""
        return {row[0]: verified(row)[1] for row in self._db.execute("SELECT * FROM edits")}

    def add_edits(self, edits: Mapping[bytes, bytes]) -> None:
        put(self._db, "edits", edits.items())


@contextmanager
def reading_library(home: Path) -> Iterator[Library]:
    with access.reading(home, LIBRARY) as db:
        yield Library(db)


@contextmanager
def writing_library(home: Path) -> Iterator[Library]:
    """It is one transaction."""
    with access.changing(home, LIBRARY) as db:
        yield Library(db)
