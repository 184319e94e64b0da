"""The model file: safetensors with JSON metadata. docs/formats.md describes it."""

import json
import zlib
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from sketchspace.common.types import Array
from sketchspace.errors import DamagedError, InputError, StorageError
from sketchspace.features.extractors import Extractor, make_extractor
from sketchspace.model.projection import Projection

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Embedder:
    """A model's inside: features, projection, and facts about its training."""

    extractor: Extractor
    projection: Projection
    training: dict[str, Any]


def to_bytes(embedder: Embedder) -> bytes:
    """Serialise a model."""
    extractor, projection = embedder.extractor, embedder.projection
    values = {field.name: getattr(projection, field.name) for field in fields(projection)}
    if projection.photo_weights is projection.sketch_weights:
        del values["photo_weights"]
    arrays = {
        name: np.ascontiguousarray(value, np.float32)
        for name, value in values.items()
        if isinstance(value, np.ndarray)
    }
    header = {
        "version": FORMAT_VERSION,
        "features": extractor.name,
        "features_version": extractor.version,
        "backbone": extractor.backbone,
        "scalars": {name: v for name, v in values.items() if isinstance(v, int | float)},
        "training": embedder.training,
        "crc32": _checksum(arrays),
    }
    return safetensors.numpy.save(arrays, {"sketchspace": json.dumps(header)})


def from_bytes(data: bytes, name: str) -> Embedder:
    """Read a model; `name` is what to call it in a message."""
    try:
        size = int.from_bytes(data[:8], "little")
        header = json.loads(json.loads(data[8 : 8 + size])["__metadata__"]["sketchspace"])
        is_newer = header["version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise DamagedError(f"{name} is not a sketchspace model, or is damaged.") from None
    too_new = StorageError(f"{name} was made by a newer version of sketchspace; upgrade to use it.")
    if is_newer:
        raise too_new
    try:
        extractor = make_extractor(header["features"], header["backbone"])
        if header["features_version"] != extractor.version:
            raise too_new
        arrays: dict[str, Any] = safetensors.numpy.load(data)
        if _checksum(arrays) != header["crc32"]:
            raise ValueError
        arrays.setdefault("photo_weights", arrays["sketch_weights"])
        return Embedder(extractor, Projection(**arrays, **header["scalars"]), header["training"])
    except InputError:
        raise too_new from None
    except (SafetensorError, ValueError, KeyError, TypeError):
        raise DamagedError(f"{name} is a damaged model; restore it or train it again.") from None


def _checksum(arrays: dict[str, Array]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), checksum)
    return checksum
