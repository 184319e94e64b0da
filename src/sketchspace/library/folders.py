"""The user's list of photo folders, and the patterns that leave parts of them out."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from typing_extensions import TypedDict

from sketchspace.common.disks import respelled
from sketchspace.common.names import caseless
from sketchspace.errors import InputError, LimitError
from sketchspace.library.disks import Disks
from sketchspace.options import UpdateOptions
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.folders import common_root
from sketchspace.store.catalog.state import Json, Value
from sketchspace.store.database.rows import Tables
from sketchspace.store.work.library import Library

_MOST_PATTERNS, _LONGEST_PATTERN = 200, 1000


class LibraryState(Tables):
    """What the last update excluded, and found offline or in the cloud; unreadable files' tags."""

    excluded = Json[list[str]]([])
    offline = Json[list[str]]([])
    in_cloud = Value(0)
    untied_tags = Json[dict[str, str]]({})


class FolderInfo(TypedDict):
    """One of the index's folders, or a subfolder that is offline."""

    path: str
    photos: int
    offline: bool


class FoldersInfo(TypedDict):
    """The `folders`, the patterns that are `excluded`, and the `disks` that may come and go.

    `in_cloud` photos are not indexed, since reading them would download them.
    """

    folders: list[FolderInfo]
    excluded: list[str]
    disks: list[str]
    in_cloud: int


@dataclass(frozen=True)
class Selection:
    """Which files belong to the library. `dropped` are offline subfolders that are to go."""

    roots: frozenset[Path]
    excluded: frozenset[str]
    dropped: frozenset[Path] = frozenset()

    @classmethod
    def remembered(cls, catalog: Catalog) -> "Selection":
        """The catalogue's copy counts until the library has taken it over."""
        with Library.reading(catalog.home) as library:
            roots, excluded = set(map(Path, library.listed("folder"))), library.listed("excluded")
            dropped = frozenset(map(Path, library.listed("dropped")))
            if not library.listed("adopted"):
                roots.update(catalog.folders.roots())
                excluded += LibraryState.of(catalog).excluded
        return cls(frozenset(roots), frozenset(excluded), dropped)

    def changed(self, catalog: Catalog, options: UpdateOptions) -> "Selection":
        """Naming a folder adds it. To forget or exclude a folder takes it out, wherever it lies."""
        require_folders(options.add, self.roots)
        roots = set[Path]()
        for root in sorted(self.roots):  # An older index may hold two spellings of one.
            same = respelled(root, roots)
            roots.add(same if same in roots else root)
        added = set[Path]()
        for folder in options.add:
            added.add(real(folder, roots | added))
        roots, dropped, gone = roots | added, set(self.dropped), set[Path]()
        known = {*roots, *catalog.folders.roots()}
        for folder in options.forget:
            place = real(folder.parent, known) / folder.name
            if (root := real(folder, known)) in known:
                gone.add(root)
            elif str(place) in LibraryState.of(catalog).offline:
                dropped.add(place)
            elif place.is_dir() and not roots.isdisjoint(place.parents):
                gone.add(_as_walked(place, roots))
            else:
                raise InputError(f"{folder} is not one of the index's folders, nor within one.")
        patterns = set(self.excluded).difference(root.as_posix() for root in added)
        for pattern in {_pattern(text, roots) for text in options.exclude} - patterns:
            matched = _roots_matching(pattern, roots)
            if both := matched & added:
                raise InputError(f"Cannot both add and exclude {min(both)}.")
            roots -= matched
            if not matched or not _is_whole(pattern) or not roots.isdisjoint(Path(pattern).parents):
                patterns.add(pattern)
        roots -= gone
        patterns |= {place.as_posix() for place in gone if not roots.isdisjoint(place.parents)}
        for text in options.include:
            if not (meant := patterns & {_pattern(text, ()), _pattern(text, known)}):
                raise InputError(f"{_pattern(text, ())} is not among what is excluded.")
            patterns -= meant
        if len(patterns) > _MOST_PATTERNS:
            raise LimitError(f"That is over the limit of {_MOST_PATTERNS} patterns to exclude.")
        return Selection(frozenset(roots), frozenset(patterns), frozenset(dropped))

    def save(self, library: Library, before: "Selection") -> None:
        """Only what differs from `before`, since the page may have changed the rest meanwhile."""
        library.add("folder", self.roots - before.roots)
        library.remove("folder", before.roots - self.roots)
        library.add("excluded", self.excluded - before.excluded)
        library.remove("excluded", before.excluded - self.excluded)
        library.add("dropped", self.dropped - before.dropped)
        library.remove("dropped", before.dropped - self.dropped)

    def leaves_out(self, root: Path, name: str) -> bool:
        """Whether a walk of `root` skips an entry: it is another root, or a pattern matches it.

        A pattern may match a whole path, or any end of one that lies within the folders.
        """
        if name in self._inner_roots[root]:
            return True
        if not self.excluded:
            return False
        whole, shown = (caseless(start + name) for start in self._starts[root])
        return _matches(self._patterns, [whole, *_ends(shown)])

    def holds(self, root: Path, name: str) -> bool:
        """Whether a walk of `root` would have come to this file."""
        steps = (step.as_posix() for step in (Path(name), *Path(name).parents[:-1]))
        is_dropped = any(map((root / name).is_relative_to, self.dropped))
        return not is_dropped and not any(self.leaves_out(root, step) for step in steps)

    @cached_property
    def _inner_roots(self) -> dict[Path, set[str]]:
        return {
            outer: {r.relative_to(outer).as_posix() for r in self.roots if r.is_relative_to(outer)}
            for outer in self.roots
        }

    @cached_property
    def _patterns(self) -> list[str]:
        return list(map(caseless, self.excluded))

    @cached_property
    def _starts(self) -> dict[Path, tuple[str, str]]:
        top, starts = common_root(sorted(self.roots)), {}
        for root in self.roots:
            shown = root.relative_to(top).as_posix() if top in root.parents else root.name
            starts[root] = f"{root.as_posix().rstrip('/')}/", f"{shown}/"
        return starts


