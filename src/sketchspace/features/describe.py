"""Files to blocks, in batches that any `Executor` can run."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sketchspace.common.files import digest_of
from sketchspace.common.work import (
    IN_FLIGHT,
    Progress,
    blas_threads_for,
    local_pool,
    ordered_map,
    silent,
)
from sketchspace.errors import InputError, UnreachableError
from sketchspace.features import cache
from sketchspace.features.blocks import STYLE, Rows, as_stored, taken
from sketchspace.features.extractor import Extractor, Reader
from sketchspace.imaging.sources import (
    PhotoFile,
    drawing_digest,
    file_bytes,
    lines_of,
    naming,
    only_drawing,
)
from sketchspace.networks.runtimes import way_for

R = TypeVar("R")
File = Path | bytes
"""A file, or its content."""

_FILES_WORTH_A_POOL = 150
_UNFINISHED_SHARES = (0.3, 0.6)


class PhotoRow(NamedTuple):
    """A photo's content hash, size and regions, or why it has none and whether that may pass."""

    digest: bytes = b""
    size: int = 0
    regions: Rows | None = None
    problem: str = ""
    retry: bool = False
    preview: Any = None


def photo_rows(
    reader: Reader,
    files: Sequence[File],
    known: Sequence[Rows] = (),
    preview_of: Callable[[PhotoFile], Any] | None = None,
) -> list[PhotoRow]:
    """Describe a batch. An unreadable file keeps its place, so no other row can shift.

    `preview_of` gets each file once it is decoded, and gives its row's `preview`.
    """
    rows, photos = [], {}
    for position, file in enumerate(files):
        try:
            photo = reader.read_photo(source := PhotoFile(_content(file)))
            preview = preview_of(source) if preview_of else None
            rows.append(PhotoRow(digest_of(source.data), len(source.data), preview=preview))
            photos[position] = photo
        except InputError as error:
            rows.append(PhotoRow(problem=str(error), retry=isinstance(error, UnreachableError)))
    had = [known[position] for position in photos] if known else ()
    described = reader.describe(list(photos.values()), had) if photos else []
    for position, regions in zip(photos, described, strict=True):
        rows[position] = rows[position]._replace(regions=regions)
    return rows


def pseudo_rows(extractor: Extractor, photos: Sequence[tuple[File, bytes]]) -> list[Rows | None]:
    """Each photo's `pseudo_sketches`; None if its file no longer has the digest given with it."""
    rows: list[Rows | None] = []
    for file, digest in photos:
        photo, rng = None, np.random.default_rng(list(digest))
        with suppress(InputError):
            if digest_of(data := _content(file)) == digest:
                photo = extractor.read_photo(data)
        rows.append(photo and extractor.pseudo_sketches(photo, rng))
    return rows


def sketch_rows(
    extractor: Extractor, files: Sequence[File], unfinished: bool
) -> list[tuple[bytes, Rows]]:
    """Each drawing's digest, and a row for it whole and, for strokes, for it left unfinished."""
    digests, stages = [], []
    for file in files:
        with naming(file):
            drawing = only_drawing(file)
            digests.append(drawing_digest(drawing))
            stages.append([lines_of(drawing)])
            if unfinished and isinstance(drawing, list):
                counts = {math.ceil(share * len(drawing)) for share in _UNFINISHED_SHARES}
                stages[-1] += [lines_of(drawing[:n]) for n in sorted(counts - {len(drawing)})]
    rows = extractor.sketches([lines for sketch in stages for lines in sketch])
    spans = pairwise(accumulate(map(len, stages), initial=0))
    return [(d, taken(rows, slice(*span))) for d, span in zip(digests, spans, strict=True)]


def query_rows(extractor: Extractor, files: Sequence[File]) -> list[Rows]:
    """For each sketch, a row a pose."""
    sketches = []
    for file in files:
        with naming(file):
            sketches.append(lines_of(only_drawing(file)))
    return extractor.poses(sketches)


@dataclass(frozen=True)
class Describer:
    """Runs the functions above over many files, in order, reporting progress.

    The batches that it starts `ahead` go on after a pause, and are lost if the process is killed.
    """

    reader: Reader
    executor: Executor | None = None
    progress: Progress = silent
    caching: bool = False
    ahead: int = IN_FLIGHT

    @property
    def batch(self) -> int:
        """A busy photo takes a network seconds, which progress and Ctrl-C must not wait for."""
        return _batch_size(self.reader)

    def photos(self, files: Sequence[File]) -> tuple[list[bytes], list[Rows]]:
        """Digests and regions of photos that must all be readable, as an index would have them."""
        rows = list(self.each(photo_rows, files, "Reading photos"))
        for file, row in zip(files, rows, strict=True):
            if row.regions is None:
                with naming(file):
                    raise InputError(row.problem)
        regions = [as_stored(row.regions, self.reader.blocks) for row in rows if row.regions]
        return [row.digest for row in rows], regions

    def pseudo_sketches(self, photos: Sequence[tuple[File, bytes]]) -> Iterator[Rows | None]:
        made = self.each(pseudo_rows, photos, "Making pseudo-sketches")
        return (rows and as_stored(rows, (STYLE, *self.reader.learned)) for rows in made)

    def sketches(
        self, files: Sequence[File], *, unfinished: bool = True
    ) -> tuple[list[bytes], list[Rows]]:
        work = partial(sketch_rows, unfinished=unfinished)
        rows = list(self.each(work, files, "Reading sketches"))
        return [digest for digest, _ in rows], [stages for _, stages in rows]

    def queries(self, files: Sequence[File]) -> list[Rows]:
        return list(self.each(query_rows, files, "Reading sketches"))

    def each(
        self, work: Callable[..., list[R]], files: Iterable[Any], task: str, total: int = 0
    ) -> Iterator[R]:
        """Each file's result. Progress counts it only once the caller has taken it."""
        if not (total := total or len(files := list(files))):
            return
        self.progress(task, done := 0, total)
        run, waiting = partial(_batch, work, self.reader, self.caching), iter(files)
        tasks = iter(lambda: list(islice(waiting, self.batch)), [])
        for batch in ordered_map(run, tasks, self.executor, self.ahead):
            yield from batch
            self.progress(task, done := done + len(batch), total)


@contextmanager
def describing(
    reader: Reader,
    files: int,
    executor: Executor | None = None,
    progress: Progress = silent,
    *,
    caching: bool = True,
) -> Iterator[Describer]:
    """A describer for about that many files, with worker processes if they would help."""
    if executor is None and files and reader.networks:
        # A network uses every core from one process. One thread decodes while another waits; a GPU,
        # which takes larger batches, needs more to keep ahead of it.
        count = max(2, min(_batch_size(reader) // 8, os.cpu_count() or 1))
        with ThreadPoolExecutor(count) as threads, blas_threads_for(0):
            yield Describer(reader, threads, progress, caching, ahead=count)
        return
    with local_pool(executor, files >= _FILES_WORTH_A_POOL and reader.is_portable) as pool:
        ahead = IN_FLIGHT if executor else 2 * (os.cpu_count() or 1)
        yield Describer(reader, pool, progress, caching, ahead)


def _batch_size(reader: Reader) -> int:
    return way_for(reader.precisions).runtime.batch_size() if reader.networks else 16


def _batch(work: Callable[..., list[R]], reader: Reader, caching: bool, files: Any) -> list[R]:
    with cache.filling(caching):
        return work(reader, files)


def _content(file: File) -> bytes:
    return file if isinstance(file, bytes) else file_bytes(file)
