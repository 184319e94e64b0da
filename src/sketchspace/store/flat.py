"""Every vector of a space as one matrix, in a file that a server's workers share."""

import json
import logging
import zlib

import numpy as np

from sketchspace.common.files import replacing
from sketchspace.common.types import Array
from sketchspace.errors import StorageError
from sketchspace.features.extractor import SKETCH
from sketchspace.store.caches import NAME, mapped, name_for
from sketchspace.store.catalog import Catalog
from sketchspace.store.rows import BadRowError

BYTES_WORTH_A_FILE = 8 * 2**20

log = logging.getLogger("sketchspace")


def names(catalog: Catalog) -> dict[str, str]:
    """The file of each space that has one."""
    return dict(json.loads(catalog.state["flat"] or "{}"))


def matrix(catalog: Catalog, space: str) -> Array:
    """A row a region, in the order of their numbers."""
    count = catalog.state["regions"]
    if (data := mapped(catalog.folder, names(catalog).get(space))) is not None:
        return data.view("<f4").reshape(count, -1)
    parts = [vectors for _, vectors in catalog.vectors.batches(space=space)]
    if sum(map(len, parts)) != count:
        raise BadRowError("some vectors are missing")
    return np.concatenate(parts)


def refresh(catalog: Catalog) -> bool:
    """Write the files for the vectors as they now are. Return whether any was needed."""
    old, new, written = names(catalog), {}, False
    count, last_id = catalog.vectors.count(), catalog.vectors.last_id()
    for space in catalog.vectors.spaces():
        size = 4 * count * catalog.vectors.width(space)
        if size < BYTES_WORTH_A_FILE or (space == SKETCH and catalog.state["cache"]):
            continue
        data, parts = mapped(catalog.folder, old.get(space)), NAME.fullmatch(old.get(space, ""))
        if data is not None and parts and (len(data), int(parts[1])) == (size, last_id):
            new[space] = old[space]
            continue
        try:
            new[space], written = _write(catalog, space, last_id), True
        except StorageError as error:
            log.warning("%s Searches will take more memory.", error)
    catalog.state.update(flat=json.dumps(new) if new else None)
    return written or new != old


def _write(catalog: Catalog, space: str, last_id: int) -> str:
    checksum = 0
    for _, vectors in catalog.vectors.batches(space=space):
        checksum = zlib.crc32(vectors.astype("<f4", copy=False).data, checksum)
    name = name_for(catalog, last_id, checksum, "vectors")
    with replacing(catalog.folder / name) as draft, draft.open("wb") as file:
        for _, vectors in catalog.vectors.batches(space=space):
            file.write(vectors.astype("<f4", copy=False).data)
    return name
