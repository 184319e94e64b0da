"""The tables of boards. Like the pairs, they have a database that no rebuild touches."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sketchspace.store.database.access import WholeFile
from sketchspace.store.database.formats import BOARDS


class StoredPin(NamedTuple):
    """A photo's content, and where its file was last seen."""

    digest: bytes
    file: Path


class BoardTables(WholeFile):
    kind = BOARDS

    def names(self) -> dict[int, str]:
        """By number, oldest first."""
        return dict(self._db.rows("boards ORDER BY id"))

    def put_name(self, name: str, board: int | None = None) -> int:
        """Name a board, or make one."""
        self._db.put("boards", [(board := board or self._db.next_id("boards"), name)])
        return board

    def pins(self, board: int) -> list[StoredPin]:
        rows = self._db.rows("pins WHERE board = ? ORDER BY position", board)
        return [StoredPin(digest, Path(os.fsdecode(file))) for _, _, digest, file in rows]

    def put_pins(
        self, board: int, pins: Sequence[StoredPin], pictures: Mapping[bytes, bytes] | None = None
    ) -> None:
        """In place of those that it had. A picture is kept while some board shows it."""
        self._db.execute("DELETE FROM pins WHERE board = ?", (board,))
        rows = ((board, n, pin.digest, os.fsencode(pin.file)) for n, pin in enumerate(pins))
        self._db.put("pins", rows)
        self._db.put("pictures", (pictures or {}).items())
        self._db.execute("DELETE FROM pictures WHERE digest NOT IN (SELECT digest FROM pins)")

    def delete(self, board: int) -> None:
        self.put_pins(board, [])
        self._db.execute("DELETE FROM boards WHERE id = ?", (board,))

    def picture(self, digest: bytes) -> bytes | None:
        row = self._db.row("pictures WHERE digest = ?", digest)
        return row[1] if row else None

    def name_orphans(self) -> None:
        """After damage, pins whose board's name was lost get a board again."""
        query = "SELECT DISTINCT board FROM pins WHERE board NOT IN (SELECT id FROM boards)"
        for board in self._db.values(query):
            self.put_name(f"Recovered board {board}", board)
