"""Locating, downloading and checking a network's pinned weights."""

import errno
import hashlib
import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sketchspace.common.files import cache_folder, write_atomically
from sketchspace.common.work import download_displays
from sketchspace.errors import CancelledError, DownloadError, InputError, StorageError

DINOV2 = "facebook/dinov2-small"
SIGLIP2 = "google/siglip2-base-patch16-224"
OWLVIT = "google/owlvit-base-patch32"
# The hub's revision and the hash of its weights, so that a change on the hub changes nothing here.
_PINNED = {
    DINOV2: ("ed25f3a31f01632728cabb09d1542f84ab7b0056", "ae1e99fcefd534ed"),
    SIGLIP2: ("75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2", "612923381c76ec5a"),
    OWLVIT: ("cbc355fb364588351c5d51c7f74465e8e7ec6f72", "4dbe0399f0b7d7c8"),
}
DOWNLOADS = {DINOV2: "90 MB", SIGLIP2: "1.5 GB", OWLVIT: "610 MB"}
_TOKENIZERS = "tokenizer.json", "vocab.json"
_FILES = ["config.json", "*.safetensors", "*.safetensors.index.json", *_TOKENIZERS]
_FULL_DISK = re.compile("No space left|not enough space|quota exceeded", re.IGNORECASE)

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Backbone:
    """A hub name and revision, or a folder, and a hash of the weights.

    Version 1 of the model file recorded only the name.
    """

    name: str
    revision: str | None = None
    weights: str | None = None

    @classmethod
    def named(cls, name: str) -> "Backbone":
        """The network that a user means today."""
        if Path(name).is_dir():
            return cls(str(Path(name).resolve())).at_present()
        return cls.recorded(name).at_present()

    @classmethod
    def recorded(
        cls, name: str, revision: str | None = None, weights: str | None = None
    ) -> "Backbone":
        """The network that a stored model means."""
        return cls(name, revision, weights) if weights else cls(name, *_PINNED.get(name, ()))

    def at_present(self) -> "Backbone":
        """With the weights that are there now. A revision on the hub never changes."""
        if self.revision is not None:
            return self
        folder = self._located()
        revision = None if Path(self.name).is_absolute() else folder.name
        return replace(self, revision=revision, weights=self._hash(folder))

    def folder(self, tokenizer: bool = False) -> Path:
        """Where the files are, after downloading them if need be and checking the weights."""
        folder = self._located(tokenizer)
        if self.weights in (None, self._hash(folder)):
            return folder
        remedy = ": put the old ones back, or run sketchspace index or train again"
        if self.revision is not None:  # Deleting its files would only link the same blobs again.
            log.warning("The weights in %s are damaged.", folder)
            if self.weights == self._hash(folder := self._downloaded(afresh=True)):
                return folder
            remedy = ", even after downloading them again"
        raise StorageError(
            f"The weights in {folder} are not the ones that the model learned with{remedy}."
        )

    @property
    def is_at_hand(self) -> bool:
        return self._local() is not None

    def _local(self, tokenizer: bool = False) -> Path | None:
        if Path(self.name).is_absolute():
            return Path(self.name)
        with suppress(OSError, ValueError), _without_progress_bars():
            folder = self._fetched(local_files_only=True)
            has_weights = (folder / "config.json").exists() and any(folder.glob("*.safetensors"))
            if has_weights and (not tokenizer or any((folder / n).exists() for n in _TOKENIZERS)):
                return folder
        return None

    def _fetched(self, **options: Any) -> Path:
        from huggingface_hub import constants, snapshot_download

        constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported the hub first.
        # Public weights need no saved login, which would tell the hub who is asking.
        token = os.environ.get("HF_TOKEN") or (False if self.name in _PINNED else None)
        options |= {"revision": self.revision, "allow_patterns": _FILES, "token": token}
        return Path(snapshot_download(self.name, **options))

    def _located(self, tokenizer: bool = False) -> Path:
        return self._local(tokenizer) or self._downloaded(afresh=False)

    def _downloaded(self, afresh: bool) -> Path:
        size = f" ({DOWNLOADS[self.name]})" if self.name in DOWNLOADS else ""
        log.info("Downloading %s%s from huggingface.co, once.", self.name, size)
        bar = _bar(f"Downloading {self.name}, MB") if download_displays else None
        try:
            return self._fetched(force_download=afresh, tqdm_class=bar)
        except CancelledError:
            raise
        except Exception as error:  # The hub's client and its HTTP library share no base class.
            raise DownloadError(
                f"Cannot download the network {self.name}{size} from huggingface.co{_cause(error)}."
            ) from None

    def _hash(self, folder: Path) -> str:
        if not any(folder.glob("*.safetensors")):
            raise InputError(f"Cannot load the backbone {self.name}: it has no safetensors file.")
        return weights_hash(folder)


def weights_hash(folder: Path) -> str:
    digests = [_file_digest(file) for file in sorted(folder.glob("*.safetensors"))]
    joined = "".join(digests)
    return (joined if len(digests) == 1 else hashlib.sha256(joined.encode()).hexdigest())[:16]


def _cause(error: BaseException) -> str:
    """The hub's downloader in Rust gives the system's error only as text."""
    from huggingface_hub import constants

    number, cache = getattr(error, "errno", None), constants.HF_HUB_CACHE
    if number in (errno.ENOSPC, errno.EDQUOT) or _FULL_DISK.search(str(error)):
        return f": the disk is full. Make room in {cache}, or set HF_HOME to another folder"
    if number in (errno.EACCES, errno.EROFS) and getattr(error, "filename", None):
        return f": {cache} cannot be written. Set HF_HOME to another folder"
    return f" ({type(error).__name__}): check the name and the connection, and try again"


def _bar(task: str) -> type:
    """A stand-in for the hub's progress bars. Its threads count bytes on several of them."""
    from huggingface_hub.utils import tqdm

    turn, shown = threading.Lock(), [-1]

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})
            self._counts_bytes = options.get("unit") == "B"

        def update(self, n: float | None = 1) -> None:
            with turn:
                self.n += n or 0
                total = int(self.total or 0) // 10**6 * self._counts_bytes
                if total and (done := min(int(self.n) // 10**6, total)) > shown[0]:
                    shown[0] = done
                    for display in download_displays:
                        display(task, done, total)

    return Bar


@contextmanager
def _without_progress_bars() -> Iterator[None]:
    """The hub's own switch is a context manager only in its later releases."""
    from huggingface_hub import utils

    were_shown = not utils.are_progress_bars_disabled()
    if were_shown:
        utils.disable_progress_bars()
    try:
        yield
    finally:
        if were_shown:
            utils.enable_progress_bars()


def _file_digest(file: Path) -> str:
    """A file's SHA-256. That takes seconds, so it is remembered until the file is written to."""
    status = file.stat()
    stamp = repr((str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    note = cache_folder() / "weights" / hashlib.sha256(stamp.encode()).hexdigest()[:32]
    with suppress(OSError):
        return note.read_text()
    with file.open("rb") as weights:
        digest = hashlib.file_digest(weights, "sha256").hexdigest()
    with suppress(StorageError):
        write_atomically(note, digest.encode())
    return digest
