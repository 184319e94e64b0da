"""Reading the changed files, for their blocks, thumbnails and metadata. Searches see none of it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sketchspace.common.files import digest_of
from sketchspace.common.work import ordered_map
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer, PhotoRow, photo_rows
from sketchspace.features.extractor import Reader
from sketchspace.imaging.display.thumbnails import STORED_QUALITY, STORED_SIDE, jpeg
from sketchspace.imaging.io.metadata import Facts, facts_of
from sketchspace.imaging.photo.likeness import signature
from sketchspace.imaging.raster import fit_within, flatten
from sketchspace.imaging.sources import PhotoFile, file_bytes, photo_pixels
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.scanned import File
from sketchspace.store.thumbnails import Thumbnails

SKIPPED = "Skipped %s: %s."
_TASK = "Reading photos"

log = logging.getLogger("sketchspace")


class Preview(NamedTuple):
    """What is kept of a photo besides its blocks."""

    digest: bytes
    thumbnail: bytes
    signature: int
    facts: Facts


def preview_of(file: PhotoFile) -> Preview:
    """From the pixels that were decoded for its features, if any were."""
    pixels = photo_pixels(file, STORED_SIDE) if file.pixels is None else file.pixels
    small = fit_within(flatten(pixels), STORED_SIDE)
    thumbnail = jpeg(small, STORED_QUALITY)
    return Preview(digest_of(file.data), thumbnail, signature(small), facts_of(file.data))


class Scan:
    """It commits batch by batch, so an update that is killed loses only the photos in hand."""

    def __init__(self, catalog: Catalog, thumbnails: Thumbnails, describer: Describer) -> None:
        self._catalog, self._thumbnails, self._describer = catalog, thumbnails, describer
        self._blocks, self._done = catalog.features.blocks(describer.reader), 0

    def read_changed(self, total: int, everything: bool, stored: Callable[[int], None]) -> int:
        """Return how many were encoded. `stored` is told that of each batch but the last."""
        describer, encoded = self._describer, 0
        work, batches = partial(_describe, describer.reader), self._unknown(total, everything)
        for files, rows in ordered_map(work, batches, describer.executor, describer.ahead):
            with self._catalog.transaction():
                count = sum(map(self._record, files, rows))
                self._store([row.preview for row in rows if row.preview])
            self._done, encoded = self._done + len(files), encoded + count
            if self._done < total:
                stored(count)
            describer.progress(_TASK, self._done, total)
        return encoded

    def fill_previews(self, can_read: Callable[[bytes], bool]) -> None:
        """Make those that are lacking: their photos have come back, or they were lost."""
        catalog, held = self._catalog, self._thumbnails.held
        files = {
            content.id: catalog.folders.file(content.path)
            for content, is_read in catalog.details.scanned()
            if not (is_read and content.digest in held) and can_read(content.path)
        }
        for preview in self._describer.each(_previews_of, files.values(), "Making thumbnails"):
            with catalog.transaction():
                self._store([preview] if preview else [])

    def _unknown(self, total: int, everything: bool) -> Iterator[dict[File, Path]]:
        catalog, size = self._catalog, self._describer.batch
        if total:
            self._describer.progress(_TASK, 0, total)
        for start in range(0, total, size):
            files = catalog.scanned.changed(start, size)
            with catalog.transaction():
                unknown = [file for file in files if everything or not self._adopt(file)]
            self._done += len(files) - len(unknown)
            if unknown:
                yield {file: catalog.folders.file(file.path) for file in unknown}
            else:
                self._describer.progress(_TASK, self._done, total)

    def _adopt(self, file: File) -> bool:
        """Reuse the blocks of a renamed, copied or touched file. Only a known size is hashed."""
        catalog, content = self._catalog, None
        if catalog.features.knows_size(file.size):
            with suppress(InputError):
                digest = digest_of(file_bytes(catalog.folders.file(file.path)))
                content = self._blocks.content_of(digest)
        if content:
            catalog.scanned.record(file, content)
        return bool(content)

    def _record(self, file: File, row: PhotoRow) -> bool:
        catalog = self._catalog
        if row.regions is None:
            log.warning(SKIPPED, catalog.folders.file(file.path), row.problem)
            catalog.scanned.record(file._replace(size=-1) if row.retry else file, None, row.problem)
            return False
        self._blocks.add(content := catalog.features.add(row.digest, row.size), row.regions)
        catalog.scanned.record(file, content)
        return True

    def _store(self, previews: Sequence[Preview]) -> None:
        """Those of files that have changed meanwhile are dropped."""
        known = {n: p for p in previews if (n := self._catalog.features.number_of(p.digest))}
        self._thumbnails.add({preview.digest: preview.thumbnail for preview in known.values()})
        for content, preview in known.items():
            self._catalog.details.add_embedded(content, preview.signature, preview.facts)


def _describe(reader: Reader, files: dict[File, Path]) -> tuple[list[File], list[PhotoRow]]:
    return list(files), photo_rows(reader, list(files.values()), preview_of=preview_of)


def _previews_of(reader: Reader, files: Sequence[Path]) -> list[Preview | None]:
    previews: list[Preview | None] = [None] * len(files)
    for position, file in enumerate(files):
        with suppress(InputError):
            previews[position] = preview_of(PhotoFile(file_bytes(file)))
    return previews
