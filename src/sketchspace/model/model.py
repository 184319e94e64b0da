"""`Model`: a feature extractor and its projection, with loading and saving."""

import os
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import astuple, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from sketchspace.common.arguments import as_many, as_path
from sketchspace.common.files import digest_of
from sketchspace.common.outputs import Outputs
from sketchspace.common.types import Array, PathLike
from sketchspace.errors import InputError, StorageError
from sketchspace.features.blocks import stacked
from sketchspace.features.extractor import Extractor
from sketchspace.features.own import Own, require_same
from sketchspace.features.registry import Features, own_extractor, stored_extractor
from sketchspace.imaging.io.limits import check_file
from sketchspace.imaging.sources import PictureSource, SketchSource, lines_of, naming, only_drawing
from sketchspace.model import storage
from sketchspace.model.projection import PoseRule, Projection
from sketchspace.model.steps import STEPS, STORED_NAMES
from sketchspace.model.steps.scaling import Join


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Embeds sketches and photos in one space. Get one from `train` or `Model.load`."""

    extractor: Extractor
    projection: Projection
    training: dict[str, Any]
    # The `pair_key` of every training pair, or None for a file of version 1.
    seen: frozenset[str] | None = frozenset()

    @classmethod
    def load(cls, path: PathLike, features: Features | None = None) -> "Model":
        """Read a model file.

        Args:
            path: A file that `save` or `sketchspace train` wrote, in any release so far.
            features: Your own encoder, if the model was trained with one.

        Returns:
            The model.

        Raises:
            StorageError: The file is unreadable, damaged, no model, or from a newer release.
            InputError: It was trained with other features.
        """
        path = as_path(path, "The model")
        try:
            check_file(path)
            model = from_bytes(path.read_bytes(), os.fspath(path))
        except OSError as error:
            reason = str(error.strerror).lower()
            raise StorageError(f"Cannot read the model {path}: {reason}.") from None
        except InputError as error:
            raise StorageError(f"{path} is not a sketchspace model: {error}.") from None
        return model if features is None else _with_encoder(model, features)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model in one step, over any earlier model there.

        Raises InputError if `path` is some other file, unless `force`.
        """
        outputs = Outputs(force, recognises=storage.is_model)
        outputs.write(as_path(path, "The model's file"), to_bytes(self))

    @property
    def info(self) -> dict[str, Any]:
        """`features`, `dimensions`, `method`, `pairs` and, after tuning, `settings` and `cv`."""
        facts = {"features": self.extractor.title, "dimensions": self.projection.dimensions}
        return facts | deepcopy(self.training)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that it has learned. Vectors can be compared only if theirs are equal."""
        return digest_of(to_bytes(self)).hex()

    def embed_sketches(self, sketches: Iterable[SketchSource]) -> Array:
        """Embed sketches. A row's dot product with one of `embed_photos` is their similarity.

        Args:
            sketches: Each is a path, a file's bytes, a Pillow image, an array, or strokes as
                `[[xs, ys], ...]`.

        Returns:
            A float32 array of shape (sketches, `info["dimensions"]`).

        Raises:
            InputError: A sketch is unreadable or blank.
        """
        rows = [
            self.extractor.sketches([read_sketch(source)])
            for source in as_many(sketches, "sketches")
        ]
        return self.projection.sketches(stacked(rows)) if rows else self._no_rows()

    def embed_photos(self, photos: Iterable[PictureSource]) -> Array:
        """Embed the main object of each photo.

        Args:
            photos: Each is a path, a file's bytes, a Pillow image or an array.

        Returns:
            A float32 array of shape (photos, `info["dimensions"]`).

        Raises:
            InputError: A photo is unreadable.
        """
        rows = []
        for source in as_many(photos, "photos"):
            with naming(source):
                photo = self.extractor.read_photo(source)
            rows.append(self.extractor.main_region(photo))
        return self.projection.photos(stacked(rows)) if rows else self._no_rows()

    def _no_rows(self) -> Array:
        return np.empty((0, self.projection.dimensions), np.float32)

    def __repr__(self) -> str:
        return "<Model: {method} on {features}, {pairs} pairs>".format(**self.info)


def given_model(
    model: Model | PathLike | None, features: Features | None, backbone: str | None
) -> Model | None:
    """The model among a caller's options, if there is one."""
    if model is None:
        return None
    if backbone:
        raise InputError("A model brings its own features; leave the backbone out.")
    model = model if isinstance(model, Model) else Model.load(model)
    return _with_encoder(model, features) if features else model


def _with_encoder(model: Model, features: Features) -> Model:
    if not (own := own_extractor(features)):
        raise InputError("A model brings its own features; name only an encoder of your own.")
    require_same(own, model.extractor, "The model")
    return replace(model, extractor=_held_to(own, model.projection))


def _held_to(extractor: Extractor, projection: Projection) -> Extractor:
    """A user's encoder must give rows as wide as those that the projection learned from."""
    if not isinstance(extractor, Own):
        return extractor
    return replace(extractor, widths={s.width(0) for s in projection.steps if isinstance(s, Join)})


def learned_alike(first: Model, second: Model) -> bool:
    """Whether two models came out of the same training, whatever an index has added since."""
    a, b = (
        next(weights for step in model.projection.steps if (weights := step.learned()) is not None)
        for model in (first, second)
    )
    return np.array_equal(a, b) and first.training == second.training


def read_sketch(source: SketchSource) -> Array:
    """The lines that every model sees in a sketch."""
    with naming(source):
        return lines_of(only_drawing(source))


def to_bytes(model: Model) -> bytes:
    """Serialise a model."""
    steps, arrays = [], {}
    for number, step in enumerate(model.projection.steps):
        steps.append({"step": STORED_NAMES[type(step)]})
        for name in (field.name for field in fields(step)):
            if isinstance(value := getattr(step, name), np.ndarray | np.generic):
                arrays[f"{number}.{name}"] = np.asarray(value)
            else:
                steps[-1][name] = value
    header = {
        "features": model.extractor.name,
        "features_version": model.extractor.version,
        "networks": list(map(astuple, model.extractor.networks)),
        "stage": model.extractor.stage,
        "steps": steps,
        "bits": model.projection.bits,
        "pose_rule": model.projection.pose_rule,
        "training": model.training,
        "seen": None if model.seen is None else sorted(model.seen),
    }
    return storage.packed(header, arrays)


def from_bytes(data: bytes, name: str) -> Model:
    """Read a model; `name` is what to call it in a message."""
    header, arrays = storage.unpacked(data, name)
    try:
        steps = header["steps"]
        extractor = stored_extractor(
            header["features"], header["features_version"], header["networks"]
        )
        if extractor is None or any(step["step"] not in STEPS for step in steps):
            raise storage.too_new(name)
        for key, array in arrays.items():
            number, field = key.split(".")
            steps[int(number)][field] = array
        made = tuple(STEPS[step.pop("step")](**step) for step in steps)
        projection = Projection(made, PoseRule(*header["pose_rule"]), header["bits"])
        seen = None if header["seen"] is None else frozenset(header["seen"])
        extractor = _held_to(extractor.up_to(header["stage"]), projection)
        return Model(extractor, projection, header["training"], seen)
    except (KeyError, TypeError):
        raise storage.damaged(name) from None
