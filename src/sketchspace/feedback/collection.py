"""Pairs collected from users: saving, deleting, searching and exporting them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from sketchspace.common.files import write_folder
from sketchspace.common.tables import csv_bytes
from sketchspace.common.types import Array
from sketchspace.datasets.pairs import as_file
from sketchspace.errors import DamagedError, InputError
from sketchspace.features.blocks import Rows, stacked
from sketchspace.features.extractor import Extractor
from sketchspace.imaging.sources import (
    SketchSource,
    drawing_digest,
    naming,
    only_drawing,
    require_a_shape,
)
from sketchspace.model.examples import pair_key
from sketchspace.model.model import Model, read_sketch
from sketchspace.model.projection import SKETCHES
from sketchspace.store.work.pairs import Pairs, StoredPair


@dataclass(frozen=True)
class CollectedPair:
    """A saved pair.

    Attributes:
        id: Its number.
        created: When it was saved, in ISO 8601.
        path: Its photo's path at that time.
        photo_id: Its photo's id.
    """

    id: int
    created: str
    path: str
    photo_id: str


class Collection:
    """The pairs of the index in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._features: dict[tuple[Extractor, CollectedPair], Rows] = {}  # A pair never changes.

    def add(self, sketch: SketchSource, path: str, photo: bytes) -> CollectedPair:
        with naming(sketch):
            require_a_shape(drawing := only_drawing(sketch))
        with Pairs.writing(self._folder) as pairs:
            return _listed(pairs.add(*as_file(drawing), path, photo))

    def delete(self, number: int) -> None:
        with Pairs.reading(self._folder) as pairs:
            pair = pairs.get(number)
        key = _key(pair)
        with Pairs.writing(self._folder) as pairs:
            pairs.delete(number, key)

    def deleted_but_known_to(self, model: Model) -> int:
        """How many of the pairs that the model learned from have been deleted since."""
        if not model.training["pairs"]:
            return 0
        with Pairs.reading(self._folder) as pairs:
            if model.seen is None:  # Version 1 has only numbers.
                return len(set(model.training.get("collected", ())) - {pair.id for pair in pairs})
            gone = model.seen & pairs.withdrawn()
            return len(gone and gone - set(map(_key, pairs)))

    def pairs(self) -> list[CollectedPair]:
        """Every pair, oldest first."""
        with Pairs.reading(self._folder) as pairs:
            return [_listed(pair) for pair in pairs]

    def photo_ids(self) -> set[str]:
        """Of the photos that have a pair; none if the pairs are damaged."""
        with suppress(DamagedError):
            return {pair.photo_id for pair in self.pairs()}
        return set()

    def count(self) -> int:
        with Pairs.reading(self._folder) as pairs:
            return pairs.count()

    def sketch(self, number: int) -> bytes:
        """A pair's sketch, as an ndjson or PNG file."""
        with Pairs.reading(self._folder) as pairs:
            return pairs.get(number).sketch

    def photo(self, number: int) -> bytes:
        """A pair's photo, as its file was."""
        with Pairs.reading(self._folder) as pairs:
            return pairs.photo(pairs.get(number).digest)

    def nearest(self, model: Model, photo: Array, k: int) -> list[tuple[CollectedPair, float]]:
        """The `k` pairs whose sketches are most like an embedded photo, with their scores."""
        pairs = []
        with Pairs.reading(self._folder) as stored:
            for pair in stored:
                pairs.append(_listed(pair))
                if (key := (model.extractor, pairs[-1])) not in self._features:
                    self._features[key] = model.extractor.sketches([read_sketch(pair.sketch)])
        if not pairs:
            return []
        features = stacked(self._features[model.extractor, pair] for pair in pairs)
        scores = model.projection.with_offsets(features, SKETCHES) @ np.append(photo, -1)
        return [(pairs[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[:k]]

    def files(self) -> Iterator[tuple[str, bytes]]:
        """The names and contents of a PAIRS folder."""
        table, photos = [("sketch", "photo", "source")], dict[bytes, str]()
        with Pairs.reading(self._folder) as pairs:
            for number, _, digest, path, suffix, sketch in pairs:
                source = os.fsdecode(path)
                if digest not in photos:
                    photos[digest] = f"photos/{digest.hex()}{PurePosixPath(source).suffix.lower()}"
                    yield photos[digest], pairs.photo(digest)
                table.append((f"sketches/{digest.hex()}_{number}{suffix}", photos[digest], source))
                yield table[-1][0], sketch
        yield "pairs.csv", csv_bytes(table)

    def export(self, folder: Path) -> None:
        if not self.count():
            raise InputError("No pairs have been collected yet.")
        write_folder(folder, self.files())


def _listed(pair: StoredPair) -> CollectedPair:
    return CollectedPair(pair.id, pair.created, os.fsdecode(pair.path), pair.digest.hex())


def _key(pair: StoredPair) -> str:
    return pair_key(drawing_digest(only_drawing(pair.sketch)), pair.digest)
