"""The history of an index's models."""

from datetime import UTC, datetime
from typing import NamedTuple

from sketchspace.store.catalog.state import State
from sketchspace.store.database.rows import Tables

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
        return {row[0]: ModelEntry(*row) for row in self._db.rows("models ORDER BY number")}

    def in_use(self) -> ModelEntry | None:
        return self.entries().get(State.of(self).model or 0)

    def file(self, number: int) -> bytes | None:
        """The model's file. The photos-only model has none until it is first needed."""
        row = self._db.row("model_files WHERE number = ?", number)
        return row[1] if row else None

    def photos_only(self, extractor: int) -> ModelEntry | None:
        entries = self.entries().values()
        return next((e for e in entries if e.extractor == extractor and not e.pairs), None)

    def add(self, extractor: int, method: str, pairs: int) -> ModelEntry:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        entry = ModelEntry(self._db.next_id("models"), now, extractor, method, pairs, b"")
        self._db.put("models", [entry])
        return entry

    def write(self, entry: ModelEntry, file: bytes) -> None:
        self._db.put("models", [entry])
        self._db.put("model_files", [(entry.number, file)])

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
            self._db.delete(table, "number", [number])
