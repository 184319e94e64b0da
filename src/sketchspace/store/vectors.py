"""Regions, their vectors in each space, and the way from a region back to its photos."""

import json
import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.extractor import SKETCH
from sketchspace.store import rows
from sketchspace.store.conditions import JOINS, Condition, all_of
from sketchspace.store.rows import BadRowError, next_id, put, verified
from sketchspace.store.state import State, Tables

_BYTES_AT_ONCE = 16 * 2**20


class Place(NamedTuple):
    """A region in one photo file. `position` says which of the regions asked for it is."""

    position: int
    box: Array
    path: bytes
    digest: bytes
    tags: str
    product: int | None
    record: str | None


class Vectors(Tables):
    """A region's number is never used again, so a cache of vectors cannot give a stale hit."""

    def count(self) -> int:
        return int(self._value("SELECT count(*) FROM regions"))

    def last_id(self) -> int:
        return int(self._value("SELECT max(id) FROM regions") or 0)

    def spaces(self) -> dict[str, int]:
        """The spaces in which every region has a vector, and the version of each."""
        return {SKETCH: 1} | dict(json.loads(State(self._db)["spaces"] or "{}"))

    def width(self, space: str) -> int:
        return int(self._value("SELECT length(data) / 2 FROM vectors WHERE space = ?", space) or 0)

    def ids(self, conditions: Sequence[Condition] = ()) -> Array:
        """The regions of the photos that meet the conditions, in order."""
        where, parameters = all_of(conditions)
        query = f"SELECT regions.id FROM photos JOIN regions USING (content) {JOINS} WHERE {where}"
        found = self._db.execute(query if conditions else "SELECT id FROM regions", parameters)
        return np.unique(np.fromiter((row[0] for row in found), np.int64))

    def ids_after(self, last_id: int) -> Array:
        found = self._db.execute("SELECT id FROM regions WHERE id > ?", (last_id,))
        return np.fromiter((row[0] for row in found), np.int64)

    def batches(self, after: int = 0, space: str = SKETCH) -> Iterator[tuple[Array, Array]]:
        """Regions and their vectors, for the regions above `after`."""
        query = "SELECT * FROM vectors WHERE space = ? AND region > ? ORDER BY region"
        width, cursor = self.width(space), self._db.execute(query, (space, after))
        while found := cursor.fetchmany(_BYTES_AT_ONCE // max(2 * width, 1000) + 1):
            yield _arrays(found)

    def read(self, ids: Array, space: str = SKETCH) -> tuple[Array, Array]:
        """Those of the regions that still exist, and their vectors."""
        found = self._db.execute(
            "SELECT * FROM vectors WHERE space = ? AND region IN (SELECT value FROM json_each(?))",
            (space, json.dumps(ids.tolist())),
        ).fetchall()
        return _arrays(found) if found else (ids[:0], np.empty((0, self.width(space)), np.float32))

    def of_photo(self, content: int, space: str = SKETCH) -> tuple[Array, Array]:
        """A photo's boxes and vectors, its main object first."""
        query = "SELECT * FROM regions WHERE content = ? ORDER BY id"
        regions = [verified(row) for row in self._db.execute(query, (content,))]
        found = self.read(np.array([region[0] for region in regions]), space)
        if len(found[0]) != len(regions):
            raise BadRowError("a photo's vectors are missing")
        return rows.unpack_boxes(b"".join(region[2] for region in regions)), found[1]

    def places(self, ids: Array, conditions: Sequence[Condition] = ()) -> list[Place]:
        """Every photo and product that shows these regions and meets the conditions."""
        where, parameters = all_of(conditions)
        found = self._db.execute(
            f"""SELECT wanted.key, regions.*, photos.*, contents.*, tags.*, shown.*, products.*
            FROM json_each(?) AS wanted CROSS JOIN regions ON regions.id = wanted.value
            CROSS JOIN photos USING (content) CROSS JOIN contents ON contents.id = content
            {JOINS} LEFT JOIN products ON products.id = shown.product WHERE {where}""",
            (json.dumps(ids.tolist()), *parameters),
        )
        places = [_place(row) for row in found]
        if len({place.position for place in places}) < len(ids):
            raise BadRowError("a region has lost its photo")
        return places

    def has_regions(self, content: int) -> bool:
        return bool(self._value("SELECT 1 FROM regions WHERE content = ?", content))

    def unembedded(self) -> list[int]:
        """The photos that have no regions yet."""
        query = "SELECT content FROM photos EXCEPT SELECT content FROM regions"
        return [content for (content,) in self._db.execute(query)]

    def add(self, contents: Sequence[int], boxes: Array, spaces: dict[str, Array]) -> None:
        """New regions: each one's photo, its box, and its vector in each space."""
        first = next_id(self._db, "regions")
        ids = range(first, first + len(contents))
        put(self._db, "regions", zip(ids, contents, map(rows.pack_boxes, boxes), strict=True))
        for space, vectors in spaces.items():
            self.add_space(space, ids, vectors)

    def drop_departed(self) -> None:
        self._db.execute("DELETE FROM regions WHERE content NOT IN (SELECT content FROM photos)")
        self._db.execute("DELETE FROM vectors WHERE region NOT IN (SELECT id FROM regions)")

    def add_space(self, space: str, ids: Sequence[int], vectors: Array) -> None:
        made = zip(ids, vectors, strict=True)
        put(self._db, "vectors", ((region, space, rows.pack(vector)) for region, vector in made))

    def by_photo(self) -> dict[int, list[int]]:
        """Each photo's regions, in order."""
        regions: dict[int, list[int]] = {}
        for content, region in self._db.execute("SELECT content, id FROM regions ORDER BY id"):
            regions.setdefault(content, []).append(region)
        return regions

    def drop_space(self, space: str) -> None:
        self._db.execute("DELETE FROM vectors WHERE space = ?", (space,))
        State(self._db).update(flat=None)

    def clear(self) -> None:
        """Start a new generation of vectors, which no cache of the old one will match."""
        rows.run(self._db, "DELETE FROM vectors; DELETE FROM regions")
        State(self._db).update(generation=secrets.token_hex(8), cache=None, flat=None)


def _arrays(found: Sequence[rows.Row]) -> tuple[Array, Array]:
    ids, _, blobs = zip(*map(verified, found), strict=True)
    return np.array(ids), rows.unpack(blobs)


def _place(row: rows.Row) -> Place:
    region, photo, content = verified(row[1:5]), verified(row[5:8]), verified(row[8:12])
    tags = "" if row[12] is None else verified(row[12:15])[1]
    product = record = None
    if row[15] is not None:
        verified(row[15:18])
        product, record = verified(row[18:21])
    box = rows.unpack_boxes(region[2])[0]
    return Place(row[0], box, photo[0], content[1], tags, product, record)
