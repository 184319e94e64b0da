"""Regions, their vectors in each space, and the way from a region back to its photos."""

import json
import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sketchspace.common.types import Array
from sketchspace.store import rows
from sketchspace.store.conditions import Condition, all_of
from sketchspace.store.rows import BadRowError, next_id, put, verified
from sketchspace.store.state import State, Tables

SKETCH = "sketch"
_ROWS_AT_ONCE = 20_000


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

    def ids(self, conditions: Sequence[Condition] = ()) -> Array:
        """The regions of the photos that meet the conditions, in order."""
        where, parameters = all_of(conditions)
        query = f"SELECT id FROM photos JOIN regions USING (content) WHERE {where}"
        found = self._db.execute(query if conditions else "SELECT id FROM regions", parameters)
        return np.unique(np.fromiter((row[0] for row in found), np.int64))

    def batches(self, after: int = 0, space: str = SKETCH) -> Iterator[tuple[Array, Array]]:
        """Regions and their vectors, for the regions above `after`."""
        query = "SELECT * FROM vectors WHERE space = ? AND region > ? ORDER BY region"
        cursor = self._db.execute(query, (space, after))
        while found := cursor.fetchmany(_ROWS_AT_ONCE):
            yield _arrays(found)

    def read(self, ids: Array, space: str = SKETCH) -> tuple[Array, Array] | None:
        """Those of the regions that still exist, and their vectors."""
        found = self._db.execute(
            "SELECT * FROM vectors WHERE space = ? AND region IN (SELECT value FROM json_each(?))",
            (space, json.dumps(ids.tolist())),
        ).fetchall()
        return _arrays(found) if found else None

    def of_photo(self, content: int, space: str = SKETCH) -> tuple[Array, Array]:
        """A photo's boxes and vectors, its main object first."""
        query = "SELECT * FROM regions WHERE content = ? ORDER BY id"
        regions = [verified(row) for row in self._db.execute(query, (content,))]
        found = self.read(np.array([region[0] for region in regions]), space)
        if found is None or len(found[0]) != len(regions):
            raise BadRowError("a photo's vectors are missing")
        return rows.unpack_boxes(b"".join(region[2] for region in regions)), found[1]

    def places(self, ids: Array, conditions: Sequence[Condition] = ()) -> list[Place]:
        """Every photo and product that shows these regions and meets the conditions."""
        where, parameters = all_of(conditions)
        found = self._db.execute(
            f"""SELECT wanted.key, regions.*, photos.*, contents.*, tags.*, shown.*, products.*
            FROM json_each(?) AS wanted CROSS JOIN regions ON regions.id = wanted.value
            CROSS JOIN photos USING (content) CROSS JOIN contents ON contents.id = content
            LEFT JOIN tags ON tags.path = photos.path
            LEFT JOIN product_photos AS shown ON shown.path = photos.path
            LEFT JOIN products ON products.id = shown.product WHERE {where}""",
            (json.dumps(ids.tolist()), *parameters),
        )
        places = [_place(row) for row in found]
        if len({place.position for place in places}) < len(ids):
            raise BadRowError("a region has lost its photo")
        return places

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
            made = zip(ids, vectors, strict=True)
            put(self._db, "vectors", ((region, space, rows.pack(v)) for region, v in made))

    def drop_departed(self) -> None:
        self._db.execute("DELETE FROM regions WHERE content NOT IN (SELECT content FROM photos)")
        self._db.execute("DELETE FROM vectors WHERE region NOT IN (SELECT id FROM regions)")

    def clear(self) -> None:
        """Start a new generation of vectors, which no cache of the old one will match."""
        rows.run(self._db, "DELETE FROM vectors; DELETE FROM regions")
        State(self._db).update(generation=secrets.token_hex(8), cache=None)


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
