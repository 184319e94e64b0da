"""One revision of the catalogue: its model, its vectors, and what searches have worked out."""

import logging
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from sketchspace.common.arrays import spread
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features import words
from sketchspace.features.blocks import SKETCH, WORDS
from sketchspace.features.extractor import Extractor
from sketchspace.features.views import KIND
from sketchspace.model.model import Model, from_bytes
from sketchspace.model.scoring import Poses
from sketchspace.search.runs import Runs
from sketchspace.store.caches import text_cache
from sketchspace.store.caches.allowed import Allowed
from sketchspace.store.caches.files import last_id_of
from sketchspace.store.caches.flat import Matrix
from sketchspace.store.caches.shortlist import Shortlister
from sketchspace.store.caches.text_index import Words
from sketchspace.store.catalog.catalog import Catalog
from sketchspace.store.catalog.items import Scope
from sketchspace.store.catalog.texts import Corpus
from sketchspace.store.database.rows import BadRowError

T = TypeVar("T")

_SPARE = 24
_MOST_READ_WHOLE = 600
_SAMPLE = 2000
_RECENT = 24

log = logging.getLogger("sketchspace")


class Snapshot:
    """Threads may share it. Each method takes a catalogue that is open at this revision.

    It takes over the model and the files of the one `before`, if they are still in use.
    """

    def __init__(self, catalog: Catalog, before: "Snapshot | None" = None) -> None:
        self.revision, self.is_first = catalog.state.revision, before is None
        self.regions, self.photos = catalog.state.regions, catalog.state.photos
        self.items = catalog.items.count()
        names = catalog.items.field_names()
        self.fields = catalog.state.fields
        self.fields |= {name: {"shown": False} for name in names if name not in self.fields}
        self._generation, self._cache = catalog.state.generation, catalog.state.cache
        if before and before._generation != self._generation:
            before = None
        self._model: Model | None = before._model if before else _model_of(catalog)
        self.extractor = self._model.extractor if self._model else _extractor_of(catalog)
        self.has_regions = KIND in self.extractor.blocks  # More than one to a photo.
        blocks = (*self.extractor.blocks, words.BLOCK)
        known = {(space, block.version) for block in blocks for space in block.spaces}
        stored = catalog.vectors.spaces().items()
        self.spaces = [
            name for name, version in stored if name == SKETCH or (name, version) in known
        ]
        files, in_use = dict(before._files) if before else {}, catalog.vectors.segments()
        self._files: dict[str, Array] = {name: files[name] for name in files.keys() & in_use}
        fast = before.fast if before and before._cache == self._cache else None
        self.fast: Shortlister | None = fast or Shortlister.load(catalog.home, self._cache)
        if self.fast is None and catalog.state.cache:
            log.warning("The fast index is damaged or missing; run sketchspace index to renew it.")
        self.of_model: dict[str, Any] = before.of_model if before else {}
        self._kept: dict[Hashable, Any] = {}
        self._recent: dict[Hashable, Any] = {}
        self._lock = threading.RLock()
        if self.fast is None:
            self.matrix(catalog, SKETCH)

    @property
    def has_model(self) -> bool:
        return self._model is not None

    @property
    def model(self) -> Model:
        if self._model is None:
            raise InputError("The index has had no photos yet, so it has no model.")
        return self._model

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Made once, when it is first needed."""
        if key not in self._kept:
            with self._lock:
                if key not in self._kept:
                    self._kept[key] = make()
        value: T = self._kept[key]
        return value

    def recent(self, key: Hashable, make: Callable[[], T]) -> T:
        """Kept only while it is among the last few."""
        if key not in (recent := self._recent):
            value = make()  # It may keep others meanwhile.
            recent = self._recent = self._recent | {key: value}
            if len(recent) > _RECENT:
                self._recent = dict(list(recent.items())[_RECENT // 2 :])
        found: T = recent[key]
        return found

    def ids(self, catalog: Catalog) -> Array:
        """Every region's number, in the order of the matrices' rows."""
        return self.kept("ids", catalog.vectors.ids)

    def owners(self, catalog: Catalog) -> Array:
        """Every region's photo."""
        return self.kept("photos", catalog.vectors.photos)

    def runs(self, catalog: Catalog) -> Runs:
        return self.kept("runs", lambda: Runs.of(self.owners(catalog)))

    def matrix(self, catalog: Catalog, space: str) -> Matrix:
        """Every region's vector, but for those that FAISS holds."""

        def read() -> Matrix:
            ids = self._newer(catalog) if space == SKETCH and self.fast else self.ids(catalog)
            self._files |= (matrix := Matrix(catalog, space, ids, self._files)).files
            return matrix

        return self.kept(("matrix", space), read)

    def similarities(self, catalog: Catalog, space: str, probes: Array) -> Array:
        """The page sends the same words and colour with every stroke, so theirs are kept."""
        matrix = self.matrix(catalog, space)
        if space == SKETCH:
            return matrix.dot(probes)
        return self.recent((space, probes.tobytes()), lambda: matrix.dot(probes))

    def words(self, catalog: Catalog, corpus: Corpus, language: str = "") -> Words:
        index = self.kept(("text index", corpus), lambda: text_cache.load(catalog, corpus))
        return index[language]

    def scopes(self, catalog: Catalog) -> dict[Scope, list[int]]:
        return self.kept("scopes", catalog.items.scopes)

    def unread(self, catalog: Catalog) -> Array:
        """Which regions have no words yet."""
        return self.kept("unread", lambda: self.matrix(catalog, WORDS).blank())

    def sample(self, catalog: Catalog, space: str) -> Array:
        """Some regions' vectors, which stand for all of them in a large index."""

        def read() -> Array:
            ids = self.ids(catalog)
            rows = catalog.vectors.read(ids[spread(len(ids), _SAMPLE)], space)[1]
            return rows[rows.any(axis=1)] if rows.any() else rows

        return self.kept(("sample", space), read)

    def shortlist(self, catalog: Catalog, poses: Poses, count: int, among: Allowed | None) -> Array:
        """In a large index, regions that include the best `count` of those allowed."""
        assert self.fast is not None
        if (self.regions if among is None else among.count) <= max(_MOST_READ_WHOLE, count):
            return self.ids(catalog) if among is None else among.ids
        newer, scores = (
            self._newer(catalog),
            self.matrix(catalog, SKETCH).dot(poses.with_offset()),
        )
        scores = poses.softest(scores)
        if among is not None:
            newer, scores = newer[among.regions[newer]], scores[among.regions[newer]]
        found = self.fast.shortlist(poses.vectors, poses.penalties, count + _SPARE, among)
        return np.concatenate([found, newer[np.argsort(-scores)[:count]]])

    def _newer(self, catalog: Catalog) -> Array:
        """The regions that have come since the FAISS cache was written."""
        return self.kept("newer", lambda: catalog.vectors.ids_after(last_id_of(self._cache)))


def _model_of(catalog: Catalog) -> Model | None:
    file = catalog.models.file(catalog.state.model or 0)
    if file is None and catalog.state.photos:
        raise BadRowError("its model is missing")
    return None if file is None else from_bytes(file, "The index's model")


def _extractor_of(catalog: Catalog) -> Extractor:
    if (entry := catalog.models.in_use()) is None:
        raise BadRowError("its model is missing")
    return catalog.features.extractor(entry.extractor)
