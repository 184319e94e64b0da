"""Measures a model on pairs that it did not learn from, beside no learning and chance."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sketchspace import metrics
from sketchspace.common.arguments import as_path
from sketchspace.common.arrays import cosine, shuffled
from sketchspace.common.files import digest_of
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, blas_threads_for, silent
from sketchspace.datasets.pairs import Pair, as_pairs, labels_of, listing, require_files
from sketchspace.errors import InputError
from sketchspace.features.auto import named_or_suited
from sketchspace.features.blocks import as_stored, firsts, joined
from sketchspace.features.describe import describing, photo_rows
from sketchspace.features.registry import AUTO
from sketchspace.imaging.io.folders import names_in
from sketchspace.imaging.sources import (
    PHOTO_SUFFIXES,
    drawing_digest,
    file_bytes,
    naming,
    only_drawing,
)
from sketchspace.model.examples import PseudoSketches, pair_key, sample_order
from sketchspace.model.learning import learn_shared
from sketchspace.model.model import Model, given_model
from sketchspace.model.projection import PHOTOS, SKETCHES, Projection
from sketchspace.model.scoring import score_table
from sketchspace.model.steps.centring import Centre

log = logging.getLogger("sketchspace")


def evaluate(
    pairs: PathLike | Iterable[Pair],
    model: Model | PathLike | None = None,
    *,
    features: str | None = None,
    backbone: str | None = None,
    gallery: PathLike | None = None,
    within_label: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Score the test split, or every pair if there is none.

    Without a model, one is learned from the searched photos alone, as an index would. The photos
    in `gallery` are searched too. `within_label` keeps each search to its own label, which for
    those photos is their folder's name. Pairs whose photo the model learned from are left out.

    The result holds `split`, the counts `sketches`, `photos` and `left_out`, and
    `results[direction][ranking][metric]`, as fractions. Raises InputError if no pair is left.
    """
    given, listed = given_model(model, features, backbone), as_pairs(pairs)
    tested = [pair for pair in listed if pair.split == "test"]
    require_files(scored := tested or listed)
    chosen = _held_out(given, scored, listed) if given else scored
    labels = labels_of(chosen)
    if within_label and labels is None:
        raise InputError("Searching within the label needs a label column.")
    _, first, photo_of = np.unique(
        [str(pair.photo) for pair in chosen], return_index=True, return_inverse=True
    )
    files = [chosen[row].photo for row in first]
    others = [] if gallery is None else _other_photos(as_path(gallery, "The gallery"), files)
    kind = features or ("deep" if backbone else AUTO)
    extractor = (
        given.extractor if given else named_or_suited(kind, backbone, shuffled(files + others))
    )
    with describing(extractor, 2 * len(chosen) + len(others), progress=progress) as describer:
        digests, photos = describer.photos(files)
        known = set(digests)
        described = describer.each(photo_rows, others, "Reading photos")
        for file, row in zip(others, described, strict=True):
            if row.regions is None:
                log.warning("Skipped %s: %s.", file, row.problem)
            elif row.digest not in known:  # A copy of the right photo is no wrong answer.
                known.add(row.digest)
                files.append(file)
                digests.append(row.digest)
                photos.append(as_stored(row.regions, extractor.blocks))
        queries = describer.queries([pair.sketch for pair in chosen])
        pseudo = None if given else PseudoSketches.made(describer, files, digests, photos)
    with blas_threads_for(len(photos)):
        projection = given.projection if given else learn_shared(extractor, None, pseudo)
        projection = projection.adapted([photos[row] for row in sample_order(digests)])

    learned = score_table(projection, queries, photos)
    reverse = learned.T - projection.with_offsets(firsts(queries), SKETCHES)[:, -1]
    centring = Projection(tuple(step for step in projection.steps if isinstance(step, Centre)))
    sides = centring.applied(firsts(queries), SKETCHES), centring.applied(firsts(photos), PHOTOS)
    plain = cosine(*(joined(side, extractor.learned) for side in sides))
    own, alike, paired = metrics.relevance(photo_of, np.arange(len(files))), None, len(first)
    if labels is not None:
        alike = metrics.relevance(labels, _photo_labels(files, [labels[row] for row in first]))
    backward = reverse[:paired], plain.T[:paired], own.T[:paired]
    alike_back = None if alike is None else alike.T[:paired]
    return {
        "split": "test" if tested else "all",
        "sketches": len(chosen),
        "photos": len(files),
        "left_out": len(scored) - len(chosen),
        "results": {
            "sketch_to_photo": _direction(learned, plain, own, alike, within_label),
            "photo_to_sketch": _direction(*backward, alike_back, within_label),
        },
    }


