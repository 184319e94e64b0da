"""Changing what searches see: photos, model, vectors and their caches, at once or not at all."""

import secrets
from collections.abc import Callable, Sequence

import numpy as np

from sketchspace.common.work import Progress, batches
from sketchspace.features.blocks import BOX, SKETCH, count_of
from sketchspace.indexing.choice import UNTRAINED, Choice
from sketchspace.indexing.stages import Spaces, readers_of
from sketchspace.model.model import Model, to_bytes
from sketchspace.store.caches import files, flat, shortlist, text_cache
from sketchspace.store.catalog.blocks import Blocks
from sketchspace.store.catalog.catalog import Catalog

_EMBEDDED_AT_ONCE = 64


def publish(
    catalog: Catalog,
    choice: Choice,
    progress: Progress,
    *,
    change: Callable[[], bool] = bool,
    embed_all: bool = False,
    more_to_come: bool = False,
) -> Choice:
    """Make a fitted choice the model in use, and return it as it is then stored.

    `change` runs first, in the same transaction, and returns whether it changed anything. If
    nothing changes, no search reloads. Only an index without photos may lack a model.
    """
    with catalog.transaction():
        changed = change()
        stages = list(map(catalog.features.blocks, readers_of(catalog, choice.extractor)))
        spaces = Spaces(stages)
        embed_all |= spaces.versions != catalog.state.spaces
        is_another = _use(catalog, choice, stages[0].key)
        if is_another or embed_all:
            code = choice.model.projection.code if choice.model else None
            catalog.vectors.clear(spaces.codes | {SKETCH: code})
            catalog.state.spaces = spaces.versions
        catalog.vectors.drop_outdated()
        waiting = catalog.vectors.unembedded()
        if choice.model:
            _embed(catalog, waiting, choice.model, stages[0], spaces, progress)
        renewed = shortlist.refresh(catalog, progress, more_to_come) | flat.refresh(catalog)
        if not more_to_come:
            text_cache.refresh(catalog)
        if changed or waiting or renewed or is_another or embed_all:
            state = catalog.state
            state.photos, state.regions = catalog.photos.count(), catalog.vectors.count()
            state.revision, state.repairing = secrets.token_hex(8), False
    files.sweep(catalog)
    return Choice(choice.extractor, choice.model, catalog.models.in_use())


def _use(catalog: Catalog, choice: Choice, key: int) -> bool:
    """Enter the model in the history. Return whether the vectors were made with another."""
    models, model = catalog.models, choice.model
    training = model.training if model else UNTRAINED
    if training["pairs"] and models.photos_only(key) is None:
        models.add(key, UNTRAINED["method"], 0)
    entry = choice.entry or models.add(key, training["method"], training["pairs"])
    if model and choice.sample is not None:
        models.write(entry._replace(sample=choice.sample), to_bytes(model))
    if entry.number == catalog.state.model:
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
