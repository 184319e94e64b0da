"""A bounded disk cache of network features, so that training again is quick."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import diskcache
import safetensors.numpy

from sketchspace.common.files import cache_folder
from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows

MOST_BYTES = 2**30

# An index stores its own blocks, and a query is rarely repeated, so most work only reads.
_filling = ContextVar("filling", default=False)


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    def fetch(self, mode: int, filename: str, value: object, read: bool) -> object:
        """Whatever the folder holds, nothing is unpickled."""
        return (
            b""
            if mode == diskcache.core.MODE_PICKLE
            else super().fetch(mode, filename, value, read)
        )


@contextmanager
def filling(wanted: bool = True) -> Iterator[None]:
    """Keep what is computed in this block."""
    token = _filling.set(wanted)
    try:
        yield
    finally:
        _filling.reset(token)


def cached(
    recipe: object, pictures: Sequence[Array], compute: Callable[[list[int]], Sequence[Rows]]
) -> list[Rows]:
    """Each picture's arrays. `compute` is given the positions of those that are not kept.

    `recipe` is all else that they rest on, the networks' precision included.
    """
    keys = [
        hashlib.sha256(repr((recipe, p.shape)).encode() + p.tobytes()).digest() for p in pictures
    ]
    found = {}
    # The library's errors share no base class, and without a cache the work is only slower.
    with suppress(Exception):
        if (cache_folder() / "blocks").exists():
            with _opened() as kept:
                for position, key in enumerate(keys):
                    if data := kept.get(key):
                        found[position] = safetensors.numpy.load(data)
    if missing := [position for position in range(len(keys)) if position not in found]:
        found |= dict(zip(missing, compute(missing), strict=True))
    if missing and _filling.get():
        with suppress(Exception), _opened() as kept:
            for position in missing:
                kept.set(keys[position], safetensors.numpy.save(found[position]))
    return [found[position] for position in range(len(keys))]


def _opened() -> diskcache.Cache:
    limits = {"size_limit": MOST_BYTES, "eviction_policy": "least-recently-used"}
    return diskcache.Cache(cache_folder() / "blocks", timeout=1, disk=_BytesOnly, **limits)
