"""The public face of a model."""

import os
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array, PathLike
from sketchspace.errors import InputError, StorageError
from sketchspace.imaging.limits import check_file
from sketchspace.imaging.sources import PictureSource, SketchSource, load_photo, load_sketch, naming
from sketchspace.model.storage import Embedder, from_bytes, to_bytes


class Model:
    """Embeds sketches and photos in one space. Get one from `train` or `Model.load`."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """Read a model file."""
        try:
            check_file(Path(path))
            return cls(from_bytes(Path(path).read_bytes(), os.fspath(path)))
        except OSError as error:
            reason = str(error.strerror).lower()
            raise StorageError(f"Cannot read the model {path}: {reason}.") from None
        except InputError as error:
            raise StorageError(f"{path} is not a sketchspace model: {error}.") from None

    def save(self, path: PathLike) -> None:
        """Write the model; an existing file is replaced in one step."""
        write_atomically(Path(path), to_bytes(self._embedder))

    @property
    def info(self) -> dict[str, Any]:
        """`features`, `dimensions`, `method`, `pairs` and, after tuning, `settings` and `cv`."""
        return deepcopy(summary(self._embedder))

    def embed_sketches(self, sketches: Iterable[SketchSource]) -> Array:
        """A row a sketch. Its dot product with a row of `embed_photos` is their similarity."""
        rows = []
        for source in sketches:
            with naming(source):
                lines = load_sketch(source)
            rows.append(self._embedder.extractor.sketches([lines])[0])
        return self._embedder.projection.sketches(np.array(rows)) if rows else self._no_rows()

    def embed_photos(self, photos: Iterable[PictureSource]) -> Array:
        """A row a photo."""
        rows = []
        for source in photos:
            with naming(source):
                photo = load_photo(source)
            rows.append(self._embedder.extractor.photos([photo])[0])
        return self._embedder.projection.photos(np.array(rows)) if rows else self._no_rows()

    def _no_rows(self) -> Array:
        return np.empty((0, self.info["dimensions"]), np.float32)

    def __repr__(self) -> str:
        return "<Model: {method} on {features}, {pairs} pairs>".format(**self.info)


def embedder_of(model: Model | PathLike) -> Embedder:
    """The inside of a model or of a model file."""
    return (model if isinstance(model, Model) else Model.load(model))._embedder


def summary(embedder: Embedder) -> dict[str, Any]:
    """What `Model.info` shows."""
    dimensions = embedder.projection.sketch_weights.shape[1]
    return {"features": embedder.extractor.name, "dimensions": dimensions, **embedder.training}
