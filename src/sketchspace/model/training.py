"""Training a model from pairs, with its settings chosen by cross-validation."""

import json
import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

from sketchspace.common.arrays import grouped_folds, shuffled
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import ROWS_WORTH_THREADS, Progress, blas_threads_for, silent
from sketchspace.datasets.layout import originals
from sketchspace.datasets.pairs import (
    Pair,
    as_pairs,
    labels_of,
    listing,
    require_files,
    whole_numbers,
)
from sketchspace.errors import InputError
from sketchspace.features.auto import named_or_suited
from sketchspace.features.describe import describing
from sketchspace.features.extractor import Extractor
from sketchspace.features.registry import Features
from sketchspace.model.examples import SAMPLED_PHOTOS, PseudoSketches, RealPairs, pair_key
from sketchspace.model.learning import learn, learn_shared
from sketchspace.model.model import Model
from sketchspace.model.own_method import learn_own
from sketchspace.model.projection import Projection
from sketchspace.model.protocol import Protocol, Ranking
from sketchspace.model.scoring import score_table
from sketchspace.model.validation import FOLDS, cross_validate
from sketchspace.subspace.external import as_json, class_name, instance, loaded, own_candidates
from sketchspace.subspace.methods import METHODS, method_name, on_an_edge

_FEWEST_PHOTOS_TO_TUNE = 4 * FOLDS
_PAIRS_THAT_SUFFICE = 100

log = logging.getLogger("sketchspace")


