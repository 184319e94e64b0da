"""Which folders an update is to cover: those named, or those remembered, less any excluded."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from sketchspace.common.names import composed
from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.disks import is_connected
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.paths import common_root, prefix_of

_MOST_PATTERNS, _LONGEST_PATTERN = 200, 1000


@dataclass(frozen=True)
class Wishes:
    """`named` take the place of the remembered folders. The rest changes what is remembered."""

    named: Sequence[Path] = ()
    add: Sequence[Path] = ()
    forget: Sequence[Path] = ()
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()

    def require_folders(self, known: Sequence[Path]) -> None:
        """Only a folder that the index knows may be absent."""
        for folder in (*self.named, *self.add):
            if not folder.is_dir() and _real(folder) not in known:
                raise InputError(f"There is no folder at {folder}.")


@dataclass(frozen=True)
class Wanted:
    """`dropped` are offline subfolders whose photos are to go."""

    roots: Sequence[Path]
    excluded: Sequence[str] = ()
    dropped: Sequence[Path] = ()
    is_named: bool = False

    @classmethod
    def of(cls, catalog: Catalog, wishes: Wishes) -> "Wanted":
        known, offline = catalog.photos.roots(), catalog.folders.offline()
        wishes.require_folders(known)
        roots, dropped = set(map(_real, (*(wishes.named or known), *wishes.add))), []
        for folder in wishes.forget:
            if (real := _real(folder)) in {*roots, *known}:
                roots.discard(real)
            elif (place := _real(folder.parent) / folder.name) in offline:
                dropped.append(place)
            else:
                raise InputError(
                    f"{folder} is not one of the index's folders; exclude a subfolder instead."
                )
        if wishes.forget and not roots:
            raise InputError("An index needs a folder: add another before forgetting the last.")
        patterns = {*catalog.folders.excluded(), *map(_pattern, wishes.exclude)}
        if unknown := set(map(_pattern, wishes.include)) - patterns:
            raise InputError(f"{min(unknown)} is not among what is excluded.")
        if len(patterns := patterns - set(map(_pattern, wishes.include))) > _MOST_PATTERNS:
            raise LimitError(f"That is over the limit of {_MOST_PATTERNS} patterns to exclude.")
        return cls(sorted(roots), sorted(patterns), dropped, bool(wishes.named))

    def excludes(self, root: Path, name: str) -> bool:
        """A pattern may match a whole path, or any end of one that lies within the folders."""
        whole, shown = (_plain(start + name) for start in self._starts[root])
        parts = shown.split("/")
        names = [whole, *("/".join(parts[start:]) for start in range(len(parts)))]
        return any(n == p or fnmatchcase(n, p) for p in self._patterns for n in names)

    def holds(self, file: Path) -> bool:
        """Whether a walk of the folders would have come to this file."""
        inside = ((r, file.relative_to(r)) for r in self.roots if file.is_relative_to(r))
        return not any(map(file.is_relative_to, self.dropped)) and any(
            not self.excluded
            or not any(self.excludes(root, part.as_posix()) for part in (path, *path.parents[:-1]))
            for root, path in inside
        )

    @cached_property
    def _patterns(self) -> list[str]:
        return list(map(_plain, self.excluded))

    @cached_property
    def _starts(self) -> dict[Path, tuple[str, str]]:
        top = common_root(self.roots)
        return {
            r: (f"{r.as_posix().rstrip('/')}/", prefix_of(r, top) or f"{r.name}/")
            for r in self.roots
        }


def described(catalog: Catalog) -> dict[str, Any]:
    """The `folders` with their counts, what is `excluded`, and the `disks` that may come and go."""
    roots, remembered = catalog.photos.roots(), catalog.folders
    places = dict.fromkeys(
        [*roots, *(p for p in remembered.offline() if not p.exists() or p.is_dir())]
    )
    folders = [
        {
            "path": str(place),
            "photos": catalog.photos.count(prefix_of(place, common_root(roots))),
            "offline": not is_connected(place),
        }
        for place in places
    ]
    disks = [str(place) for place in dict.fromkeys([*places, *remembered.anchors()])]
    return {"folders": folders, "excluded": remembered.excluded(), "disks": disks}


def _real(folder: Path) -> Path:
    return Path(os.path.realpath(folder))


def _pattern(text: str) -> str:
    pattern = text.replace(os.sep, "/").removeprefix("./").rstrip("/")
    if not pattern.strip() or len(pattern) > _LONGEST_PATTERN:
        raise InputError(f"A pattern to exclude has 1 to {_LONGEST_PATTERN} characters.")
    return pattern


def _plain(text: str) -> str:
    return composed(text).casefold()
