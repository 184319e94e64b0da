"""Putting the sources' hooks together for a search, on a snapshot that follows the catalogue."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sketchspace.errors import ArgumentError, InputError
from sketchspace.features.own import Own, offering, require_same
from sketchspace.features.registry import Features
from sketchspace.imaging.sources import SketchSource
from sketchspace.library.hooks import LibraryHooks
from sketchspace.options import SearchRequest
from sketchspace.search import export
from sketchspace.search.hooks import Hooks
from sketchspace.search.parsing import Search
from sketchspace.search.results import Hits, Item
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.where import Where
from sketchspace.shop.hooks import ShopHooks, main_photo
from sketchspace.store.catalog.catalog import Catalog, reading

HOOKS: Sequence[type[Hooks]] = (LibraryHooks, ShopHooks)


class Searcher:
    def __init__(self, home: Path, features: Features | None = None) -> None:
        self._home, self._features, self._loading = home, features, threading.Lock()
        self.snapshot: Snapshot | None = None

    @contextmanager
    def opened(self) -> Iterator[tuple[Catalog, Snapshot]]:
        """The catalogue and a snapshot of the same revision, so model and vectors always agree."""
        with reading(self._home) as catalog:
            with self._loading, offering(self._features):
                if self.snapshot is None or self.snapshot.revision != catalog.state.revision:
                    self.snapshot = Snapshot(catalog, self.snapshot)
                snapshot = self.snapshot
            yield catalog, snapshot

    def search(self, request: SearchRequest, sketch: SketchSource | None, photo: Any) -> Hits:
        photos = photo if isinstance(photo, list | tuple) else [photo] * (photo is not None)
        if request.box and len(photos) != 1:
            raise InputError("A box is a part of a photo, so it needs one.")
        if request.things and sketch is None:
            raise InputError("Things are the parts of a sketch, so they need one.")
        with self.opened() as (catalog, snapshot):
            if not snapshot.photos:
                return Hits()
            if isinstance(self._features, Own):
                require_same(self._features, snapshot.extractor, "Until it is updated, the index")
            search = Search(catalog, snapshot, request, _hooks(catalog, snapshot, request))
            if sketch is not None:
                search.add_sketch(sketch)
            search.add_photos(photos)
            return search.hits()

    def similar(self, request: SearchRequest, photo: str | None, product: str | None) -> Hits:
        if (photo is None) == (product is None):
            raise ArgumentError("There must be either a photo or a product.")
        with self.opened() as (catalog, snapshot):
            name = main_photo(catalog, snapshot, product or "") if photo is None else photo
            entry = catalog.photos.find(name)
            search = Search(catalog, snapshot, request, _hooks(catalog, snapshot, request))
            search.add_indexed(entry, ShopHooks.source if photo is None else None)
            return search.hits()

    def items(self, request: SearchRequest) -> list[Item]:
        with self.opened() as (catalog, snapshot):
            if not snapshot.photos:
                return []
            where = Where(catalog, snapshot, request, _hooks(catalog, snapshot, request))
            return export.items(catalog, snapshot, where.filter)


def _hooks(catalog: Catalog, snapshot: Snapshot, request: SearchRequest) -> list[Hooks]:
    return [kind(catalog, snapshot, request) for kind in HOOKS]
