"""A connection with short ways to query, and rows that end in a checksum of their other values."""

import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, Self

import numpy as np

from sketchspace.common.types import Array

Row = tuple[Any, ...]


class BadRowError(sqlite3.DatabaseError):
    """A row is not as it was written."""


def checksum(*values: object) -> int:
    """Also an SQL function of every connection."""
    total = 0
    for value in values:
        total = zlib.crc32(value if type(value) is bytes else str(value).encode(), total)
    return total


def is_sound(row: Row) -> bool:
    return bool(checksum(*row[:-1]) == row[-1])


def verified(row: Row) -> Row:
    """A whole row's values, less the checksum that they must match."""
    if not is_sound(row):
        raise BadRowError("a row fails its checksum")
    return row[:-1]


class Database(sqlite3.Connection):
    def value(self, query: str, *parameters: object) -> Any:
        """The first value of the first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def values(self, query: str, *parameters: object) -> list[Any]:
        """The first value of each row."""
        return [row[0] for row in self.execute(query, parameters)]

    def numbers(self, query: str, *parameters: object) -> Array:
        return np.fromiter((row[0] for row in self.execute(query, parameters)), np.int64)

    def rows(self, source: str, *parameters: object) -> Iterator[Row]:
        """Whole rows, `verified`. `source` is a table, with any clauses."""
        return map(verified, self.execute(f"SELECT * FROM {source}", parameters))

    def row(self, source: str, *parameters: object) -> Row | None:
        return next(self.rows(source, *parameters), None)

    def required(self, source: str, *parameters: object) -> Row:
        """A row that another refers to."""
        if (row := self.row(source, *parameters)) is None:
            raise BadRowError(f"a row of {source.split()[0]} is missing")
        return row

    def count(self, source: str, *parameters: object) -> int:
        return int(self.value(f"SELECT count(*) FROM {source}", *parameters))

    def insert(self, table: str, rows: Iterable[Row], how: str = "REPLACE") -> None:
        """Write whole rows as they are."""
        if (first := next(rows := iter(rows), None)) is not None:
            marks = ", ".join("?" * len(first))
            self.executemany(f"INSERT OR {how} INTO {table} VALUES ({marks})", chain([first], rows))

    def put(self, table: str, rows: Iterable[Row]) -> None:
        """Write whole rows with their checksums, in place of any with the same key."""
        self.insert(table, ((*row, checksum(*row)) for row in rows))

    def delete(self, table: str, column: str, values: Iterable[object]) -> None:
        self.executemany(f"DELETE FROM {table} WHERE {column} = ?", zip(values))

    def next_id(self, table: str) -> int:
        """A number that no row of the table has ever had. A checksum needs it beforehand."""
        return int(self.value("SELECT seq FROM sqlite_sequence WHERE name = ?", table) or 0) + 1

    def run(self, script: str) -> None:
        """Unlike `executescript`, this leaves the transaction open."""
        for statement in re.sub("--.*", "", script).split(";"):
            self.execute(statement)

    def create(self, schema: str) -> None:
        """Those of its tables and indexes that are missing."""
        self.run(re.sub("CREATE (TABLE|INDEX)", r"\g<0> IF NOT EXISTS", schema))

    def tables(self) -> dict[str, str]:
        """Each table's definition, but for SQLite's own."""
        query = "SELECT name, sql FROM sqlite_master WHERE type = 'table'"
        return {name: sql for name, sql in self.execute(query) if not name.startswith("sqlite_")}

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    @version.setter
    def version(self, version: int) -> None:
        self.execute(f"PRAGMA user_version = {version}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's changes, or none."""
        self.execute("BEGIN IMMEDIATE")
        with self:
            yield

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """What the block's transactions delete is overwritten, in the file and in its log."""
        self.execute("PRAGMA secure_delete = ON")
        yield
        self.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Tables:
    """Plain verbs over some of a database's tables."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @classmethod
    def of(cls, other: "Tables") -> Self:
        """These tables, in the same database and transaction as the others."""
        return cls(other._db)
