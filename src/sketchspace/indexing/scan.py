"""Reading the changed files, for their blocks, thumbnails and metadata. Searches see none of it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchspace.common.files import digest_of
from sketchspace.common.work import ordered_map
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer, PhotoRow, photo_rows
from sketchspace.features.extractor import Reader
from sketchspace.imaging.sources import file_bytes
from sketchspace.indexing.previews import Previews, preview_of
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.scanned import File

SKIPPED = "Skipped %s: %s."
_TASK = "Reading photos"

log = logging.getLogger("sketchspace")


class Scan:
    """It commits batch by batch, so an update that is killed loses only the photos in hand.

    `encoded` are the contents that it has described.
    """

    def __init__(self, catalog: Catalog, previews: Previews, describer: Describer) -> None:
        self._catalog, self._previews, self._describer = catalog, previews, describer
        self.encoded: set[int] = set()
        self._blocks, self._done = catalog.features.blocks(describer.reader), 0

    def read_changed(self, total: int, everything: bool, stored: Callable[[int], None]) -> int:
        """Return how many were encoded. `stored` is told that of each batch but the last."""
        describer, encoded = self._describer, 0
        work, batches = partial(_describe, describer.reader), self._unknown(total, everything)
        for files, rows in ordered_map(work, batches, describer.executor, describer.ahead):
            with self._catalog.transaction():
                count = sum(map(self._record, files, rows))
                self._previews.store([row.preview for row in rows if row.preview])
            self._done, encoded = self._done + len(files), encoded + count
            if self._done < total:
                stored(count)
            describer.progress(_TASK, self._done, total)
        return encoded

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
        self.encoded.add(content)
        return True


def _describe(reader: Reader, files: dict[File, Path]) -> tuple[list[File], list[PhotoRow]]:
    return list(files), photo_rows(reader, list(files.values()), preview_of=preview_of)
