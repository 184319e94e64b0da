"""Stacks: copies, resized exports, bursts, and RAW files with their JPEGs, as one result."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.io.raw import RAW_SUFFIXES
from sketchspace.imaging.photo import likeness
from sketchspace.store.catalog.details import Look
from sketchspace.store.thumbnails import read_thumbnails

_BURST = np.timedelta64(2, "s")
_MOST_OUT_OF_SHAPE = 0.02
_FAR_LARGER = 1.2  # A sensor has a few more pixels than its JPEG.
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
        self._folder, self._kept = folder, dict[bytes, Array]()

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

    def by_size(self, paths: Sequence[bytes]) -> list[Look]:
        """The largest first."""
        return sorted((self._looks[self._rows[path]] for path in paths), key=_pixels, reverse=True)

    def is_far_larger(self, look: Look, than: bytes) -> bool:
        return _pixels(look) > _FAR_LARGER * _pixels(self._looks[self._rows[than]])

    def _neighbours(self, row: int, found: set[int]) -> Iterator[int]:
        look, looks = self._looks[row], self._looks
        yield from set(self._alike[look.digest]) - found
        yield from (n for n in set(self._alike[_stem(look)]) - found if _is_pair(look, looks[n]))
        apart = np.bitwise_count(self._signatures ^ self._signatures[row])
        is_in_shape = np.abs(self._shapes - self._shapes[row]) <= _MOST_OUT_OF_SHAPE
        copies = set(np.flatnonzero(is_in_shape & (apart <= likeness.MOST_BITS_APART)).tolist())
        soon = np.flatnonzero(is_in_shape & (np.abs(self._times - self._times[row]) <= _BURST))
        burst = {n for n in soon.tolist() if look.camera and looks[n].camera == look.camera}
        others = (copies | burst) - found
        small = self._miniatures({looks[n].digest for n in (row, *others)}) if others else {}
        if (own := small.get(look.digest)) is None:
            return
        for other in others:
            if (theirs := small.get(looks[other].digest)) is not None and (
                likeness.difference(own, theirs) <= likeness.MOST_FOR_A_COPY
                or (other in burst and likeness.is_same_scene(own, theirs))
            ):
                yield other

    def _miniatures(self, digests: set[bytes]) -> dict[bytes, Array]:
        """It holds these, if they have thumbnails, and others that were lately compared."""
        kept = self._kept = self._kept if len(self._kept) < _MINIATURES_KEPT else {}
        if lacking := [digest for digest in digests if digest not in kept]:
            stored = read_thumbnails(self._folder, lacking)
            kept |= {digest: likeness.miniature(data) for digest, data in stored.items()}
        return kept


def _pixels(look: Look) -> int:
    return (look.width or 0) * (look.height or 0)


def _stem(look: Look) -> bytes:
    return look.path.rpartition(b".")[0].lower()


def _is_pair(one: Look, other: Look) -> bool:
    """A camera's numbers come round again, so a name alone does not outweigh two dates."""
    has_raw = any(look.path.lower().endswith(_RAW) for look in (one, other))
    return has_raw and (one.taken == other.taken or None in (one.taken, other.taken))
