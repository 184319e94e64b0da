"""Writing files so that a crash or a full disk leaves the old ones in place."""

import hashlib
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchspace.errors import InputError, StorageError

DRAFT = re.compile(r"\.[0-9a-f]{12}(\.\w+)?\.partial")
"""The name of something unfinished. It keeps the suffix of what it will become."""


def digest_of(data: bytes) -> bytes:
    """What identifies a photo, whatever its name."""
    return hashlib.sha256(data).digest()[:16]


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """A draft for the block to write, which then replaces `path` in one step.

    Whoever may not read the folder may not read the file either, wherever it is later moved. A
    `private` one is closed to others even in a folder that is open.
    """
    draft = _draft_of(path)
    try:
        make_folder(path.parent)
        try:
            draft.touch(mode_within(path.parent, private=private))
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
            _sync_folder(path.parent)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_atomically(path: Path, data: bytes | memoryview, *, private: bool = False) -> None:
    """Replace `path` with `data` in one step."""
    with replacing(path, private=private) as draft:
        draft.write_bytes(data)


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Fill a new or empty folder with all of the files, or with none."""
    with filling(folder) as draft:
        for name, data in files:
            write_atomically(draft / name, data)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A draft for the block to make and fill, whose entries then move to a new or empty folder."""
    existed = folder.exists()
    if existed and not (folder.is_dir() and all(DRAFT.fullmatch(f.name) for f in folder.iterdir())):
        raise InputError(f"{folder} is in use; choose a new or empty folder.")
    # The folder may be a mount point or the current one, so the draft lies in it, not beside it.
    draft, moved = _draft_of(folder / "files"), []
    try:
        for leftover in folder.glob(".*.partial"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield draft
        for entry in sorted(draft.iterdir(), key=Path.is_file):  # A table follows what it lists.
            moved.append(entry.replace(folder / entry.name))
        draft.rmdir()
        _sync_folder(folder)
        _sync_folder(folder.absolute().parent)
    except BaseException as error:
        for entry in (draft, *moved):
            shutil.rmtree(entry, ignore_errors=True)
        if not existed:
            with suppress(OSError):
                folder.rmdir()
        cause = error.__context__ if isinstance(error, StorageError) else error
        if isinstance(cause, OSError):
            raise _cannot_write(folder, cause) from None
        raise


def cache_folder() -> Path:
    """Where downloads and network features are kept. Everything in it can be made again."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("SKETCHSPACE_CACHE") or user_cache_path("sketchspace"))
    with suppress(OSError):  # Without a cache, work is only slower.
        make_private(folder, re.compile("blocks|datasets|features|graphs|hub|outputs|weights"))
    return folder


def make_folder(folder: Path, *, private: bool = False) -> None:
    """Make it if need be, no more open than the folder that it lies in."""
    if not folder.is_dir():
        make_folder(folder.parent)
        mode = mode_within(folder.parent, private=private)
        folder.mkdir(mode | (mode & 0o444) >> 2, exist_ok=True)


def mode_within(folder: Path, *, private: bool = False) -> int:
    """The permissions for a new file there."""
    mode = folder.stat().st_mode
    if private and mode & 0o007:
        return 0o600
    return 0o600 | 0o060 * bool(mode & 0o070) | 0o006 * bool(mode & 0o007)


def make_private(folder: Path, ours: re.Pattern[str]) -> None:
    """Make a folder for its owner alone, or close one that is open to everybody.

    Its group keeps its access if that was plainly given: the folder is closed to others already,
    is setgid, has an access list, or has another group than its owner's. A folder that also holds
    what is not `ours` stays as it is, and only our entries are closed.
    """
    folder.mkdir(0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if sys.platform == "win32" or not status.st_mode & 0o007 or status.st_uid != os.geteuid():
        return
    has_acl = sys.platform == "linux" and "system.posix_acl_access" in _attributes(folder)
    is_shared = status.st_mode & stat.S_ISGID or status.st_gid != os.getegid() or has_acl
    entries = list(folder.iterdir())
    own = [entry for entry in entries if ours.fullmatch(entry.name) or DRAFT.fullmatch(entry.name)]
    within = (inner for entry in own if not entry.is_symlink() for inner in entry.rglob("*"))
    for path in (*within, *own, *[folder] * (own == entries)):
        with suppress(OSError):  # Some file systems have no permissions.
            if not path.is_symlink():
                path.chmod(path.stat().st_mode & ~(0o007 if is_shared else 0o077))


def _attributes(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listxattr(folder)
    return []


def _draft_of(path: Path) -> Path:
    suffix = path.suffix if re.fullmatch(r"\.\w{1,16}", path.suffix) else ""
    return path.with_name(f".{secrets.token_hex(6)}{suffix}.partial")


def _sync_folder(folder: Path) -> None:
    """Make a rename last through a power cut. Windows and some network drives cannot."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _cannot_write(path: Path, error: OSError) -> StorageError:
    return StorageError(f"Cannot write {path}: {str(error.strerror).lower()}.")
