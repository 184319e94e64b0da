"""The public face of a catalogue."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sketchspace.catalog import browse, store
from sketchspace.catalog.collection import CollectedPair, Collection
from sketchspace.catalog.ranking import Hit, Ranker
from sketchspace.catalog.retrain import Retraining, restore, retrain
from sketchspace.catalog.update import Changes, update
from sketchspace.common.tables import split_tags
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, silent
from sketchspace.errors import InputError
from sketchspace.features.extractors import identity, make_extractor
from sketchspace.imaging.sources import SketchSource, lines_of, load_sketch, naming, only_drawing
from sketchspace.model.model import Model, embedder_of


class Index:
    """A searchable folder of photos, stored in `folder`.

    It holds no open file, may be shared between threads, and sees other processes' updates.
    """

    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder)
        self._collection = Collection(self._folder)
        self._ranker: Ranker | None = None
        self._loading = threading.Lock()
        self._sketch_features: dict[tuple[str, int], Array] = {}

    def update(
        self,
        photos: PathLike,
        *,
        model: Model | PathLike | None = None,
        features: str | None = None,
        backbone: str | None = None,
        tags: PathLike | None = None,
        rebuild: bool = False,
        executor: Executor | None = None,
        progress: Progress = silent,
    ) -> Changes:
        """Create the index, or read what has changed in `photos`.

        The index keeps its model and tags unless new ones are given. With none, it learns from
        the photos alone. `rebuild` reads every photo again, and replaces a damaged catalogue.
        """
        if model is not None and (features or backbone):
            raise InputError(
                "A model brings its own features; leave the features and backbone out."
            )
        return update(
            self._folder,
            Path(photos),
            model=None if model is None else embedder_of(model),
            extractor=make_extractor(features or "deep", backbone)
            if features or backbone
            else None,
            tags=None if tags is None else Path(tags),
            rebuild=rebuild,
            executor=executor,
            progress=progress,
        )

    def search(
        self,
        sketch: SketchSource,
        k: int = 10,
        *,
        tags: str | Iterable[str] = (),
        folder: str | None = None,
    ) -> list[Hit]:
        """The `k` best photos for a path, file content, image, array or list of strokes.

        `tags` raise the photos that share them; `folder` keeps to one subfolder.
        """
        with naming(sketch):
            lines = load_sketch(sketch)
        return self._search_lines(lines, k, tags, folder)

    def similar(self, photo: str, k: int = 10, *, folder: str | None = None) -> list[Hit]:
        """The photos most like an indexed one, given by its path or id."""
        with self._snapshot() as (db, ranker):
            entry, vector = _stored(db, photo)
            hits = ranker.rank(db, vector, k + len(browse.find(db, entry.id)), folder)
        return [hit for hit in hits if hit.id != entry.id][:k]

    def search_sketches(self, photo: str, k: int = 10) -> list[tuple[CollectedPair, float]]:
        """The collected sketches most like an indexed photo, with their scores."""
        with self._snapshot() as (db, ranker):
            vector = _stored(db, photo)[1][0]
        pairs, extractor = self._collection.pairs(), ranker.model.extractor
        if not pairs:
            return []
        keys = [(identity(extractor), pair.id) for pair in pairs]
        for key in set(keys) - self._sketch_features.keys():
            lines = load_sketch(self._collection.sketch(key[1]))
            self._sketch_features[key] = extractor.sketches([lines])[0]
        projection = ranker.model.projection
        sketches = projection.sketches(np.array([self._sketch_features[key] for key in keys]))
        scores = sketches @ vector - projection.sketch_offsets(sketches)
        return [(pairs[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[:k]]

    def add_pair(self, sketch: SketchSource, photo: str) -> CollectedPair:
        """Record that a sketch depicts an indexed photo, given by its path or id."""
        with naming(sketch):
            drawing = only_drawing(sketch)
            lines_of(drawing)  # A blank sketch must not get in.
        with store.reading(self._folder) as db:
            path, data = browse.read_photo(db, photo)
        return self._collection.add(drawing, path, data)

    def pairs(self) -> list[CollectedPair]:
        """The collected pairs, oldest first."""
        return self._collection.pairs()

    def delete_pair(self, pair_id: int) -> None:
        """Forget a collected pair."""
        self._collection.delete(pair_id)

    def export_pairs(self, folder: PathLike) -> None:
        """Write the collected pairs as a PAIRS folder."""
        self._collection.export(Path(folder))

    def retrain(self, *, progress: Progress = silent) -> Retraining:
        """Learn from the collected pairs, and adopt the result if it cross-validates better."""
        len(self)  # There must be an index.
        return retrain(self._folder, progress)

    def restore_model(self, *, progress: Progress = silent) -> None:
        """Go back to the previous model. Doing it again goes forward."""
        len(self)
        restore(self._folder, progress)

    def skipped(self) -> dict[str, str]:
        """The files that could not be read, with the reasons."""
        with store.reading(self._folder) as db:
            return browse.skipped(db)

    @property
    def model(self) -> Model:
        """The model that the photos are embedded with."""
        with self._snapshot() as (_, ranker):
            return Model(ranker.model)

    @property
    def root(self) -> Path:
        """The photo folder, which the paths of hits are relative to."""
        with store.reading(self._folder) as db:
            return store.photo_root(db)

    def __len__(self) -> int:
        with store.reading(self._folder) as db:
            return int(store.get(db, "photos"))

    def __repr__(self) -> str:
        return f"Index({str(self._folder)!r})"

    def _search_lines(
        self, lines: Array, k: int, tags: str | Iterable[str], folder: str | None
    ) -> list[Hit]:
        words = split_tags(tags if isinstance(tags, str) else " ".join(tags))
        with self._snapshot() as (db, ranker):
            poses = ranker.model.projection.sketches(ranker.model.extractor.poses(lines))
            return ranker.rank(db, poses, k, folder, words)

    @contextmanager
    def _snapshot(self) -> Iterator[tuple[sqlite3.Connection, Ranker]]:
        """The catalogue and a ranker of the same revision, so model and vectors always agree."""
        with store.reading(self._folder) as db:
            with self._loading:
                if self._ranker is None or self._ranker.revision != store.get(db, "revision"):
                    self._ranker = Ranker(db, self._folder)
                ranker = self._ranker
            yield db, ranker


def _stored(db: sqlite3.Connection, photo: str) -> tuple[browse.Entry, Array]:
    """A photo's entry, and its embedding as one row."""
    entry = browse.find(db, photo)[0]
    row = db.execute("SELECT data FROM vectors WHERE content = ?", (entry.content,)).fetchone()
    return entry, store.unpack(row)[:, :-1]
