"""The tables of an old catalogue, set aside while today's are filled from them."""

from collections.abc import Callable, Iterable, Iterator

from sketchspace.store.database.rows import Database, Row, checksum, is_sound

TEXT_SEARCH = "product_search"
"""The FTS5 table of versions 2 to 4. Neither it nor those kept for it are ever copied."""

# The tables whose rows stay as they are, from the given version on.
_UNCHANGED = {
    1: ("migrations",),
    2: ("state", "contents", "fields", "models", "model_files", "regions", "vectors"),
    3: ("extractors", "blocks", "outdated", "departed", "segments", "embedded", "renewed"),
}
_AT_ONCE = 64


class OldTables:
    """A table that the `version` lacked, or that damage has taken, is read as empty."""

    def __init__(self, db: Database) -> None:
        self.db, self.version = db, db.version
        db.execute(f"DROP TABLE IF EXISTS {TEXT_SEARCH}")
        kept = {t for since, tables in _UNCHANGED.items() if self.version >= since for t in tables}
        self._names = db.tables().keys() - kept
        for table in self._names:
            db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")

    def rows(self, table: str, where: str = "") -> Iterable[Row]:
        return self.db.execute(f"SELECT * FROM old_{table} {where}") if table in self._names else ()

    def _checked(self, rows: Iterable[Row]) -> Iterator[tuple[Row, bool]]:
        """Each row's values, and whether they are sound. Version 1 had no checksums."""
        return ((row, True) if self.version == 1 else (row[:-1], is_sound(row)) for row in rows)

    def sound(self, table: str) -> Iterator[Row]:
        return (values for values, sound in self._checked(self.rows(table)) if sound)

    def drained(self, table: str) -> Iterator[Row]:
        """The same, each deleted as it is read, so that new rows can take its pages."""
        first = f"WHERE rowid IN (SELECT rowid FROM old_{table} ORDER BY rowid LIMIT {_AT_ONCE})"
        while rows := list(self.rows(table, first)):
            self.db.execute(f"DELETE FROM old_{table} {first}")
            yield from (values for values, sound in self._checked(rows) if sound)

    def move(self, table: str, to: str, changed: Callable[..., Row] = lambda *row: row) -> None:
        """A row that was damaged stays so."""
        rows = ((changed(*values), sound) for values, sound in self._checked(self.rows(table)))
        self.db.insert(to, ((*r, checksum(*r) if sound else None) for r, sound in rows), "IGNORE")

    def drop(self) -> None:
        for table in self._names:
            self.db.execute(f"DROP TABLE old_{table}")
