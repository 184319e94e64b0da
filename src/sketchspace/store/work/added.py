"""items.sqlite: the items that a caller has added. The catalogue is made from them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sketchspace.store.catalog.items import from_json, to_json
from sketchspace.store.catalog.state import Tables
from sketchspace.store.database import access
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import ITEMS
from sketchspace.store.database.rows import erasing, put, transaction, verified


class AddedItems(Tables):
    def keys(self) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM items")}

    def records(self, keys: Iterable[str]) -> dict[str, dict[str, Any]]:
        query = "SELECT * FROM items WHERE key = ?"
        return {
            key: from_json(verified(self._db.execute(query, (key,)).fetchone())[1]) for key in keys
        }

    def change(self, records: Mapping[str, Mapping[str, Any]], removed: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM items WHERE key = ?", zip(removed))
        put(self._db, "items", ((key, to_json(record)) for key, record in records.items()))


@contextmanager
def reading_added(home: Path) -> Iterator[AddedItems]:
    with access.reading(home, ITEMS) as db:
        yield AddedItems(db)


@contextmanager
def writing_added(home: Path) -> Iterator[AddedItems]:
    """It is one transaction."""
    with locked(home, ITEMS), access.writing(home, ITEMS) as db, erasing(db), transaction(db):
        yield AddedItems(db)
