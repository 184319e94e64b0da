"""The history of an index's models."""

from datetime import UTC, datetime
from typing import NamedTuple

from sketchspace.store.catalog.state import State, Tables
from sketchspace.store.database.rows import next_id, put, verified

_KEPT = 8
_DIGEST_BYTES = 16


class ModelEntry(NamedTuple):
    """`sample` holds the digests of the photos that it was last fitted to, joined."""

    number: int
    created: str | None
    extractor: int
    method: str
    pairs: int
    sample: bytes

    @property
    def digests(self) -> set[bytes]:
        starts = range(0, len(self.sample), _DIGEST_BYTES)
        return {self.sample[start : start + _DIGEST_BYTES] for start in starts}


class Models(Tables):
    def entries(self) -> dict[int, ModelEntry]:
        """By number, oldest first."""
        rows = self._db.execute("SELECT * FROM models ORDER BY number")
        return {row[0]: ModelEntry(*verified(row)) for row in rows}

    def in_use(self) -> ModelEntry | None:
        return self.entries().get(State.of(self).model or 0)

    def file(self, number: int) -> bytes | None:
        """The model's file. The photos-only model has none until it is first needed."""
        row = self._db.execute("SELECT * FROM model_files WHERE number = ?", (number,)).fetchone()
        return bytes(verified(row)[1]) if row else None

    def photos_only(self, extractor: int) -> ModelEntry | None:
        entries = self.entries().values()
        return next((e for e in entries if e.extractor == extractor and not e.pairs), None)

    def add(self, extractor: int, method: str, pairs: int) -> ModelEntry:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        entry = ModelEntry(next_id(self._db, "models"), now, extractor, method, pairs, b"")
        put(self._db, "models", [entry])
        return entry

    def write(self, entry: ModelEntry, file: bytes) -> None:
        put(self._db, "models", [entry])
        put(self._db, "model_files", [(entry.number, file)])

    def use(self, entry: ModelEntry) -> None:
        """Make it current, and forget the oldest models but the previous and photos-only ones."""
        state = State(self._db)
        state.previous, state.model = state.model, entry.number
        unpaired = self.photos_only(entry.extractor)
        kept = {entry.number, state.previous, unpaired and unpaired.number}
        for number in set(list(self.entries())[:-_KEPT]) - kept:
            self.forget(number)

    def forget(self, number: int) -> None:
        for table in ("models", "model_files"):
            self._db.execute(f"DELETE FROM {table} WHERE number = ?", (number,))
