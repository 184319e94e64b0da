"""Regions, their vectors in each space, and the way from a region back to its photos."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sketchspace.common.bits import Code
from sketchspace.common.types import Array
from sketchspace.features.blocks import SKETCH
from sketchspace.store.catalog.conditions import JOINS, Condition, all_of
from sketchspace.store.catalog.items import ItemRow
from sketchspace.store.catalog.state import State
from sketchspace.store.database.rows import BadRowError, Row, Tables, verified

_BYTES_AT_ONCE = 16 * 2**20


class Place(NamedTuple):
    """A region in one photo file. `position` says which of the regions asked for it is."""

    position: int
    box: Array
    path: bytes
    digest: bytes
    tags: str
    item: ItemRow | None


class Vectors(Tables):
    """A region's number is never used again, so a cache of vectors cannot give a stale hit."""

    def count(self, after: int = 0) -> int:
        return self._db.count("regions WHERE id > ?", after)

    def last_id(self) -> int:
        return int(self._db.value("SELECT max(id) FROM regions") or 0)

    def spaces(self) -> dict[str, int]:
        """The spaces in which every region has a vector, and the version of each."""
        return {SKETCH: 1} | State.of(self).spaces

    def code(self, space: str) -> Code | None:
        """How the space's vectors are stored; None for floats."""
        fields = State.of(self).codes.get(space)
        return Code(*fields) if fields else None

    def width(self, space: str) -> int:
        return int(
            self._db.value("SELECT length(data) / 2 FROM vectors WHERE space = ?", space) or 0
        )

    def ids(self, conditions: Sequence[Condition] = ()) -> Array:
        """The regions of the photos that meet the conditions, in order."""
        where, parameters = all_of(conditions)
        query = f"SELECT regions.id FROM photos JOIN regions USING (content) {JOINS} WHERE {where}"
        return np.unique(
            self._db.numbers(query if conditions else "SELECT id FROM regions", *parameters)
        )

    def photos(self) -> Array:
        """Each region's photo, in the order of `ids`. A photo's regions follow one another."""
        return self._db.numbers("SELECT content FROM regions ORDER BY id")

    def with_siblings(self, ids: Array | Sequence[int]) -> Array:
        """Every region of these regions' photos, in order."""
        query = """SELECT id FROM regions WHERE content IN
            (SELECT content FROM json_each(?) CROSS JOIN regions ON regions.id = value)
            ORDER BY id"""
        return self._db.numbers(query, json.dumps(np.asarray(ids).tolist()))

    def boxes(self, ids: Array) -> Array:
        """Those of the regions, along a new last axis."""
        query = "SELECT regions.* FROM json_each(?) CROSS JOIN regions ON regions.id = value"
        found = self._db.execute(query, (json.dumps(ids.ravel().tolist()),)).fetchall()
        if len(found) < ids.size:
            raise BadRowError("a region is missing")
        return _boxes(map(verified, found)).reshape(*ids.shape, 4)

    def ids_after(self, last_id: int) -> Array:
        return self._db.numbers("SELECT id FROM regions WHERE id > ?", last_id)

    def batches(self, after: int = 0, space: str = SKETCH) -> Iterator[tuple[Array, Array]]:
        """The regions above `after`, and their vectors as floats or in the space's `code`."""
        query = "SELECT * FROM vectors WHERE space = ? AND region > ? ORDER BY region"
        width, cursor = self.width(space), self._db.execute(query, (space, after))
        while found := cursor.fetchmany(_BYTES_AT_ONCE // max(2 * width, 1000) + 1):
            yield _arrays(found, self.code(space))

    def read(self, ids: Array, space: str = SKETCH) -> tuple[Array, Array]:
        """Those of the regions that still exist, and their vectors."""
        query = (
            "SELECT * FROM vectors WHERE space = ? AND region IN (SELECT value FROM json_each(?))"
        )
        found = self._db.execute(
            f"{query} ORDER BY region", (space, json.dumps(ids.tolist()))
        ).fetchall()
        if not found:
            return ids[:0], np.empty((0, self.width(space)), np.float32)
        ids, vectors = _arrays(found, code := self.code(space))
        return ids, code.decoded(vectors) if code else vectors

    def of_photo(self, content: int, space: str = SKETCH) -> tuple[Array, Array]:
        """A photo's boxes and vectors, its main object first."""
        regions = list(self._db.rows("regions WHERE content = ? ORDER BY id", content))
        found = self.read(np.array([region[0] for region in regions]), space)
        if len(found[0]) != len(regions):
            raise BadRowError("a photo's vectors are missing")
        return _boxes(regions), found[1]

    def places(self, ids: Array, conditions: Sequence[Condition] = ()) -> list[Place]:
        """Every photo and item that shows these regions and meets the conditions."""
        where, parameters = all_of(conditions)
        found = self._db.execute(
            f"""SELECT wanted.key, regions.*, photos.*, contents.*, tags.*, shown.*, items.*
            FROM json_each(?) AS wanted CROSS JOIN regions ON regions.id = wanted.value
            CROSS JOIN photos USING (content) CROSS JOIN contents ON contents.id = photos.content
            {JOINS} LEFT JOIN items ON items.id = shown.item WHERE {where}""",
            (json.dumps(ids.tolist()), *parameters),
        )
        places = [_place(row) for row in found]
        if len({place.position for place in places}) < len(ids):
            raise BadRowError("a region has lost its photo")
        return places

    def unembedded(self) -> list[int]:
        """The photos that have no regions yet, in the order of their paths."""
        query = """SELECT content FROM photos WHERE content NOT IN (SELECT content FROM regions)
            ORDER BY path"""
        return list(dict.fromkeys(self._db.values(query)))

    def add(self, contents: Sequence[int], boxes: Array, spaces: dict[str, Array]) -> None:
        """New regions: each one's photo, its box, and its vector in each space."""
        first = self._db.next_id("regions")
        ids = range(first, first + len(contents))
        self._db.put("regions", zip(ids, contents, map(bytes, boxes.astype("<f4")), strict=True))
        for space, vectors in spaces.items():
            code = self.code(space)
            blobs = map(bytes, code.encoded(vectors) if code else vectors.astype("<f2"))
            self._db.put("vectors", ((n, space, blob) for n, blob in zip(ids, blobs, strict=True)))

    def drop_outdated(self) -> None:
        """Delete the regions of photos that have left, or whose blocks have changed."""
        gone = self._db.values(
            """SELECT id FROM regions WHERE content NOT IN (SELECT content FROM photos)
            OR content IN (SELECT content FROM outdated)"""
        )
        self._db.delete("regions", "id", gone)
        keys = ((space, region) for space in self.spaces() for region in gone)
        self._db.executemany("DELETE FROM vectors WHERE space = ? AND region = ?", keys)
        self._db.execute("DELETE FROM outdated WHERE TRUE")  # Without a condition, it writes.

    def segments(self, space: str | None = None) -> dict[str, int]:
        """The files that hold a space's vectors, or any, in order, and how many each holds."""
        query = "SELECT name, length(ids) / 8 FROM segments WHERE space = ifnull(?, space)"
        return dict(sorted(self._db.execute(query, (space,))))

    def in_segment(self, name: str) -> Array:
        return np.frombuffer(self._db.required("segments WHERE name = ?", name)[2], "<i8")

    def add_segment(self, name: str, space: str, ids: Array) -> None:
        self._db.put("segments", [(name, space, ids.astype("<i8").tobytes())])

    def drop_segments(self, names: Iterable[str]) -> None:
        self._db.delete("segments", "name", names)

    def clear(self, codes: Mapping[str, Code | None]) -> None:
        """Start a new generation of vectors, which no cache of the old one will match."""
        self._db.run("DELETE FROM vectors; DELETE FROM regions; DELETE FROM segments")
        state = State.of(self)
        state.generation, state.cache, state.codes = secrets.token_hex(8), None, dict(codes)


def _arrays(found: Sequence[Row], code: Code | None) -> tuple[Array, Array]:
    ids, _, blobs = zip(*map(verified, found), strict=True)
    rows = np.frombuffer(b"".join(blobs), np.uint8 if code else "<f2").reshape(len(ids), -1)
    # OpenCV's conversion is vectorised, and several times faster than NumPy's.
    return np.array(ids), rows if code else cv2.multiply(rows, 1.0, dtype=cv2.CV_32F)


def _boxes(regions: Iterable[Row]) -> Array:
    return np.frombuffer(b"".join(region[2] for region in regions), "<f4").reshape(-1, 4)


def _place(row: Row) -> Place:
    region, photo, content = verified(row[1:5]), verified(row[5:8]), verified(row[8:12])
    tags = "" if row[12] is None else verified(row[12:15])[1]
    item = None
    if row[15] is not None:
        verified(row[15:18])
        item = ItemRow(*verified(row[18:23]))
    return Place(row[0], _boxes([region])[0], photo[0], content[1], tags, item)
