"""library.sqlite: the user's folders, exclusions and tags, and which photo is an edit of which."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from sketchspace.store.database.access import WholeFile
from sketchspace.store.database.formats import LIBRARY

Listed = Literal["folder", "excluded", "dropped", "adopted"]
"""`dropped` are offline subfolders that are to be forgotten. `adopted` has a row once the
catalogue's copies of the folders and tags have been taken over."""


class Library(WholeFile):
    kind = LIBRARY

    def listed(self, kind: Listed) -> list[str]:
        rows = self._db.rows("lists WHERE kind = ? ORDER BY value", kind)
        return [os.fsdecode(value) for _, value in rows]

    def add(self, kind: Listed, values: Iterable[str | Path]) -> None:
        new = set(map(str, values)).difference(self.listed(kind))
        self._db.put("lists", ((kind, os.fsencode(value)) for value in new))

    def remove(self, kind: Listed, values: Iterable[str | Path]) -> None:
        rows = ((kind, os.fsencode(value)) for value in values)
        self._db.executemany("DELETE FROM lists WHERE kind = ? AND value = ?", rows)

    def tags(self) -> dict[bytes, str]:
        """By digest, separated by spaces."""
        return dict(self._db.rows("tags"))

    def set_tags(self, tags: Mapping[bytes, str]) -> None:
        """Of these photos alone. An empty text takes a photo's tags away."""
        changed = tags.items() - self.tags().items()
        self._db.delete("tags", "digest", (digest for digest, _ in changed))
        self._db.put("tags", (row for row in changed if row[1]))

    def edits(self) -> dict[bytes, bytes]:
        """For the digest of a photo that was edited, that of what it became."""
        return dict(self._db.rows("edits"))

    def add_edits(self, edits: Mapping[bytes, bytes]) -> None:
        self._db.put("edits", edits.items())
