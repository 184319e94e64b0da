"""What a runtime must offer, and which one is used, in which precision."""

import os
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.networks.architecture import Architecture

INSTALL = 'run pip install ".[deep]" in the checkout'
PUBLISHED = "published"
"""A precision: float32, layer by layer as the makers run it. Slower, and alike everywhere."""

# Each runtime's module, and the packages that it needs. The first that is installed is used.
_RUNTIMES = {"pytorch": ("torch", "transformers")}


class Session(Protocol):
    """One tower of a network, loaded."""

    def pictures(self, pixels: Array, layers: Sequence[int], to_end: bool) -> dict[str, Array]:
        """The arrays of `Encoder.pictures`, for scaled (pictures, height, width, 3) pixels."""

    def texts(self, ids: Array) -> dict[str, Array]:
        """The arrays of `Encoder.texts`, for (texts, length) token numbers."""


class Runtime(Protocol):
    """A module of this package."""

    def precisions(self) -> Sequence[str]:
        """Those that this machine has, quickest first."""

    def batch_size(self) -> int:
        """How many pictures are best taken at once."""

    def load(self, folder: Path, architecture: Architecture, text: bool, precision: str) -> Session:
        """It raises `OSError` or `ValueError` for files that it cannot use."""


def installed() -> str | None:
    """The name of the runtime, if there is one. This imports none."""
    return next((name for name, needs in _RUNTIMES.items() if all(map(find_spec, needs))), None)


def require_runtime() -> str:
    if (name := installed()) is None:
        raise InputError(f"Network features need the deep extra: {INSTALL}.")
    return name


def runtime() -> Runtime:
    return import_module(f"sketchspace.networks.{require_runtime()}")


def precision() -> str:
    """SKETCHSPACE_PRECISION if this machine has it, and otherwise its quickest."""
    chosen, offered = os.environ.get("SKETCHSPACE_PRECISION"), runtime().precisions()
    if chosen not in (None, "", "float32", "bfloat16"):
        raise InputError(f"SKETCHSPACE_PRECISION is float32 or bfloat16, not {chosen}.")
    return chosen if chosen and chosen in offered else offered[0]
