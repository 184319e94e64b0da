"""Ranking one revision of the catalogue against an embedded query."""

import json
import logging
import os
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sketchspace.catalog import approximate, store
from sketchspace.common.tables import split_tags
from sketchspace.common.types import Array
from sketchspace.errors import InputError, StorageError
from sketchspace.model.projection import pose_scores
from sketchspace.model.words import TAG_WEIGHT, tag_scores

_SHORTLIST = 40
_SHORTLIST_WITH_TAGS = 2000
_LARGEST_FOLDER_READ_WHOLE = 5000

log = logging.getLogger("sketchspace")


@dataclass(frozen=True)
class Hit:
    """A photo found: its path within the photo folder, its score, and a hash of its content."""

    path: str
    score: float
    id: str


class Ranker:
    """The model and vectors of one revision. Threads may share it."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        model = store.stored_model(db)
        if model is None:
            raise StorageError(f"The index at {folder} is damaged: {store.CATALOG.remedy}.")
        self.model = model
        self.revision = store.get(db, "revision")
        self._fast = None
        if store.get(db, "photos") >= approximate.LARGE and any(folder.glob("*.faiss")):
            self._fast = approximate.Shortlister.load(db, folder)
            if self._fast is None:
                log.warning("The fast index is out of date; run sketchspace index to renew it.")
        # What the cache does not cover is held in memory and searched exactly.
        parts = list(approximate.vector_batches(db, self._fast.last_id if self._fast else 0))
        width = model.projection.sketch_weights.shape[1] + 1
        self._ids = np.concatenate([np.empty(0, np.int64), *(ids for ids, _ in parts)])
        self._vectors = np.vstack([np.empty((0, width), np.float32), *(v for _, v in parts)])

    def rank(
        self,
        db: sqlite3.Connection,
        poses: Array,
        k: int,
        folder: str | None = None,
        tags: Collection[str] = (),
    ) -> list[Hit]:
        """The best `k` photos; equal scores are ordered by path."""
        if k < 1:
            raise InputError(f"The number of results must be at least 1, not {k}.")
        k = min(k, store.get(db, "photos"))
        bounds = store.under(os.fsencode(folder)) if folder and folder.strip("/") else None
        ids, vectors = self._candidates(
            db, poses, max(k, _SHORTLIST_WITH_TAGS * bool(tags)), bounds
        )
        scores = pose_scores(poses, vectors)
        if not np.isfinite(scores).all():
            raise StorageError(f"The index holds damaged vectors: {store.CATALOG.remedy}.")
        if len(ids) > k:
            # Tags add at most their weight, so nothing further behind can reach the top.
            close = scores >= np.partition(scores, -k)[-k] - TAG_WEIGHT * bool(tags)
            ids, scores = ids[close], scores[close]
        rows = db.execute(
            """SELECT wanted.key, photos.path, digest, words FROM json_each(?) AS wanted
            CROSS JOIN vectors ON vectors.id = wanted.value CROSS JOIN photos USING (content)
            CROSS JOIN contents ON contents.id = content
            LEFT JOIN tags ON tags.path = photos.path""",
            (json.dumps(ids.tolist()),),
        ).fetchall()
        rows = [row for row in rows if bounds is None or bounds[0] <= row[1] < bounds[1]]
        totals = scores[[row[0] for row in rows]]
        if tags:
            totals += TAG_WEIGHT * tag_scores(tags, [split_tags(row[3] or "") for row in rows])
        ranked = sorted(zip((-totals).tolist(), (row[1:3] for row in rows), strict=True))[:k]
        return [Hit(os.fsdecode(path), -score, digest.hex()) for score, (path, digest) in ranked]

    def _candidates(
        self, db: sqlite3.Connection, poses: Array, count: int, bounds: tuple[bytes, bytes] | None
    ) -> tuple[Array, Array]:
        ids, vectors, among = self._ids, self._vectors, None
        if bounds:
            query = (
                "SELECT id FROM photos JOIN vectors USING (content) WHERE path >= ? AND path < ?"
            )
            among = np.unique(np.fromiter((row[0] for row in db.execute(query, bounds)), np.int64))
            inside = np.isin(ids, among)
            ids, vectors = ids[inside], vectors[inside]
        if self._fast is None:
            return ids, vectors
        if among is not None and len(among) <= _LARGEST_FOLDER_READ_WHOLE:
            shortlist = among[among <= self._fast.last_id]
        else:
            shortlist = self._fast.shortlist(poses, count + _SHORTLIST, among)
        # Deleted photos drop out here, and the rest are scored from their exact vectors.
        rows = db.execute(
            "SELECT id, data FROM vectors WHERE id IN (SELECT value FROM json_each(?))",
            (json.dumps(shortlist.tolist()),),
        ).fetchall()
        if not rows:
            return ids, vectors
        found, blobs = zip(*rows, strict=True)
        return np.concatenate([ids, found]), np.vstack([vectors, store.unpack(blobs)])


def as_record(hit: Hit) -> dict[str, str | float]:
    """A hit as the command line and the HTTP API both print it."""
    return {"path": hit.path, "score": round(hit.score, 6), "id": hit.id}
