"""The photo files that searches see, and their tags."""

import re
import secrets
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.disks import is_at_hand
from sketchspace.common.names import composed, spellings
from sketchspace.errors import NotFoundError
from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.catalog.conditions import JOINS, Condition, InFolder, all_of
from sketchspace.store.catalog.folders import Folders, under
from sketchspace.store.catalog.scanned import outside
from sketchspace.store.database.rows import Database, Tables, verified

MOST_LISTED = 500
_WITH_CONTENTS = "SELECT p.*, c.* FROM contents c CROSS JOIN photos p ON id = content"


class Entry(NamedTuple):
    """An indexed photo, with its path as it is stored."""

    path: bytes
    digest: bytes
    content: int

    @property
    def id(self) -> str:
        return self.digest.hex()


class Difference(NamedTuple):
    """How many paths came and went, and how many went without being renamed or replaced.

    `replaced` has the old and the new digest of each path whose content has changed.
    """

    added: int = 0
    removed: int = 0
    lost: int = 0
    replaced: Sequence[tuple[bytes, bytes]] = ()


class Photos(Tables):
    def __init__(self, db: Database, folders: Folders) -> None:
        super().__init__(db)
        self._folders = folders

    def count(self, within: InFolder | None = None) -> int:
        where, parameters = within.clause() if within else ("TRUE", ())
        return self._db.count(f"photos WHERE {where}", *parameters)

    def find(self, photo: str) -> Entry:
        """The photo at a path, or a copy of the photo with an id: the first that is at hand."""
        if len(copies := self.with_id(photo)) > 1:
            return next((c for c in copies if is_at_hand(self._folders.file(c.path))), copies[0])
        if found := copies or self.named(photo):
            return found[0]
        if re.fullmatch("[0-9a-f]{32}", photo):
            raise NotFoundError("That photo is no longer in the index.")
        raise NotFoundError(f"There is no photo {photo} in the index.")

    def named(self, name: str) -> list[Entry]:
        """The photos that a typed path may mean. Several folders may have such a one."""
        for typed in dict.fromkeys((name, name.replace("\\", "/"))):
            for files in self._folders.meanings(typed):
                if found := list(dict.fromkeys(filter(None, map(self.at_file, files)))):
                    return found
        return []

    def at_file(self, file: Path) -> Entry | None:
        for spelling in spellings(file.as_posix()):
            with suppress(UnicodeError):  # No file can have that name.
                if (path := self._folders.stored(Path(spelling))) and (entry := self.at(path)):
                    return entry
        return None

    def at(self, path: bytes) -> Entry | None:
        return next(iter(self._entries("WHERE path = ?", path)), None)

    def with_id(self, photo: str) -> list[Entry]:
        with suppress(ValueError):
            return self._entries("WHERE digest = ? ORDER BY path", bytes.fromhex(photo))
        return []

    def within(self, directory: Path) -> InFolder:
        """The condition that a photo lies in a directory, at any depth."""
        folders, prefixes = self._folders, list[bytes]()
        for spelling in map(Path, spellings(directory.as_posix())):
            with suppress(UnicodeError):
                if stored := folders.stored(spelling):
                    prefixes.append(stored.rstrip(b"/") + b"/")
            prefixes += (f.prefix for f in folders.all.values() if f.path.is_relative_to(spelling))
        return InFolder(tuple(prefixes))

    def in_folder(self, name: str) -> InFolder:
        """The same for a typed path. It has no prefixes if no photo lies there."""
        if not name.strip("/"):
            return InFolder(tuple(folder.prefix for folder in self._folders.all.values()))
        for directories in self._folders.meanings(name):
            prefixes = {prefix for one in directories for prefix in self.within(one).prefixes}
            query = "SELECT 1 FROM photos WHERE path >= ? AND path < ?"
            if held := sorted(p for p in prefixes if self._db.value(query, *under(p))):
                return InFolder(tuple(held))
        # A leading slash need not mean a whole path.
        return self.in_folder(name.lstrip("/")) if name.startswith("/") else InFolder(())

    def meeting(self, conditions: Sequence[Condition] = ()) -> list[Entry]:
        where, parameters = all_of(conditions)
        chosen = f"SELECT photos.path FROM photos {JOINS} WHERE {where}"
        return self._entries(f"WHERE path IN ({chosen}) ORDER BY path", *parameters)

    def any_meets(self, condition: Condition) -> bool:
        where, parameters = all_of([condition])
        return bool(self._db.value(f"SELECT 1 FROM photos {JOINS} WHERE {where}", *parameters))

    def meets(self, path: bytes, conditions: Sequence[Condition]) -> bool:
        where, parameters = all_of(conditions)
        query = f"SELECT 1 FROM photos {JOINS} WHERE photos.path = ? AND {where}"
        return bool(self._db.value(query, path, *parameters))

    def random(self, count: int, conditions: Sequence[Condition] = ()) -> list[Entry]:
        """The photos that follow a random point in the order of hashes."""
        where, parameters = all_of(conditions)
        following = f"""WHERE digest >= ? AND path = (SELECT min(photos.path) FROM photos {JOINS}
            WHERE photos.content = c.id AND {where}) ORDER BY digest LIMIT ?"""
        found = self._entries(following, secrets.token_bytes(16), *parameters, count)
        found += self._entries(following, b"", *parameters, count - len(found))
        return list(dict.fromkeys(found))

    def sizes(self, most: int) -> list[tuple[bytes, int]]:
        """Paths from all over the folders, and the size that each one's file had."""
        query = "SELECT path, size FROM contents CROSS JOIN photos ON id = content ORDER BY digest"
        return self._db.execute(f"{query} LIMIT ?", (most,)).fetchall()

    def subfolders(self) -> list[str]:
        """Those of the user's that hold photos, as shown; the shallowest, if they are very many."""
        paths = self._db.execute("SELECT path FROM photos WHERE typeof(path) = 'blob'")
        depths: dict[str, int] = {}
        for directory in {path.rpartition(b"/")[0] + b"/" for (path,) in paths}:
            if (folder := self._folders.holder(directory)).is_own:
                continue
            parts = self._folders.shown(directory).split("/")[:-1]
            # What lies above a folder that is shown by its whole path is of no use as a filter.
            top = 1 if folder.path.is_relative_to(self._folders.root) else len(folder.path.parts)
            depths |= {"/".join(parts[:end]): end - top for end in range(top, len(parts) + 1)}
        return sorted(sorted(depths, key=lambda name: (depths[name], name))[:MOST_LISTED])

    def tags(self) -> dict[bytes, str]:
        """By digest, the tags of every content that has any, separated by spaces."""
        rows = self._db.execute("SELECT digest, tags.* FROM tags JOIN contents ON id = content")
        return {row[0]: verified(row[1:])[1] for row in rows}

    def tag_counts(self, conditions: Sequence[Condition] = ()) -> Counter[str]:
        where, parameters = all_of(conditions)
        query = f"""SELECT DISTINCT photos.path, tags.* FROM photos {JOINS}
            WHERE tags.content IS NOT NULL AND {where}"""
        tagged = (verified(row[1:])[1] for row in self._db.execute(query, parameters))
        return Counter(tag for words in tagged for tag in composed(words).split())

    def replace_tags(self, tags: Mapping[bytes, str]) -> bool:
        """Those of unknown digests are left out. Return whether that changed any."""
        old, query = self.tags(), "SELECT id FROM contents WHERE digest = ?"
        differing = {digest for digest, _ in old.items() ^ tags.items()}
        known = {
            digest: number for digest in differing if (number := self._db.value(query, digest))
        }
        self._db.delete("tags", "content", known.values())
        self._db.put("tags", ((known[digest], tags[digest]) for digest in known.keys() & tags))
        return bool(known)

    def take_new(self, blocks: Blocks, untouched: Collection[int]) -> int:
        """Make the described files searchable that cannot be another's rename or edit."""
        return self._db.execute(
            f"""INSERT INTO photos SELECT path, content, checksum(path, content) FROM scanned s
            WHERE path NOT IN (SELECT path FROM photos) AND {outside(untouched)}
            AND content NOT IN (SELECT content FROM photos) AND {blocks.exists("s.content")}"""
        ).rowcount

    def take_scanned(self, blocks: Blocks, untouched: Collection[int]) -> Difference:
        """Make the described files the searchable ones, in all but the `untouched` folders."""
        described = f"""SELECT path, content FROM scanned s
            WHERE {outside(untouched)} AND {blocks.exists("s.content")}"""
        self._db.run(f"""CREATE TEMP TABLE gone AS SELECT path, content FROM photos
                WHERE {outside(untouched)} EXCEPT {described};
            CREATE TEMP TABLE new AS {described} EXCEPT SELECT path, content FROM photos;
            DELETE FROM photos WHERE path IN (SELECT path FROM gone);
            INSERT INTO photos SELECT *, checksum(path, content) FROM new""")
        self._move_items()
        lost = """gone WHERE content NOT IN (SELECT content FROM photos)
            AND path NOT IN (SELECT path FROM photos)"""
        added, removed, unmatched = map(self._db.count, ("new", "gone", lost))
        replaced = self._db.execute(
            """SELECT old.digest, now.digest FROM gone JOIN new USING (path)
            JOIN contents old ON old.id = gone.content JOIN contents now ON now.id = new.content"""
        ).fetchall()
        self._db.run("DROP TABLE gone; DROP TABLE new")
        return Difference(added, removed, unmatched, replaced)

    def _move_items(self) -> None:
        """An item keeps a photo that was renamed. Its source will write that item afresh."""
        moves = self._db.execute(
            """SELECT min(photos.path), item, gone.path FROM gone
            JOIN item_photos USING (path) JOIN photos USING (content)
            WHERE photos.path IN (SELECT path FROM new)
                OR gone.path NOT IN (SELECT path FROM photos)
            GROUP BY item, gone.path"""
        ).fetchall()
        self._db.delete("item_photos", "path", (move[2] for move in moves))
        self._db.put("item_photos", (move[:2] for move in moves))
        self._db.delete("item_digests", "item", (move[1] for move in moves))

    def _entries(self, clauses: str, *parameters: object) -> list[Entry]:
        rows = self._db.execute(f"{_WITH_CONTENTS} {clauses}", parameters)
        return [Entry(verified(row[:3])[0], verified(row[3:])[1], row[1]) for row in rows]
