"""Which regions, items and variants pass a filter. Masks are indexed by number."""

import time
from collections.abc import Sequence

import numpy as np

from sketchspace.common.types import Array
from sketchspace.search.fields import Field
from sketchspace.search.query import Filter
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.caches.allowed import Allowed
from sketchspace.store.caches.text_index import words_of
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.items import Scope


def allowed(catalog: Catalog, snapshot: Snapshot, asked: Filter) -> Allowed | None:
    """None if there is no filter. The page sends the same one with each stroke, so it is kept."""
    return snapshot.recent(asked, lambda: _allowed(catalog, snapshot, asked)) if asked else None


def lapsed(catalog: Catalog, snapshot: Snapshot, language: str) -> frozenset[Scope]:
    """The scopes that do not hold just now, in that language."""
    now = time.time()
    return frozenset(scope for scope in snapshot.scopes(catalog) if not scope.holds(now, language))


def current(catalog: Catalog, snapshot: Snapshot, lapsed: frozenset[Scope]) -> Array | None:
    """The variants that hold at the time and in the language of a search; None for all."""

    def mask() -> Array:
        variants, scopes = _owners(catalog, snapshot) > 0, snapshot.scopes(catalog)
        variants[[number for scope in lapsed for number in scopes[scope]]] = False
        return variants

    return snapshot.recent(("current", lapsed), mask) if lapsed else None


def wanted(catalog: Catalog, snapshot: Snapshot, phrases: Sequence[str]) -> Array | None:
    """The variants that have none of the phrases in a label that is shown; None for all."""

    def mask() -> Array | None:
        names = [name for name, facts in snapshot.fields.items() if facts["shown"] and name != "id"]
        found = (
            field(catalog, snapshot, name).labelled(words, within=False)
            for words in filter(None, (set(words_of(phrase)) for phrase in phrases))
            for name in names
        )
        unwanted = [variants for variants in found if variants is not None]
        return ~np.logical_or.reduce(unwanted) if unwanted else None

    return snapshot.recent(("wanted", tuple(phrases)), mask) if phrases else None


def coloured(catalog: Catalog, snapshot: Snapshot, words: tuple[str, ...]) -> Array | None:
    """The variants with a colour that the words name; None if they name none."""
    if not words or "color" not in snapshot.fields:
        return None
    colours, typed = field(catalog, snapshot, "color"), set(" ".join(words).split())
    return snapshot.recent(("coloured", words), lambda: colours.labelled(typed, within=True))


def absent(catalog: Catalog, snapshot: Snapshot, asked: Filter) -> frozenset[int]:
    """The items that have no variant left, whatever the conditions."""

    def numbers() -> frozenset[int]:
        owners, variants = _owners(catalog, snapshot), _in_play(catalog, snapshot, asked)
        return frozenset(np.setdiff1d(owners[~variants], [0, *owners[variants]]).tolist())

    if not (asked.lapsed or asked.unwanted):
        return frozenset()
    return snapshot.recent(("absent", asked.lapsed, asked.unwanted), numbers)


def items_of(catalog: Catalog, snapshot: Snapshot, variants: Array) -> set[int]:
    return set(_owners(catalog, snapshot)[variants].tolist())


def links(catalog: Catalog, snapshot: Snapshot) -> Array:
    """Two rows: regions, and the items that their photos show."""
    return snapshot.kept("links", catalog.items.links)


def field(catalog: Catalog, snapshot: Snapshot, name: str) -> Field:
    size = len(_owners(catalog, snapshot))
    return snapshot.kept(("field", name), lambda: Field(catalog.items.column(name), size))


def _allowed(catalog: Catalog, snapshot: Snapshot, asked: Filter) -> Allowed:
    regions = np.zeros(catalog.vectors.last_id() + 1, bool)
    if not asked.needs_item:
        regions[catalog.vectors.ids(asked.of_photos)] = True
        return Allowed(regions)
    variants = _in_play(catalog, snapshot, asked)
    for comparison in asked.of_variants:
        variants &= field(catalog, snapshot, comparison.field).passing(comparison)
    items = np.zeros(catalog.items.last_number() + 1, bool)
    items[_owners(catalog, snapshot).compress(variants)] = True
    if source := asked.source:
        own = snapshot.kept(("source", source), lambda: catalog.items.numbers(source))
        items &= np.isin(np.arange(len(items)), own, kind="table")
    # A photo's conditions and its item's must hold of the same pair.
    region, item = (
        catalog.items.links(asked.of_photos) if asked.of_photos else links(catalog, snapshot)
    )
    regions[region.compress(items.take(item))] = True
    return Allowed(regions, items, variants if asked.of_variants else None)


def _in_play(catalog: Catalog, snapshot: Snapshot, asked: Filter) -> Array:
    variants = _owners(catalog, snapshot) > 0
    for mask in (
        current(catalog, snapshot, asked.lapsed),
        wanted(catalog, snapshot, asked.unwanted),
    ):
        if mask is not None:
            variants &= mask
    return variants


def _owners(catalog: Catalog, snapshot: Snapshot) -> Array:
    return snapshot.kept("owners", catalog.items.owners)
