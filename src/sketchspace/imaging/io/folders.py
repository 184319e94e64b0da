"""Finding the pictures in a folder tree."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from sketchspace.errors import InputError

# Bins, snapshots and sidecar copies of Windows, macOS, Linux, Synology, QNAP, Buffalo, Netgear
# and NetApp, in lower case. Those whose names start with a dot are hidden anyway.
_SYSTEM_FOLDERS = {
    *("$recycle.bin", "recycler", "system volume information", "lost+found", "__macosx"),
    *("network trash folder", "temporary items", "@eadir", "#recycle", "#snapshot", "@recycle"),
    *("@recycle.bin", "@recently-snapshot", "@__thumb", "trashbox", "~snapshot"),
    *("ipod photo cache", "_vti_cnf"),
}
# Of the libraries of Photos, iPhoto, Aperture, Lightroom and Capture One, only the originals count.
_BUNDLES = (
    *(".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary"),
    *(".migratedaplibrary", ".lrlibrary", ".cocatalog", "/iphoto library"),
)
_ORIGINALS = ("originals", "masters")
# Previews alone: Lightroom's, Capture One's, Luminar's and video editors'.
_PREVIEWS = (
    *(".lrdata", ".lrcat-data", "/captureone/cache", "/previewcache"),
    *(".fcpbundle", ".imovielibrary", ".theater"),
)
# A folder holding this file is an index, whose own files are never photos.
INDEX_MARKER = "catalog.sqlite"
_CACHE_MARKER = "CACHEDIR.TAG"


def is_hidden(name: str) -> bool:
    return name[:1] == "." or name.lower() in _SYSTEM_FOLDERS or name == "RECYCLED"


def is_passed_over(folder: str, name: str) -> bool:
    """Whether an entry is hidden, or is something that a program has made of the photos."""
    place, lower = folder.replace("\\", "/").rstrip("/").lower(), name.lower()
    return (
        is_hidden(name)
        or (place.endswith(_BUNDLES) and lower not in _ORIGINALS)
        or f"{place}/{lower}".endswith(_PREVIEWS)
        or (place.endswith(".info") and lower.endswith("_thumbnail.png"))  # Eagle's.
    )


def names_in(root: Path, suffixes: Collection[str]) -> list[str]:
    """The paths that `walk` gives. Raises InputError if anything cannot be read."""

    def refuse(name: str, error: OSError) -> None:
        raise InputError(f"Cannot read {root / name}: {str(error.strerror).lower()}.")

    return [name for name, _ in walk(str(root), suffixes, refuse)]


def walk(
    root: str,
    suffixes: Collection[str],
    unreadable: Callable[[str, OSError], None],
    others: Counter[str] | None = None,
    left_out: Callable[[str], bool] | None = None,
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield each picture's path relative to `root`, with forward slashes, and its status.

    Hidden entries and those `left_out` are passed over, and other files counted by suffix in
    `others`. Links are followed, but each folder is entered once, by its real name if it has one
    in the tree.
    """
    entered = set()
    folders, linked = [""], list[str]()
    while folders or linked:
        prefix = (folders or linked).pop()
        folder = os.path.join(root, prefix)  # noqa: PTH118 (Path is too slow for a million files)
        try:
            # Inode numbers would not do: network drives repeat them.
            if (real := os.path.realpath(folder)) in entered:
                continue
            entered.add(real)
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            unreadable(prefix, error)
            continue
        if prefix and (INDEX_MARKER in entries or _CACHE_MARKER in entries):
            continue
        for name in sorted(entries):
            if is_passed_over(real, name) or (left_out and left_out(prefix + name)):
                continue
            entry, suffix = entries[name], name[name.rfind(".") :].lower() if "." in name else ""
            try:
                if entry.is_dir():
                    (linked if entry.is_symlink() else folders).append(f"{prefix}{name}/")
                elif suffix in suffixes:
                    yield prefix + name, entry.stat()
                elif others is not None and name.lower() not in ("thumbs.db", "desktop.ini"):
                    others[suffix] += 1
            except OSError as error:
                if suffix in suffixes:
                    unreadable(prefix + name, error)
