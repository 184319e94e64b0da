"""Writing outputs without replacing a file of the user's.

Each output's name and content are hashed into a record. A file may be replaced only if it is in
that record, and so is just as sketchspace left it. A look-alike, an edited output and a link are
not. Losing a record loses nothing: the next run only asks for `--force`.
"""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sketchspace.common.files import cache_folder, make_folder, replacing
from sketchspace.errors import InputError

RECORD = ".sketchspace-outputs"


@dataclass(frozen=True)
class Outputs:
    """Writes the files that a user asked for.

    Args:
        force: Replace any file.
        folder: A folder of outputs. It holds their record, so that it can be moved. The record
            of single files is in the cache.
        recognises: Whether a file that is in no record is sketchspace's all the same.
        is_indexed: Whether a photo's id is in use. That makes even an output the user's.
    """

    force: bool = False
    folder: Path | None = None
    recognises: Callable[[Path], bool] = lambda path: False
    is_indexed: Callable[[str], bool] = lambda photo: False

    def adopt(self, paths: Iterable[Path]) -> None:
        """Record these files as outputs. Even with none, the folder has a record afterwards."""
        self._note(self._entry(path, _digest(path)) for path in paths if path.is_file())

    def may_replace(self, path: Path) -> bool:
        """Whether writing to `path` loses nothing of the user's, or is forced."""
        if path.is_symlink():  # Only the link would be replaced, never what it leads to.
            return self.force
        if not path.is_file():
            return not path.exists()
        if self.force or not path.stat().st_size:
            return True
        digest = _digest(path)
        is_ours = self._entry(path, digest) in self._recorded() or self.recognises(path)
        return is_ours and not self.is_indexed(digest[:16].hex())

    def check(self, path: Path, data: bytes | None = None) -> None:
        """Raise InputError unless `path` may be replaced, or holds `data` already.

        Call it before any long work. Writing checks again.
        """
        if self.may_replace(path) or (data is not None and _holds(path, data)):
            return
        if not (path.is_file() or path.is_symlink()):
            raise InputError(f"{path} is not a file, and cannot be replaced; choose another name.")
        raise InputError(
            f"{path} is there already, and is not known as an output of sketchspace that is "
            "unchanged and unindexed. Write elsewhere, or replace it with --force (force=True)."
        )

    def write(self, path: Path, data: bytes) -> None:
        """Write `data` in one step. Raises InputError as `check` does, or StorageError."""
        if self.may_replace(path) or not _holds(path, data):
            with self.replacing(path) as draft:
                draft.write_bytes(data)

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """The same, with a draft for the block to write."""
        self.check(path)
        with replacing(path) as draft:
            yield draft
            self.check(path)
            # Recorded first, so that a crash leaves the old file or the new one, and both known.
            self._note([self._entry(path, _digest(draft))])

    def _note(self, entries: Iterable[bytes]) -> None:
        with suppress(OSError):
            make_folder((file := self._record()).parent)
            with file.open("ab") as record:
                record.write(b"".join(entry + b"\n" for entry in entries))

    def _record(self) -> Path:
        return cache_folder() / "outputs" if self.folder is None else self.folder / RECORD

    def _recorded(self) -> bytes:
        with suppress(OSError):
            return self._record().read_bytes()
        return b""

    def _entry(self, path: Path, digest: bytes) -> bytes:
        name = (
            path.parent.resolve() / path.name
            if self.folder is None
            else path.relative_to(self.folder)
        )
        return hashlib.sha256(digest + os.fsencode(name.as_posix())).hexdigest()[:32].encode()


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _holds(path: Path, data: bytes) -> bool:
    return path.is_file() and _digest(path) == hashlib.sha256(data).digest()
