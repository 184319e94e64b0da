"""Pairs collected from users. They have a database of their own, which no rebuild touches."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

import cv2

from sketchspace.catalog.database import Format, connect, transaction
from sketchspace.common.files import write_atomically
from sketchspace.common.tables import csv_bytes
from sketchspace.errors import InputError, NotFoundError
from sketchspace.features.describe import digest_of
from sketchspace.imaging.sources import Drawing

PAIRS = Format(
    application_id=0x536B5061,
    version=1,
    schema="""
    CREATE TABLE IF NOT EXISTS photos (digest BLOB PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS pairs (id INTEGER PRIMARY KEY AUTOINCREMENT, created TEXT NOT NULL,
        digest BLOB NOT NULL, path BLOB NOT NULL, suffix TEXT NOT NULL, sketch BLOB NOT NULL);
    """,
    remedy="restore it from a backup",
)


@dataclass(frozen=True)
class CollectedPair:
    """A saved pair: its number, when it was saved, and its photo's path at that time and id."""

    id: int
    created: str
    path: str
    photo_id: str


class Collection:
    """Each pair keeps a copy of its photo, so it outlives the file."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "pairs.sqlite"

    def add(self, drawing: Drawing, path: str, photo: bytes) -> CollectedPair:
        """Save a pair. Saving the very same one again changes nothing."""
        suffix, sketch = _encoded(drawing)
        digest, now = digest_of(photo), datetime.now(UTC).isoformat(timespec="seconds")
        with connect(self._file, PAIRS, write=True) as db, transaction(db):
            same = "SELECT id, created FROM pairs WHERE digest = ? AND sketch = ?"
            if not db.execute(same, (digest, sketch)).fetchone():
                db.execute("INSERT OR IGNORE INTO photos VALUES (?, ?)", (digest, photo))
                values = (now, digest, os.fsencode(path), suffix, sketch)
                db.execute("INSERT INTO pairs VALUES (NULL, ?, ?, ?, ?, ?)", values)
            number, created = db.execute(same, (digest, sketch)).fetchone()
        return CollectedPair(number, created, path, digest.hex())

    def delete(self, number: int) -> None:
        self.sketch(number)
        with connect(self._file, PAIRS, write=True) as db, transaction(db):
            db.execute("DELETE FROM pairs WHERE id = ?", (number,))
            db.execute("DELETE FROM photos WHERE digest NOT IN (SELECT digest FROM pairs)")

    def pairs(self) -> list[CollectedPair]:
        """Every pair, oldest first."""
        with connect(self._file, PAIRS, write=False) as db:
            rows = db.execute("SELECT id, created, path, digest FROM pairs ORDER BY id")
            return [CollectedPair(n, when, os.fsdecode(p), d.hex()) for n, when, p, d in rows]

    def sketch(self, number: int) -> bytes:
        """A pair's sketch, as an ndjson or PNG file."""
        return self._blob("SELECT sketch FROM pairs WHERE id = ?", number)

    def photo(self, number: int) -> bytes:
        """A pair's photo, as its file was."""
        return self._blob("SELECT data FROM pairs JOIN photos USING (digest) WHERE id = ?", number)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The names and contents of a PAIRS folder."""
        table, photos = [("sketch", "photo", "source")], dict[bytes, str]()
        with connect(self._file, PAIRS, write=False) as db:
            for number, digest, path, suffix, sketch in db.execute(
                "SELECT id, digest, path, suffix, sketch FROM pairs ORDER BY id"
            ):
                source = os.fsdecode(path)
                if digest not in photos:
                    photos[digest] = f"photos/{digest.hex()}{PurePosixPath(source).suffix.lower()}"
                    query = "SELECT data FROM photos WHERE digest = ?"
                    yield photos[digest], db.execute(query, (digest,)).fetchone()[0]
                table.append((f"sketches/{digest.hex()}_{number}{suffix}", photos[digest], source))
                yield table[-1][0], sketch
        yield "pairs.csv", csv_bytes(table)

    def export(self, folder: Path) -> None:
        if not self.pairs():
            raise InputError("No pairs have been collected yet.")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is in use; export to a new or empty folder.")
        for name, data in self.files():
            write_atomically(folder / name, data)

    def _blob(self, query: str, number: int) -> bytes:
        with connect(self._file, PAIRS, write=False) as db:
            row = db.execute(query, (number,)).fetchone() if 0 < number < 2**63 else None
        if row is None:
            raise NotFoundError(f"There is no pair {number}.")
        return bytes(row[0])


def _encoded(drawing: Drawing) -> tuple[str, bytes]:
    if isinstance(drawing, list):
        record = {"drawing": [stroke.T.tolist() for stroke in drawing]}
        return ".ndjson", f"{json.dumps(record, separators=(',', ':'))}\n".encode()
    order = cv2.COLOR_RGB2BGR if drawing.shape[2] == 3 else cv2.COLOR_RGBA2BGRA
    return ".png", cv2.imencode(".png", cv2.cvtColor(drawing, order))[1].tobytes()
