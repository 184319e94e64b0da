"""Telling a photo on a disk that is not connected from one that was deleted.

A directory that has lost its photos was emptied if it is still the same directory. A mount point
without its disk is another one.
"""

import os
from contextlib import suppress
from pathlib import Path

from sketchspace.common.disks import is_at_hand
from sketchspace.imaging.io.folders import is_hidden
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.folders import Identity

OFFLINE = "on a disk that is not connected"


def why_offline(file: Path) -> str:
    return "only in the cloud" if os.path.exists(file) else OFFLINE  # noqa: PTH110 (it never raises)


def identity_of(directory: Path) -> Identity | None:
    """None if it is not there."""
    with suppress(OSError):
        status = directory.stat()
        kind = "mount" if os.path.ismount(directory) else "link" * directory.is_symlink()
        return Identity(str(status.st_dev), str(status.st_ino), kind)
    return None


class Disks:
    """It looks at each directory once, so it is made anew for each piece of work."""

    def __init__(self, catalog: Catalog) -> None:
        self._roots = {folder.path for folder in catalog.folders.all.values()}
        self._recorded, self._known = catalog.directories, dict[Path, Path | None]()

    def offline_place(self, file: Path) -> Path | None:
        """The directory or link whose absence hides the file; None if it is there, or deleted.

        It is the file itself if only the cloud has its content.
        """
        if os.path.exists(file):  # noqa: PTH110 (it never raises)
            return None if is_at_hand(file) else file
        return self._of_directory(file.parent) or (file if os.path.islink(file) else None)  # noqa: PTH114

    def is_away(self, directory: Path) -> bool:
        now, then = identity_of(directory), self._recorded.get(directory)
        if now is None:  # An ordinary subfolder that has gone was deleted.
            is_link = os.path.islink(directory)  # noqa: PTH114 (it never raises)
            return directory in self._roots or is_link or bool(then and then.kind)
        if then and _is_same(now, then):
            return False
        # Programs may write into a mount point while its disk is away.
        return bool(then and then.kind == "mount" != now.kind) or _is_empty(directory)

    def _of_directory(self, directory: Path) -> Path | None:
        if directory not in self._known:
            is_inside = any(map(directory.is_relative_to, self._roots))
            above = (
                self._of_directory(directory.parent) if is_inside and directory.parents else None
            )
            self._known[directory] = above or (
                directory if is_inside and self.is_away(directory) else None
            )
        return self._known[directory]


def _is_same(now: Identity, then: Identity) -> bool:
    """A disk may get another device number each time that it is plugged in."""
    return now[1:] == then[1:] and (now.device == then.device or not now.kind)


def _is_empty(directory: Path) -> bool:
    with suppress(OSError), os.scandir(directory) as entries:
        return all(is_hidden(entry.name) for entry in entries)
    return True
