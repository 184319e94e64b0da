"""Measuring a model on pairs, beside no learning and chance."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np

from sketchspace import metrics
from sketchspace.common.arrays import cosine
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, silent
from sketchspace.datasets.pairs import (
    Pair,
    as_pairs,
    labels_of,
    leaked_photos,
    listing,
    require_files,
)
from sketchspace.features.describe import describing
from sketchspace.features.extractor import main_rows
from sketchspace.features.registry import make_extractor
from sketchspace.model.examples import PseudoSketches, sample_order
from sketchspace.model.learning import learn_shared
from sketchspace.model.model import Model, given_model
from sketchspace.model.scoring import score_table
from sketchspace.model.widening import widened

log = logging.getLogger("sketchspace")


def evaluate(
    pairs: PathLike | Iterable[Pair],
    model: Model | PathLike | None = None,
    *,
    features: str | None = None,
    backbone: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Score the test split, or every pair if there is none.

    Without a model, one is learned from the searched photos alone, as an index would. The result
    holds `split`, `sketches`, `photos` and `results[direction][ranking][metric]`, as fractions.
    """
    given = given_model(model, features, backbone)
    extractor = given.extractor if given else make_extractor(features or "shape", backbone)
    listed = as_pairs(pairs)
    tested = [pair for pair in listed if pair.split == "test"]
    chosen = tested or listed
    require_files(chosen)
    if leaked := leaked_photos(listed, by_content=True):
        log.warning("These photos are in both train and test: %s.", listing(leaked))
    if given and not tested:
        log.warning("No pair is marked test, so all are scored, even any that trained the model.")
    labels = labels_of(chosen)
    files, first, photo_of = np.unique(
        [str(pair.photo) for pair in chosen], return_index=True, return_inverse=True
    )
    photo_files = [chosen[row].photo for row in first]
    with describing(extractor, 2 * len(chosen), progress=progress) as describer:
        digests, photos = describer.photos(photo_files)
        queries = describer.queries([pair.sketch for pair in chosen])
        pseudo = None if given else PseudoSketches.made(describer, photo_files, digests, photos)
    projection = given.projection if given else learn_shared(None, pseudo)
    projection = widened(projection, [photos[row] for row in sample_order(digests)])

    learned = score_table(projection, queries, photos)
    reverse = learned.T - projection.sketch_offsets(projection.sketches(queries[:, 0]))
    plain = cosine(
        queries[:, 0] - projection.sketch_mean, main_rows(photos) - projection.photo_mean
    )
    own = metrics.relevance(photo_of, np.arange(len(files)))
    alike = None if labels is None else metrics.relevance(labels, np.array(labels)[first])
    return {
        "split": "test" if tested else "all",
        "sketches": len(chosen),
        "photos": len(files),
        "results": {
            "sketch_to_photo": _direction(learned, plain, own, alike),
            "photo_to_sketch": _direction(
                reverse, plain.T, own.T, None if alike is None else alike.T
            ),
        },
    }


def _direction(
    learned: Array, plain: Array, own: Array, alike: Array | None
) -> dict[str, dict[str, float]]:
    rows = {}
    for name, scores in (("model", learned), ("no_learning", plain)):
        rows[name] = {f"acc@{k}": metrics.accuracy_at(scores, own, k) for k in (1, 10)}
        if alike is not None:
            rows[name]["map"] = metrics.mean_average_precision(scores, alike)
    rows["chance"] = {f"acc@{k}": metrics.chance_accuracy_at(own, k) for k in (1, 10)}
    if alike is not None:
        rows["chance"]["map"] = metrics.chance_map(alike)
    return rows
