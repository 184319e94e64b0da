"""Stacks: copies, resized exports, bursts, and RAW files with their JPEGs, as one result."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging import likeness
from sketchspace.imaging.raw import RAW_SUFFIXES
from sketchspace.store.details import Look
from sketchspace.store.thumbnails import read_thumbnails

_BURST = np.timedelta64(2, "s")
_MOST_OUT_OF_SHAPE = 0.02
_MINIATURES_KEPT = 8192
_RAW = tuple(map(os.fsencode, RAW_SUFFIXES))


class Stacks:
    """A stack is worked out when one of its photos is first found, and then kept."""

    def __init__(self, folder: Path, looks: list[Look]) -> None:
        self._looks, self._rows = looks, {look.path: row for row, look in enumerate(looks)}
        self._signatures = np.array([look.signature or 0 for look in looks], np.uint64)
        self._shapes = np.log([(look.width or 1) / (look.height or 1) for look in looks])
        self._times = np.array([look.taken for look in looks], "datetime64[s]")
        self._alike: dict[bytes, list[int]] = {}
        for row, look in enumerate(looks):
            for key in (look.digest, _stem(look)):
                self._alike.setdefault(key, []).append(row)
        self._stacks: dict[bytes, tuple[bytes, ...]] = {}
        self._miniature = _miniatures(folder)

    def of(self, path: bytes) -> tuple[bytes, ...]:
        """The paths of its stack, in order."""
        if path in self._rows and path not in self._stacks:
            found, waiting = {self._rows[path]}, [self._rows[path]]
            while waiting:
                new = set(self._neighbours(waiting.pop(), found))
                found |= new
                waiting += new
            paths = tuple(sorted(self._looks[row].path for row in found))
            self._stacks.update(dict.fromkeys(paths, paths))
        return self._stacks.get(path, (path,))

    def _neighbours(self, row: int, found: set[int]) -> Iterator[int]:
        look, looks = self._looks[row], self._looks
        yield from set(self._alike[look.digest]) - found
        yield from (n for n in set(self._alike[_stem(look)]) - found if _is_pair(look, looks[n]))
        if (own := self._miniature(look.digest)) is None:
            return
        apart = np.bitwise_count(self._signatures ^ self._signatures[row])
        is_in_shape = np.abs(self._shapes - self._shapes[row]) <= _MOST_OUT_OF_SHAPE
        copies = set(np.flatnonzero(is_in_shape & (apart <= likeness.MOST_BITS_APART)).tolist())
        soon = np.flatnonzero(is_in_shape & (np.abs(self._times - self._times[row]) <= _BURST))
        burst = {n for n in soon.tolist() if look.camera and looks[n].camera == look.camera}
        for other in (copies | burst) - found:
            if (theirs := self._miniature(looks[other].digest)) is not None and (
                likeness.difference(own, theirs) <= likeness.MOST_FOR_A_COPY
                or (other in burst and likeness.is_same_scene(own, theirs))
            ):
                yield other


def _miniatures(folder: Path) -> Callable[[bytes], Array | None]:
    @lru_cache(_MINIATURES_KEPT)
    def miniature(digest: bytes) -> Array | None:
        stored = read_thumbnails(folder, [digest])
        return likeness.miniature(stored[digest]) if stored else None

    return miniature


def _stem(look: Look) -> bytes:
    return look.path.rpartition(b".")[0].lower()


def _is_pair(one: Look, other: Look) -> bool:
    """A camera's numbers come round again, so a name alone does not outweigh two dates."""
    has_raw = any(look.path.lower().endswith(_RAW) for look in (one, other))
    return has_raw and (one.taken == other.taken or None in (one.taken, other.taken))
