"""A user's own encoder as an extractor. A file holds only its name and version, never its code."""

import inspect
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from typing import Any, Protocol

import cv2
import numpy as np
from PIL import Image

from sketchspace.common.arguments import as_count
from sketchspace.common.arrays import unit_rows
from sketchspace.common.importing import imported
from sketchspace.common.types import Array
from sketchspace.errors import ArgumentError, InputError
from sketchspace.features import colour
from sketchspace.features.blocks import BOX, COLOUR, STYLE, Block, Rows
from sketchspace.features.cache import cached
from sketchspace.features.extractor import Extractor
from sketchspace.features.poses import mirrored
from sketchspace.imaging.boxes import WHOLE
from sketchspace.imaging.photo.backdrop import Photo, normalise_photo
from sketchspace.imaging.raster import fit_within, flatten
from sketchspace.imaging.sources import PictureSource, photo_pixels
from sketchspace.imaging.synthetic.pseudo import pseudo_sketches

PREFIX = "own:"
"""Before a stored name, so that it is never taken for one of ours."""
ENTRY_POINTS, VARIABLE = "sketchspace.features", "SKETCHSPACE_FEATURES"

_EMBEDDING = "embedding"
_PHOTO_SIDE = 512

_offered: ContextVar["Own | None"] = ContextVar("offered", default=None)
# A server searches from several threads, and the user's code may not be ready for that.
_turn = threading.RLock()


class Encoder(Protocol):
    """Your own way of describing pictures. Any object with these four members is one.

    Both functions give a row of numbers for each image, and all rows are equally wide. Only a row's
    direction counts.

    Attributes:
        name: What models, indexes and tables call it: letters, digits and `._/+-`.
        version: A whole number. Raise it whenever the rows change, as with new weights, since
            they are cached and indexed under the name and version.
    """

    name: str
    version: int

    def photos(self, images: list[Image.Image]) -> Array:
        """Describe whole photos: upright, in RGB, and 512 pixels a side at most."""

    def sketches(self, images: list[Image.Image]) -> Array:
        """Describe sketches: black lines centred on white, in RGB, and 256 pixels square."""


