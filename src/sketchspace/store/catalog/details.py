"""What the files say of their photos: `embedded` by content, and `details` by path."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sketchspace.common.spelling import either_spelling
from sketchspace.store.catalog.blocks import Content
from sketchspace.store.catalog.conditions import JOINS, Condition, all_of
from sketchspace.store.catalog.state import Tables
from sketchspace.store.database.rows import put, verified

_MOST_CAMERAS = 200


class Detail(NamedTuple):
    """A photo's own facts, overlaid with its sidecar's. `sidecar` stamps the one that was read.

    `keywords` is JSON, `tags` are their words, and `terms` are what a text is looked for in.
    """

    path: bytes
    content: int
    sidecar: str
    taken: str | None
    rating: int | None
    camera: str | None
    orientation: str | None
    width: int | None
    height: int | None
    caption: str | None
    keywords: str
    tags: str
    terms: str


class Look(NamedTuple):
    """What stacking knows of a photo."""

    path: bytes
    digest: bytes
    signature: int | None
    taken: str | None
    camera: str | None
    width: int | None
    height: int | None


class Details(Tables):
    def add_embedded(self, content: int, signature: int, facts: dict[str, Any]) -> None:
        put(self._db, "embedded", [(content, signature, json.dumps(facts))])
        self._db.execute("INSERT OR IGNORE INTO renewed VALUES (?)", (content,))

    def embedded(self, content: int) -> dict[str, Any]:
        row = self._db.execute("SELECT * FROM embedded WHERE content = ?", (content,)).fetchone()
        return dict(json.loads(verified(row)[2])) if row else {}

    def scanned(self) -> list[tuple[Content, bool]]:
        """Each scanned file, and whether what it says has been read."""
        query = """SELECT id, digest, path, id IN (SELECT content FROM embedded)
            FROM scanned JOIN contents ON id = content"""
        return [(Content(*row[:3]), row[3]) for row in self._db.execute(query)]

    def digests(self) -> set[bytes]:
        """Those of all known photos, including any that have lately left."""
        return {digest for (digest,) in self._db.execute("SELECT digest FROM contents")}

    def drop_outdated(self) -> int:
        self._db.execute("DELETE FROM embedded WHERE content NOT IN (SELECT id FROM contents)")
        dropped = self._db.execute(
            """DELETE FROM details WHERE content IN (SELECT content FROM renewed) OR NOT EXISTS
            (SELECT 1 FROM photos p WHERE p.path = details.path AND p.content = details.content)"""
        ).rowcount
        self._db.execute("DELETE FROM renewed WHERE TRUE")  # Without a condition, it writes.
        return dropped

    def stamps(self) -> list[tuple[bytes, int, str | None]]:
        """Each photo's path, content and `sidecar`, which is None if it has no details."""
        query = "SELECT path, photos.content, sidecar FROM photos LEFT JOIN details USING (path)"
        return self._db.execute(query).fetchall()

    def put(self, details: Iterable[Detail]) -> None:
        put(self._db, "details", details)

    def of(self, path: str) -> Detail | None:
        query = "SELECT * FROM details WHERE path = ?"
        row = self._db.execute(query, (os.fsencode(path),)).fetchone()
        return Detail(*verified(row)) if row else None

    def size_of(self, content: int) -> int:
        return int(self._value("SELECT size FROM contents WHERE id = ?", content))

    def tags(self) -> dict[bytes, str]:
        return dict(self._db.execute("SELECT path, tags FROM details WHERE tags != ''"))

    def tag_counts(self) -> Counter[str]:
        return Counter(tag for words in self.tags().values() for tag in words.split())

    def with_term(self, term: str) -> list[tuple[bytes, int]]:
        """The paths that have it, each with every region."""
        query = """SELECT path, id FROM details CROSS JOIN regions USING (content)
            WHERE instr(terms, ?)"""
        spelled = (f" {spelling} " for spelling in either_spelling(term))
        return [row for one in spelled for row in self._db.execute(query, (one,))]

    def looks(self) -> list[Look]:
        """Of the photos that show no product."""
        query = """SELECT path, digest, signature, taken, camera, width, height FROM photos
            JOIN contents ON id = photos.content LEFT JOIN details USING (path)
            LEFT JOIN embedded ON embedded.content = id
            WHERE path NOT IN (SELECT path FROM product_photos)"""
        return list(map(Look._make, self._db.execute(query)))

    def passing(self, paths: Iterable[bytes], conditions: Sequence[Condition]) -> list[bytes]:
        where, parameters = all_of(conditions)
        query = f"SELECT 1 FROM photos {JOINS} WHERE photos.path = ? AND {where}"
        return [path for path in paths if self._value(query, path, *parameters)]

    def summary(self) -> dict[str, dict[str, Any]]:
        """Each field's range, or its commonest values, in the form of a feed's fields."""
        fields: dict[str, dict[str, Any]] = {}
        for name in ("taken", "rating", "width", "height"):
            least, most = self._db.execute(
                f"SELECT min({name}), max({name}) FROM details"
            ).fetchone()
            fields |= {name: {"min": least, "max": most}} if least is not None else {}
        for name in ("camera", "orientation"):
            query = f"""SELECT {name}, count(*) FROM details WHERE {name} IS NOT NULL
                GROUP BY 1 ORDER BY 2 DESC LIMIT {_MOST_CAMERAS}"""
            if counts := dict(self._db.execute(query)):
                fields[name] = {"values": list(counts), "counts": list(counts.values())}
        return fields