def _held_out(model: Model, scored: Sequence[Pair], listed: Sequence[Pair]) -> Sequence[Pair]:
    """Those of the pairs to be scored whose photos the model did not learn from."""
    if not model.training["pairs"]:
        return scored
    is_split = scored[0].split == "test"
    if model.seen is None and not is_split:
        raise InputError(
            "The model is too old to record which pairs it learned from. Mark those that it did "
            "not see as test in a split column, or train it again."
        )
    digests = {photo: digest_of(file_bytes(photo)) for photo in {pair.photo for pair in scored}}
    others = {pair.photo for pair in listed if is_split and pair.split != "test"}
    leaked = {digest_of(photo.read_bytes()) for photo in others if photo.is_file()}
    leaked &= set(digests.values())
    learned = set(leaked)
    for pair in scored:
        with naming(pair.sketch):
            key = pair_key(drawing_digest(only_drawing(pair.sketch)), digests[pair.photo])
        if key in (model.seen or ()):
            learned.add(digests[pair.photo])
    kept = [pair for pair in scored if digests[pair.photo] not in learned]
    names = listing(sorted(str(photo) for photo, digest in digests.items() if digest in learned))
    why = "are in both train and test" if leaked else "are in pairs that the model learned from"
    if not kept:
        raise InputError(
            f"All the photos to be scored {why}, which would inflate the figures: {names}. "
            "Mark pairs of other photos as test in a split column, and train again."
        )
    if learned:
        log.warning("These photos %s, and are left out: %s.", why, names)
    return kept


def _other_photos(folder: Path, paired: list[Path]) -> list[Path]:
    found = [folder / name for name in names_in(folder, PHOTO_SUFFIXES)]
    if not found:
        raise InputError(f"There are no photos in {folder}.")
    known = {file.resolve() for file in paired}
    return [file for file in found if file.resolve() not in known]


def _photo_labels(files: list[Path], known: list[str]) -> list[str]:
    """A photo in no pair has the label of the paired photos in its folder, or the folder's name."""
    of_folder: dict[Path, set[str]] = {}
    for file, label in zip(files, known, strict=False):
        of_folder.setdefault(file.resolve().parent, set()).add(label)
    folders = [file.resolve().parent for file in files[len(known) :]]
    return known + [
        min(of_folder[f]) if len(of_folder.get(f, ())) == 1 else f.name for f in folders
    ]


def _direction(
    learned: Array, plain: Array, own: Array, alike: Array | None, within: bool
) -> dict[str, dict[str, float]]:
    rows, counts = {}, own.sum(axis=1)
    allowed = alike | own if within and alike is not None else np.ones_like(own)
    for name, scores in (("model", learned), ("no_learning", plain)):
        kept = np.where(allowed, scores, scores.min() - 1)
        rows[name] = {f"acc@{k}": metrics.accuracy_at(kept, own, k) for k in (1, 10)}
        if alike is not None and not within:
            rows[name]["map"] = metrics.mean_average_precision(scores, alike)
    sizes = list(zip(counts[:, None], allowed.sum(axis=1).tolist(), strict=True))
    rows["chance"] = {
        f"acc@{k}": float(np.mean([metrics.expected_accuracy(*query, k) for query in sizes]))
        for k in (1, 10)
    }
    if alike is not None and not within:
        rows["chance"]["map"] = metrics.chance_map(alike)
    return rows