def train(
    pairs: PathLike | Iterable[Pair],
    *,
    features: Features = "auto",
    method: Any = "SharedSubspace",
    backbone: str | None = None,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Model:
    """Train a model on every pair outside the test split. Test files are never opened.

    The method's settings are chosen by cross-validation, in folds that never split a photo.

    Args:
        pairs: A pairs table or folder, or `Pair` records.
        features: `shape`, `hog`, `deep`, `scene`, `auto` to choose from the photos, or your
            own `Encoder` or its `module:Name`.
        method: A built-in method's name, or your own linear estimator or its `module:Class`.
            Yours keeps its settings, unless it has a `param_grid` to choose from.
        backbone: The network of `deep` or `scene`, as a Hugging Face name or a folder.
        executor: Runs the feature extraction and the cross-validation.
        progress: Called with `(task, done, total)`.

    Returns:
        The model. Its `info` has the chosen settings and their held-out accuracy.

    Raises:
        InputError: A file is missing or unreadable, there is no training pair, or the method is
            unknown, is not linear or needs labels that the pairs lack.
    """
    is_ours = isinstance(method, str) and ":" not in method
    method, listed = method_name(method) if is_ours else loaded(method), as_pairs(pairs)
    chosen = [pair for pair in listed if pair.split != "test"]
    if not chosen:
        raise InputError("Every pair is in the test split, so there is nothing to train on.")
    tested = {str(pair.photo) for pair in listed if pair.split == "test"}
    if leaked := sorted(tested & {str(pair.photo) for pair in chosen}):
        log.warning("These photos are in both train and test: %s.", listing(leaked))
    require_files(chosen)
    labels = _supervision(chosen, method)
    files = list(dict.fromkeys(pair.photo for pair in chosen))
    extractor = named_or_suited(features, backbone, shuffled(files))
    row_of = {file: row for row, file in enumerate(files)}
    rows = [row_of[pair.photo] for pair in chosen]
    with describing(extractor, 2 * len(chosen), executor, progress) as describer:
        digests, photos = describer.photos(files)
        drawings, stages = describer.sketches([pair.sketch for pair in chosen])
        pseudo = None
        if method == "SharedSubspace" and len(chosen) < _PAIRS_THAT_SUFFICE:
            pseudo = PseudoSketches.made(describer, files, digests, photos)
    first = originals(files)  # Renderings of one photo stay in one fold.
    names = [digests[row_of[first[pair.photo]]].hex() for pair in chosen]
    groups = np.unique(names, return_inverse=True)[1]
    real = RealPairs(stages, [photos[row] for row in rows], groups, labels)
    with blas_threads_for(len(real)), ThreadPoolExecutor(2) as threads:
        # Small fits run side by side instead; large ones would only double the memory.
        trials = executor or (threads if len(real) < ROWS_WORTH_THREADS else None)
        settings, cv = tune(extractor, method, real, pseudo, trials, progress)
        projection = fit(extractor, method, real, pseudo, settings)
    facts = {"method": method, "pairs": len(real), "settings": settings, "cv": cv}
    if not is_ours:
        facts |= {"method": class_name(method), "own": True}
        facts["settings"] = json.loads(as_json(settings))
    seen = frozenset(map(pair_key, drawings, (digests[row] for row in rows)))
    return Model(extractor, projection, facts, seen)


def fit(
    extractor: Extractor,
    method: Any,
    real: RealPairs,
    pseudo: PseudoSketches | None,
    settings: dict[str, Any],
) -> Projection:
    """Learn with given settings."""
    if not isinstance(method, str):
        return learn_own(extractor, method, real, settings)
    if method == "SharedSubspace":
        return learn_shared(extractor, real, pseudo, **settings)
    return learn(extractor, method, real, **settings)


def tune(
    extractor: Extractor,
    method: Any,
    real: RealPairs,
    pseudo: PseudoSketches | None,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> tuple[dict[str, Any], dict[str, float] | None]:
    """The best settings and their held-out accuracy; defaults if there are too few photos."""
    is_ours = isinstance(method, str)
    candidates = METHODS[method].candidates() if is_ours else own_candidates(instance(method))
    if not candidates or len(np.unique(real.groups)) < _FEWEST_PHOTOS_TO_TUNE:
        return {}, None
    folds = grouped_folds(real.groups, FOLDS, seed=0)
    trial = partial(_trial, extractor, method, real, pseudo)
    means = np.mean(cross_validate(trial, candidates, folds, executor, progress), axis=1)
    best = int(means[:, 0].argmax())
    if edges := on_an_edge(candidates[best], candidates):
        log.warning("The best setting lies on the edge of those tried: %s.", ", ".join(edges))
    cv = zip(("acc@1", "acc@10", "photos"), means[best, 1:].tolist(), strict=True)
    return candidates[best], dict(cv)


def _trial(
    extractor: Extractor,
    method: Any,
    real: RealPairs,
    pseudo: PseudoSketches | None,
    settings: dict[str, Any],
    held_out: Array,
) -> tuple[float, ...]:
    """What is maximised, then acc@1, acc@10 and the gallery's size, on one held-out fold."""
    projection = fit(extractor, method, real.where(~held_out), pseudo, settings)
    test = real.where(held_out)
    gallery, first, own = np.unique(test.groups, return_index=True, return_inverse=True)
    photos = [test.regions[row] for row in first]
    scores = score_table(projection.adapted(photos[:SAMPLED_PHOTOS]), test.queries(), photos)
    protocol, ranking = Protocol.of(own, len(gallery)), Ranking.of(scores)
    ranks = protocol.ranks(ranking.whole)
    # The mean reciprocal rank is steadier than acc@1 on a few hundred queries.
    goal = float(np.mean(1 / ranks))
    if isinstance(method, str) and METHODS[method].is_tuned_for_map and test.labels is not None:
        protocol = replace(protocol, labels=(test.labels, test.labels[first]))
        goal = float(protocol.measured(ranking, ["map"])["map"].mean())
    return goal, float(np.mean(ranks <= 1)), float(np.mean(ranks <= 10)), len(gallery)


def _supervision(pairs: Sequence[Pair], method: Any) -> Array | None:
    """Labels for the methods that need them. CCA3V also takes tags into its third view."""
    if not isinstance(method, str):  # It takes them or leaves them.
        names = [pair.label for pair in pairs]
        return None if None in names else whole_numbers(np.array(names))
    if not METHODS[method].needs_labels:
        return None
    labels = labels_of(pairs)
    if method == "CCA3V" and any(pair.tags for pair in pairs):
        tags = [(*pair.tags, f"label {pair.label}") for pair in pairs]
        return np.asarray(MultiLabelBinarizer().fit_transform(tags), np.float64)
    if labels is None:
        raise InputError(f"{method} needs labels, and the pairs have no label column.")
    return np.array(labels)
