"""Learning from collected pairs, and swapping the model in only if it is better."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sketchspace.catalog import approximate, publish, store
from sketchspace.catalog.collection import Collection
from sketchspace.catalog.database import transaction
from sketchspace.catalog.sample import Sample
from sketchspace.catalog.update import update
from sketchspace.common.arrays import grouped_folds
from sketchspace.common.types import Array
from sketchspace.common.work import Progress
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer
from sketchspace.features.extractors import identity
from sketchspace.metrics import match_ranks, relevance
from sketchspace.model.examples import RealPairs
from sketchspace.model.projection import Projection, score_table
from sketchspace.model.storage import Embedder
from sketchspace.model.widening import widened

_FOLDS = 3
_DISTRACTORS = 2000


@dataclass(frozen=True)
class Retraining:
    """Held-out `acc@1`, `acc@10` and `mrr` of the old and new model, among `gallery` photos."""

    pairs: int
    gallery: int
    before: dict[str, float]
    after: dict[str, float]
    adopted: bool


def retrain(folder: Path, progress: Progress) -> Retraining:
    """Cross-validate the current model against one that learns from every collected pair."""
    from sketchspace.model.learning import learn_shared  # scikit-learn is slow to import.

    collection = Collection(folder)
    pairs = collection.pairs()
    if len({pair.photo_id for pair in pairs}) < _FOLDS:
        raise InputError(f"Retraining needs pairs for at least {_FOLDS} different photos.")
    with store.writing(folder) as db:
        current = store.stored_model(db)
        assert current is not None
        describer = Describer(current.extractor, progress=progress)
        sample = Sample.of(db, "photos", identity(current.extractor))
        imitations, sampled = sample.imitations(store.photo_root(db), describer), sample.features()
        numbers = np.array([pair.id for pair in pairs])
        _, first, groups = np.unique([p.photo_id for p in pairs], True, True)
        digests, photos = describer.photos([collection.photo(int(n)) for n in numbers[first]])
        stages = describer.sketches([collection.sketch(pair.id) for pair in pairs])
        real = RealPairs(stages, photos[groups], groups)
        others = Sample.of(db, "photos", identity(current.extractor), _DISTRACTORS)
        gallery = np.vstack([photos, others.features()[[d not in digests for d in others.digests]]])

        def learned(rows: Array) -> Projection:
            return widened(learn_shared(real.where(rows), imitations), sampled)

        def as_before(rows: Array) -> Projection:
            # A model that has seen held-out pairs would flatter itself, so it is learned again.
            if "collected" not in current.training:
                return current.projection
            known = rows & np.isin(numbers, current.training["collected"])
            return learned(known) if known.any() or imitations else current.projection

        before = _held_out(as_before, real, gallery, progress, "Measuring the current model")
        after = _held_out(learned, real, gallery, progress, "Measuring the new model")
        better = after["mrr"] > before["mrr"] and after["acc@1"] >= before["acc@1"]
        if better:
            facts = {"method": "SharedSubspace", "pairs": len(pairs), "collected": numbers.tolist()}
            model = Embedder(current.extractor, learned(np.ones(len(pairs), bool)), facts)
            _swap_in(db, folder, model, progress)
    return Retraining(len(pairs), len(gallery), before, after, better)


def restore(folder: Path, progress: Progress) -> None:
    """Exchange the model with the previous one."""
    with store.writing(folder) as db:
        current, previous = store.stored_model(db), store.stored_model(db, "previous")
        if current is None or previous is None:
            raise InputError("This index has no previous model.")
        if identity(previous.extractor) == identity(current.extractor):
            _swap_in(db, folder, previous, progress)
            return
        root = store.photo_root(db)
    update(folder, root, model=previous, progress=progress)  # New photos lack its features.


def _swap_in(db: sqlite3.Connection, folder: Path, model: Embedder, progress: Progress) -> None:
    with transaction(db):
        publish.publish_model(db, model, keep_previous=True)
        publish.publish_vectors(db, model, progress)
        store.put(db, sample=None)  # The next update fits the model to its sample afresh.
    approximate.refresh(db, folder, progress)


def _held_out(
    fit: Callable[[Array], Projection],
    real: RealPairs,
    gallery: Array,
    progress: Progress,
    task: str,
) -> dict[str, float]:
    found = []
    for done, fold in enumerate(grouped_folds(real.groups, _FOLDS, seed=0), start=1):
        scores = score_table(fit(~fold), real.sketches[fold][:, None], gallery)
        found.append(match_ranks(scores, relevance(real.groups[fold], np.arange(len(gallery)))))
        progress(task, done, _FOLDS)
    ranks = np.concatenate(found)
    shares = {"acc@1": ranks <= 1, "acc@10": ranks <= 10, "mrr": 1 / ranks}
    return {name: float(values.mean()) for name, values in shares.items()}
