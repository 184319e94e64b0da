"""The regions, items and variants that pass a filter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sketchspace.common.types import Array


@dataclass(frozen=True)
class Allowed:
    """Masks, each indexed by number. Without conditions on items, the last two are None."""

    regions: Array
    items: Array | None = None
    variants: Array | None = None

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.regions))

    @cached_property
    def ids(self) -> Array:
        return np.flatnonzero(self.regions)

    @cached_property
    def bitmap(self) -> Array:
        return np.packbits(self.regions, bitorder="little")

    def admits(self, item: int | None) -> bool:
        return self.items is None or (item is not None and bool(self.items[item]))
