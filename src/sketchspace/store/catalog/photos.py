"""The photos that searches see: their roots, paths and tags."""

import os
import secrets
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.names import composed, spellings
from sketchspace.errors import NotFoundError
from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.catalog.conditions import JOINS, Condition, all_of
from sketchspace.store.catalog.paths import common_root, rebase, under
from sketchspace.store.catalog.state import Tables
from sketchspace.store.database.rows import BadRowError, put, run, verified

MOST_LISTED = 500
_WITH_CONTENTS = "SELECT p.*, c.* FROM contents c CROSS JOIN photos p ON id = content"


class Entry(NamedTuple):
    """An indexed photo."""

    path: str
    id: str
    content: int


class Difference(NamedTuple):
    """How many paths came and went, and how many went without being renamed or edited."""

    added: int
    removed: int
    lost: int


class Photos(Tables):
    def roots(self) -> list[Path]:
        rows = self._db.execute("SELECT * FROM roots ORDER BY rowid")
        return [Path(os.fsdecode(verified(row)[0])) for row in rows]

    def root(self) -> Path:
        """The folder that paths are relative to."""
        if not (roots := self.roots()):
            raise BadRowError("its photo folder is missing")
        return common_root(roots)

    def count(self, folder: str = "") -> int:
        if folder:
            query = "SELECT count(*) FROM photos WHERE path >= ? AND path < ?"
            return int(self._value(query, *under(os.fsencode(folder))))
        return int(self._value("SELECT count(*) FROM photos"))

    def find(self, photo: str) -> list[Entry]:
        """The photo at a path, or every copy of the photo with an id."""
        found = self.with_id(photo)
        for name in spellings(photo) + spellings(photo.replace("\\", "/")):
            with suppress(UnicodeError):  # No file can have that name.
                found = found or self._entries("WHERE path = ?", os.fsencode(name))
        if not found:
            raise NotFoundError(f"There is no photo {photo} in the index.")
        return found

    def at(self, path: bytes) -> Entry:
        """By a path as `spelled` gives it."""
        return self._entries("WHERE path = ?", path)[0]

    def with_id(self, photo: str) -> list[Entry]:
        with suppress(ValueError):
            return self._entries("WHERE digest = ? ORDER BY path", bytes.fromhex(photo))
        return []

    def spelled(self, path: str) -> bytes | None:
        """The path as it is stored, if a photo has it."""
        query = "SELECT path FROM photos WHERE path = ?"
        return next(
            filter(None, (self._value(query, os.fsencode(p)) for p in spellings(path))), None
        )

    def random(self, count: int, conditions: Sequence[Condition] = ()) -> list[Entry]:
        """The photos that follow a random point in the order of hashes."""
        where, parameters = all_of(conditions)
        following = f"""WHERE digest >= ? AND path = (SELECT min(photos.path) FROM photos {JOINS}
            WHERE content = id AND {where}) ORDER BY digest LIMIT ?"""
        found = self._entries(following, secrets.token_bytes(16), *parameters, count)
        found += self._entries(following, b"", *parameters, count - len(found))
        return list(dict.fromkeys(found))

    def any_meets(self, condition: Condition) -> bool:
        where, parameters = condition.clause()
        return bool(self._value(f"SELECT 1 FROM photos {JOINS} WHERE {where}", *parameters))

    def paths_meeting(self, condition: Condition) -> set[bytes]:
        where, parameters = condition.clause()
        rows = self._db.execute(f"SELECT photos.path FROM photos {JOINS} WHERE {where}", parameters)
        return {path for (path,) in rows}

    def sizes(self, most: int) -> list[tuple[bytes, int]]:
        """Paths from all over the folders, and the size that each one's file had."""
        query = "SELECT path, size FROM contents CROSS JOIN photos ON id = content ORDER BY digest"
        return self._db.execute(f"{query} LIMIT ?", (most,)).fetchall()

    def folders(self) -> list[str]:
        """The subfolders that hold photos, at any depth; the shallowest, if there are very many."""
        paths = self._db.execute("SELECT path FROM photos WHERE typeof(path) = 'blob'")
        names: set[str] = set()
        for folder in {path.rpartition(b"/")[0] for (path,) in paths}:
            parts = os.fsdecode(folder).split("/") if folder else []
            names.update("/".join(parts[: depth + 1]) for depth in range(len(parts)))
        return sorted(sorted(names, key=lambda name: (name.count("/"), name))[:MOST_LISTED])

    def tags(self) -> dict[bytes, str]:
        """Each path's tags, separated by spaces."""
        return {row[0]: verified(row)[1] for row in self._db.execute("SELECT * FROM tags")}

    def tag_counts(self, among: Container[bytes] | None = None) -> Counter[str]:
        tagged = (words for path, words in self.tags().items() if among is None or path in among)
        return Counter(tag for words in tagged for tag in composed(words).split())

    def digests(self) -> dict[bytes, bytes]:
        """Each path's digest."""
        return dict(
            self._db.execute("SELECT path, digest FROM photos JOIN contents ON id = content")
        )

    def replace_tags(self, tags: Mapping[bytes, str]) -> bool:
        """Return whether that changed any."""
        old = self.tags()
        self._db.executemany("DELETE FROM tags WHERE path = ?", zip(old.keys() - tags))
        put(self._db, "tags", (item for item in tags.items() if old.get(item[0]) != item[1]))
        return tags != old

    def replace_roots(self, roots: Sequence[Path]) -> bool:
        """Return whether they are other than before."""
        old = self.roots()
        if old == list(roots):
            return False
        for table in ("photos", "tags", "product_photos", "details") if old else ():
            rebase(self._db, table, common_root(old), common_root(roots))
        self._db.execute("DELETE FROM roots")
        put(self._db, "roots", [(os.fsencode(root),) for root in roots])
        return True

    def take_new(self, blocks: Blocks) -> int:
        """Make the described files searchable that cannot be another's rename or edit."""
        return self._db.execute(
            f"""INSERT INTO photos SELECT path, content, checksum(path, content) FROM scanned s
            WHERE path NOT IN (SELECT path FROM photos)
            AND content NOT IN (SELECT content FROM photos) AND {blocks.exists("s.content")}"""
        ).rowcount

    def take_scanned(self, blocks: Blocks) -> Difference:
        """Make the described files the searchable ones."""
        described = f"SELECT path, content FROM scanned s WHERE {blocks.exists('s.content')}"
        run(
            self._db,
            f"""
            CREATE TEMP TABLE gone AS SELECT path, content FROM photos EXCEPT {described};
            CREATE TEMP TABLE new AS {described} EXCEPT SELECT path, content FROM photos;
            DELETE FROM photos WHERE path IN (SELECT path FROM gone);
            INSERT INTO photos SELECT *, checksum(path, content) FROM new
            """,
        )
        self._move_tags()
        self._move_products()
        lost = """gone WHERE content NOT IN (SELECT content FROM photos)
            AND path NOT IN (SELECT path FROM photos)"""
        return Difference(
            *(self._value(f"SELECT count(*) FROM {t}") for t in ("new", "gone", lost))
        )

    def _move_products(self) -> None:
        """A renamed photo still shows its product. The next feed gives that product afresh."""
        moves = self._db.execute(
            """SELECT new.path, product, gone.path FROM new JOIN gone USING (content)
            JOIN product_photos AS shown ON shown.path = gone.path"""
        ).fetchall()
        self._db.executemany("DELETE FROM product_photos WHERE path = ?", (m[2:] for m in moves))
        put(self._db, "product_photos", (move[:2] for move in moves))
        self._db.executemany(
            "DELETE FROM product_digests WHERE product = ?", (m[1:2] for m in moves)
        )

    def _move_tags(self) -> None:
        """Tags follow a renamed photo, stay with an edited one, and go with a deleted one."""
        if not self._value("SELECT 1 FROM tags"):
            return
        run(
            self._db,
            """
            CREATE TEMP TABLE moves AS SELECT new.path AS path, gone.path AS source, words
                FROM new JOIN gone USING (content) LEFT JOIN tags ON tags.path = gone.path;
            DELETE FROM tags WHERE path IN (SELECT source FROM moves UNION SELECT path FROM moves)
                OR path NOT IN (SELECT path FROM scanned)
            """,
        )
        moves = self._db.execute("SELECT * FROM moves WHERE words IS NOT NULL").fetchall()
        # Of several copies that moved at once, each takes the tags of the one with its own name.
        moves.sort(key=lambda move: move[0].rpartition(b"/")[2] == move[1].rpartition(b"/")[2])
        put(self._db, "tags", [(path, words) for path, _, words in moves])

    def _entries(self, clauses: str, *parameters: object) -> list[Entry]:
        rows = self._db.execute(f"{_WITH_CONTENTS} {clauses}", parameters)
        return [
            Entry(os.fsdecode(verified(row[:3])[0]), verified(row[3:])[1].hex(), row[1])
            for row in rows
        ]
