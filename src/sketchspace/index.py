"""`Index`: the only door to a catalogue."""

import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, silent
from sketchspace.errors import DamagedError
from sketchspace.features.registry import make_extractor
from sketchspace.feedback.collection import CollectedPair, Collection
from sketchspace.feedback.lookup import SketchLookup
from sketchspace.feedback.retrain import Retraining, retrain
from sketchspace.imaging.sources import SketchSource, lines_of, naming, only_drawing
from sketchspace.ingest.files import read_photo
from sketchspace.ingest.history import ModelRecord, history, restore
from sketchspace.ingest.update import Changes, update
from sketchspace.model.model import Model, given_model, read_sketch
from sketchspace.search.pipeline import search
from sketchspace.search.query import Hit, Query
from sketchspace.search.snapshot import Snapshot
from sketchspace.store import mending
from sketchspace.store.catalog import Catalog, changing, reading

__all__ = ["Changes", "CollectedPair", "Hit", "Index", "ModelRecord", "Retraining"]


class Index:
    """Searchable folders of photos, stored in `folder`.

    It holds no open file, may be shared between threads, and sees other processes' updates.
    A `photo` argument is an indexed photo's path or id.
    """

    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder)
        self._collection = Collection(self._folder)
        self._lookup = SketchLookup(self._folder)
        self._snapshot: Snapshot | None = None
        self._loading = threading.Lock()

    def update(
        self,
        photos: PathLike | Iterable[PathLike],
        *,
        model: Model | PathLike | None = None,
        features: str | None = None,
        backbone: str | None = None,
        tags: PathLike | None = None,
        rebuild: bool = False,
        executor: Executor | None = None,
        progress: Progress = silent,
    ) -> Changes:
        """Create the index, or read what has changed in one folder or several, and mend damage.

        The index keeps its model and tags unless new ones are given. With none, it learns from
        the photos alone. `rebuild` reads every photo again.
        """
        folders = [photos] if isinstance(photos, str | os.PathLike) else photos
        return update(
            self._folder,
            [Path(folder) for folder in folders],
            model=given_model(model, features, backbone),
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
        with self._searching() as (catalog, snapshot):
            model = snapshot.model
            poses = model.projection.sketches(model.extractor.poses(read_sketch(model, sketch)))
            return search(catalog, snapshot, Query.of(poses, k, tags=tags, folder=folder))

    def similar(self, photo: str, k: int = 10, *, folder: str | None = None) -> list[Hit]:
        """The photos most like an indexed one."""
        with self._searching() as (catalog, snapshot):
            digest, vector = _embedded(catalog, photo)
            query = Query.of(vector[None], k, folder=folder, without=digest)
            return search(catalog, snapshot, query)

    def search_sketches(self, photo: str, k: int = 10) -> list[tuple[CollectedPair, float]]:
        """The collected sketches most like an indexed photo, with their scores."""
        with self._searching() as (catalog, snapshot):
            vector = _embedded(catalog, photo)[1]
        return self._lookup.nearest(snapshot.model, vector, k)

    def lines(self, sketch: SketchSource) -> Array:
        """What a search sees in a sketch: a square picture that is 255 on its lines."""
        return read_sketch(self.model, sketch)

    def random_photos(self, k: int = 10) -> list[tuple[str, str]]:
        """The paths and ids of up to `k` distinct photos."""
        with reading(self._folder) as catalog:
            return [(entry.path, entry.id) for entry in catalog.photos.random(k)]

    def read_photo(self, photo: str) -> bytes:
        """An indexed photo's file, provided that it has not changed."""
        with reading(self._folder) as catalog:
            return read_photo(catalog, photo)[1]

    def add_pair(self, sketch: SketchSource, photo: str) -> CollectedPair:
        """Record that a sketch depicts an indexed photo. The same pair is never saved twice."""
        with naming(sketch):
            drawing = only_drawing(sketch)
            lines_of(drawing)  # A blank sketch must not get in.
        with reading(self._folder) as catalog:
            path, data = read_photo(catalog, photo)
        return self._collection.add(drawing, path, data)

    def pairs(self) -> list[CollectedPair]:
        """The collected pairs, oldest first."""
        return self._collection.pairs()

    def pair_sketch(self, pair_id: int) -> bytes:
        """A collected pair's sketch, as an ndjson or PNG file."""
        return self._collection.sketch(pair_id)

    def pair_photo(self, pair_id: int) -> bytes:
        """A collected pair's photo, as its file was."""
        return self._collection.photo(pair_id)

    def delete_pair(self, pair_id: int) -> None:
        """Forget a collected pair. The next `retrain` unlearns it."""
        self._collection.delete(pair_id)

    def pair_files(self) -> Iterator[tuple[str, bytes]]:
        """The names and contents of the files that `export_pairs` writes."""
        return self._collection.files()

    def export_pairs(self, folder: PathLike) -> None:
        """Write the collected pairs as a PAIRS folder: all of them, or nothing."""
        self._collection.export(Path(folder))

    def retrain(self, *, progress: Progress = silent) -> Retraining:
        """Learn from the collected pairs, and adopt the result if held-out pairs speak for it."""
        with changing(self._folder) as catalog:
            return retrain(catalog, progress)

    def models(self) -> list[ModelRecord]:
        """The models that `restore_model` can choose from, oldest first."""
        with reading(self._folder) as catalog:
            return history(catalog)

    def restore_model(self, to: int | None = None, *, progress: Progress = silent) -> None:
        """Use the model of that number, or exchange the model with the previous one."""
        with changing(self._folder) as catalog:
            restore(catalog, to, progress)

    def info(self) -> dict[str, Any]:
        """What the index holds. With damaged pairs, `pairs` is None and `problems` says why."""
        with self._searching() as (catalog, snapshot):
            facts = {
                "photos": catalog.state["photos"],
                "folders": catalog.photos.folders(),
                "tags": catalog.photos.vocabulary(),
                "model": snapshot.model.info,
                "models": [asdict(record) for record in history(catalog)],
            }
        try:
            return facts | {"pairs": self._collection.count(), "problems": []}
        except DamagedError as error:
            return facts | {"pairs": None, "problems": [str(error)]}

    def check(self) -> list[str]:
        """Read everything that is stored, and return a sentence for each kind of damage."""
        return mending.check(self._folder)

    def skipped(self) -> dict[str, str]:
        """The files that could not be read, with the reasons."""
        with reading(self._folder) as catalog:
            return catalog.scanned.skipped()

    @property
    def model(self) -> Model:
        """The model that the photos are embedded with."""
        with self._searching() as (_, snapshot):
            return snapshot.model

    @property
    def roots(self) -> list[Path]:
        """The photo folders."""
        with reading(self._folder) as catalog:
            return catalog.photos.roots()

    @property
    def root(self) -> Path:
        """What the paths of hits are relative to: the photo folder, or the one that holds them."""
        with reading(self._folder) as catalog:
            return catalog.photos.root()

    def __len__(self) -> int:
        with reading(self._folder) as catalog:
            return int(catalog.state["photos"])

    def __repr__(self) -> str:
        return f"Index({str(self._folder)!r})"

    @contextmanager
    def _searching(self) -> Iterator[tuple[Catalog, Snapshot]]:
        """The catalogue and a snapshot of the same revision, so model and vectors always agree."""
        with reading(self._folder) as catalog:
            with self._loading:
                if self._snapshot is None or self._snapshot.revision != catalog.state["revision"]:
                    self._snapshot = Snapshot(catalog)
                snapshot = self._snapshot
            yield catalog, snapshot


def _embedded(catalog: Catalog, photo: str) -> tuple[bytes, Array]:
    """A photo's digest, and its main object's embedding."""
    entry = catalog.photos.find(photo)[0]
    return bytes.fromhex(entry.id), catalog.vectors.of_photo(entry.content)[1][0, :-1]
