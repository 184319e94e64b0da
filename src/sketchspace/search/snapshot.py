"""One revision of the catalogue, ready to give the regions that are worth scoring."""

import logging

import numpy as np

from sketchspace.common.types import Array
from sketchspace.model.model import from_bytes
from sketchspace.model.scoring import pose_penalties
from sketchspace.store.catalog import Catalog
from sketchspace.store.rows import BadRowError
from sketchspace.store.shortlist import Shortlister

_SPARE = 40
_MOST_READ_WHOLE = 5000

log = logging.getLogger("sketchspace")


class Snapshot:
    """The model and vectors of one revision. Threads may share it."""

    def __init__(self, catalog: Catalog) -> None:
        self.revision = catalog.state["revision"]
        file = catalog.models.file(catalog.state["model"])
        if file is None:
            raise BadRowError("its model is missing")
        self.model = from_bytes(file, "The index's model")
        self.fast = Shortlister.load(catalog.folder, catalog.state["cache"])
        if self.fast is None and catalog.state["cache"]:
            log.warning("The fast index is damaged or missing; run sketchspace index to renew it.")
        # What the cache does not cover is held in memory and searched exactly.
        width = self.model.projection.dimensions + 1
        parts = [(np.empty(0, np.int64), np.empty((0, width), np.float32))]
        parts += catalog.vectors.batches(self.fast.last_id if self.fast else 0)
        self._ids, self._vectors = map(np.concatenate, zip(*parts, strict=True))
        if self.fast is None and len(self._ids) != catalog.state["regions"]:
            raise BadRowError("some vectors are missing")

    def candidates(
        self, catalog: Catalog, poses: Array, count: int, among: Array | None
    ) -> tuple[Array, Array]:
        """Regions that include the best `count` of those allowed, and their exact vectors."""
        ids, vectors = self._ids, self._vectors
        if among is not None:
            allowed = np.isin(ids, among)
            ids, vectors = ids[allowed], vectors[allowed]
        if self.fast is None:
            return ids, vectors
        if among is None and count >= self.fast.index.ntotal:
            among = catalog.vectors.ids()
        if among is not None and len(among) <= max(_MOST_READ_WHOLE, count):
            shortlist = among[among <= self.fast.last_id]
        else:
            penalties = pose_penalties(len(poses))
            shortlist = self.fast.shortlist(poses, penalties, count + _SPARE, among)
        if (found := catalog.vectors.read(shortlist)) is None:
            return ids, vectors
        return np.concatenate([ids, found[0]]), np.vstack([vectors, found[1]])
