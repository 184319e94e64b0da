"""The model file: safetensors with JSON metadata. docs/formats.md describes it."""

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from sketchspace.common.types import Array
from sketchspace.errors import DamagedError, StorageError
from sketchspace.model.migrations import MIGRATIONS

FORMAT_VERSION = len(MIGRATIONS) + 1


def packed(header: dict[str, Any], arrays: dict[str, Array]) -> bytes:
    """A model file of the current version."""
    arrays = {name: _narrowest(array) for name, array in arrays.items()}
    header = {"version": FORMAT_VERSION, **header}
    header["crc32"] = _checksum(header, arrays)
    return safetensors.numpy.save(arrays, {"sketchspace": json.dumps(header)})


def unpacked(data: bytes, name: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header, as the current version has it, and the arrays. `name` is for messages."""
    try:
        size = int.from_bytes(data[:8], "little")
        header = json.loads(json.loads(data[8 : 8 + size])["__metadata__"]["sketchspace"])
        is_newer = header["version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise DamagedError(f"{name} is not a sketchspace model, or is damaged.") from None
    if is_newer:
        raise too_new(name)
    try:
        arrays = safetensors.numpy.load(data)
        if header.pop("crc32") != _checksum(header, arrays):
            raise ValueError
        arrays = {key: array.astype(np.float32, copy=False) for key, array in arrays.items()}
        for upgrade in MIGRATIONS[header["version"] - 1 :]:
            upgrade(header, arrays)
    except (SafetensorError, ValueError, KeyError, TypeError):
        raise damaged(name) from None
    return header, arrays


def is_model(path: Path) -> bool:
    """Whether the file is a model that passes its checksum, whichever release wrote it."""
    with suppress(SafetensorError, StorageError), safe_open(path, "numpy") as file:
        return "sketchspace" in (file.metadata() or {}) and bool(unpacked(path.read_bytes(), ""))
    return False


def too_new(name: str) -> StorageError:
    return StorageError(f"{name} was made by a newer version of sketchspace; upgrade to use it.")


def damaged(name: str) -> DamagedError:
    return DamagedError(f"{name} is a damaged model; restore it or train it again.")


def _narrowest(array: Array) -> Array:
    with np.errstate(over="ignore"):
        halves = np.asarray(array, np.float16, order="C")
    return halves if np.array_equal(halves, array) else np.asarray(array, np.float32, order="C")


def _checksum(header: dict[str, Any], arrays: dict[str, Array]) -> int:
    checksum = zlib.crc32(json.dumps(header).encode()) if header["version"] > 1 else 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), checksum)
    return checksum
