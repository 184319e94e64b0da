"""Measures a model on pairs that it did not learn from, beside no learning and chance."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sketchspace.common.arguments import as_path
from sketchspace.common.arrays import cosine, shuffled
from sketchspace.common.files import digest_of
from sketchspace.common.outputs import Outputs
from sketchspace.common.tables import csv_bytes
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, silent
from sketchspace.datasets.layout import originals
from sketchspace.datasets.pairs import Pair, as_pairs, file_names, labels_of, listing, require_files
from sketchspace.errors import InputError
from sketchspace.features.auto import named_or_suited
from sketchspace.features.blocks import firsts, joined
from sketchspace.features.describe import describing
from sketchspace.features.extractor import Extractor
from sketchspace.features.registry import AUTO, Features
from sketchspace.imaging.sources import drawing_digest, file_bytes, naming, only_drawing
from sketchspace.model.examples import pair_key
from sketchspace.model.model import Model, given_model
from sketchspace.model.projection import PHOTOS, SKETCHES, Projection
from sketchspace.model.protocol import CURVES, ON_THE_FLY, STEPS, Protocol, Ranking, metric_names
from sketchspace.model.steps.centring import Centre
from sketchspace.model.training import train
from sketchspace.study import retrievals
from sketchspace.study.formatting import Measured, Table, measures_table
from sketchspace.study.pictures import Photos, Searched, gallery_files, searched, stages_of
from sketchspace.study.results import DIRECTIONS, shown_sides, without_meaning
from sketchspace.study.splits import held_out_pairs

log = logging.getLogger("sketchspace")


def evaluate(
    pairs: PathLike | Iterable[Pair],
    model: Model | PathLike | None = None,
    *,
    features: Features | None = None,
    backbone: str | None = None,
    split: str | None = None,
    gallery: PathLike | None = None,
    within_label: bool = False,
    metrics: str | Iterable[str] = (),
    direction: str | None = None,
    partial: bool = False,
    ranks: PathLike | None = None,
    figure: PathLike | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Measured:
    """Score the test split, or every pair if there is none. Photos rank as `search` ranks them.

    Args:
        pairs: A pairs table or folder, or `Pair` records.
        model: Pairs whose photo it learned from are left out. Without one or a `split`, one is
            learned from the searched photos alone, as an index would.
        features: As for `train`. With a model, only your own `Encoder`, if it has one.
        backbone: As for `train`.
        split: Train a model first, on the other side of the `official` split, of a `random` one,
            or of one by `unseen` class.
        gallery: A folder whose photos are searched too.
        within_label: Keep each search to its own label.
        metrics: Any `acc@K`, `p@K`, `map` and `map@K`; by default acc@1, acc@10 and MAP.
        direction: `sketch_to_photo` or `photo_to_sketch` alone.
        partial: Rank after each stroke too, for m@A, m@B and their curves.
        ranks: A CSV file for the rank of each sketch's photo.
        figure: A PDF or PNG file for some sketches beside their first ten photos.
        force: Replace those two files, even if sketchspace did not write them.
        progress: Called with `(task, done, total)`.

    Returns:
        `split`, the counts `sketches`, `photos` and `left_out`, and
        `results[direction][ranking][metric]` as fractions. With `partial`, also
        `curves[ranking][name]`, which have a value for each share of the strokes in `drawn`.
        Its `latex()` is their table, which a notebook shows.

    Raises:
        InputError: An option or a picture cannot be used, or no pair is left.
    """
    given, listed = given_model(model, features, backbone), as_pairs(pairs)
    sides, outputs = shown_sides(direction, DIRECTIONS, partial), Outputs(force)
    table_file = None if ranks is None else as_path(ranks, "ranks")
    figure_file = None if figure is None else retrievals.checked(as_path(figure, "figure"))
    for file in filter(None, (table_file, figure_file)):
        outputs.check(file)
    if split is not None:
        if given:
            raise InputError("--split trains a model of its own; leave --model out.")
        listed = held_out_pairs(listed, split)
    tested = [pair for pair in listed if pair.split == "test"]
    require_files(scored := tested or listed)
    has_labels = labels_of(scored) is not None
    if within_label and not has_labels:
        raise InputError("Searching within the label needs a label column.")
    asked, others = metric_names(metrics, has_labels, partial), gallery_files(gallery, listed)
    if partial:
        list(map(stages_of, (pair.sketch for pair in scored)))  # A picture is refused at once.
    kind = features or ("deep" if backbone else AUTO)
    if split is not None:
        given = train(listed, features=kind, backbone=backbone, progress=progress)
    chosen = _held_out(given, scored, listed) if given else scored
    if given:
        extractor = given.extractor
    else:
        extractor = named_or_suited(kind, backbone, shuffled([p.photo for p in chosen] + others))
    stages = [list(stages_of(pair.sketch)) for pair in chosen] if partial else []
    sketches = [*(pair.sketch for pair in chosen), *(one for some in stages for one in some)]
    with describing(extractor, len(chosen) + len(sketches) + len(others), None, progress) as reader:
        photos = Photos.read(chosen, others, reader)
        if split == "unseen":
            photos = photos.without([str(p.label) for p in listed if p.split != "test"])
        found = searched(given, reader, sketches, photos.files, photos.digests, photos.regions)

    forward = Protocol.of(photos.of_pairs, len(photos.files))
    if photos.labels is not None:
        labels = np.array(labels_of(chosen)), photos.labels
        forward = replace(forward, labels=labels, within_label=within_label)
    if partial:
        forward = replace(forward, strokes=np.array([len(some) + 1 for some in stages]))
    protocols, paired = (forward, forward.reversed()), int(photos.of_pairs.max()) + 1
    plain = _without_learning(extractor, found, photos)
    rankings = {
        "model": found.rankings(len(chosen), paired),
        "no_learning": [
            Ranking.of(plain, len(chosen)),
            Ranking.of(plain[: len(chosen), :paired].T),
        ],
    }
    usual = ("acc@1", "acc@10", *["map"] * (has_labels and not within_label))
    names = [(*(asked or usual), *ON_THE_FLY * partial), asked or usual]
    lacking = {(s, n): why for s in sides for n in names[s] if (why := protocols[s].why_not(n))}
    for note in without_meaning(lacking, asked, DIRECTIONS):
        log.warning("%s", note)
    report: dict[str, Any] = {"split": split or ("test" if tested else "all")}
    report |= {"sketches": len(chosen), "photos": len(photos.files)}
    report |= {"left_out": len(scored) - len(chosen), "results": {}}
    for side in sides:
        kept = [name for name in names[side] if not (asked and (side, name) in lacking)]
        values = {row: protocols[side].measured(both[side], kept) for row, both in rankings.items()}
        means = {row: {n: float(each[n].mean()) for n in kept} for row, each in values.items()}
        report["results"][DIRECTIONS[side]] = means | {"chance": protocols[side].chance(kept)}
        if partial and not side:
            report["drawn"] = [step / STEPS for step in range(1, STEPS + 1)]
            report["curves"] = {
                row: dict(zip(CURVES, each["curves"].mean(axis=0).tolist(), strict=True))
                for row, each in values.items()
            }

    scores = rankings["model"][0].whole
    if table_file:
        name_of = dict(zip(map(id, listed), file_names(listed), strict=True))
        rows = zip(chosen, forward.ranks(scores).tolist(), strict=True)
        lines = [(*name_of[id(pair)], int(rank)) for pair, rank in rows]
        outputs.write(table_file, csv_bytes([("sketch", "photo", "rank"), *lines]))
    if figure_file:
        shown = {"": retrievals.samples(forward, scores)}
        drawn = retrievals.figure(sketches[: len(chosen)], photos.files, forward, shown)
        outputs.write(figure_file, drawn.pdf if figure_file.suffix.lower() == ".pdf" else drawn.png)
    return Measured(report, _table(report, lacking))


def _table(report: dict[str, Any], lacking: Iterable[tuple[int, str]]) -> Table:
    hidden = {(DIRECTIONS[side], name) for side, name in lacking}
    cells = {
        row.replace("_", " "): {
            (direction.replace("_", " ").capitalize(), name): value
            for direction, rows in report["results"].items()
            for name, value in rows[row].items()
            if (direction, name) not in hidden
        }
        for row in ("model", "no_learning", "chance")
    }
    caption = "Split: {split}. Sketches: {sketches}. Photos: {photos}.".format(**report)
    if report["left_out"]:
        caption += f" Pairs left out, as the model learned from their photos: {report['left_out']}."
    return measures_table("evaluation", caption, cells)


def _without_learning(extractor: Extractor, found: Searched, photos: Photos) -> Array:
    centring = Projection(tuple(s for s in found.projection.steps if isinstance(s, Centre)))
    sides = (
        centring.applied(found.drawn, SKETCHES),
        centring.applied(firsts(photos.regions), PHOTOS),
    )
    return cosine(*(joined(side, extractor.learned) for side in sides))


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
    at_hand = (photo for photo in others if isinstance(photo, bytes) or photo.is_file())
    leaked = {digest_of(file_bytes(photo)) for photo in at_hand} & set(digests.values())
    first = originals(pair.photo for pair in listed)
    rendered = {first[photo] for photo in others}
    leaked |= {digest for photo, digest in digests.items() if first[photo] in rendered}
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
