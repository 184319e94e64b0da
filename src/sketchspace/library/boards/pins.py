"""From a photo that was put on a board to the file that holds it now."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sketchspace.common.disks import is_at_hand
from sketchspace.common.files import digest_of
from sketchspace.errors import DamagedError, InputError, NotFoundError
from sketchspace.imaging.sources import file_bytes
from sketchspace.library.disks import Disks, why_offline
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.photos import Entry
from sketchspace.store.work.boards import StoredPin
from sketchspace.store.work.library import Library

_GONE = "no longer there"


@dataclass(frozen=True)
class Pin:
    """A photo on a board.

    Attributes:
        path: Its path, as results give it.
        id: The hash of its content.
        file: Its file.
        problem: Why its original cannot be had just now, if it cannot.
    """

    path: str
    id: str
    file: Path
    problem: str | None = None


def resolved(catalog: Catalog, pins: Sequence[StoredPin]) -> dict[Pin, StoredPin]:
    """A pin shows its own content wherever that is now, and else what that was edited into."""
    disks, edits, shown = Disks(catalog), dict[bytes, bytes](), dict[Pin, StoredPin]()
    with suppress(DamagedError), Library.reading(catalog.home) as library:
        edits = library.edits()
    for pin in pins:
        digest, file, problem = pin.digest, pin.file, None
        if copies := _present(catalog, digest, edits):
            # Of the copies at hand, its own file; or else one with its name, or in its folder.
            files = (catalog.folders.file(copy.path) for copy in copies)
            file = min(files, key=partial(_unlikeness, pin.file))
            digest = copies[0].digest
        if disks.offline_place(file):
            problem = why_offline(file)
        elif not (file.is_file() if copies else _holds(file, digest)):
            problem = _GONE
        shown.setdefault(Pin(catalog.folders.shown_file(file), digest.hex(), file, problem), pin)
    return shown


def original(pin: Pin) -> bytes:
    """The file's bytes, provided that it is still the photo that the board shows."""
    try:
        data = file_bytes(pin.file)
    except InputError as error:
        raise NotFoundError(f"Cannot read {pin.path}: {error}.") from None
    if digest_of(data).hex() != pin.id:
        raise NotFoundError(f"{pin.path} has changed; run sketchspace index again.")
    return data


def _unlikeness(own: Path, copy: Path) -> tuple[bool, ...]:
    return not is_at_hand(copy), copy.name != own.name, copy.parent != own.parent


def _present(catalog: Catalog, digest: bytes, edits: Mapping[bytes, bytes]) -> list[Entry]:
    tried = set()
    while digest not in tried:
        if copies := catalog.photos.with_id(digest.hex()):
            return copies
        tried.add(digest)
        digest = edits.get(digest, digest)
    return []


def _holds(file: Path, digest: bytes) -> bool:
    """A photo that has left the index may still be on the disk."""
    with suppress(InputError):
        return digest_of(file_bytes(file)) == digest
    return False
