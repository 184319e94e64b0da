"""Telling a photo on a disk that is not connected from one that was deleted."""

import os
from collections.abc import Collection
from pathlib import Path

from sketchspace.imaging.io.folders import is_hidden

OFFLINE = "on a disk that is not connected"


def is_connected(folder: Path) -> bool:
    """A mount point without its disk is an empty folder."""
    return _holds_anything(folder, visible=True)


class Disks:
    """`anchors` are the links and mount points within the `roots` that photos were found under.

    It looks at each folder once, so it is made anew for each piece of work.
    """

    def __init__(self, roots: Collection[Path], anchors: Collection[Path]) -> None:
        self._roots, self._anchors = roots, {*roots, *anchors}
        self._known: dict[Path, Path | None] = {}

    def offline_place(self, file: Path) -> Path | None:
        """The folder or link whose absence hides the file; None if it is there, or deleted."""
        if place := self._of_folder(file.parent):
            return place
        return file if os.path.islink(file) and not os.path.exists(file) else None  # noqa: PTH110, PTH114

    def _of_folder(self, folder: Path) -> Path | None:
        if folder not in self._known:
            is_inside = any(map(folder.is_relative_to, self._roots))
            above = self._of_folder(folder.parent) if is_inside and folder.parents else None
            self._known[folder] = above or (folder if is_inside and self._is_away(folder) else None)
        return self._known[folder]

    def _is_away(self, folder: Path) -> bool:
        if folder in self._anchors or os.path.islink(folder):  # noqa: PTH114 (it never raises)
            return not is_connected(folder)
        # An ordinary subfolder that has gone was deleted; an empty one may be a mount point.
        return os.path.isdir(folder) and not _holds_anything(folder, visible=False)  # noqa: PTH112


def _holds_anything(folder: Path, visible: bool) -> bool:
    try:
        with os.scandir(folder) as entries:
            return any(not (visible and is_hidden(entry.name)) for entry in entries)
    except OSError:
        return False
