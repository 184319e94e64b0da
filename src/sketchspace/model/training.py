"""Training a model from pairs, with its settings chosen by cross-validation."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from sketchspace.common.arrays import grouped_folds
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, local_pool, ordered_map, silent
from sketchspace.datasets.pairs import (
    Pair,
    as_pairs,
    labels_of,
    leaked_photos,
    listing,
    require_files,
)
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer, File, wants_pool
from sketchspace.features.extractors import make_extractor
from sketchspace.metrics import match_ranks, mean_average_precision, relevance
from sketchspace.model.examples import (
    IMITATED_PHOTOS,
    SAMPLED_PHOTOS,
    Imitations,
    RealPairs,
    sample_order,
)
from sketchspace.model.learning import learn, learn_shared
from sketchspace.model.model import Model
from sketchspace.model.projection import Projection, score_table
from sketchspace.model.storage import Embedder
from sketchspace.model.widening import widened
from sketchspace.model.words import tag_matrix
from sketchspace.subspace.methods import METHODS, method_name

FOLDS = 3
_FEWEST_PHOTOS_TO_TUNE = 4 * FOLDS
_PAIRS_THAT_SUFFICE = 100

log = logging.getLogger("sketchspace")


def train(
    pairs: PathLike | Iterable[Pair],
    *,
    features: str = "shape",
    method: str = "SharedSubspace",
    backbone: str | None = None,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Model:
    """Learn from every pair that is not in the test split; test files are never opened."""
    method, extractor = method_name(method), make_extractor(features, backbone)
    listed = as_pairs(pairs)
    chosen = [pair for pair in listed if pair.split != "test"]
    if not chosen:
        raise InputError("Every pair is in the test split, so there is nothing to train on.")
    if leaked := leaked_photos(listed, by_content=False):
        log.warning("These photos are in both train and test: %s.", listing(leaked))
    require_files(chosen)
    labels = _supervision(chosen, method)
    files = list(dict.fromkeys(pair.photo for pair in chosen))
    with local_pool(executor, wants_pool(extractor, 2 * len(chosen))) as pool:
        describer = Describer(extractor, pool, progress)
        digests, photos = describer.photos(files)
        row_of = {file: row for row, file in enumerate(files)}
        rows = [row_of[pair.photo] for pair in chosen]
        groups = np.unique([digest.hex() for digest in digests], return_inverse=True)[1][rows]
        real = RealPairs(
            describer.sketches([p.sketch for p in chosen]), photos[rows], groups, labels
        )
        imitations = None
        if method == "SharedSubspace" and len(real) < _PAIRS_THAT_SUFFICE:
            imitations = imitate(describer, files, digests, photos)
    settings, cv = tune(method, real, imitations, executor, progress)
    facts = {"method": method, "pairs": len(real), "settings": settings, "cv": cv}
    return Model(Embedder(extractor, fit(method, real, imitations, settings), facts))


def imitate(
    describer: Describer, files: Sequence[File], digests: Sequence[bytes], photos: Array
) -> Imitations | None:
    """Imitations of the same sample of these photos that an index of them would take."""
    sample = sample_order(digests)
    rows = describer.imitations([files[row] for row in sample[:IMITATED_PHOTOS]])
    return Imitations.of(photos[sample], rows)


def fit(
    method: str, real: RealPairs, imitations: Imitations | None, settings: dict[str, Any]
) -> Projection:
    """Learn with given settings."""
    if method == "SharedSubspace":
        return learn_shared(real, imitations, **settings)
    return learn(method, real, settings)


def tune(
    method: str,
    real: RealPairs,
    imitations: Imitations | None,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> tuple[dict[str, Any], dict[str, float] | None]:
    """The best settings and their held-out accuracy; defaults if there are too few photos."""
    if len(np.unique(real.groups)) < _FEWEST_PHOTOS_TO_TUNE:
        return {}, None
    candidates = METHODS[method].candidates()
    trials = list(product(candidates, grouped_folds(real.groups, FOLDS, seed=0)))
    results = []
    for result in ordered_map(partial(_trial, method, real, imitations), trials, executor):
        results.append(result)
        progress("Cross-validating", len(results), len(trials))
    means = np.reshape(results, (len(candidates), FOLDS, -1)).mean(axis=1)
    best = int(means[:, 0].argmax())
    return candidates[best], dict(
        zip(("acc@1", "acc@10", "photos"), means[best, 1:].tolist(), strict=True)
    )


def _trial(
    method: str,
    real: RealPairs,
    imitations: Imitations | None,
    trial: tuple[dict[str, Any], Array],
) -> tuple[float, ...]:
    """What is maximised, then acc@1, acc@10 and the gallery's size, on one held-out fold."""
    settings, held_out = trial
    projection = fit(method, real.where(~held_out), imitations, settings)
    test = real.where(held_out)
    gallery, first = np.unique(test.groups, return_index=True)
    photos = test.photos[first]
    scores = score_table(
        widened(projection, photos[:SAMPLED_PHOTOS]), test.sketches[:, None], photos
    )
    ranks = match_ranks(scores, relevance(test.groups, gallery))
    # The mean reciprocal rank is steadier than acc@1 on a few hundred queries.
    goal = float(np.mean(1 / ranks))
    if method == "subclass" and test.labels is not None:
        goal = mean_average_precision(scores, relevance(test.labels, test.labels[first]))
    return goal, float(np.mean(ranks <= 1)), float(np.mean(ranks <= 10)), len(gallery)


def _supervision(pairs: Sequence[Pair], method: str) -> Array | None:
    """Labels for the methods that need them. CCA3V also takes tags into its third view."""
    if not METHODS[method].needs_labels:
        return None
    labels = labels_of(pairs)
    if method == "CCA3V" and any(pair.tags for pair in pairs):
        return tag_matrix([(*pair.tags, f"label {pair.label}") for pair in pairs])
    if labels is None:
        raise InputError(f"{method} needs labels, and the pairs have no label column.")
    return np.array(labels)
