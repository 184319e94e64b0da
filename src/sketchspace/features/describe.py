"""Files to feature rows, in batches that any `Executor` can run."""

import hashlib
import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from sketchspace.common.types import Array
from sketchspace.common.work import Progress, batches, ordered_map, silent
from sketchspace.errors import InputError
from sketchspace.features.extractors import Extractor
from sketchspace.imaging.pseudo import pseudo_sketches, wobbled_photo
from sketchspace.imaging.sources import (
    UnreachableError,
    file_bytes,
    lines_of,
    load_photo,
    naming,
    only_drawing,
)

R = TypeVar("R")
File = Path | bytes
"""A file, or its content."""

BATCH = 16
_FILES_WORTH_A_POOL = 150
_UNFINISHED_SHARES = (0.3, 0.6)


class PhotoRow(NamedTuple):
    """A photo's content hash and features, or why it has none and whether that may pass."""

    digest: bytes
    features: Array | None
    problem: str = ""
    retry: bool = False


def digest_of(data: bytes) -> bytes:
    """What identifies a photo, whatever its name."""
    return hashlib.sha256(data).digest()[:16]


def wants_pool(extractor: Extractor, files: int) -> bool:
    """Whether worker processes would help. A network uses every core from one process."""
    return extractor.backbone is None and files >= _FILES_WORTH_A_POOL


def photo_rows(extractor: Extractor, files: Sequence[File]) -> list[PhotoRow]:
    """Describe a batch. An unreadable file keeps its place, so no other row can shift."""
    rows, photos = [], {}
    for position, file in enumerate(files):
        try:
            data = _content(file)
            photos[position] = load_photo(data)
            rows.append(PhotoRow(digest_of(data), None))
        except InputError as error:
            rows.append(PhotoRow(b"", None, str(error), isinstance(error, UnreachableError)))
    if photos:
        # Half precision is what an index stores, so every path sees the same numbers.
        described = extractor.photos(list(photos.values())).astype(np.float16)
        for position, features in zip(photos, described, strict=True):
            rows[position] = rows[position]._replace(features=features)
    return rows


def imitation_rows(extractor: Extractor, files: Sequence[File]) -> list[Array | None]:
    """For each photo, (2, draws, d): pseudo-sketches, then wobbled copies. None if unreadable."""
    draws = 3 if extractor.backbone is None else 1
    rows: list[Array | None] = []
    for file in files:
        try:
            data = _content(file)
            photo = load_photo(data)
        except InputError:
            rows.append(None)
            continue
        rng = np.random.default_rng(list(digest_of(data)))
        sketched = extractor.sketches(pseudo_sketches(photo, draws, rng))
        wobbled = extractor.photos([wobbled_photo(photo, rng) for _ in range(draws)])
        rows.append(np.array([sketched, wobbled], dtype=np.float16))
    return rows


def sketch_rows(extractor: Extractor, files: Sequence[File], unfinished: bool) -> list[Array]:
    """For each sketch, a row for the whole and, for strokes, rows for it left unfinished."""
    stages = []
    for file in files:
        with naming(file):
            drawing = only_drawing(file)
            stages.append([lines_of(drawing)])
            if unfinished and isinstance(drawing, list):
                counts = {math.ceil(share * len(drawing)) for share in _UNFINISHED_SHARES}
                stages[-1] += [lines_of(drawing[:n]) for n in sorted(counts - {len(drawing)})]
    rows = extractor.sketches([lines for sketch in stages for lines in sketch])
    return np.split(rows, np.cumsum([len(sketch) for sketch in stages])[:-1])


def query_rows(extractor: Extractor, files: Sequence[File]) -> list[Array]:
    """For each sketch, a row a pose."""
    sketches = []
    for file in files:
        with naming(file):
            sketches.append(lines_of(only_drawing(file)))
    return [extractor.poses(lines) for lines in sketches]


@dataclass(frozen=True)
class Describer:
    """Runs the functions above over many files, in order, reporting progress."""

    extractor: Extractor
    executor: Executor | None = None
    progress: Progress = silent

    def photos(self, files: Sequence[File]) -> tuple[list[bytes], Array]:
        """Digests and features of photos that must all be readable."""
        rows = self._run(photo_rows, files, "Reading photos")
        for file, row in zip(files, rows, strict=True):
            if row.features is None:
                with naming(file):
                    raise InputError(row.problem)
        return [row.digest for row in rows], np.array([row.features for row in rows], np.float32)

    def imitations(self, files: Sequence[File]) -> list[Array | None]:
        return self._run(imitation_rows, files, "Imitating sketches")

    def sketches(self, files: Sequence[File], *, unfinished: bool = True) -> list[Array]:
        return self._run(partial(sketch_rows, unfinished=unfinished), files, "Reading sketches")

    def queries(self, files: Sequence[File]) -> Array:
        return np.array(self._run(query_rows, files, "Reading sketches"))

    def _run(
        self,
        describe: Callable[[Extractor, Sequence[File]], list[R]],
        files: Sequence[File],
        task: str,
    ) -> list[R]:
        rows: list[R] = []
        work = partial(describe, self.extractor)
        for batch in ordered_map(work, batches(files, BATCH), self.executor):
            rows += batch
            self.progress(task, len(rows), len(files))
        return rows


def _content(file: File) -> bytes:
    return file if isinstance(file, bytes) else file_bytes(file)
