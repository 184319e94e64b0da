"""The FAISS cache that shortlists photos in a large catalogue. It can always be made again."""

import logging
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace.catalog import store
from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array
from sketchspace.common.work import Progress
from sketchspace.errors import StorageError
from sketchspace.model.projection import pose_penalties

LARGE = 50_000
_FORMAT = "v1"
_PROBES = 64
_POSES_A_LIST = 3
_TRAINING_ROWS_A_LIST = 40
_ROWS_AT_ONCE = 20_000

log = logging.getLogger("sketchspace")


class Shortlister:
    """An inverted file over 8-bit vectors. It covers the vector ids up to `last_id`."""

    def __init__(self, index: Any, last_id: int) -> None:
        self.index = index
        self.last_id = last_id
        self._centres: Array = index.quantizer.reconstruct_n(0, index.nlist)

    @classmethod
    def load(cls, db: sqlite3.Connection, folder: Path) -> "Shortlister | None":
        """The newest sound cache of this generation of vectors, if there is one."""
        import faiss

        for file in _files(db, folder):
            _, _, last_id, checksum = file.stem.split("-")
            with suppress(OSError, RuntimeError):
                data = np.fromfile(file, np.uint8)
                if f"{zlib.crc32(data.data):08x}" == checksum:
                    return cls(faiss.deserialize_index(data), int(last_id))
        return None

    def shortlist(self, poses: Array, count: int, among: Array | None = None) -> Array:
        """Vector ids near any pose of the query.

        The poses share their nearest lists, so each list is scanned only for those it suits best.
        """
        import faiss

        # With -1 against each photo's offset, the inner product is the score.
        queries = _padded(np.column_stack([poses, np.full(len(poses), -1)]).astype(np.float32))
        penalties = pose_penalties(len(poses))
        nearness = queries @ self._centres.T
        share = 1.0 if among is None else min(max(len(among), 1) / self.index.ntotal, 1.0)
        lists = np.argsort(-(nearness - penalties).max(axis=0))[: int(_PROBES / share)]
        suited = (penalties - nearness[:, lists]).argsort(axis=0).argsort(axis=0) < _POSES_A_LIST
        selector = None if among is None else faiss.IDSelectorBatch(among)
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
        import faiss

        scores, ids = np.full(count, -np.inf, np.float32), np.full(count, -1, np.int64)
        if len(lists):
            settings = faiss.SearchParametersIVF()
            settings.nprobe, settings.sel = len(lists), selector
            row, *arrays = map(faiss.swig_ptr, (query, lists, nearness, scores, ids))
            # The NumPy wrapper of this call takes no settings.
            self.index.search_preassigned_c(1, row, count, *arrays, False, settings)
        return scores, ids


def refresh(db: sqlite3.Connection, folder: Path, progress: Progress) -> None:
    """Follow additions and deletions, or build anew if the catalogue has outgrown the cache."""
    keep = None
    size = db.execute("SELECT count(*) FROM vectors").fetchone()[0]
    if size >= LARGE:
        try:
            keep = _refreshed(db, folder, size, progress)
        except StorageError as error:
            log.warning("%s Searches will be exact, and slow.", error)
            return
    for file in [*folder.glob("*.faiss"), *folder.glob(".*.partial")]:
        if file != keep:
            file.unlink(missing_ok=True)


def vector_batches(db: sqlite3.Connection, after: int = 0) -> Iterator[tuple[Array, Array]]:
    """Ids and stored vectors, for the ids above `after`."""
    cursor = db.execute("SELECT id, data FROM vectors WHERE id > ? ORDER BY id", (after,))
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        ids, blobs = zip(*rows, strict=True)
        yield np.array(ids), store.unpack(blobs)


def _refreshed(db: sqlite3.Connection, folder: Path, size: int, progress: Progress) -> Path:
    import faiss

    ids = np.fromiter((row[0] for row in db.execute("SELECT id FROM vectors")), np.int64, size)
    lists = 2 * int(np.sqrt(size))
    cache = Shortlister.load(db, folder)
    if cache is None or lists > 2 * cache.index.nlist:
        cache = Shortlister(_trained(db, ids, lists), 0)
    elif cache.last_id >= ids.max() and cache.index.ntotal == size:
        return _files(db, folder)[0]
    alive = faiss.IDSelectorBatch(ids)
    cache.index.remove_ids(faiss.IDSelectorNot(alive))
    for batch, vectors in vector_batches(db, cache.last_id):
        cache.index.add_with_ids(_padded(vectors), batch)
        progress("Building the fast index", cache.index.ntotal, size)
    data = faiss.serialize_index(cache.index)
    last_id = max(cache.last_id, ids.max())
    file = (
        folder
        / f"{_FORMAT}-{store.get(db, 'generation')}-{last_id:012}-{zlib.crc32(data.data):08x}.faiss"
    )
    write_atomically(file, data.data)
    return file


def _trained(db: sqlite3.Connection, ids: Array, lists: int) -> Any:
    import faiss

    chosen = np.sort(np.random.default_rng(0).permutation(ids)[: lists * _TRAINING_ROWS_A_LIST])
    query = "SELECT data FROM vectors WHERE id = ?"
    rows = _padded(store.unpack([db.execute(query, (i,)).fetchone()[0] for i in chosen.tolist()]))
    index: Any = faiss.index_factory(rows.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid = 1
    index.train(rows)
    return index


def _padded(rows: Array) -> Array:
    """FAISS only vectorises dimensions that are multiples of 16."""
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % 16)))


def _files(db: sqlite3.Connection, folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{_FORMAT}-{store.get(db, 'generation')}-*-*.faiss"), reverse=True)
