"""Which regions pass a filter. A million variants' fields are compared in memory, in a moment."""

from functools import cached_property

import numpy as np

from sketchspace.common.names import as_number, folded
from sketchspace.common.types import Array
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.where import ORDERS, Comparison, Filter
from sketchspace.store.caches.allowed import Allowed
from sketchspace.store.caches.text_index import words_of
from sketchspace.store.catalog.catalog import Catalog


class _Field:
    """For each row its variant, which value it has, and that as a number."""

    def __init__(self, catalog: Catalog, name: str) -> None:
        self._values, self.variants, self.codes = catalog.products.column(name)
        self.numbers = np.array(list(map(as_number, self._values)), np.float64)[self.codes]

    @cached_property
    def named(self) -> dict[str, list[int]]:
        """Each text's values."""
        codes: dict[str, list[int]] = {}
        for code, value in enumerate(self._values):
            codes.setdefault(folded(str(value)), []).append(code)
        return codes


def allowed(catalog: Catalog, snapshot: Snapshot, wanted: Filter) -> Allowed | None:
    """None if there is no filter. The page sends the same one with each stroke, so it is kept."""
    return snapshot.recent(wanted, lambda: _allowed(catalog, snapshot, wanted)) if wanted else None


def coloured(catalog: Catalog, snapshot: Snapshot, words: tuple[str, ...]) -> Array | None:
    """Which variants have a colour that the words name; None if they name none."""
    if not words or "color" not in snapshot.fields:
        return None
    field, said = _field(catalog, snapshot, "color"), set(" ".join(words).split())
    colours = snapshot.kept("colours", lambda: {name: set(words_of(name)) for name in field.named})
    named = {name: own for name, own in colours.items() if own and own <= said}
    # "Light blue" does not ask for "blue".
    fullest = tuple(name for name, own in named.items() if not any(map(own.__lt__, named.values())))
    size = len(snapshot.kept("owners", catalog.products.owners))
    return _passing(field, Comparison("color", "=", fullest), size) if fullest else None


def links(catalog: Catalog, snapshot: Snapshot) -> Array:
    return snapshot.kept("links", catalog.products.links)


def _allowed(catalog: Catalog, snapshot: Snapshot, wanted: Filter) -> Allowed:
    regions = np.zeros(catalog.vectors.last_id() + 1, bool)
    if not wanted.needs_product:
        regions[catalog.vectors.ids(wanted.of_photos)] = True
        return Allowed(regions)
    owners = snapshot.kept("owners", catalog.products.owners)
    variants = owners > 0
    for comparison in wanted.of_variants:
        variants &= _passing(_field(catalog, snapshot, comparison.field), comparison, len(owners))
    products = np.zeros(catalog.products.last_id() + 1, bool)
    products[owners.compress(variants)] = True
    # A photo's conditions and its product's must hold of the same pair.
    of_photos = wanted.of_photos
    region, product = catalog.products.links(of_photos) if of_photos else links(catalog, snapshot)
    regions[region.compress(products.take(product))] = True
    return Allowed(regions, products, variants if wanted.of_variants else None)


def _field(catalog: Catalog, snapshot: Snapshot, name: str) -> _Field:
    return snapshot.kept(("field", name), lambda: _Field(catalog, name))


def _passing(field: _Field, comparison: Comparison, size: int) -> Array:
    rows: Array
    if comparison.operator in ORDERS:
        rows = ORDERS[comparison.operator](field.numbers, comparison.number or 0)
    elif comparison.number is not None:
        rows = field.numbers == comparison.number
    else:
        codes = [code for value in comparison.values for code in field.named.get(folded(value), ())]
        rows = np.isin(field.codes, codes)
        for number in map(as_number, comparison.values if comparison.field != "id" else ()):
            if number == number:
                rows |= field.numbers == number
    variants = np.zeros(size, bool)
    variants[field.variants.compress(rows)] = True
    return ~variants if comparison.operator == "!=" else variants
