"""Changing what searches see: photos, model, vectors and their caches, at once or not at all."""

import secrets
from collections.abc import Callable, Sequence

import numpy as np

from sketchspace.common.work import Progress, batches
from sketchspace.features.blocks import BOX, SKETCH, count_of
from sketchspace.ingest.choice import Choice
from sketchspace.ingest.stages import Spaces, readers_of
from sketchspace.model.model import Model, to_bytes
from sketchspace.store.caches import files as caches
from sketchspace.store.caches import flat, shortlist
from sketchspace.store.caches import text_cache as word_cache
from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.catalog.catalog import Catalog

_EMBEDDED_AT_ONCE = 64


def publish(
    catalog: Catalog,
    choice: Choice,
    progress: Progress,
    *,
    change_photos: Callable[[], bool] = bool,
    embed_all: bool = False,
    more_to_come: bool = False,
) -> Choice:
    """Make a fitted choice the model in use, and return it as it is then stored.

    `change_photos` runs first, in the same transaction, and returns whether it changed any. If
    nothing changes, no search reloads.
    """
    assert choice.model is not None
    with catalog.transaction():
        changed = change_photos()
        stages = list(map(catalog.features.of, readers_of(catalog, choice.extractor)))
        spaces = Spaces(stages)
        embed_all |= spaces.versions != (catalog.state["spaces"] or "{}")
        if _use(catalog, choice, choice.model, stages[0].key) or embed_all:
            catalog.vectors.clear(spaces.codes | {SKETCH: choice.model.projection.code})
            catalog.state.update(spaces=spaces.versions)
        catalog.vectors.drop_outdated()
        waiting = catalog.vectors.unembedded()
        _embed(catalog, waiting, choice.model, stages[0], spaces, progress)
        renewed = shortlist.refresh(catalog, progress, more_to_come) | flat.refresh(catalog)
        word_cache.refresh(catalog)
        if changed or waiting or renewed:
            counts = {"photos": catalog.photos.count(), "regions": catalog.vectors.count()}
            catalog.state.update(revision=secrets.token_hex(8), mending=None, **counts)
    caches.sweep(catalog)
    return Choice(choice.extractor, choice.model, catalog.models.entries()[catalog.state["model"]])


def _use(catalog: Catalog, choice: Choice, model: Model, key: int) -> bool:
    """Enter the model in the history. Return whether the vectors were made with another."""
    models = catalog.models
    if model.training["pairs"] and models.photos_only(key) is None:
        models.add(key, "SharedSubspace", 0)
    entry = choice.entry or models.add(key, model.training["method"], model.training["pairs"])
    if choice.sample is not None:
        models.write(entry._replace(sample=choice.sample), to_bytes(model))
    if entry.number == catalog.state["model"]:
        return choice.sample is not None
    models.use(entry)
    catalog.features.drop_unused()
    return True


def _embed(
    catalog: Catalog,
    waiting: Sequence[int],
    model: Model,
    blocks: Blocks,
    spaces: Spaces,
    progress: Progress,
) -> None:
    done = 0
    for contents in batches(waiting, _EMBEDDED_AT_ONCE):
        photos = list(map(blocks.regions, contents))
        vectors = {SKETCH: model.projection.gallery(photos)} | spaces.vectors(contents, photos)
        owners = np.repeat(contents, list(map(count_of, photos))).tolist()
        catalog.vectors.add(owners, np.vstack([photo[BOX.name] for photo in photos]), vectors)
        progress("Embedding", done := done + len(contents), len(waiting))
