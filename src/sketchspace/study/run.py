"""Running a whole study."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import replace

import cloudpickle
import numpy as np

from sketchspace.common.arguments import as_count, as_path, as_texts
from sketchspace.common.types import PathLike
from sketchspace.common.work import Progress, local_pool, silent
from sketchspace.datasets.pairs import Pair, as_pairs, labels_of
from sketchspace.datasets.views import Source, name_of
from sketchspace.errors import InputError
from sketchspace.features.registry import Features
from sketchspace.model.protocol import ON_THE_FLY, metric_names
from sketchspace.study import splits
from sketchspace.study.comparisons import Comparisons
from sketchspace.study.data import from_views
from sketchspace.study.effort import tuning_notes
from sketchspace.study.features import Pictures
from sketchspace.study.formatting import Measured
from sketchspace.study.migrations import migrate
from sketchspace.study.pieces import Pieces
from sketchspace.study.protocol import GOALS, Study
from sketchspace.study.provenance import provenance
from sketchspace.study.report import outputs_in, write_report
from sketchspace.study.results import Results, shown_sides
from sketchspace.study.rows import CHANCE, Methods, Row, row_named, rows_for
from sketchspace.study.schedule import Schedule
from sketchspace.study.tables import main_table
from sketchspace.subspace import JFSSL

_VALUES_WORTH_A_POOL = 1_000_000

log = logging.getLogger("sketchspace")


def run_study(
    pairs: PathLike | Iterable[Pair] | None = None,
    *,
    output: PathLike,
    views: tuple[Source, Source] | None = None,
    labels: Source | None = None,
    methods: Methods | None = None,
    baseline: str | None = None,
    split: Source | None = None,
    metrics: str | Iterable[str] = (),
    direction: str | None = None,
    gallery: PathLike | None = None,
    partial: bool = False,
    nystroem: int | None = None,
    features: Features | Sequence[Features] = "hog",
    backbone: str | None = None,
    repeats: int = 50,
    seed: int = 0,
    tune: bool = False,
    test_share: float | None = None,
    separate_spaces: bool = False,
    seeds: int | None = None,
    tune_for: str | None = None,
    view_names: tuple[str, str] | None = None,
    resume: bool = False,
    fresh: bool = False,
    sweep: bool = True,
    force: bool = False,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> Measured:
    """Compare retrieval methods on the same splits, and write a report.

    Args:
        pairs: A pairs table or folder, or `Pair` records. Give these or `views`.
        output: The report's folder. Built-in results already stored there are reused.
        views: Two feature files or arrays, with paired rows.
        labels: The classes of `views`, as a file or an array.
        methods: Names, estimators or (estimator, grid), in a list or by name in a dict.
        baseline: The method that the others are tested against; by default, the best.
        split: `random` (the default), `unseen`, `official`, a file, or a mask of the test rows.
        metrics: The main table's columns: any `acc@K`, `p@K`, `map` and `map@K`.
        direction: One alone, such as `sketch_to_photo`.
        gallery: A folder whose photos are searched too.
        partial: Rank after each stroke too, for m@A, m@B and their curves.
        nystroem: Make the built-in methods non-linear, with this many Nyström features.
        features: How the pictures of `pairs` are described: a name, or your own `Encoder`. With
            several, each method has a row for each.
        backbone: The network of those features.
        repeats: How many random splits.
        seed: Fixes the splits and the methods.
        tune: Choose settings by cross-validation inside each training split.
        test_share: The share to test on; by default as in `pairs`, or else 0.3.
        separate_spaces: Equally wide `views` hold different features.
        seeds: Runs of a random method on each split: by default 5 on a single split, else 1.
        tune_for: Tune for `map` or `acc` alone, so that a row is one model.
        view_names: What the tables call the two views.
        resume: Reuse the stored results of your own methods too.
        fresh: Reuse nothing.
        sweep: Also draw JFSSL's MAP over λ1 and λ2.
        force: Replace files in `output` that no study wrote.
        executor: Runs the feature extraction and the splits.
        progress: Called with `(task, done, total)`.

    Returns:
        The means over the splits, as `[direction][method][metric]`, less any failed method.
        Its `latex()` is the main table, which a notebook shows.

    Raises:
        InputError: The data or an option cannot be used, a file is in the report's way, the
            split trains on the photos that it tests, or every method failed.
    """
    folder, repeats = as_path(output, "output"), as_count(repeats, "The number of repeats")
    if (pairs is None) == (views is None):
        raise InputError("A study needs either PAIRS or --views A B, and not both.")
    if labels is not None and views is None:
        raise InputError("--labels goes with --views; PAIRS have a label column instead.")
    if fresh and resume:
        raise InputError("--fresh and --resume contradict each other; choose one.")
    if tune_for not in (None, *GOALS):
        raise InputError(f"Tuning is for map or acc, not {tune_for!r}.")
    seed, tune = as_count(seed, "The seed", 0), tune or tune_for is not None
    seeds = None if seeds is None else as_count(seeds, "The number of seeds")
    sides = _sides(view_names, ("sketch", "photo") if views is None else ("a", "b"))
    shown = shown_sides(
        direction, ["{}_to_{}".format(*sides), "{1}_to_{0}".format(*sides)], partial
    )
    outputs = outputs_in(folder, force)
    listed = [] if pairs is None else as_pairs(pairs)
    has_labels = labels is not None or labels_of(listed) is not None
    asked = metric_names(metrics, has_labels, partial)
    measures = (*(n for n in asked if n not in ("map", "acc@1", "acc@10")), *ON_THE_FLY * partial)
    if tune_for == "map" and not has_labels:
        raise InputError("Tuning for map needs labels.")
    kind = "random" if split is None else split if isinstance(split, str) else "given"
    if views is None:
        pictures = Pictures(listed, features, backbone, gallery, executor, progress)
        described, source = pictures.described(partial, kind == "unseen"), pictures.source
    elif isinstance(views, str) or not isinstance(views, Sequence) or len(views) != 2:
        raise InputError("The views must be two files or two arrays.")
    elif gallery is not None or partial:
        raise InputError("--gallery and --partial need pictures, as PAIRS.")
    else:
        described = [from_views(views, labels, separate_spaces)]
        named = zip(sides, views, strict=True)
        source = ", ".join(f"{side} = {name_of(view, 'array')}" for side, view in named)
    data = described[0]
    random = (splits.tested_groups(data, listed, test_share), seed) if kind == "random" else None
    if random:
        masks = [splits.held_out_rows(data, *random, repeat) for repeat in range(repeats)]
    elif kind == "unseen":
        masks = [splits.unseen_rows(data, test_share, seed, repeat) for repeat in range(repeats)]
    else:
        masks = splits.given_rows(split, data, listed)  # type: ignore[arg-type]
    rows = rows_for(data, methods, nystroem)
    if partial:
        data, *_ = described = pictures.with_unfinished(described, np.any(masks, axis=0))
    if described[1:]:
        rows = [
            replace(row, name=f"{row.name} ({title})", views=own)
            for title, own in zip(pictures.titles, described, strict=True)
            for row in rows
        ]
    baseline = baseline and _baseline(baseline, rows)
    study = Study(data, rows, masks, tune, measures, kind == "unseen", tune_for, seed, seeds)
    outputs.adopt([])  # Pieces without a record would pass for an earlier release's.
    pieces = Pieces(folder, study)
    migrate(pieces, study, random, discard=fresh)
    if fresh:
        pieces.forget_all()
    for row in rows:
        if row.is_own and not resume:
            pieces.forget(row)
    given = (pairs, *(views or ()), labels, split)
    facts = provenance(study, given, source=source, split=kind, seed=seed, tune=tune)
    schedule = Schedule(study, pieces, progress)
    is_large = len(masks) > 1 and len(masks) * (data.a.size + data.b.size) > _VALUES_WORTH_A_POOL
    is_large &= not any(row.searches for row in rows)  # Reading pictures has a pool of its own.
    with local_pool(executor, is_large and _are_picklable(rows)) as pool:
        results = Results(
            study, schedule.run(pool, executor is None), sides, baseline, asked, shown
        )
        tests = Comparisons(results)
        reused = {name: count for name, count in schedule.reused.items() if name in results.rows}
        notes = results.caveats() + _reuse_notes(results, reused)
        notes += tuning_notes(results) + tests.notes()
        for note in notes:
            log.warning("%s", note)
        notes = [*schedule.failures.values(), *notes]
        facts |= {"tune_for": tune_for or ("each measure" if tune else None), "reused": reused}
        facts |= {"seeds": max(map(study.seeds_for, rows)), "left_out": results.left_out}
        has_jfssl = "JFSSL" in results.rows and isinstance(results.rows["JFSSL"].estimator, JFSSL)
        lambdas = (lambda: schedule.sweep(pool)) if sweep and has_jfssl else None
        write_report(folder, outputs, results, tests, notes, facts, listed, lambdas)
    return Measured(results.means(), main_table(results, tests))


def _reuse_notes(results: Results, reused: dict[str, int]) -> list[str]:
    total = len(results.splits)
    names = [name + f" ({n} of {total} splits)" * (n < total) for name, n in reused.items()]
    notes = [f"Reused from an earlier run: {', '.join(names)}. --fresh runs them again."]
    old = [name for name in reused if "map" in results.metrics and not results.class_means(name, 0)]
    notes.append(f"An earlier release stored no AP by class for {', '.join(old)}.")
    return notes[: bool(reused) + bool(old)]


def _sides(given: object, default: tuple[str, str]) -> tuple[str, str]:
    names = default if given is None else [name.strip() for name in as_texts(given, "view_names")]
    if len(names) != 2 or not all(names) or names[0].casefold() == names[1].casefold():
        raise InputError("The views need two different names, such as image and text.")
    return names[0], names[1]


def _baseline(name: str, rows: Sequence[Row]) -> str:
    names = [row.name for row in rows] + [CHANCE]
    if found := row_named(name, names) or row_named(f"PCA+{name}", names):
        return found
    raise InputError(f"The baseline {name} is not among the methods: {', '.join(names)}.")


def _are_picklable(rows: Sequence[Row]) -> bool:
    try:
        cloudpickle.dumps(rows)
    except Exception:  # Such a method runs in this process instead.
        return False
    return True
