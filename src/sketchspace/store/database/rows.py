"""Rows that end in a checksum of their other values, and the numbers that they hold."""

import re
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import cv2
import numpy as np

from sketchspace.common.types import Array

Row = Sequence[Any]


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


def put(db: sqlite3.Connection, table: str, rows: Iterable[Row]) -> None:
    """Write whole rows with their checksums, in place of any with the same key."""
    checked = ((*row, checksum(*row)) for row in rows)
    if (first := next(checked, None)) is not None:
        marks = ", ".join("?" * len(first))
        db.executemany(f"REPLACE INTO {table} VALUES ({marks})", chain([first], checked))


def next_id(db: sqlite3.Connection, table: str) -> int:
    """A number that no row of the table has ever had. A checksum needs it beforehand."""
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)).fetchone()
    return int(row[0]) + 1 if row else 1


def run(db: sqlite3.Connection, script: str) -> None:
    """Unlike `executescript`, this leaves the transaction open."""
    for statement in re.sub("--.*", "", script).split(";"):
        db.execute(statement)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """All of the block's changes, or none."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def erasing(db: sqlite3.Connection) -> Iterator[None]:
    """What the block's transactions delete is overwritten, in the file and in its log."""
    db.execute("PRAGMA secure_delete = ON")
    yield
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def pack(numbers: Array) -> bytes:
    """Features or a vector, as stored."""
    return numbers.astype("<f2").tobytes()


def unpack(blobs: Sequence[bytes]) -> Array:
    """Equal runs of stored numbers, as rows of single precision."""
    rows = np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1)
    # OpenCV's conversion is vectorised, and several times faster than NumPy's.
    return np.asarray(cv2.multiply(rows, 1.0, dtype=cv2.CV_32F))


def pack_boxes(boxes: Array) -> bytes:
    return boxes.astype("<f4").tobytes()


def unpack_boxes(blob: bytes) -> Array:
    return np.frombuffer(blob, "<f4").reshape(-1, 4)
