"""Whether an index still fits what it was made from."""

import os
from dataclasses import dataclass

from sketchspace.store.catalog.catalog import Catalog

_MOST_LOOKED_AT = 100_000


@dataclass(frozen=True)
class Health:
    """`lost` photos cannot be shown, since their files are gone or of another size.

    `feed_time` is when the last feed's file was written, in seconds since 1970.
    """

    photos: int
    lost: int
    products: int
    feed_time: float | None


def health_of(catalog: Catalog) -> Health:
    """In a very large index, `lost` is scaled up from a sample."""
    root, photos = os.fsencode(catalog.photos.root()), catalog.state["photos"]
    sample = catalog.photos.sizes(_MOST_LOOKED_AT)
    lost = sum(_size_of(os.path.join(root, path)) != size for path, size in sample)  # noqa: PTH118
    scaled = round(lost * photos / max(len(sample), 1))
    return Health(photos, scaled, catalog.products.count(), catalog.state["feed_time"])


def _size_of(file: bytes) -> int | None:
    try:
        return os.stat(file).st_size  # noqa: PTH116 (a Path for each would cost more than this)
    except OSError:
        return None
