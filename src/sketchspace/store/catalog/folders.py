"""The folders that photos lie in, and the three forms of a photo's path.

It is stored as its folder's number and its path within that folder, so no other folder bears on
it. Users are shown a path within `root`, or a whole one. Either leads to its file.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sketchspace.store.catalog.state import State
from sketchspace.store.database.rows import BadRowError, Database, Tables


class Folder(NamedTuple):
    """`is_own` if it lies within the index, and moves with it."""

    number: int
    source: str
    path: Path
    is_listed: bool
    is_own: bool

    @property
    def prefix(self) -> bytes:
        """What its photos' stored paths begin with."""
        return b"%d/" % self.number


def number_of(path: bytes) -> int:
    """The number of a stored path's folder."""
    return int(path.partition(b"/")[0])


def name_of(path: bytes) -> str:
    """A stored path within its folder."""
    return os.fsdecode(path.partition(b"/")[2])


def under(prefix: bytes) -> tuple[bytes, bytes]:
    """Bounds on the paths with a prefix that ends in a slash, for `path >= ? AND path < ?`."""
    return prefix, prefix[:-1] + b"0"  # "0" follows "/".


def common_root(folders: Sequence[Path]) -> Path:
    """The deepest folder that holds them all, or all those on the first one's drive."""
    return Path(os.path.commonpath([f for f in folders if f.anchor == folders[0].anchor]))


class Folders(Tables):
    def __init__(self, db: Database, home: Path) -> None:
        super().__init__(db)
        self._home = home

    @cached_property
    def all(self) -> dict[int, Folder]:
        """By number, with those that an unfinished update has brought."""
        folders = {}
        for number, source, stored, is_listed in self._db.rows("folders ORDER BY path"):
            is_own = not (path := Path(os.fsdecode(stored))).is_absolute()
            path = self._home.resolve() / path if is_own else path
            folders[number] = Folder(number, source, path, bool(is_listed), is_own)
        return folders

    def roots(self) -> list[Path]:
        """The user's folders that searches know."""
        return [f.path for f in self.all.values() if f.is_listed and not f.is_own]

    @cached_property
    def root(self) -> Path:
        """What shown paths start from. It stays while it holds any of the user's folders."""
        roots, stored = self.roots(), State.of(self).root
        if stored and any(root.is_relative_to(os.fsdecode(stored)) for root in roots):
            return Path(os.fsdecode(stored))
        listed = roots or [folder.path for folder in self.all.values() if folder.is_listed]
        return common_root(listed) if listed else self._home.resolve()

    def holder(self, path: bytes) -> Folder:
        if (folder := self.all.get(number_of(path))) is None:
            raise BadRowError("a photo's folder is missing")
        return folder

    def file(self, path: bytes) -> Path:
        return self.holder(path).path / name_of(path)

    def shown(self, path: bytes) -> str:
        """As results give it: `root / shown` is its file."""
        return self._shown_prefixes[self.holder(path).number] + name_of(path)

    def shown_file(self, file: Path) -> str:
        return (file.relative_to(self.root) if file.is_relative_to(self.root) else file).as_posix()

    def stored(self, file: Path) -> bytes | None:
        """The stored path of a file, or of a directory, in the innermost folder that holds it."""
        name = f"{file.as_posix().rstrip('/')}/"
        for start, folder in self._innermost_first:
            if name.startswith(start):
                return folder.prefix + os.fsencode(name[len(start) : -1])
        return None

    def meanings(self, name: str) -> list[list[Path]]:
        """Where a typed path may lead: from `root`, or else from any of the user's folders."""
        roots = self.roots()
        starts = [*roots, common_root(roots)] if roots else []
        return [[self.root / name], [start / name for start in starts if start != self.root]]

    def enter(self, source: str, path: Path) -> Folder:
        """The folder at a whole path, or at one within the index. A new one is not listed yet."""
        stored = os.fsencode(path)
        if (number := self._db.value("SELECT id FROM folders WHERE path = ?", stored)) is None:
            self._db.put("folders", [(number := self._db.next_id("folders"), source, stored, 0)])
            self._forget_cached()
        return self.all[number]

    def publish(self, source: str, folders: Iterable[Folder], *, only: bool) -> bool:
        """List these, and with `only` drop the source's others. Return whether any changed."""
        numbers, changed = {folder.number for folder in folders}, False
        for number, _, stored, is_listed in list(self._db.rows("folders WHERE source = ?", source)):
            if number in numbers and not is_listed:
                self._db.put("folders", [(number, source, stored, 1)])
                changed = True
            elif number not in numbers and only:
                self._db.execute("DELETE FROM folders WHERE id = ?", (number,))
                changed = True
        self._forget_cached()
        State.of(self).root = os.fsencode(self.root) if self.roots() else None
        return changed

    def besides(self, sources: Collection[str]) -> list[int]:
        """The numbers of the other sources' folders."""
        return [number for number, folder in self.all.items() if folder.source not in sources]

    @cached_property
    def _shown_prefixes(self) -> dict[int, str]:
        names = {number: self.shown_file(folder.path) for number, folder in self.all.items()}
        return {n: "" if name == "." else f"{name.rstrip('/')}/" for n, name in names.items()}

    @cached_property
    def _innermost_first(self) -> list[tuple[str, Folder]]:
        listed = (folder for folder in self.all.values() if folder.is_listed)
        return sorted(((f"{f.path.as_posix().rstrip('/')}/", f) for f in listed), reverse=True)

    def _forget_cached(self) -> None:
        for name in ("all", "root", "_shown_prefixes", "_innermost_first"):
            vars(self).pop(name, None)


class Identity(NamedTuple):
    """What a directory was. `kind` is "mount", "link" or ""; the numbers may exceed 63 bits."""

    device: str | None
    inode: str | None
    kind: str


class Directories(Tables):
    """The directories that held photos at the last update that could see into them."""

    def get(self, directory: Path) -> Identity | None:
        query = "SELECT device, inode, kind FROM directories WHERE path = ?"
        row = self._db.execute(query, (os.fsencode(directory),)).fetchone()
        return Identity(*row) if row else None

    def all(self) -> dict[Path, Identity]:
        rows = self._db.execute("SELECT * FROM directories")
        return {Path(os.fsdecode(path)): Identity(*identity) for path, *identity in rows}

    def detachable(self) -> list[Path]:
        """The links and mount points among them."""
        paths = self._db.values("SELECT path FROM directories WHERE kind != ''")
        return [Path(os.fsdecode(path)) for path in paths]

    def replace(self, directories: Mapping[Path, Identity]) -> None:
        old = self.all()
        self._db.delete("directories", "path", map(os.fsencode, old.keys() - directories))
        new = directories.items() - old.items()
        self._db.insert("directories", ((os.fsencode(path), *now) for path, now in new))
