"""The versions of thumbnails.sqlite."""

import sqlite3
from pathlib import Path


def first_tables(db: sqlite3.Connection, folder: Path) -> None:
    db.execute("CREATE TABLE thumbnails (digest BLOB PRIMARY KEY, data BLOB NOT NULL, crc INTEGER)")


LADDER = (first_tables,)
