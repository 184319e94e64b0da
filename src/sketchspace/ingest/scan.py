"""Catching up with the files in the photo folders. Searches never see this work."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sketchspace.common.files import digest_of
from sketchspace.common.work import ordered_map
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer, PhotoRow, photo_rows
from sketchspace.features.extractor import Reader
from sketchspace.imaging.folders import walk
from sketchspace.imaging.sources import PHOTO_SUFFIXES, file_bytes
from sketchspace.store.blocks import Blocks
from sketchspace.store.catalog import Catalog
from sketchspace.store.paths import common_root, prefix_of
from sketchspace.store.scanned import File

log = logging.getLogger("sketchspace")


def list_files(
    catalog: Catalog,
    roots: Sequence[Path],
    withheld: Collection[str] = (),
    *,
    may_be_empty: bool = False,
) -> dict[str, int]:
    """Note every picture in the folders, and return how many other files have each suffix.

    A folder without any picture is more likely unmounted than emptied, so that is an error.
    `withheld` are the absolute paths of files to leave out.
    """
    others = Counter[str]()
    root, closed = common_root(roots), list[tuple[str, OSError]]()

    def files() -> Iterator[File]:
        for folder in roots:
            prefix, count, failed = prefix_of(folder, root), 0, list[tuple[str, OSError]]()
            for name, status in walk(str(folder), PHOTO_SUFFIXES, partial(_note, failed), others):
                count += 1
                if withheld and str(folder / name) in withheld:
                    continue
                # A date centuries away would overflow SQLite's integers.
                mtime = (status.st_mtime_ns + 2**63) % 2**64 - 2**63
                yield File(os.fsencode(prefix + name), status.st_size, mtime)
            if not count and not may_be_empty:
                kept = "; the index was left as it is" if catalog.state["model"] else ""
                raise InputError(f"There are no photos in {folder}{kept}.")
            closed.extend((prefix + name, error) for name, error in failed)

    with catalog.transaction():
        catalog.scanned.list(root, files())
        for name, error in closed:
            if name.endswith("/"):
                log.warning("Cannot open %s (%s); its photos are kept.", name, error.strerror)
                catalog.scanned.keep(os.fsencode(name))
            else:
                catalog.scanned.retry(os.fsencode(name))
    return dict(others.most_common())


def read_changes(
    catalog: Catalog,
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
    for batch in ordered_map(work, tasks, describer.executor, describer.ahead):
        with catalog.transaction():
            count = sum(_record(catalog, file, row, blocks) for file, row in batch)
        done, encoded = done + len(batch), encoded + count
        if done < total:
            stored(count)
        describer.progress("Reading photos", done, total)
    return encoded


def _note(failures: list[tuple[str, OSError]], name: str, error: OSError) -> None:
    failures.append((name, error))


def _describe(reader: Reader, root: Path, files: Sequence[File]) -> list[tuple[File, PhotoRow]]:
    rows = photo_rows(reader, [root / os.fsdecode(file.path) for file in files])
    return list(zip(files, rows, strict=True))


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
