"""A space's vectors as a few matrices, in files that a server's workers share.

Files are only added and replaced, never changed. They may hold regions that have left, and the
newest regions are in none.
"""

import logging
import zlib
from collections.abc import Mapping

import numpy as np

from sketchspace.common.files import replacing
from sketchspace.common.types import Array
from sketchspace.errors import StorageError
from sketchspace.features.blocks import SKETCH
from sketchspace.store.caches.files import last_id_of, mapped, name_for
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.database.rows import BadRowError

BYTES_WORTH_A_FILE = 8 * 2**20
_MOST_DEPARTED = 0.25

log = logging.getLogger("sketchspace")


class Matrix:
    """The vectors of the regions in `ids`. `files` are the mapped ones, for the next to reuse."""

    def __init__(
        self, catalog: Catalog, space: str, ids: Array, known: Mapping[str, Array]
    ) -> None:
        self.files: dict[str, Array] = {}
        self._code = catalog.vectors.code(space)
        parts, after = list[tuple[Array, Array]](), int(ids[0]) - 1 if len(ids) else None
        for name in catalog.vectors.segments(space) if len(ids) else ():
            data = known[name] if name in known else mapped(catalog.home, name)
            held = catalog.vectors.in_segment(name)
            # The second is so when the FAISS cache, which these files follow, is lost.
            if data is None or (not parts and held[0] > ids[0]):
                break
            self.files[name] = data
            parts.append((held, data.view("u1" if self._code else "<f4").reshape(len(held), -1)))
            after = last_id_of(name)
        parts += () if after is None else catalog.vectors.batches(after, space)
        self._parts = [vectors for _, vectors in parts]
        self._present = np.isin(np.concatenate([ids[:0], *(held for held, _ in parts)]), ids)
        if self._present.sum() != len(ids):
            raise BadRowError("some vectors are missing")

    def dot(self, probes: Array) -> Array:
        """(probes, regions) dot products."""
        code = self._code
        each = (code.dot_products(probes, p) if code else probes @ p.T for p in self._parts)
        dots = np.hstack([np.empty((len(probes), 0), np.float32), *each])
        return dots if self._present.all() else dots.compress(self._present, axis=1)

    def blank(self) -> Array:
        """Which regions have only zeros."""
        each = (self._code.are_zeros(p) if self._code else ~p.any(axis=1) for p in self._parts)
        return np.hstack([np.empty(0, bool), *each])[self._present]


def refresh(catalog: Catalog) -> bool:
    """Write a file where enough regions are in none. Return whether the files are now others."""
    vectors, before = catalog.vectors, catalog.vectors.segments()
    for space in vectors.spaces():
        start = last_id_of(catalog.state.cache) if space == SKETCH else 0  # FAISS has the rest.
        files = {n: size for n, size in vectors.segments(space).items() if last_id_of(n) > start}
        newest = vectors.count(after=max(map(last_id_of, files), default=start))
        if sum(files.values()) + newest > (1 + _MOST_DEPARTED) * vectors.count(after=start):
            files, newest = {}, vectors.count(after=start)
        size = code.size if (code := vectors.code(space)) else 4 * vectors.width(space)
        if newest * size >= BYTES_WORTH_A_FILE:
            # Each file is larger than all after it, so they are few, and seldom written again.
            merged = dict(files)
            while merged and merged[max(merged)] <= 2 * newest:
                newest += merged.pop(max(merged))
            after = max(map(last_id_of, merged), default=start)
            try:
                files = merged | {_write(catalog, space, after): newest}
            except StorageError as error:
                log.warning("%s Searches will take more memory.", error)
        vectors.drop_segments(vectors.segments(space).keys() - files)
    return vectors.segments() != before


def _write(catalog: Catalog, space: str, after: int) -> str:
    checksum, ids = 0, []
    for held, vectors in catalog.vectors.batches(after, space):
        checksum = zlib.crc32(_bytes(vectors), checksum)
        ids.append(held)
    name = name_for(catalog, int(ids[-1][-1]), checksum, "vectors")
    with replacing(catalog.home / name, private=True) as draft, draft.open("wb") as file:
        for _, vectors in catalog.vectors.batches(after, space):
            file.write(_bytes(vectors))
    catalog.vectors.add_segment(name, space, np.concatenate(ids))
    return name


def _bytes(vectors: Array) -> memoryview:
    return vectors.astype(vectors.dtype.newbyteorder("<"), copy=False).data
