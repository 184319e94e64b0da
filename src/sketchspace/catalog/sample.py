"""The catalogue's sample: the photos with the lowest hashes, and their pseudo-sketches."""

import hashlib
import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sketchspace.catalog import store
from sketchspace.catalog.database import transaction
from sketchspace.common.types import Array
from sketchspace.features.describe import Describer
from sketchspace.model.examples import IMITATED_PHOTOS, SAMPLED_PHOTOS, Imitations


@dataclass(frozen=True)
class Sample:
    """Content ids, digests and one path each, in the order of `sample_order`."""

    db: sqlite3.Connection
    extractor: str
    rows: list[tuple[int, bytes, bytes]]

    @classmethod
    def of(
        cls,
        db: sqlite3.Connection,
        table: Literal["scanned", "photos"],
        extractor: str,
        size: int = SAMPLED_PHOTOS,
    ) -> "Sample":
        query = f"""SELECT id, digest, (SELECT min(path) FROM {table} WHERE content = id) AS path
            FROM contents WHERE path IS NOT NULL
            AND EXISTS (SELECT 1 FROM features WHERE content = id AND extractor = ?)
            ORDER BY digest LIMIT ?"""
        return cls(db, extractor, db.execute(query, (extractor, size)).fetchall())

    @property
    def digests(self) -> list[bytes]:
        return [digest for _, digest, _ in self.rows]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(b"".join(self.digests)).hexdigest()

    def features(self) -> Array:
        return store.unpack([self._blob("features", content) for content, _, _ in self.rows])

    def imitations(self, root: Path, describer: Describer) -> Imitations | None:
        """Pseudo-sketch features, made from the files only where they are not stored yet."""
        chosen = self.rows[:IMITATED_PHOTOS]
        missing = [row for row in chosen if not self._blob("imitations", row[0])]
        made = describer.imitations([root / os.fsdecode(path) for _, _, path in missing])
        with transaction(self.db):
            for (content, _, _), rows in zip(missing, made, strict=True):
                if rows is not None:
                    values = (content, self.extractor, store.pack(rows))
                    self.db.execute("INSERT INTO imitations VALUES (?, ?, ?)", values)
        features = self.features()
        blobs = [self._blob("imitations", content) for content, _, _ in chosen]
        shape = (2, -1, features.shape[1])
        return Imitations.of(
            features, [store.unpack([b]).reshape(shape) if b else None for b in blobs]
        )

    def _blob(self, table: str, content: int) -> bytes:
        query = f"SELECT data FROM {table} WHERE content = ? AND extractor = ?"
        row = self.db.execute(query, (content, self.extractor)).fetchone()
        return row[0] if row else b""