@dataclass(frozen=True)
class Own(Extractor):
    """Without its `encoder`, it looks for that only when a picture is to be described."""

    blocks = (BOX, Block(_EMBEDDING), colour.BLOCK)
    is_portable = False

    name: str = PREFIX  # type: ignore[misc]
    version: int = 0  # type: ignore[misc]
    encoder: Any = field(default=None, compare=False, repr=False)
    widths: set[int] = field(default_factory=set, compare=False, repr=False)

    @classmethod
    def of(cls, given: Any) -> "Own":
        """From an encoder, its class, its `module:Name` or its entry point."""
        try:
            found = imported(given) if isinstance(given, str) else given
            # Once the backport of `metadata` is imported, entry points are of its class.
            found = found.load() if type(found).__name__ == "EntryPoint" else found
            encoder = found() if isinstance(found, type) else found
        except Exception as error:  # It is the user's own code.
            name = getattr(given, "name", given)
            raise InputError(f"Cannot load {name}: {type(error).__name__}: {error}") from error
        if not all(hasattr(encoder, n) for n in ("name", "version", "photos", "sketches")):
            raise ArgumentError(
                "The features must be a name, or an encoder with a name, a version, photos and "
                f"sketches; not {type(encoder).__name__}."
            )
        if not (isinstance(encoder.name, str) and re.fullmatch(r"[\w./+-]{1,100}", encoder.name)):
            raise InputError(
                f"An encoder's name is letters, digits and ._/+-, not {encoder.name!r}."
            )
        version = as_count(encoder.version, "An encoder's version", least=0)
        return cls(name=PREFIX + encoder.name, version=version, encoder=encoder)

    @classmethod
    def registered(cls, name: str) -> "Own | None":
        """The encoder that an installed package offers under that name."""
        return next(map(cls.of, metadata.entry_points(group=ENTRY_POINTS, name=name)), None)

    @classmethod
    def stored(cls, name: str, version: int) -> "Own":
        """As a file names it, with the encoder that is on offer if it is that one."""
        named, offered = cls(name=name, version=version), _offered.get()
        return offered if offered and offered == named else named

    @property
    def title(self) -> str:
        return self.name.removeprefix(PREFIX)

    @cached_property
    def recipe(self) -> object:
        """An edit to its class is noticed even if its version stays."""
        with suppress(OSError, TypeError):
            return self, inspect.getsource(type(self._encoder))
        return self

    def read_photo(self, source: PictureSource) -> tuple[Array, Photo]:
        """Its pixels for the encoder, and its object for colours and pseudo-sketches."""
        pixels = photo_pixels(source, _PHOTO_SIDE)
        return fit_within(flatten(pixels), _PHOTO_SIDE), normalise_photo(pixels)

    def describe(
        self, photos: Sequence[tuple[Array, Photo]], known: Sequence[Rows] = ()
    ) -> list[Rows]:
        rows = self._encoded("photos", [rgb for rgb, _ in photos])
        return [
            {BOX.name: np.array([WHOLE], np.float32), _EMBEDDING: row[None]}
            | {COLOUR: colour.shares(photo.rgb, photo.mask)[None]}
            for row, (_, photo) in zip(rows, photos, strict=True)
        ]

    def sketches(self, sketches: Sequence[Array]) -> Rows:
        return {_EMBEDDING: self._encoded("sketches", list(map(_inked, sketches)))}

    def poses(self, sketches: Sequence[Array]) -> list[Rows]:
        both = self.sketches([side for lines in sketches for side in (lines, mirrored(lines))])
        return [{_EMBEDDING: rows} for rows in np.split(both[_EMBEDDING], len(sketches))]

    def pseudo_sketches(self, photo: tuple[Array, Photo], rng: np.random.Generator) -> Rows:
        return self.sketches(pseudo_sketches(photo[1], 1, rng)) | {STYLE.name: np.zeros(1)}

    @cached_property
    def _encoder(self) -> Any:
        if self.encoder is not None:
            return self.encoder
        found = Own.of(spec) if (spec := os.environ.get(VARIABLE)) else None
        found = found if found == self else Own.registered(self.title)
        if found and found == self:
            return found.encoder
        raise InputError(
            f"This needs version {self.version} of the encoder {self.title}. Give it as features= "
            "or --features module:Name, or install the package that registers it."
        )

    def _encoded(self, side: str, pictures: Sequence[Array]) -> Array:
        def compute(new: list[int]) -> list[Rows]:
            images = [Image.fromarray(pictures[n]) for n in new]
            return [{_EMBEDDING: row} for row in self._called(side, images)]

        with _turn:
            rows = [row[_EMBEDDING] for row in cached((self.recipe, side), pictures, compute)]
            if len(widths := self.widths | set(map(len, rows))) > 1:
                raise InputError(
                    f"The encoder {self.title} has given rows of {min(widths)} and {max(widths)} "
                    "numbers. All must be equally wide; if it has changed, raise its version."
                )
            self.widths.update(widths)
        return np.array(rows)

    def _called(self, side: str, images: list[Image.Image]) -> Array:
        function, count = getattr(self._encoder, side), len(images)
        what = f"{side}() of the encoder {self.title}"
        try:
            rows = np.asarray(function(images), np.float64)
        except Exception as error:  # It is the user's own code.
            raise InputError(f"{what} failed: {type(error).__name__}: {error}") from error
        if rows.ndim != 2 or len(rows) != count or not rows.size:
            raise InputError(f"{what} must give a row for each of {count}, not {rows.shape}.")
        if not np.isfinite(rows).all():
            raise InputError(f"{what} gave NaN or infinity.")
        # An index stores half precision, which would overflow or vanish at some scales.
        return unit_rows(rows).astype(np.float32)


@contextmanager
def offering(features: object) -> Iterator[None]:
    """A model that is read in this block gets the encoder of these features, if it names that."""
    token = _offered.set(features if isinstance(features, Own) else None)
    try:
        yield
    finally:
        _offered.reset(token)


def require_same(given: Extractor, used: Extractor, user: str) -> None:
    """Refuse features that the `user`, a model or an index, was not made with."""
    if given != used:
        raise InputError(
            f"{user} brings its own features, version {used.version} of {used.title}, and cannot "
            f"be used with version {given.version} of {given.title}."
        )


def _inked(lines: Array) -> Array:
    ink = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 1.0), alpha=3)
    return cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB)
