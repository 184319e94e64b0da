"""The tables of boards. Like the pairs, they have a database that no rebuild touches."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sketchspace.store.catalog.state import Tables
from sketchspace.store.database import access
from sketchspace.store.database.formats import BOARDS
from sketchspace.store.database.rows import next_id, put, verified


class StoredPin(NamedTuple):
    """A photo's content, and where its file was last seen."""

    digest: bytes
    file: Path


class BoardTables(Tables):
    def names(self) -> dict[int, str]:
        """By number, oldest first."""
        return {r[0]: verified(r)[1] for r in self._db.execute("SELECT * FROM boards ORDER BY id")}

    def put_name(self, name: str, board: int | None = None) -> int:
        """Name a board, or make one."""
        put(self._db, "boards", [(board := board or next_id(self._db, "boards"), name)])
        return board

    def pins(self, board: int) -> list[StoredPin]:
        rows = self._db.execute("SELECT * FROM pins WHERE board = ? ORDER BY position", (board,))
        return [StoredPin(row[2], Path(os.fsdecode(row[3]))) for row in map(verified, rows)]

    def put_pins(
        self, board: int, pins: Sequence[StoredPin], pictures: Mapping[bytes, bytes] | None = None
    ) -> None:
        """In place of those that it had. A picture is kept while some board shows it."""
        self._db.execute("DELETE FROM pins WHERE board = ?", (board,))
        rows = ((board, n, pin.digest, os.fsencode(pin.file)) for n, pin in enumerate(pins))
        put(self._db, "pins", rows)
        put(self._db, "pictures", (pictures or {}).items())
        self._db.execute("DELETE FROM pictures WHERE digest NOT IN (SELECT digest FROM pins)")

    def delete(self, board: int) -> None:
        self.put_pins(board, [])
        self._db.execute("DELETE FROM boards WHERE id = ?", (board,))

    def picture(self, digest: bytes) -> bytes | None:
        row = self._db.execute("SELECT * FROM pictures WHERE digest = ?", (digest,)).fetchone()
        return bytes(verified(row)[1]) if row else None

    def name_orphans(self) -> None:
        """After damage, pins whose board's name was lost get a board again."""
        query = "SELECT DISTINCT board FROM pins WHERE board NOT IN (SELECT id FROM boards)"
        for (board,) in self._db.execute(query).fetchall():
            self.put_name(f"Recovered board {board}", board)


@contextmanager
def reading_boards(folder: Path) -> Iterator[BoardTables]:
    with access.reading(folder, BOARDS) as db:
        yield BoardTables(db)


@contextmanager
def writing_boards(folder: Path) -> Iterator[BoardTables]:
    """The boards, in one transaction."""
    with access.changing(folder, BOARDS) as db:
        yield BoardTables(db)
