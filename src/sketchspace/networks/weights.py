"""Locating, downloading and checking a network's pinned weights."""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sketchspace.common.files import cache_folder, write_atomically
from sketchspace.errors import DownloadError, InputError, StorageError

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
        if self.weights not in (None, self._hash(folder)):
            remedy = "delete them, to download them again"
            if self.revision is None:
                remedy = "put the old ones back, or run sketchspace index or train again"
            raise StorageError(
                f"The weights in {folder} are not the ones that the model learned with: {remedy}."
            )
        return folder

    @property
    def is_at_hand(self) -> bool:
        return self._local() is not None

    def _local(self, tokenizer: bool = False) -> Path | None:
        if Path(self.name).is_absolute():
            return Path(self.name)
        with suppress(OSError, ValueError), _without_progress_bars():
            folder = self._fetched(offline=True)
            has_weights = (folder / "config.json").exists() and any(folder.glob("*.safetensors"))
            if has_weights and (not tokenizer or any((folder / n).exists() for n in _TOKENIZERS)):
                return folder
        return None

    def _fetched(self, offline: bool) -> Path:
        from huggingface_hub import constants, snapshot_download

        constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported the hub first.
        # Public weights need no saved login, which would tell the hub who is asking.
        token = os.environ.get("HF_TOKEN") or (False if self.name in _PINNED else None)
        options = {"revision": self.revision, "allow_patterns": _FILES, "token": token}
        return Path(snapshot_download(self.name, local_files_only=offline, **options))

    def _located(self, tokenizer: bool = False) -> Path:
        if folder := self._local(tokenizer):
            return folder
        size = f" ({DOWNLOADS[self.name]})" if self.name in DOWNLOADS else ""
        log.info("Downloading %s%s from huggingface.co, once.", self.name, size)
        try:
            return self._fetched(offline=False)
        except Exception as error:  # The hub's client and its HTTP library share no base class.
            raise DownloadError(
                f"Cannot download the network {self.name} from huggingface.co "
                f"({type(error).__name__}): check the name and the connection, and try again."
            ) from None

    def _hash(self, folder: Path) -> str:
        if not any(folder.glob("*.safetensors")):
            raise InputError(f"Cannot load the backbone {self.name}: it has no safetensors file.")
        return weights_hash(folder)


def weights_hash(folder: Path) -> str:
    digests = [_file_digest(file) for file in sorted(folder.glob("*.safetensors"))]
    joined = "".join(digests)
    return (joined if len(digests) == 1 else hashlib.sha256(joined.encode()).hexdigest())[:16]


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
