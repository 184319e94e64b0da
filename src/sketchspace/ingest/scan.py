"""Catching up with the files in the photo folders. Searches never see this work."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchspace.common.files import digest_of
from sketchspace.common.work import ordered_map
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer, PhotoRow, photo_rows
from sketchspace.features.extractor import Reader
from sketchspace.imaging.sources import file_bytes
from sketchspace.ingest import previews
from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.scanned import File
from sketchspace.store.thumbnails import Thumbnails

log = logging.getLogger("sketchspace")


def read_changes(
    catalog: Catalog,
    thumbnails: Thumbnails,
    root: Path,
    describer: Describer,
    total: int,
    everything: bool,
    stored: Callable[[int], None],
) -> int:
    """Describe the changed files, committing batch by batch. Return how many were encoded.

    `stored` is told how many photos each batch but the last has brought.
    """
    blocks, done, encoded = catalog.features.of(describer.reader), 0, 0

    def unknown_files() -> Iterator[list[File]]:
        nonlocal done
        describer.progress("Reading photos", 0, total)
        for start in range(0, total, size := describer.batch):
            files = catalog.scanned.changed(start, size)
            with catalog.transaction():
                unknown = [f for f in files if everything or not _adopt(catalog, root, f, blocks)]
            done += len(files) - len(unknown)
            if unknown:
                yield unknown
            else:
                describer.progress("Reading photos", done, total)

    work, tasks = partial(_describe, describer.reader, root), unknown_files() if total else ()
    for batch, made in ordered_map(work, tasks, describer.executor, describer.ahead):
        with catalog.transaction():
            count = sum(_record(catalog, file, row, blocks) for file, row in batch)
            previews.store(catalog, thumbnails, made)
        done, encoded = done + len(batch), encoded + count
        if done < total:
            stored(count)
        describer.progress("Reading photos", done, total)
    return encoded


def _describe(
    reader: Reader, root: Path, files: Sequence[File]
) -> tuple[list[tuple[File, PhotoRow]], dict[bytes, previews.Preview]]:
    with previews.previewing() as made:
        rows = photo_rows(reader, [root / os.fsdecode(file.path) for file in files])
    return list(zip(files, rows, strict=True)), made


def _adopt(catalog: Catalog, root: Path, file: File, blocks: Blocks) -> bool:
    """Reuse the features of a renamed, copied or touched file. Only a known size is hashed."""
    content = None
    if catalog.features.knows_size(file.size):
        with suppress(InputError):
            digest = digest_of(file_bytes(root / os.fsdecode(file.path)))
            content = blocks.content_of(digest)
    if content:
        catalog.scanned.record(file, content)
    return bool(content)


def _record(catalog: Catalog, file: File, row: PhotoRow, blocks: Blocks) -> bool:
    if row.regions is None:
        log.warning("Skipped %s: %s.", os.fsdecode(file.path), row.problem)
        catalog.scanned.record(file._replace(size=-1) if row.retry else file, None, row.problem)
        return False
    blocks.add(content := catalog.features.add(row.digest, row.size), row.regions)
    catalog.scanned.record(file, content)
    return True
