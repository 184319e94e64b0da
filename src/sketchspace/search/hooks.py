"""How a source of items reaches a search: it may filter, group and decorate."""

from collections.abc import Hashable
from typing import ClassVar

from sketchspace.options import SearchRequest
from sketchspace.search.query import Comparison, Query
from sketchspace.search.results import Hit
from sketchspace.search.snapshot import Snapshot
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.conditions import Condition
from sketchspace.store.catalog.vectors import Place


class Hooks:
    """One is made for each search. The name of its `source`, as a condition, asks for its items."""

    source: ClassVar[str | None] = None

    def __init__(self, catalog: Catalog, snapshot: Snapshot, request: SearchRequest) -> None:
        self.catalog, self.snapshot, self.request = catalog, snapshot, request

    @property
    def fields(self) -> tuple[str, ...]:
        """The names that its `filter` knows, besides the items' own fields."""
        return ()

    def filter(self, asked: Comparison, is_of_items: bool) -> Condition | Comparison:
        """A condition on photos in the comparison's place, or else the comparison, changed or not.

        `is_of_items` says whether some item has that field.
        """
        return asked

    def group(self, place: Place) -> Hashable | None:
        """For a photo that is an item by itself: what it shares with others that are one result."""
        return None

    def decorate(self, hit: Hit, place: Place, query: Query) -> Hit:
        """The hit, with whatever the source knows of it."""
        return hit
