"""From a photo that was put on a board to the file that holds it now."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sketchspace.common.files import digest_of
from sketchspace.errors import InputError, NotFoundError
from sketchspace.imaging.disks import OFFLINE
from sketchspace.imaging.sources import file_bytes
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.paths import prefix_of
from sketchspace.store.work.boards import StoredPin


@dataclass(frozen=True)
class Pin:
    """A photo on a board: its path as results give it, its id, and its file.

    `problem` says why its original cannot be had just now.
    """

    path: str
    id: str
    file: Path
    problem: str | None = None


def followed(catalog: Catalog, pins: Iterable[StoredPin]) -> list[StoredPin]:
    """A pin follows its content to a new name, and otherwise stays with a file that was edited."""
    root, now = catalog.photos.root(), []
    for pin in pins:
        if files := [root / entry.path for entry in catalog.photos.with_id(pin.digest.hex())]:
            # Of several copies, its own file; or else one with its name, or in its folder.
            old = pin.file
            file = min(files, key=lambda f: (f.name != old.name, f.parent != old.parent))
            pin = pin._replace(file=file)
        elif path := catalog.photos.spelled(_path_of(pin.file, root)):
            pin = pin._replace(digest=bytes.fromhex(catalog.photos.at(path).id))
        now.append(pin)
    return now


def described(catalog: Catalog, pins: Iterable[StoredPin]) -> list[Pin]:
    root, disks = catalog.photos.root(), catalog.folders.disks()

    def problem(file: Path) -> str | None:
        if disks.offline_place(file):
            return OFFLINE
        return None if os.path.isfile(file) else "no longer there"  # noqa: PTH113 (it never raises)

    return [Pin(_path_of(p.file, root), p.digest.hex(), p.file, problem(p.file)) for p in pins]


def original(pin: Pin) -> bytes:
    """The file's bytes, provided that it is still the photo that the board shows."""
    try:
        data = file_bytes(pin.file)
    except InputError as error:
        raise NotFoundError(f"Cannot read {pin.path}: {error}.") from None
    if digest_of(data).hex() != pin.id:
        raise NotFoundError(f"{pin.path} has changed; run sketchspace index again.")
    return data


def _path_of(file: Path, root: Path) -> str:
    return prefix_of(file.parent, root) + file.name