def adopt(catalog: Catalog, library: Library) -> None:
    """Take over the catalogue's folders and tags: the index is older, or the library was lost."""
    if not library.listed("adopted"):
        library.add("folder", catalog.folders.roots())
        library.add("excluded", LibraryState.of(catalog).excluded)
        library.set_tags(catalog.photos.tags() | library.tags())
        library.add("adopted", ["yes"])


def change_folders(catalog: Catalog, options: UpdateOptions) -> None:
    """Record a change at once, even while an update runs. The next one carries it out."""
    after = (before := Selection.remembered(catalog)).changed(catalog, options)
    with Library.writing(catalog.home) as library:
        adopt(catalog, library)
        after.save(library, before)


def described(catalog: Catalog) -> FoldersInfo:
    selection, disks = Selection.remembered(catalog), Disks(catalog)
    offline = (Path(place) for place in LibraryState.of(catalog).offline)
    subfolders = [
        place
        for place in offline
        if place not in selection.dropped
        and any(map(place.is_relative_to, selection.roots))
        and not place.is_file()
    ]
    places = dict.fromkeys([*sorted(selection.roots), *subfolders])
    counts = {place: catalog.photos.count(catalog.photos.within(place)) for place in places}
    return {
        "folders": [
            {"path": str(place), "photos": count, "offline": count > 0 and disks.is_away(place)}
            for place, count in counts.items()
        ],
        "excluded": sorted(selection.excluded),
        "disks": list(map(str, dict.fromkeys([*places, *catalog.directories.detachable()]))),
        "in_cloud": LibraryState.of(catalog).in_cloud,
    }


def require_folders(folders: Sequence[Path], known: frozenset[Path] = frozenset()) -> None:
    """Only a folder that the index knows may be absent."""
    for folder in folders:
        if not os.path.isdir(folder) and real(folder, known) not in known:  # noqa: PTH112 (it never raises)
            raise InputError(f"There is no folder at {folder}.")


def real(folder: Path, known: Collection[Path] = ()) -> Path:
    """Without links, and spelled as the `known` folders are."""
    return respelled(Path(os.path.realpath(folder)), known)


def _as_walked(path: Path, roots: Collection[Path]) -> Path:
    """As a walk comes to it: links above a folder are resolved, and those within one are not."""
    for step in (*reversed(path.parents), path):
        if (root := real(step, roots)) in roots:
            return respelled(root / path.relative_to(step), roots)
    return path


def _pattern(text: str, roots: Collection[Path]) -> str:
    pattern = text.replace(os.sep, "/").removeprefix("./").rstrip("/")
    if not pattern.strip() or len(pattern) > _LONGEST_PATTERN or "\0" in pattern:
        raise InputError(f"A pattern to exclude has 1 to {_LONGEST_PATTERN} characters.")
    if roots and pattern.startswith("~/"):
        pattern = Path.home().as_posix() + pattern[1:]
    return _as_walked(Path(pattern), roots).as_posix() if _is_whole(pattern) else pattern


def _is_whole(pattern: str) -> bool:
    return Path(pattern).is_absolute()


def _roots_matching(pattern: str, roots: Collection[Path]) -> set[Path]:
    """The folders that a new pattern takes out. No slip in a glob may cost an outermost one."""
    patterns, matched = [caseless(pattern)], set()
    for root in sorted(roots):
        # A walk of the outermost folder would come to these.
        steps = [step for step in (root, *root.parents) if any(r in step.parents for r in roots)]
        names = [end for step in steps or [root] for end in _ends(caseless(step.as_posix()))]
        if root.is_relative_to(pattern) or (steps and _matches(patterns, names)):
            matched.add(root)
        elif _matches(patterns, names) and not _matches(patterns, _entries(root)):
            raise InputError(
                f"{root} is one of the index's folders; forget it instead. To exclude something "
                "within it, give that one's whole path."
            )
    return matched


def _entries(root: Path) -> list[str]:
    with suppress(OSError):
        return [end for entry in root.iterdir() for end in _ends(caseless(entry.as_posix()))[-2:]]
    return []


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _matches(patterns: Sequence[str], names: Sequence[str]) -> bool:
    return any(n == p or fnmatchcase(n, p) for p in patterns for n in names)
