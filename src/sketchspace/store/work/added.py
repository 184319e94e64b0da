"""items.sqlite: the items that a caller has added. The catalogue is made from them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from sketchspace.store.catalog.items import from_json, to_json
from sketchspace.store.database import access
from sketchspace.store.database.access import WholeFile
from sketchspace.store.database.connection import locked
from sketchspace.store.database.formats import ITEMS


class AddedItems(WholeFile):
    kind = ITEMS

    @classmethod
    @contextmanager
    def writing(cls, home: Path) -> Iterator[Self]:
        with locked(home, ITEMS), access.writing(home, ITEMS) as db, db.erasing(), db.transaction():
            yield cls(db)

    def keys(self) -> set[str]:
        return set(self._db.values("SELECT key FROM items"))

    def records(self, keys: Iterable[str]) -> dict[str, dict[str, Any]]:
        return {key: from_json(self._db.required("items WHERE key = ?", key)[1]) for key in keys}

    def change(self, records: Mapping[str, Mapping[str, Any]], removed: Iterable[str]) -> None:
        self._db.delete("items", "key", removed)
        self._db.put("items", ((key, to_json(record)) for key, record in records.items()))
