"""Photos' metadata: `embedded`, by content, and `details`, by path."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sketchspace.common.names import caseless
from sketchspace.common.types import Array
from sketchspace.store.catalog.texts import Documents
from sketchspace.store.database.rows import Tables

PHOTO_FIELDS = ("taken", "rating", "camera", "orientation", "width", "height")
_MOST_CAMERAS = 200


class Detail(NamedTuple):
    """A photo's own metadata, overlaid with what its source adds, which `stamp` identifies.

    `name` and `keywords` are JSON, and `tags` are the keywords' words.
    """

    path: bytes
    content: int
    stamp: str
    name: str
    taken: str | None
    rating: int | None
    camera: str | None
    orientation: str | None
    width: int | None
    height: int | None
    caption: str | None
    keywords: str
    tags: str

    @property
    def fields(self) -> dict[str, Any]:
        return {name: value for name in PHOTO_FIELDS if (value := getattr(self, name)) is not None}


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
        """Among the `facts` are the `version` that read them, and what sidecars did to the photo.

        That is the orientation to which they have `turned` it, and the stamp of those `sidecars`.
        """
        self._db.put("embedded", [(content, signature, json.dumps(facts))])
        self._db.execute("INSERT OR IGNORE INTO renewed VALUES (?)", (content,))

    def note_sidecars(self, content: int, stamp: str) -> None:
        """They have changed, and leave the photo as it is."""
        _, signature, facts = self._db.required("embedded WHERE content = ?", content)
        facts = json.dumps(json.loads(facts) | {"sidecars": stamp})
        self._db.put("embedded", [(content, signature, facts)])

    def embedded(self, content: int) -> dict[str, Any]:
        row = self._db.row("embedded WHERE content = ?", content)
        return dict(json.loads(row[2])) if row else {}

    def scanned(self) -> Iterator[tuple[int, bytes, bytes, int | None, str]]:
        """Each file's content, digest and path, and its facts' version and sidecars, by content."""
        query = """SELECT id, digest, path, json_extract(facts, '$.version'),
            ifnull(json_extract(facts, '$.sidecars'), '') FROM scanned s
            JOIN contents ON id = s.content LEFT JOIN embedded e ON e.content = id
            ORDER BY s.content, path"""
        return self._db.execute(query)

    def drop_outdated(self) -> int:
        dropped = self._db.values(
            """DELETE FROM details WHERE content IN (SELECT content FROM renewed) OR NOT EXISTS
            (SELECT 1 FROM photos p WHERE p.path = details.path AND p.content = details.content)
            RETURNING id"""
        )
        Documents.of(self).mark_stale("photos", dropped)
        self._db.execute("DELETE FROM renewed WHERE TRUE")  # Without a condition, it writes.
        return len(dropped)

    def stamps(self) -> list[tuple[bytes, int, int | None, str | None]]:
        """Each photo's path and content, and the number and stamp of any details that it has."""
        query = "SELECT path, photos.content, id, stamp FROM photos LEFT JOIN details USING (path)"
        return self._db.execute(query).fetchall()

    def put(self, details: Iterable[tuple[int | None, Detail]]) -> None:
        """Each with the number that it had, if any."""
        first = self._db.next_id("details")
        rows = [(number or first + n, *detail) for n, (number, detail) in enumerate(details)]
        self._db.put("details", rows)
        Documents.of(self).mark_stale("photos", (row[0] for row in rows))

    def at(self, path: bytes) -> Detail | None:
        row = self._db.row("details WHERE path = ?", path)
        return Detail(*row[1:]) if row else None

    def located(self, numbers: Array) -> list[tuple[int, bytes, bytes, int]]:
        """For each region of these documents' photos: the number, path, digest and region."""
        query = """SELECT d.id, d.path, digest, regions.id FROM json_each(?)
            CROSS JOIN details d ON d.id = value CROSS JOIN contents ON contents.id = d.content
            CROSS JOIN regions ON regions.content = d.content"""
        return self._db.execute(query, [json.dumps(numbers.tolist())]).fetchall()

    def newest_first(self) -> Array:
        """The contents that have a date."""
        dated = "SELECT content FROM details WHERE taken NOT NULL GROUP BY 1"
        return self._db.numbers(f"{dated} ORDER BY max(taken) DESC, 1")

    def size_of(self, content: int) -> int:
        return int(self._db.value("SELECT size FROM contents WHERE id = ?", content))

    def tags(self) -> dict[bytes, str]:
        return dict(self._db.execute("SELECT path, tags FROM details WHERE tags != ''"))

    def tag_counts(self) -> Counter[str]:
        """A keyword is one tag, however many words it has."""
        lists = self._db.values("SELECT keywords FROM details WHERE keywords != '[]'")
        return Counter(tag for text in lists for tag in set(map(caseless, json.loads(text))))

    def looks(self) -> list[Look]:
        """Of the photos that are items by themselves."""
        query = """SELECT path, digest, signature, taken, camera, width, height FROM photos
            JOIN contents c ON c.id = photos.content LEFT JOIN details USING (path)
            LEFT JOIN embedded ON embedded.content = c.id
            WHERE path NOT IN (SELECT path FROM item_photos)"""
        return list(map(Look._make, self._db.execute(query)))

    def summary(self) -> dict[str, dict[str, Any]]:
        """Each field's range, or its commonest values with their counts."""
        fields: dict[str, dict[str, Any]] = {}
        for name in ("taken", "rating", "width", "height"):
            query = f"SELECT min({name}), max({name}) FROM details"
            least, most = self._db.execute(query).fetchone()
            fields |= {name: {"min": least, "max": most}} if least is not None else {}
        for name in ("camera", "orientation"):
            query = f"""SELECT {name}, count(*) FROM details WHERE {name} IS NOT NULL
                GROUP BY 1 ORDER BY 2 DESC LIMIT {_MOST_CAMERAS}"""
            if counts := dict(self._db.execute(query)):
                fields[name] = {"values": list(counts), "counts": list(counts.values())}
        return fields
