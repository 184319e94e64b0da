"""The interface of an inference runtime, and the choice of runtime and precision."""

import os
import shutil
from collections.abc import Collection, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple, Protocol

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.networks.architecture import Architecture

ANY, FLOATS = ("int8", "bfloat16", "float32"), ("bfloat16", "float32")
PUBLISHED = ("float32",)
"""The precisions that features allow. With only this one, the makers' own code runs if it can."""

# Each runtime's module, and the packages that it needs beyond the plain install.
_RUNTIMES = {"onnx": ("onnx_runtime", ()), "pytorch": ("pytorch", ("torch", "transformers"))}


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

    def load(self, tower: Architecture, precision: str) -> Session:
        """It raises `OSError` or `ValueError` for files that it cannot use."""


class Backend(NamedTuple):
    """A runtime and a precision. The choice changes the numbers by no more than rounding."""

    name: str
    precision: str

    @property
    def runtime(self) -> Runtime:
        return _module(self.name)


def way_for(allowed: Collection[str]) -> Backend:
    """As SKETCHSPACE_RUNTIME and SKETCHSPACE_PRECISION ask, where it can be; else the quickest."""
    name, precision = _setting("RUNTIME", _RUNTIMES), _setting("PRECISION", ANY)
    if name and not _is_installed(name):
        raise InputError('PyTorch needs the deep extra: run pip install ".[deep]" in the checkout.')
    wants_pytorch = allowed == PUBLISHED or precision == "bfloat16" or _has_gpu()
    name = name or ("pytorch" if wants_pytorch and _is_installed("pytorch") else "onnx")
    offered = [one for one in _module(name).precisions() if one in allowed]
    return Backend(name, precision if precision in offered else offered[-1 if precision else 0])


def _setting(name: str, choices: Collection[str]) -> str:
    if (chosen := os.environ.get(f"SKETCHSPACE_{name}", "")) and chosen not in choices:
        raise InputError(f"SKETCHSPACE_{name} is {' or '.join(choices)}, not {chosen}.")
    return chosen


def _module(name: str) -> Runtime:
    return import_module(f"sketchspace.networks.{_RUNTIMES[name][0]}")


def _is_installed(name: str) -> bool:
    return all(map(find_spec, _RUNTIMES[name][1]))


@cache
def _has_gpu() -> bool:
    """Importing PyTorch to ask takes seconds, so NVIDIA's driver is looked for first."""
    if not (shutil.which("nvidia-smi") and _is_installed("pytorch")):
        return False
    return bool(import_module("torch").cuda.is_available())
