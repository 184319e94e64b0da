"""One run of `index`: scan the folder, settle the model, publish."""

import os
import sqlite3
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path

from sketchspace.catalog import approximate, publish, scan, store
from sketchspace.catalog.database import transaction
from sketchspace.catalog.sample import Sample
from sketchspace.catalog.tags import publish_tags, read_tags
from sketchspace.common.work import Progress, local_pool
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer, wants_pool
from sketchspace.features.extractors import Extractor, identity, make_extractor
from sketchspace.model.storage import Embedder
from sketchspace.model.widening import widened


@dataclass(frozen=True)
class Changes:
    """What an update did. A renamed photo is removed and added, but not encoded."""

    photos: int
    added: int
    removed: int
    encoded: int
    skipped: int


def update(
    folder: Path,
    root: Path,
    *,
    model: Embedder | None = None,
    extractor: Extractor | None = None,
    tags: Path | None = None,
    rebuild: bool = False,
    executor: Executor | None = None,
    progress: Progress,
) -> Changes:
    """Bring the index at `folder` up to date with `root`. Until the end, searches see no change."""
    if not root.is_dir():
        raise InputError(f"There is no folder at {root}.")
    root = root.resolve()
    tag_rows = None if tags is None else read_tags(tags, root)
    with store.writing(folder, replace_damaged=rebuild) as db:
        current = store.stored_model(db)
        kept = model or current
        extractor = extractor or (kept.extractor if kept else make_extractor("shape"))
        if kept and identity(kept.extractor) != identity(extractor):
            kept = None
        changed = scan.find_changes(db, root, extractor, rebuild)
        with local_pool(executor, wants_pool(extractor, changed)) as pool:
            encoded = scan.read_changes(
                db, root, extractor, everything=rebuild, executor=pool, progress=progress
            )
            sample = Sample.of(db, "scanned", identity(extractor))
            if not sample.rows:
                raise InputError(f"None of the pictures in {root} can be read.")
            chosen = kept
            if rebuild or kept is not current or store.get(db, "sample") != sample.fingerprint:
                chosen = None
            chosen = chosen or _fitted(kept, sample, root, Describer(extractor, pool, progress))
        with transaction(db):
            added, removed = publish.publish_photos(db, identity(extractor))
            if chosen is not current:
                publish.publish_model(db, chosen, keep_previous=kept is not current)
            if rebuild:
                publish.discard_vectors(db)
            if tag_rows is not None:
                publish_tags(db, tag_rows)
            store.put(db, root=os.fsencode(root), sample=sample.fingerprint)
            publish.publish_vectors(db, chosen, progress)
        approximate.refresh(db, folder, progress)
        return Changes(store.get(db, "photos"), added, removed, encoded, _count_skipped(db))


def _fitted(model: Embedder | None, sample: Sample, root: Path, describer: Describer) -> Embedder:
    """A trained model widened to this sample, or else one learned from the sample alone."""
    if model is None or model.training["pairs"] == 0:
        imitations = sample.imitations(root, describer)
        if imitations is None:
            raise InputError(f"The photos in {root} changed while they were read; try again.")
        from sketchspace.model.learning import learn_shared  # scikit-learn is slow to import.

        facts = {"method": "SharedSubspace", "pairs": 0}
        return Embedder(describer.extractor, learn_shared(None, imitations), facts)
    projection = widened(model.projection, sample.features())
    return model if projection is model.projection else replace(model, projection=projection)


def _count_skipped(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM scanned WHERE content IS NULL").fetchone()[0])
