"""One revision of the catalogue: its model, its vectors, and what searches have worked out."""

import logging
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from sketchspace.common.arrays import spread
from sketchspace.common.types import Array
from sketchspace.features.extractor import SKETCH
from sketchspace.model.model import from_bytes
from sketchspace.model.scoring import Poses
from sketchspace.store import flat
from sketchspace.store.allowed import Allowed
from sketchspace.store.catalog import Catalog
from sketchspace.store.rows import BadRowError
from sketchspace.store.shortlist import Shortlister

T = TypeVar("T")

_SPARE = 24
_MOST_READ_WHOLE = 600
_SAMPLE = 1000
_RECENT = 16

log = logging.getLogger("sketchspace")


class Snapshot:
    """Threads may share it. Each method takes a catalogue that is open at this revision."""

    def __init__(self, catalog: Catalog) -> None:
        self.revision = catalog.state["revision"]
        self.regions, self.photos = catalog.state["regions"], catalog.state["photos"]
        self.products, self.fields = catalog.products.count(), catalog.products.fields()
        self.spaces = catalog.vectors.spaces()
        file = catalog.models.file(catalog.state["model"])
        if file is None:
            raise BadRowError("its model is missing")
        self.model = from_bytes(file, "The index's model")
        self.fast = Shortlister.load(catalog.folder, catalog.state["cache"])
        if self.fast is None and catalog.state["cache"]:
            log.warning("The fast index is damaged or missing; run sketchspace index to renew it.")
        self._kept: dict[Hashable, Any] = {}
        self._recent: dict[Hashable, Any] = {}
        self._lock = threading.RLock()
        if self.fast is None:
            self.matrix(catalog, SKETCH)

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Made once, when it is first needed."""
        if key not in self._kept:
            with self._lock:
                if key not in self._kept:
                    self._kept[key] = make()
        value: T = self._kept[key]
        return value

    def recent(self, key: Hashable, make: Callable[[], T]) -> T:
        """Kept only while it is among the last few."""
        value: T = self._recent.get(key) or make()
        self._recent = dict([*self._recent.items(), (key, value)][-_RECENT:])
        return value

    def ids(self, catalog: Catalog) -> Array:
        """Every region's number, in the order of the matrices' rows."""
        return self.kept("ids", catalog.vectors.ids)

    def matrix(self, catalog: Catalog, space: str) -> Array:
        return self.kept(("matrix", space), lambda: flat.matrix(catalog, space))

    def mean(self, catalog: Catalog, space: str) -> Array:
        return self.kept(
            ("mean", space), lambda: np.asarray(self.matrix(catalog, space).mean(axis=0))
        )

    def sample(self, catalog: Catalog) -> Array:
        """Some regions' sketch vectors, which stand for all of them in a large index."""
        ids = self.ids(catalog)
        return self.kept("sample", lambda: catalog.vectors.read(ids[spread(len(ids), _SAMPLE)])[1])

    def shortlist(self, catalog: Catalog, poses: Poses, count: int, among: Allowed | None) -> Array:
        """In a large index, regions that include the best `count` of those allowed."""
        assert self.fast is not None
        if (self.regions if among is None else among.count) <= max(_MOST_READ_WHOLE, count):
            return self.ids(catalog) if among is None else among.ids
        last_id = self.fast.last_id  # After a full disk, the cache may not cover the newest.
        newer = self.kept("newer", lambda: catalog.vectors.ids_after(last_id))
        newer = newer if among is None else newer[among.regions[newer]]
        found = self.fast.shortlist(poses.vectors, poses.penalties, count + _SPARE, among)
        return np.concatenate([found, newer])
