"""A bounded disk cache of what networks made of pictures, so that training again is quick."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

import numpy as np

from sketchspace.common.files import cache_folder, write_atomically
from sketchspace.common.types import Array
from sketchspace.errors import StorageError

MOST_BYTES = 2**30
_WRITES_BETWEEN_TRIMS = 256

# An index stores its own features, and a query is rarely repeated, so most work only reads.
_filling = ContextVar("filling", default=False)
_writes = count()


@contextmanager
def filling(wanted: bool = True) -> Iterator[None]:
    """Keep what is computed in this block."""
    token = _filling.set(wanted)
    try:
        yield
    finally:
        _filling.reset(token)


def cached(
    recipe: object, pictures: Sequence[Array], compute: Callable[[list[Array]], Sequence[Array]]
) -> list[Array]:
    """`compute(pictures)`, run only on new ones. `recipe` is all else that the result rests on."""
    folder = cache_folder() / "features" / hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]
    files = [folder / f"{hashlib.sha256(p.tobytes()).hexdigest()[:32]}.npy" for p in pictures]
    rows = {}
    for position, file in enumerate(files):
        with suppress(OSError, ValueError, EOFError):
            rows[position] = np.load(file)
            os.utime(file)
    if missing := [position for position in range(len(files)) if position not in rows]:
        fresh = compute([pictures[position] for position in missing])
        for position, row in zip(missing, fresh, strict=True):
            rows[position] = row
            if _filling.get():
                _keep(files[position], row)
    return [rows[position] for position in range(len(files))]


def _keep(file: Path, row: Array) -> None:
    np.save(saved := io.BytesIO(), row)
    with suppress(StorageError):  # Without a cache the work is only slower.
        write_atomically(file, saved.getvalue())
    if next(_writes) % _WRITES_BETWEEN_TRIMS == 0:
        _trim()


def _trim() -> None:
    """Delete the entries that were used longest ago, until the rest fit in `MOST_BYTES`."""
    entries = []
    for file in (cache_folder() / "features").glob("*/*.npy"):
        with suppress(OSError):
            entries.append((file.stat(), file))
    total = 0
    for status, file in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += status.st_size
        if total > MOST_BYTES:
            with suppress(OSError):
                file.unlink()
