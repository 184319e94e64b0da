"""The items that a caller has added, whose pictures the index keeps in a folder of its own."""

from collections.abc import Iterable
from pathlib import Path

from sketchspace.added.items import SOURCE, Record, record_of, stored_item
from sketchspace.common.files import make_folder, write_atomically
from sketchspace.indexing.source import Source
from sketchspace.search.results import Item
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.folders import name_of
from sketchspace.store.catalog.photos import Difference
from sketchspace.store.database.formats import ADDED_PICTURES
from sketchspace.store.work.added import AddedItems


class AddedSource(Source):
    """Only `remove` takes an item out. One that the catalogue has lost is put back."""

    name = SOURCE

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog)
        self._pictures = catalog.home / ADDED_PICTURES
        self._published = catalog.items.photos(self.name)
        with AddedItems.reading(catalog.home) as added:
            self._records: dict[str, Record] = added.records(added.keys() - self._published.keys())
        self._removed: set[str] = set()
        self._touched: set[str] = set()

    def add(self, items: Iterable[Item]) -> None:
        for item in items:
            self._records[item.key], files = record_of(self.catalog, item)
            make_folder(self._pictures, private=True)
            self._touched.update(files)
            for name, data in files.items():
                if not (self._pictures / name).exists():
                    write_atomically(self._pictures / name, data)

    def remove(self, keys: Iterable[str]) -> int:
        """Return how many of them there were."""
        self._removed = set(keys) & {*self._published, *self._records}
        self._records = {key: r for key, r in self._records.items() if key not in self._removed}
        return len(self._removed)

    def list_files(self) -> None:
        self.switches_at_once = bool(changed := self._changed)
        paths = {path for key in self._published.keys() - changed for path in self._published[key]}
        if paths or self._records:
            self.folders = [self.catalog.folders.enter(self.name, Path(ADDED_PICTURES))]
            self.list_stored(paths.union(*map(self._paths, self._records.values())))

    def publish(self, difference: Difference) -> bool:
        if not (changed := self._changed):
            return False
        items = [stored_item(key, r, self._paths(r)) for key, r in self._records.items()]
        is_changed = self.catalog.items.replace(self.name, items, changed)
        former = {name_of(path) for key in changed for path in self._published.get(key, ())}
        self._touched |= former
        self.catalog.features.expire_departed(False, (bytes.fromhex(name[:32]) for name in former))
        with AddedItems.writing(self.catalog.home) as added:
            added.change(self._records, self._removed)
        return is_changed

    def clean_up(self) -> None:
        """Delete the pictures that no item has. It is also called after a failure."""
        if not self._touched:
            return
        paths = self.catalog.items.photos(self.name)
        with AddedItems.reading(self.catalog.home) as added:
            lost = added.records(added.keys() - paths.keys()).values()
        wanted = {name_of(path) for some in paths.values() for path in some}
        wanted.update(name for record in lost for name in record["photos"])
        # Only its own files, since any others may be all that is left of items that were lost.
        for name in self._touched - wanted:
            (self._pictures / name).unlink(missing_ok=True)

    @property
    def _changed(self) -> set[str]:
        return self._records.keys() | self._removed

    def _paths(self, record: Record) -> list[bytes]:
        return [self.folders[0].prefix + name.encode() for name in record["photos"]]
