"""Writing files so that a crash or a full disk leaves the old one in place."""

import os
import secrets
from pathlib import Path

from sketchspace.errors import StorageError


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    """Replace `path` with `data` in one step."""
    draft = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {str(error.strerror).lower()}.") from None


def cache_folder() -> Path:
    """Where downloads and network features are kept. Everything in it can be made again."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("SKETCHSPACE_CACHE") or user_cache_path("sketchspace"))
