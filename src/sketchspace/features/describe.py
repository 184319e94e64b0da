"""Files to feature rows, in batches that any `Executor` can run."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sketchspace.common.files import digest_of
from sketchspace.common.types import Array
from sketchspace.common.work import (
    Progress,
    batches,
    blas_threads_for,
    local_pool,
    ordered_map,
    silent,
)
from sketchspace.errors import InputError
from sketchspace.features import cache, words
from sketchspace.features.extractor import COLOUR, Extractor, Regions
from sketchspace.imaging.sources import (
    UnreachableError,
    drawing_digest,
    file_bytes,
    naming,
    only_drawing,
)

R = TypeVar("R")
File = Path | bytes
"""A file, or its content."""

_FILES_WORTH_A_POOL = 150
_UNFINISHED_SHARES = (0.3, 0.6)


class PhotoRow(NamedTuple):
    """A photo's content hash, size and regions, or why it has none and whether that may pass."""

    digest: bytes = b""
    size: int = 0
    regions: Regions | None = None
    problem: str = ""
    retry: bool = False


def photo_rows(extractor: Extractor, files: Sequence[File]) -> list[PhotoRow]:
    """Describe a batch. An unreadable file keeps its place, so no other row can shift."""
    rows, photos = [], {}
    for position, file in enumerate(files):
        try:
            data = _content(file)
            photos[position] = extractor.read_photo(data)
            rows.append(PhotoRow(digest_of(data), len(data)))
        except InputError as error:
            rows.append(PhotoRow(problem=str(error), retry=isinstance(error, UnreachableError)))
    if photos:
        described = extractor.regions(list(photos.values()))
        for position, regions in zip(photos, described, strict=True):
            # Half precision is what an index stores, so every path sees the same numbers.
            regions = regions._replace(features=regions.features.astype(np.float16))
            rows[position] = rows[position]._replace(regions=regions)
    return rows


def pseudo_rows(extractor: Extractor, photos: Sequence[tuple[File, bytes]]) -> list[Array | None]:
    """Each photo's `pseudo_sketches`; None if its file no longer has the digest given with it."""
    rows: list[Array | None] = []
    for file, digest in photos:
        photo = _unchanged(file, digest, extractor.read_photo)
        rng = np.random.default_rng(list(digest))
        rows.append(None if photo is None else extractor.pseudo_sketches(photo, rng).astype("f2"))
    return rows


def trait_rows(
    extractor: Extractor, photos: Sequence[tuple[File, bytes]], space: str
) -> list[Array | None]:
    """Each photo's vectors in a space that it was indexed without; None if its file has changed."""
    if space == COLOUR:
        read = [_unchanged(file, digest, extractor.read_photo) for file, digest in photos]
        return [None if photo is None else extractor.colours(photo) for photo in read]
    read = [_unchanged(file, digest, words.read_photo) for file, digest in photos]
    whole = [picture for picture in read if picture is not None]
    rows = iter(words.of_photos(whole) if whole else ())
    return [None if picture is None else next(rows)[None] for picture in read]


def sketch_rows(
    extractor: Extractor, files: Sequence[File], unfinished: bool
) -> list[tuple[bytes, Array]]:
    """Each drawing's digest, and a row for it whole and, for strokes, for it left unfinished."""
    digests, stages = [], []
    for file in files:
        with naming(file):
            drawing = only_drawing(file)
            digests.append(drawing_digest(drawing))
            stages.append([extractor.read_sketch(drawing)])
            if unfinished and isinstance(drawing, list):
                counts = {math.ceil(share * len(drawing)) for share in _UNFINISHED_SHARES}
                for count in sorted(counts - {len(drawing)}):
                    stages[-1].append(extractor.read_sketch(drawing[:count]))
    rows = extractor.sketches([lines for sketch in stages for lines in sketch])
    parts = np.split(rows, np.cumsum([len(sketch) for sketch in stages])[:-1])
    return list(zip(digests, parts, strict=True))


def query_rows(extractor: Extractor, files: Sequence[File]) -> list[Array]:
    """For each sketch, a row a pose."""
    sketches = []
    for file in files:
        with naming(file):
            sketches.append(extractor.read_sketch(only_drawing(file)))
    return extractor.all_poses(sketches)


@dataclass(frozen=True)
class Describer:
    """Runs the functions above over many files, in order, reporting progress."""

    extractor: Extractor
    executor: Executor | None = None
    progress: Progress = silent
    caching: bool = False

    @property
    def batch(self) -> int:
        """A busy photo takes a network seconds, which progress and Ctrl-C must not wait for."""
        return 4 if self.extractor.backbone else 16

    def photos(self, files: Sequence[File]) -> tuple[list[bytes], list[Regions]]:
        """Digests and regions of photos that must all be readable."""
        rows = self.photo_rows(files)
        for file, row in zip(files, rows, strict=True):
            if row.regions is None:
                with naming(file):
                    raise InputError(row.problem)
        return [row.digest for row in rows], [row.regions for row in rows if row.regions]

    def photo_rows(self, files: Sequence[File]) -> list[PhotoRow]:
        return self._run(photo_rows, files, "Reading photos")

    def pseudo_sketches(self, photos: Sequence[tuple[File, bytes]]) -> list[Array | None]:
        return self._run(pseudo_rows, photos, "Making pseudo-sketches")

    def traits(self, photos: Sequence[tuple[File, bytes]], space: str) -> Iterator[Array | None]:
        work = partial(trait_rows, self.extractor, space=space)
        return chain.from_iterable(ordered_map(work, batches(photos, self.batch), self.executor))

    def sketches(
        self, files: Sequence[File], *, unfinished: bool = True
    ) -> tuple[list[bytes], list[Array]]:
        rows = self._run(partial(sketch_rows, unfinished=unfinished), files, "Reading sketches")
        return [digest for digest, _ in rows], [stages for _, stages in rows]

    def queries(self, files: Sequence[File]) -> Array:
        return np.array(self._run(query_rows, files, "Reading sketches"))

    def _run(
        self, describe: Callable[[Extractor, Any], list[R]], files: Sequence[Any], task: str
    ) -> list[R]:
        rows: list[R] = []
        work = partial(_batch, describe, self.extractor, self.caching)
        for batch in ordered_map(work, batches(files, self.batch), self.executor):
            rows += batch
            self.progress(task, len(rows), len(files))
        return rows


@contextmanager
def describing(
    extractor: Extractor,
    files: int,
    executor: Executor | None = None,
    progress: Progress = silent,
    *,
    caching: bool = True,
    network: bool = False,
) -> Iterator[Describer]:
    """A describer for about that many files, with worker processes if they would help."""
    if executor is None and files and (network or extractor.backbone):
        # A network uses every core from one process. One thread decodes while the other waits.
        with ThreadPoolExecutor(2) as threads, blas_threads_for(0):
            yield Describer(extractor, threads, progress, caching)
        return
    with local_pool(executor, files >= _FILES_WORTH_A_POOL) as pool:
        yield Describer(extractor, pool, progress, caching)


def _batch(
    describe: Callable[[Extractor, Any], list[R]], extractor: Extractor, caching: bool, files: Any
) -> list[R]:
    with cache.filling(caching):
        return describe(extractor, files)


def _unchanged(file: File, digest: bytes, read: Callable[[bytes], R]) -> R | None:
    with suppress(InputError):
        if digest_of(data := _content(file)) == digest:
            return read(data)
    return None


def _content(file: File) -> bytes:
    return file if isinstance(file, bytes) else file_bytes(file)
