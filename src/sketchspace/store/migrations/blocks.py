"""Taking the wide rows of features in version 2 of the catalogue apart into blocks."""

import json
import sqlite3
from collections.abc import Iterator

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.migrations import blocks_of
from sketchspace.store.database.rows import Row, is_sound, put

WIDE_TABLES = ("features", "pseudo_sketches", "traits")
_AT_ONCE = 64


def move_wide_rows(db: sqlite3.Connection) -> None:
    """A damaged row is left out, and so is made again."""
    names = dict(db.execute("SELECT id, name FROM extractors"))
    for table in WIDE_TABLES:
        first = f"SELECT rowid FROM {table} ORDER BY rowid LIMIT {_AT_ONCE}"
        while rows := db.execute(f"SELECT * FROM {table} WHERE rowid IN ({first})").fetchall():
            db.execute(f"DELETE FROM {table} WHERE rowid IN ({first})")  # It frees their pages.
            for row in filter(is_sound, rows):
                # Words that belonged to no features had 0 for their extractor.
                key = row[1] or next(n for n, name in names.items() if name == "words")
                for name, values in _blocks(db, table, names[key], row) if key in names else ():
                    layout = json.dumps([values.dtype.str, *values.shape])
                    put(db, "blocks", [(row[0], key, name, 1, layout, values.tobytes())])


def _blocks(
    db: sqlite3.Connection, table: str, features: str, row: Row
) -> Iterator[tuple[str, Array]]:
    numbers = np.frombuffer(row[3], "<f2")
    if table == "features":
        yield "box", (boxes := np.frombuffer(row[2], "<f4").reshape(-1, 4))
        yield from blocks_of(features, numbers.reshape(len(boxes), -1)).items()
    elif table == "pseudo_sketches":
        styles = np.repeat(np.arange(row[2], dtype="<f2"), 3 if features in ("shape", "hog") else 1)
        blocks = blocks_of(features, numbers.reshape(len(styles), -1)) | {"style": styles}
        yield from ((f"pseudo-sketch {name}", values) for name, values in blocks.items())
    else:
        query = (
            "SELECT length(data) / 16 FROM blocks WHERE (content, extractor, name) = (?, ?, 'box')"
        )
        for (regions,) in db.execute(query, row[:2]).fetchall() if row[1] else [(1,)]:
            yield row[2], numbers.reshape(regions, -1)
