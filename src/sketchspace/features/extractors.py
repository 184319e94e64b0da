"""The protocol that all features follow, and the extractors by name."""

from collections.abc import Sequence
from typing import Protocol

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features.hog import Hog
from sketchspace.features.shape import Shape
from sketchspace.imaging.photo import Photo


class Extractor(Protocol):
    """Sketches and photos to rows of one feature space.

    Stored models and indexes name the `version`. A change to the numbers needs a new one, and
    the old one must stay available.
    """

    name: str
    version: int

    @property
    def backbone(self) -> str | None:
        """The network's hub name or folder, if there is a network."""

    def photos(self, photos: Sequence[Photo]) -> Array:
        """A row a photo."""

    def sketches(self, sketches: Sequence[Array]) -> Array:
        """A row a sketch."""

    def poses(self, lines: Array) -> Array:
        """A row for each of `poses.adjusted`, and then a row for each one's mirror image."""


def make_extractor(name: str, backbone: str | None = None) -> Extractor:
    """The extractor of that name."""
    if name == "deep":
        from sketchspace.features.deep import Deep

        return Deep(backbone)
    if name not in ("shape", "hog"):
        raise InputError(f"There are no features named {name!r}; choose shape, hog or deep.")
    if backbone is not None:
        raise InputError("A backbone only applies to the deep features.")
    return Shape() if name == "shape" else Hog()


def identity(extractor: Extractor) -> str:
    """A key that differs whenever two extractors' rows may."""
    return f"{extractor.name}/{extractor.version}/{extractor.backbone or ''}"
