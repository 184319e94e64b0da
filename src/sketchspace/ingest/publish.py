"""Changing what searches see: photos, model, vectors and their cache, all at once or not at all."""

import secrets
from collections.abc import Callable

import numpy as np

from sketchspace.common.work import Progress, batches
from sketchspace.features.extractor import SKETCH
from sketchspace.ingest.choice import Choice
from sketchspace.ingest.spaces import Spaces
from sketchspace.model.model import Model, to_bytes
from sketchspace.store import caches, flat, shortlist
from sketchspace.store.catalog import Catalog

_EMBEDDED_AT_ONCE = 256


def publish(
    catalog: Catalog,
    choice: Choice,
    progress: Progress,
    *,
    change_photos: Callable[[], bool] = bool,
    embed_all: bool = False,
    spaces: Spaces | None = None,
) -> None:
    """Make a fitted choice the model in use. If that changes nothing, no search reloads.

    `change_photos` runs first, in the same transaction, and returns whether it changed any.
    """
    assert choice.model is not None
    with catalog.transaction():
        changed = change_photos()
        if _use(catalog, choice, choice.model) or embed_all:
            catalog.vectors.clear()
            changed = True
        spaces = spaces or Spaces(catalog, choice.extractor)
        if changed := spaces.publish() or changed:
            _embed(catalog, choice.model, spaces, progress)
        if shortlist.refresh(catalog, progress) | flat.refresh(catalog) or changed:
            counts = {"photos": catalog.photos.count(), "regions": catalog.vectors.count()}
            catalog.state.update(revision=secrets.token_hex(8), mending=None, **counts)
    caches.sweep(catalog)


def _use(catalog: Catalog, choice: Choice, model: Model) -> bool:
    """Enter the model in the history. Return whether the vectors were made with another."""
    key, models, entry = catalog.features.register(model.extractor), catalog.models, choice.entry
    if model.training["pairs"] and models.photos_only(key) is None:
        models.add(key, "SharedSubspace", 0)
    entry = entry or models.add(key, model.training["method"], model.training["pairs"])
    if choice.sample is not None:
        models.write(entry._replace(sample=choice.sample), to_bytes(model))
    if entry.number == catalog.state["model"]:
        return choice.sample is not None
    models.use(entry)
    catalog.features.drop_unused()
    return True


def _embed(catalog: Catalog, model: Model, spaces: Spaces, progress: Progress) -> None:
    key, waiting = catalog.features.register(model.extractor), catalog.vectors.unembedded()
    done = 0
    for contents in batches(waiting, _EMBEDDED_AT_ONCE):
        photos = [catalog.features.regions(content, key) for content in contents]
        counts = [len(photo.boxes) for photo in photos]
        traits = spaces.of(list(zip(contents, counts, strict=True)))
        boxes = np.vstack([photo.boxes for photo in photos])
        vectors = {SKETCH: model.projection.gallery(photos)} | traits
        catalog.vectors.add(np.repeat(contents, counts).tolist(), boxes, vectors)
        done += len(contents)
        progress("Embedding", done, len(waiting))
