"""Finding the pictures in a folder tree."""

import os
from collections.abc import Callable, Collection, Iterator

# Folders that archivers and network drives fill with sidecar copies.
_SIDECAR_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "#recycle"}
# A folder holding this file is an index, whose own files are never photos.
INDEX_MARKER = "catalog.sqlite"


def walk(
    root: str, suffixes: Collection[str], unreadable: Callable[[str, OSError], None]
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield each picture's path relative to `root`, with forward slashes, and its status.

    Hidden entries are passed over. Links are followed, but each folder is entered once, by its
    real name if it has one in the tree.
    """
    entered = set()
    folders, linked = [""], list[str]()
    while folders or linked:
        prefix = (folders or linked).pop()
        folder = os.path.join(root, prefix)  # noqa: PTH118 (Path is too slow for a million files)
        try:
            status = os.stat(folder)  # noqa: PTH116
            if (status.st_dev, status.st_ino) in entered:
                continue
            entered.add((status.st_dev, status.st_ino))
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            unreadable(prefix, error)
            continue
        if prefix and INDEX_MARKER in entries:
            continue
        for name in sorted(entries):
            if name[0] == "." or name in _SIDECAR_FOLDERS:
                continue
            entry, is_picture = entries[name], name[name.rfind(".") :].lower() in suffixes
            try:
                if entry.is_dir():
                    (linked if entry.is_symlink() else folders).append(f"{prefix}{name}/")
                elif is_picture:
                    yield prefix + name, entry.stat()
            except OSError as error:
                if is_picture:
                    unreadable(prefix + name, error)
