"""The catalogue's single values, and the base of its other parts."""

import sqlite3
from typing import Any

from sketchspace.store.database.rows import put, verified


class Tables:
    """Plain verbs over some of a database's tables."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def _value(self, query: str, *parameters: object) -> Any:
        """The first value of the first row, or None."""
        row = self._db.execute(query, parameters).fetchone()
        return row[0] if row else None


class State(Tables):
    """Values by name; None if unset."""

    def __getitem__(self, key: str) -> Any:
        row = self._db.execute("SELECT * FROM state WHERE key = ?", (key,)).fetchone()
        return verified(row)[1] if row else None

    def update(self, **values: object) -> None:
        put(self._db, "state", [item for item in values.items() if self[item[0]] != item[1]])
