"""Distinct photos, the readers that have described them, and how long their blocks are kept."""

import json
import time
from collections.abc import Iterable
from dataclasses import astuple

from sketchspace.errors import StorageError
from sketchspace.features.extractor import Extractor, Reader
from sketchspace.features.registry import stored_extractor
from sketchspace.features.words import WholePhoto
from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.database.rows import Tables

DEPARTED_DAYS, DEPARTED_BYTES = 30, 4 * 10**9
"""The blocks of photos that have left are kept this long, and to this size, in case they return."""

_IS_HERE = """(EXISTS (SELECT 1 FROM photos p WHERE p.content = {0})
    OR EXISTS (SELECT 1 FROM scanned s WHERE s.content = {0}))"""


class Features(Tables):
    def blocks(self, reader: Reader) -> Blocks:
        """Its blocks. A stored reader that names no weights is taken to mean these."""
        networks = [list(astuple(network)) for network in reader.networks]
        named = reader.name, reader.version
        key, stored = self._db.next_id("extractors"), None
        for number, _, _, text in self._db.rows(
            "extractors WHERE (name, version) = (?, ?)", *named
        ):
            both = zip(json.loads(text), networks, strict=True)
            if all(old[0] == new[0] and old[2] in (None, new[2]) for old, new in both):
                key, stored = number, json.loads(text)
        if stored != networks:
            self._db.put("extractors", [(key, *named, json.dumps(networks))])
        return Blocks(self._db, reader, key)

    def extractor(self, number: int) -> Extractor:
        _, name, version, networks = self._db.required("extractors WHERE id = ?", number)
        if (found := stored_extractor(name, version, json.loads(networks))) is None:
            raise StorageError("The index was made by a newer version of sketchspace; upgrade it.")
        return found

    def knows_size(self, size: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM contents WHERE size = ?", size))

    def number_of(self, digest: bytes) -> int | None:
        content: int | None = self._db.value("SELECT id FROM contents WHERE digest = ?", digest)
        return content

    def add(self, digest: bytes, size: int) -> int:
        """The photo's number, which is new if its digest is."""
        content = self.number_of(digest) or self._db.next_id("contents")
        self._db.put("contents", [(content, digest, size)])
        return int(content)

    def forget_blocks(self, content: int) -> None:
        """Of every reader, since the photo looks different now."""
        self._db.delete("blocks", "content", [content])

    def digests_in_use(self) -> set[bytes]:
        return set(self._db.values(f"SELECT digest FROM contents WHERE {_IS_HERE.format('id')}"))

    def expire_departed(self, at_once: bool, unwanted: Iterable[bytes] = ()) -> None:
        """Note which photos have left, and delete those that left longest ago beyond the bounds.

        Those with `unwanted` digests are not kept at all.
        """
        self._db.execute(f"DELETE FROM departed WHERE {_IS_HERE.format('departed.content')}")
        self._db.execute(
            f"""INSERT OR IGNORE INTO departed SELECT id, ?,
            (SELECT total(length(data)) FROM blocks WHERE content = id) FROM contents
            WHERE NOT {_IS_HERE.format("id")} AND id NOT IN (SELECT content FROM departed)""",
            (time.time(),),
        )
        expired = self._db.values(
            """SELECT content FROM (SELECT *, sum(bytes) OVER (ORDER BY at DESC, content) AS kept
            FROM departed) WHERE ? OR at < ? OR kept > ?""",
            *(at_once, time.time() - DEPARTED_DAYS * 86400, DEPARTED_BYTES),
        )
        query = "SELECT id FROM contents JOIN departed ON content = id WHERE digest = ?"
        expired += [content for digest in unwanted for content in self._db.values(query, digest)]
        self._db.delete("contents", "id", expired)
        for table in ("blocks", "departed", "embedded", "tags"):
            self._db.delete(table, "content", expired)

    def drop_unused(self) -> None:
        """Delete the features that no model in the history uses."""
        unused = "id NOT IN (SELECT extractor FROM models) AND name != ?"
        if self._db.execute(f"DELETE FROM extractors WHERE {unused}", [WholePhoto.name]).rowcount:
            self._db.run("DELETE FROM blocks WHERE extractor NOT IN (SELECT id FROM extractors)")
