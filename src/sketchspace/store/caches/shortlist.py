"""The FAISS cache that shortlists regions in a large catalogue. It can always be made again."""

import logging
import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array
from sketchspace.common.work import Progress
from sketchspace.errors import StorageError
from sketchspace.features.blocks import SKETCH
from sketchspace.store.caches.allowed import Allowed
from sketchspace.store.caches.files import last_id_of, mapped, name_for
from sketchspace.store.catalog.catalog import Catalog

LARGE = 50_000
# The share of regions that may have come or gone since it was written, which is all at once.
_MOST_STALE, _MOST_STALE_WHILE_GROWING = 0.02, 0.25
_PROBES = 64
_POSES_A_LIST = 3
_TRAINING_ROWS_A_LIST = 40

log = logging.getLogger("sketchspace")


class Shortlister:
    """An inverted file over 8-bit vectors. It covers the regions up to `last_id`."""

    def __init__(self, index: Any, last_id: int, data: Array | None = None) -> None:
        self.index = index
        self.last_id = last_id
        self._data = data  # The index points into it.
        self._centres: Array = index.quantizer.reconstruct_n(0, index.nlist)

    @classmethod
    def load(
        cls, folder: Path, name: str | None, *, to_change: bool = False
    ) -> "Shortlister | None":
        """The cache of that name, if it is there and sound."""
        if (data := mapped(folder, name)) is None:
            return None
        last_id, faiss = last_id_of(name), _faiss()
        with suppress(RuntimeError):
            if to_change:
                return cls(faiss.deserialize_index(data), last_id)
            reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(data), len(data))
            return cls(faiss.read_index(reader), last_id, data)
        return None

    def shortlist(
        self, poses: Array, penalties: Array, count: int, among: Allowed | None = None
    ) -> Array:
        """Regions near any pose of the query.

        The poses share their nearest lists, so each list is scanned only for those it suits best.
        """
        faiss = _faiss()
        # With -1 against each region's hub penalty, the dot product is the score.
        queries = _padded(np.column_stack([poses, np.full(len(poses), -1)]).astype(np.float32))
        nearness = queries @ self._centres.T
        share = 1.0 if among is None else min(max(among.count, 1) / self.index.ntotal, 1.0)
        lists = np.argsort(-(nearness - penalties).max(axis=0))[: int(_PROBES / share)]
        suited = (penalties - nearness[:, lists]).argsort(axis=0).argsort(axis=0) < _POSES_A_LIST
        selector = None if among is None else faiss.IDSelectorBitmap(among.bitmap)
        scanned = [
            self._scan(query, lists[wanted], near[lists[wanted]], count, selector)
            for query, wanted, near in zip(queries, suited, nearness, strict=True)
        ]
        scores, ids = (np.array(part) for part in zip(*scanned, strict=True))
        best = ids.ravel()[np.argsort((penalties - scores).ravel())[: _POSES_A_LIST * count]]
        return np.unique(best[best >= 0])

    def _scan(
        self, query: Array, lists: Array, nearness: Array, count: int, selector: Any
    ) -> tuple[Array, Array]:
        """One query at a time wakes none of FAISS's threads, which would stall NumPy's."""
        faiss = _faiss()
        scores, ids = np.full(count, -np.inf, np.float32), np.full(count, -1, np.int64)
        if len(lists):
            settings = faiss.SearchParametersIVF()
            settings.nprobe, settings.sel = len(lists), selector
            row, *arrays = map(faiss.swig_ptr, (query, lists, nearness, scores, ids))
            # The NumPy wrapper of this call takes no settings.
            self.index.search_preassigned_c(1, row, count, *arrays, False, settings)
        return scores, ids


def refresh(catalog: Catalog, progress: Progress, more_to_come: bool = False) -> bool:
    """Write the cache again if it is far behind the vectors. Return whether it is now another.

    The caller's transaction names it, so a search sees the vectors and their cache together.
    """
    name, count = catalog.state.cache, catalog.vectors.count()
    if count < LARGE or catalog.vectors.code(SKETCH):  # Coded vectors are quick to scan whole.
        catalog.state.cache = None
        catalog.vectors.drop_segments(catalog.vectors.segments(SKETCH) if name else ())
        return name is not None
    newer = catalog.vectors.count(after=last_id_of(name))
    departed = catalog.state.cached - (count - newer) if name else 0
    if newer + departed <= count * (_MOST_STALE_WHILE_GROWING if more_to_come else _MOST_STALE):
        return False
    last_id, file = _refreshed(catalog, progress)
    name = name_for(catalog, last_id, zlib.crc32(file), "faiss")
    try:
        write_atomically(catalog.home / name, file, private=True)
    except StorageError as error:
        log.warning("%s Searches will be slower.", error)
        return False
    catalog.state.cache, catalog.state.cached = name, count
    return True


def _refreshed(catalog: Catalog, progress: Progress) -> tuple[int, memoryview]:
    """Follow additions and deletions, or build anew if the catalogue has outgrown the cache."""
    faiss = _faiss()
    ids = catalog.vectors.ids()
    lists = 2 * int(np.sqrt(len(ids)))
    cache = Shortlister.load(catalog.home, catalog.state.cache, to_change=True)
    if cache is None or lists > 2 * cache.index.nlist:
        cache = Shortlister(_trained(catalog, ids, lists), 0)
    alive = faiss.IDSelectorBatch(ids)
    cache.index.remove_ids(faiss.IDSelectorNot(alive))
    for batch, vectors in catalog.vectors.batches(cache.last_id):
        cache.index.add_with_ids(_padded(vectors), batch)
        progress("Building the fast index", cache.index.ntotal, len(ids))
    return max(cache.last_id, int(ids.max())), faiss.serialize_index(cache.index).data


def _trained(catalog: Catalog, ids: Array, lists: int) -> Any:
    faiss = _faiss()
    chosen = np.random.default_rng(0).permutation(ids)[: lists * _TRAINING_ROWS_A_LIST]
    rows = _padded(catalog.vectors.read(chosen)[1])
    index: Any = faiss.index_factory(rows.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid = 1
    index.train(rows)
    return index


def _faiss() -> Any:
    """On macOS it brings an OpenMP of its own, which can only stand beside PyTorch's if idle."""
    if sys.platform == "darwin":
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    import faiss

    if sys.platform == "darwin":
        faiss.omp_set_num_threads(1)
    return faiss


def _padded(rows: Array) -> Array:
    """FAISS only vectorises dimensions that are multiples of 16."""
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % 16)))
