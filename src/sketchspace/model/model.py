"""A model: features, a projection, and what it learned from."""

import os
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from sketchspace.common.arguments import as_many, as_path
from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array, PathLike
from sketchspace.errors import InputError, StorageError
from sketchspace.features.backbone import Backbone
from sketchspace.features.extractor import Extractor
from sketchspace.features.registry import stored_extractor
from sketchspace.imaging.limits import check_file
from sketchspace.imaging.sources import PictureSource, SketchSource, naming, only_drawing
from sketchspace.model import storage
from sketchspace.model.cell_projection import CellProjection
from sketchspace.model.projection import Projection


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Embeds sketches and photos in one space. Get one from `train` or `Model.load`.

    The fields are internal. `seen` holds the `pair_key` of every pair that it learned from, or
    is None for a file of version 1, which did not record them.
    """

    extractor: Extractor
    projection: Projection
    training: dict[str, Any]
    seen: frozenset[str] | None = frozenset()

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        """Read a model file."""
        path = as_path(path, "The model")
        try:
            check_file(path)
            return from_bytes(path.read_bytes(), os.fspath(path))
        except OSError as error:
            reason = str(error.strerror).lower()
            raise StorageError(f"Cannot read the model {path}: {reason}.") from None
        except InputError as error:
            raise StorageError(f"{path} is not a sketchspace model: {error}.") from None

    def save(self, path: PathLike) -> None:
        """Write the model; an existing file is replaced in one step."""
        write_atomically(as_path(path, "The model's file"), to_bytes(self))

    @property
    def info(self) -> dict[str, Any]:
        """`features`, `dimensions`, `method`, `pairs` and, after tuning, `settings` and `cv`."""
        facts = {"features": self.extractor.name, "dimensions": self.projection.dimensions}
        return facts | deepcopy(self.training)

    def embed_sketches(self, sketches: Iterable[SketchSource]) -> Array:
        """A row a sketch. Its dot product with a row of `embed_photos` is their similarity."""
        rows = [
            self.extractor.sketches([read_sketch(self, source)])[0]
            for source in as_many(sketches, "sketches")
        ]
        return self.projection.sketches(np.array(rows)) if rows else self._no_rows()

    def embed_photos(self, photos: Iterable[PictureSource]) -> Array:
        """A row a photo, for its main object."""
        rows = []
        for source in as_many(photos, "photos"):
            with naming(source):
                photo = self.extractor.read_photo(source)
            rows.append(self.extractor.main_region(photo).features[0])
        return self.projection.photos(np.array(rows)) if rows else self._no_rows()

    def _no_rows(self) -> Array:
        return np.empty((0, self.projection.dimensions), np.float32)

    def __repr__(self) -> str:
        return "<Model: {method} on {features}, {pairs} pairs>".format(**self.info)


def given_model(
    model: Model | PathLike | None, features: str | None, backbone: str | None
) -> Model | None:
    """The model among a caller's options, if there is one."""
    if model is not None and (features or backbone):
        raise InputError("A model brings its own features; leave the features and backbone out.")
    return model if model is None or isinstance(model, Model) else Model.load(model)


def learned_alike(first: Model, second: Model) -> bool:
    """Whether two models came out of the same training, whatever an index has added since."""
    a, b = first.projection, second.projection
    same_weights = np.array_equal(a.learned_weights, b.learned_weights)
    return same_weights and first.training == second.training


def read_sketch(model: Model, source: SketchSource) -> Array:
    """The lines that a model sees in a sketch."""
    with naming(source):
        return model.extractor.read_sketch(only_drawing(source))


def to_bytes(model: Model) -> bytes:
    """Serialise a model."""
    extractor, projection = model.extractor, model.projection
    values = {field.name: getattr(projection, field.name) for field in fields(projection)}
    if projection.photo_weights is projection.sketch_weights:
        del values["photo_weights"]
    header = {
        "features": extractor.name,
        "features_version": extractor.version,
        "backbone": extractor.backbone and asdict(extractor.backbone),
        "scalars": {name: v for name, v in values.items() if isinstance(v, int | float)},
        "training": model.training,
        "seen": None if model.seen is None else sorted(model.seen),
    }
    return storage.packed(header, {n: v for n, v in values.items() if isinstance(v, np.ndarray)})


def from_bytes(data: bytes, name: str) -> Model:
    """Read a model; `name` is what to call it in a message."""
    header, arrays = storage.unpacked(data, name)
    try:
        backbone = header["backbone"] and Backbone.recorded(**header["backbone"])
        extractor = stored_extractor(header["features"], header["features_version"], backbone)
        if extractor is None:
            raise storage.too_new(name)
        arrays.setdefault("photo_weights", arrays["sketch_weights"])
        kind = CellProjection if "frame_mean" in arrays else Projection
        projection = kind(**(arrays | header["scalars"]))
        seen = None if header["seen"] is None else frozenset(header["seen"])
        return Model(extractor, projection, header["training"], seen)
    except (KeyError, TypeError):
        raise storage.damaged(name) from None
