"""Writing files so that a crash or a full disk leaves the old ones in place."""

import hashlib
import os
import re
import secrets
import shutil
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
def replacing(path: Path) -> Iterator[Path]:
    """A draft for the block to write, which then replaces `path` in one step."""
    draft = _draft_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
            _sync_folder(path.parent)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from None


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    """Replace `path` with `data` in one step."""
    with replacing(path) as draft:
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

    return Path(os.environ.get("SKETCHSPACE_CACHE") or user_cache_path("sketchspace"))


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
