"""Running a whole study."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from sketchspace.common.arguments import as_count, as_path, as_texts
from sketchspace.common.arrays import shuffled
from sketchspace.common.types import Array, PathLike
from sketchspace.common.work import Progress, local_pool, ordered_map, silent
from sketchspace.datasets.pairs import Pair, as_pairs
from sketchspace.datasets.views import Source, name_of
from sketchspace.errors import InputError
from sketchspace.features.auto import AUTO, suited_to
from sketchspace.features.describe import describing
from sketchspace.features.registry import make_extractor
from sketchspace.metrics import measure
from sketchspace.study import splits
from sketchspace.study.data import FEATURE_VERSIONS, Views, from_pairs, from_views
from sketchspace.study.pieces import Pieces
from sketchspace.study.protocol import LAMBDAS, Protocol, chance, run_lambdas, run_split
from sketchspace.study.provenance import provenance
from sketchspace.study.report import write_report
from sketchspace.study.results import Results
from sketchspace.study.rows import CHANCE, Methods, Row, row_named, rows_for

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
    nystroem: int | None = None,
    features: str = "hog",
    backbone: str | None = None,
    repeats: int = 50,
    seed: int = 0,
    tune: bool = False,
    test_share: float | None = None,
    separate_spaces: bool = False,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> dict[str, dict[str, dict[str, float]]]:
    """Compare methods on `pairs`, or on two views, and write the report to `output`.

    `views` and `labels` are files or arrays. `methods` are names, estimators or (estimator, grid),
    in a list or under names of your own in a dict. `split` is "random", "unseen", "official", a
    file, or a boolean array that marks the test rows. `metrics` adds any of `retrieval_metrics`.
    Returns the means over the splits, as `[direction][method][metric]`, less any failed method.
    """
    folder, repeats = as_path(output, "output"), as_count(repeats, "The number of repeats")
    if (pairs is None) == (views is None):
        raise InputError("A study needs either PAIRS or --views A B, and not both.")
    if labels is not None and views is None:
        raise InputError("--labels goes with --views; PAIRS have a label column instead.")
    measures = _measures(metrics)
    listed = [] if pairs is None else as_pairs(pairs)
    if views is None:
        if features == AUTO:
            features = suited_to(shuffled([pair.photo for pair in listed])).name
        extractor = make_extractor(features, backbone, FEATURE_VERSIONS.get(features))
        with describing(extractor, 2 * len(listed), executor, progress) as describer:
            data = from_pairs(listed, describer)
        sides, source = ("sketch", "photo"), f"{features} features"
    elif isinstance(views, str) or not isinstance(views, Sequence) or len(views) != 2:
        raise InputError("The views must be two files or two arrays.")
    else:
        data = from_views(views, labels, separate_spaces)
        sides, source = ("a", "b"), "a = {}, b = {}".format(*(name_of(v, "array") for v in views))
    if measures and data.labels is None:
        raise InputError(f"{measures[0]} needs labels.")
    rows = rows_for(data, methods, nystroem)
    baseline = baseline and _baseline(baseline, rows)
    kind = "random" if split is None else split if isinstance(split, str) else "given"
    random = (splits.tested_groups(data, listed, test_share), seed) if kind == "random" else None
    if random:
        masks = [splits.held_out_rows(data, *random, repeat) for repeat in range(repeats)]
    elif kind == "unseen":
        masks = [splits.unseen_rows(data, test_share, seed, repeat) for repeat in range(repeats)]
    else:
        masks = splits.given_rows(split, data, listed)  # type: ignore[arg-type]
    protocol = Protocol(tune, measures, kind == "unseen")
    pieces = Pieces(folder, data, protocol, masks, random)
    is_large = len(masks) > 1 and len(masks) * (data.a.size + data.b.size) > _VALUES_WORTH_A_POOL
    with local_pool(executor, is_large and _can_travel(rows)) as pool:
        found, failures = _run_rows(data, protocol, masks, rows, pieces, pool, progress)
        has_jfssl = data.labels is not None and "JFSSL" in found[0]
        lambdas = _run_lambdas(data, masks[0], pieces, pool, progress) if has_jfssl else []
    sizes = (np.mean([len(np.unique(data.groups[m == side])) for m in masks]) for side in (1, 0))
    tested, trained = map(round, sizes)
    baseline = None if baseline in failures else baseline
    notes = [f"{name} failed on {reason}" for name, reason in failures.items()] + _edges(found)
    for note in notes:
        log.warning("%s", note)
    results = Results(found, lambdas, sides, tested, trained, measures, baseline, notes)
    inputs = [
        os.fspath(s)
        for s in (pairs, *(views or ()), labels, split)
        if isinstance(s, str | os.PathLike)
    ]
    facts = provenance(data, masks, rows, inputs, source=source, split=kind, seed=seed, tune=tune)
    write_report(folder, results, facts, data, masks, listed)
    return results.means()


def _measures(metrics: str | Iterable[str]) -> tuple[str, ...]:
    names = [n.strip().lower() for text in as_texts(metrics, "metrics") for n in text.split(",")]
    extra = tuple(dict.fromkeys(n for n in names if n not in ("", "map", "pr", "acc@1", "acc@10")))
    for name in extra:
        measure(name)
        if name.startswith("acc@"):
            raise InputError("acc@K is always measured, and is in the CMC figure up to K = 50.")
    return extra


def _baseline(name: str, rows: Sequence[Row]) -> str:
    names = [row.name for row in rows] + [CHANCE]
    if found := row_named(name, names) or row_named(f"PCA+{name}", names):
        return found
    raise InputError(f"The baseline {name} is not among the methods: {', '.join(names)}.")


def _can_travel(rows: Sequence[Row]) -> bool:
    import cloudpickle

    try:
        cloudpickle.dumps(rows)
    except Exception:  # Such a method runs in this process instead.
        return False
    return True


def _run_rows(
    data: Views,
    protocol: Protocol,
    masks: list[Array],
    rows: Sequence[Row],
    pieces: Pieces,
    executor: Executor | None,
    progress: Progress,
) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """Each split's results by row, and why the rows that are missing from them failed."""
    keys, failures = {row.name: pieces.key(row) for row in rows}, dict[str, str]()
    kept = [pieces.rows(repeat) for repeat in range(len(masks))]
    waiting = [[row for row in rows if keys[row.name] not in known] for known in kept]
    tasks = [(repeat, masks[repeat], todo) for repeat, todo in enumerate(waiting) if todo]
    progress("Splits", len(masks) - len(tasks), len(masks))
    finished = ordered_map(partial(_task, data, protocol), tasks, executor)
    for done, ((repeat, _, todo), results) in enumerate(zip(tasks, finished, strict=True), start=1):
        fresh = {}
        for row, result in zip(todo, results, strict=True):
            if "error" in result:
                failures.setdefault(row.name, f"split {repeat}: {result['error']}")
            else:
                fresh[keys[row.name]] = result
        kept[repeat] |= pieces.keep_rows(repeat, fresh)
        progress("Splits", len(masks) - len(tasks) + done, len(masks))
    if len(failures) == len(rows):
        raise InputError("Every method failed. {} failed on {}".format(*failures.popitem()))
    found = [
        {name: known[key] for name, key in keys.items() if name not in failures} for known in kept
    ]
    for results_of_split, mask in zip(found, masks, strict=True):
        results_of_split[CHANCE] = chance(data, protocol, mask)
    return found, failures


def _task(data: Views, protocol: Protocol, task: tuple[int, Array, list[Row]]) -> list[Any]:
    return run_split(data, protocol, *task)


def _run_lambdas(
    data: Views, held_out: Array, pieces: Pieces, executor: Executor | None, progress: Progress
) -> list[Any]:
    grid = [pieces.lambdas(l1) for l1 in LAMBDAS]
    missing = [position for position, values in enumerate(grid) if values is None]
    finished = ordered_map(partial(run_lambdas, data, held_out), missing, executor)
    for position, values in zip(missing, finished, strict=True):
        pieces.keep_lambdas(LAMBDAS[position], values)
        grid[position] = values
        progress("JFSSL's lambdas", len(grid) - grid.count(None), len(grid))
    return grid


def _edges(found: list[dict[str, Any]]) -> list[str]:
    notes = []
    for name in found[0]:
        counts = Counter(edge for split in found for edge in split[name].get("edges", ()))
        if counts:
            chosen = ", ".join(f"{edge} ({count})" for edge, count in counts.most_common())
            notes.append(
                f"{name} was tuned to the edge of its grid, of {len(found)} splits: {chosen}."
            )
    return notes
