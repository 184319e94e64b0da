"""Distinct photos, and what each extractor made of them."""

from dataclasses import astuple
from typing import Literal, NamedTuple

from sketchspace.common.types import Array
from sketchspace.errors import StorageError
from sketchspace.features.backbone import Backbone
from sketchspace.features.extractor import Extractor, Regions
from sketchspace.features.registry import stored_extractor
from sketchspace.store import rows
from sketchspace.store.rows import BadRowError, next_id, put, verified
from sketchspace.store.state import Tables

Among = Literal["scanned", "photos"]
WHOLE_PHOTO = 0
"""In place of an extractor's number, for traits that belong to no features."""


class Content(NamedTuple):
    """A distinct photo, and one of its paths."""

    id: int
    digest: bytes
    path: bytes


class Features(Tables):
    """`extractor` is always a number that `register` gave."""

    def register(self, extractor: Extractor) -> int:
        """The extractor's number. A row that names no weights is taken to mean these."""
        backbone, revision, weights = astuple(extractor.backbone or Backbone(""))
        named = (extractor.name, extractor.version, backbone or None)
        row = self._db.execute(
            """SELECT * FROM extractors WHERE name = ? AND version = ? AND backbone IS ?
            AND (weights IS ? OR weights IS NULL)""",
            (*named, weights),
        ).fetchone()
        number = verified(row)[0] if row else next_id(self._db, "extractors")
        if not row or row[5] != weights:
            put(self._db, "extractors", [(number, *named, revision, weights)])
        return int(number)

    def extractor(self, number: int) -> Extractor:
        row = self._db.execute("SELECT * FROM extractors WHERE id = ?", (number,)).fetchone()
        _, name, version, *backbone = verified(row or (None,))
        network = Backbone.recorded(*backbone) if backbone[0] else None
        if (found := stored_extractor(name, version, network)) is None:
            raise StorageError("The index was made by a newer version of sketchspace; upgrade it.")
        return found

    def knows_size(self, size: int) -> bool:
        return bool(self._value("SELECT 1 FROM contents WHERE size = ?", size))

    def content_of(self, digest: bytes, extractor: int) -> int | None:
        """The number of the photo with that digest, if it has features."""
        query = """SELECT id FROM contents JOIN features ON content = id
            WHERE digest = ? AND extractor = ?"""
        content: int | None = self._value(query, digest, extractor)
        return content

    def add(self, digest: bytes, size: int, extractor: int, regions: Regions) -> int:
        """Store a photo's features, and return its number."""
        content = self._value("SELECT id FROM contents WHERE digest = ?", digest)
        content = content or next_id(self._db, "contents")
        put(self._db, "contents", [(content, digest, size)])
        packed = rows.pack_boxes(regions.boxes), rows.pack(regions.features)
        put(self._db, "features", [(content, extractor, *packed)])
        for space, vectors in regions.traits.items():
            self.add_trait(content, extractor, space, vectors)
        return int(content)

    def regions(self, content: int, extractor: int) -> Regions:
        row = self._row("features", content, extractor)
        if row is None:
            raise BadRowError("a photo's features are missing")
        boxes = rows.unpack_boxes(row[2])
        return Regions(boxes, rows.unpack([row[3]]).reshape(len(boxes), -1))

    def add_trait(self, content: int, extractor: int, space: str, vectors: Array) -> None:
        put(self._db, "traits", [(content, extractor, space, rows.pack(vectors))])

    def trait(self, content: int, extractor: int, space: str, regions: int) -> Array | None:
        """A row a region. One of the `WHOLE_PHOTO` stands for every region."""
        query = "SELECT * FROM traits WHERE content = ? AND extractor = ? AND space = ?"
        if (row := self._db.execute(query, (content, extractor, space)).fetchone()) is None:
            return None
        vectors = rows.unpack([verified(row)[3]])
        return (
            vectors.repeat(regions, 0) if extractor == WHOLE_PHOTO else vectors.reshape(regions, -1)
        )

    def has_trait(self, extractor: int, space: str) -> bool:
        query = "SELECT 1 FROM traits WHERE extractor = ? AND space = ?"
        return bool(self._value(query, extractor, space))

    def lacking(self, among: Among, extractor: int, space: str) -> list[Content]:
        """The photos that have no vectors in the space."""
        query = f"""SELECT id, digest, (SELECT min(path) FROM {among} WHERE content = id) AS path
            FROM contents WHERE NOT EXISTS
            (SELECT 1 FROM traits WHERE content = id AND extractor = ? AND space = ?)
            AND path IS NOT NULL"""
        return [Content(*row) for row in self._db.execute(query, (extractor, space))]

    def add_pseudo_sketches(self, content: int, extractor: int, features: Array) -> None:
        put(self._db, "pseudo_sketches", [(content, extractor, len(features), rows.pack(features))])

    def pseudo_sketches(self, content: int, extractor: int, width: int) -> Array | None:
        row = self._row("pseudo_sketches", content, extractor)
        return None if row is None else rows.unpack([row[3]]).reshape(row[2], -1, width)

    def forget_pseudo_sketches(self, extractor: int) -> None:
        self._db.execute("DELETE FROM pseudo_sketches WHERE extractor = ?", (extractor,))

    def lowest_hashes(self, among: Among, extractor: int, count: int) -> list[Content]:
        """The described photos with the lowest hashes."""
        query = f"""SELECT id, digest, (SELECT min(path) FROM {among} WHERE content = id) AS path
            FROM contents WHERE path IS NOT NULL
            AND EXISTS (SELECT 1 FROM features WHERE content = id AND extractor = ?)
            ORDER BY digest LIMIT ?"""
        return [Content(*row) for row in self._db.execute(query, (extractor, count))]

    def cover_every_photo(self, extractor: int) -> bool:
        query = """SELECT 1 FROM photos p WHERE NOT EXISTS
            (SELECT 1 FROM features f WHERE f.content = p.content AND extractor = ?)"""
        return not self._value(query, extractor)

    def drop_departed(self) -> None:
        """Delete all that belongs to photos which have left."""
        self._db.execute(
            """DELETE FROM contents WHERE id NOT IN (SELECT content FROM photos)
            AND NOT EXISTS (SELECT 1 FROM scanned WHERE content = id)"""
        )
        self._drop_where("content NOT IN (SELECT id FROM contents)")

    def drop_unused(self) -> None:
        """Delete the features that no model in the history uses."""
        self._db.execute("DELETE FROM extractors WHERE id NOT IN (SELECT extractor FROM models)")
        self._drop_where("extractor AND extractor NOT IN (SELECT id FROM extractors)")

    def _drop_where(self, condition: str) -> None:
        for table in ("features", "pseudo_sketches", "traits"):
            self._db.execute(f"DELETE FROM {table} WHERE {condition}")

    def _row(self, table: str, content: int, extractor: int) -> rows.Row | None:
        query = f"SELECT * FROM {table} WHERE content = ? AND extractor = ?"
        row = self._db.execute(query, (content, extractor)).fetchone()
        return verified(row) if row else None
