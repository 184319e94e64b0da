"""The photo folders as a source: each picture file is an item, with its name and its sidecar."""

import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from sketchspace.common.disks import is_in_cloud
from sketchspace.errors import InputError
from sketchspace.imaging.io.facts import Facts
from sketchspace.imaging.io.folders import walk
from sketchspace.imaging.sources import PHOTO_SUFFIXES
from sketchspace.indexing.source import Source
from sketchspace.library import tags
from sketchspace.library.disks import OFFLINE, Disks, identity_of
from sketchspace.library.folders import LibraryState, Selection, adopt, real
from sketchspace.library.sidecars import SIDECAR_SUFFIXES, Sidecars
from sketchspace.options import UpdateOptions
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.folders import Folder, Identity, name_of, number_of
from sketchspace.store.catalog.photos import Difference
from sketchspace.store.catalog.scanned import File
from sketchspace.store.work.library import Library

SUFFIXES = PHOTO_SUFFIXES.union(SIDECAR_SUFFIXES)

log = logging.getLogger("sketchspace")


class FolderSource(Source):
    """Before the listing, a shop sets the whole paths of files that are `withheld`.

    Afterwards, `offline` has the photos of each place whose disk is away, `passed_over` counts the
    files that are no photos, by suffix, and `in_cloud` the photos that were never downloaded.
    """

    name = "folder"

    def __init__(self, catalog: Catalog, options: UpdateOptions) -> None:
        super().__init__(catalog)
        with Library.writing(catalog.home) as library:
            adopt(catalog, library)
        self._options, self._saved = options, Selection.remembered(catalog)
        self.selection = self._saved.changed(catalog, options)
        self._tag_rows = tags.read_table(options.tags) if options.tags else None
        self.withheld: Collection[str] = ()
        self.may_be_empty = False
        self.offline: dict[Path, list[bytes]] = {}
        self.passed_over, self.in_cloud = Counter[str](), 0
        self._kept: set[bytes] = set()
        self._in_cloud: set[bytes] = set()
        self._sidecars: dict[int, Sidecars] = {}
        self._directories: set[Path] = set()
        self._closed: dict[Path, OSError] = {}

    def list_files(self) -> None:
        catalog, roots = self.catalog, sorted(self.selection.roots)
        self.folders = [catalog.folders.enter(self.name, root) for root in roots]
        for folder in self.folders:
            unreadable: list[bytes] = []
            catalog.scanned.list(self._files(folder, unreadable))
            self._keep_unreachable(folder)
            for path in unreadable:
                catalog.scanned.retry(path)
        LibraryState.of(catalog).in_cloud = self.in_cloud = len(self._in_cloud - self._kept)
        named = {real(folder, roots) for folder in self._options.add}
        if named and named <= self.offline.keys():
            raise self._no_photos(min(named), Counter())

    def files_read(self) -> None:
        """Photos that turn up under new names have moved, so their old place is not offline.

        Some of a disk's photos may have been copied, so all of them must turn up.
        """
        scanned, is_adding = self.catalog.scanned, not all(f.is_listed for f in self.folders)
        for place, paths in list(self.offline.items()):
            if len(scanned.found_elsewhere(paths)) < len(paths):
                log.warning("%s is %s; its photos are kept (%d).", place, OFFLINE, len(paths))
                continue
            scanned.forget(self.offline.pop(place))
            if is_adding and not os.path.lexists(place):
                self.selection = replace(self.selection, roots=self.selection.roots - {place})
                self.folders = [folder for folder in self.folders if folder.path != place]

    def stamp(self, path: bytes) -> str | None:
        return None if path in self._kept else self._sidecars[number_of(path)].stamp(name_of(path))

    def metadata(self, path: bytes) -> tuple[str, Facts]:
        """What lies above a photo folder, such as a user's name, says nothing of the photo."""
        folder, name = self.catalog.folders.holder(path), name_of(path)
        return f"{folder.path.name}/{name}", self._sidecars[folder.number].facts(name)

    def publish_batch(self) -> bool:
        with Library.writing(self.catalog.home) as library:
            self.selection.save(library, self._saved)
            self._saved = self.selection
            return self.catalog.photos.replace_tags(library.tags())

    def publish(self, difference: Difference) -> bool:
        """The library is written last of all the sources, since it cannot be rolled back."""
        catalog, state = self.catalog, LibraryState.of(self.catalog)
        with Library.writing(catalog.home) as library:
            replace(self.selection, dropped=frozenset()).save(library, self._saved)
            tags.follow_edits(catalog, library, difference.replaced)
            tags.tie_untied(catalog, library)
            if self._tag_rows is not None:
                tags.apply_table(catalog, library, self._tag_rows, self._options.max_loss)
            is_changed = catalog.photos.replace_tags(library.tags())
        before = state.excluded, state.offline, catalog.directories.detachable()
        state.excluded, state.offline = (
            sorted(self.selection.excluded),
            sorted(map(str, self.offline)),
        )
        catalog.directories.replace(self._identities())
        return is_changed or before != (
            state.excluded,
            state.offline,
            catalog.directories.detachable(),
        )

    def _files(self, folder: Folder, unreadable: list[bytes]) -> Iterator[File]:
        def failed(name: str, error: OSError) -> None:
            if name[-1:] in ("", "/"):
                self._closed[folder.path / name] = error
            elif not name.lower().endswith(SIDECAR_SUFFIXES):
                unreadable.append(folder.prefix + os.fsencode(name))

        others, parents, fetch = Counter[str](), set[str](), self._options.fetch
        left_out = partial(self.selection.leaves_out, folder.path)
        sidecars = self._sidecars[folder.number] = Sidecars(folder.path, fetch)
        for name, status in walk(str(folder.path), SUFFIXES, failed, others, left_out):
            if sidecars.note(name, status):
                continue
            parents.add(name.rpartition("/")[0])
            if self.withheld and str(folder.path / name) in self.withheld:
                continue
            path = folder.prefix + os.fsencode(name)
            if is_in_cloud(status) and not fetch:
                self._in_cloud.add(path)
            else:
                yield File.of(path, status)
        self.passed_over += others
        for parent in map(PurePosixPath, parents):
            self._directories.update(folder.path / part for part in (parent, *parent.parents))
        has_inner = any(folder.path in root.parents for root in self.selection.roots)
        if not (parents or has_inner or self.may_be_empty or folder.path in self._saved.roots):
            raise self._no_photos(folder.path, others)

    def _keep_unreachable(self, folder: Folder) -> None:
        disks, warned, kept = Disks(self.catalog), set(), []
        for path in self.catalog.scanned.unseen(folder.prefix):
            if path in self._in_cloud:
                kept.append(path)
                continue
            if not self.selection.holds(folder.path, name_of(path)):
                continue
            file = folder.path / name_of(path)
            closed = next(filter(self._closed.__contains__, file.parents), None)
            if closed and isinstance(error := self._closed[closed], PermissionError):
                if closed not in warned:
                    log.warning("Cannot open %s (%s); its photos are kept.", closed, error.strerror)
                warned.add(closed)
            elif place := disks.offline_place(file) or closed:
                self.offline.setdefault(place, []).append(path)
            else:
                continue
            kept.append(path)
        self.catalog.scanned.keep(kept)
        self._kept.update(kept)

    def _identities(self) -> dict[Path, Identity]:
        """Where photos could not be looked at, what was recorded stays."""
        now = {d: identity for d in self._directories if (identity := identity_of(d))}
        if not (unseen := [*self.offline, *self._closed]):
            return now
        recorded = self.catalog.directories.all().items()
        return now | {d: then for d, then in recorded if any(map(d.is_relative_to, unseen))}

    def _no_photos(self, folder: Path, others: Counter[str]) -> InputError:
        kinds = ", ".join(
            f"{n:,} {suffix or 'without suffix'}" for suffix, n in others.most_common(12)
        )
        but = " that are not excluded" * bool(self.selection.excluded)
        held = f", only kinds of file that are not read ({kinds})" if kinds else ""
        kept = "; the index was left as it is" * bool(self.catalog.state.model)
        return InputError(f"There are no photos in {folder}{but}{held}{kept}.")
