"""Running a whole study, keeping each finished piece so that an interrupted one resumes."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from sketchspace.common.files import write_atomically
from sketchspace.common.types import PathLike
from sketchspace.common.work import Progress, local_pool, ordered_map, silent
from sketchspace.datasets.pairs import Pair, as_pairs
from sketchspace.errors import InputError
from sketchspace.features.describe import describing
from sketchspace.features.registry import make_extractor
from sketchspace.study.data import from_files, from_pairs, tested_groups
from sketchspace.study.protocol import LAMBDAS, Protocol, run_lambdas, run_split
from sketchspace.study.report import write_report
from sketchspace.study.results import Results

# Raise this whenever a split's numbers or layout change, so that no study mixes the two.
_PIECE_VERSION = 1
_VALUES_WORTH_A_POOL = 1_000_000


def run_study(
    pairs: PathLike | Iterable[Pair] | None = None,
    *,
    output: PathLike,
    views: tuple[PathLike, PathLike] | None = None,
    labels: PathLike | None = None,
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
    """Compare the methods on `pairs`, or on two feature files, and write the report to `output`.

    Returns the means over the splits, as `[direction][method][metric]`.
    """
    if (pairs is None) == (views is None):
        raise InputError("A study needs either PAIRS or --views A B, and not both.")
    if labels is not None and views is None:
        raise InputError("--labels goes with --views; PAIRS have a label column instead.")
    if repeats < 1:
        raise InputError(f"A study needs at least 1 repeat, not {repeats}.")
    listed = [] if pairs is None else as_pairs(pairs)
    if views is None:
        extractor = make_extractor(features, backbone)
        with describing(extractor, 2 * len(listed), executor, progress) as describer:
            data = from_pairs(listed, describer)
        sides, source = ("sketch", "photo"), f"{features} features"
    else:
        files = os.fspath(views[0]), os.fspath(views[1])
        data = from_files(files, None if labels is None else os.fspath(labels), separate_spaces)
        sides, source = ("a", "b"), f"a = {Path(files[0]).name}, b = {Path(files[1]).name}"
    protocol = Protocol(tested_groups(data, listed, test_share), seed, tune)
    recipe = f"{_PIECE_VERSION} {protocol} {data.fingerprint()}"
    kept = Path(output) / "splits" / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    with local_pool(executor, repeats * (data.a.size + data.b.size) > _VALUES_WORTH_A_POOL) as pool:
        files_for = [kept / f"split-{repeat}.json" for repeat in range(repeats)]
        splits = _resumed(partial(run_split, data, protocol), files_for, pool, progress, "Splits")
        files_for = [kept / f"lambda-{l1}.json" for l1 in LAMBDAS if data.labels is not None]
        work = partial(run_lambdas, data, protocol)
        lambdas = _resumed(work, files_for, pool, progress, "JFSSL's lambdas")
    results = Results(
        splits, lambdas, sides, protocol.tested, len(data.gallery_rows()) - protocol.tested
    )
    write_report(Path(output), results, protocol, data, listed, source)
    return results.means()


def _resumed(
    work: Callable[[int], Any],
    files: Sequence[Path],
    executor: Executor | None,
    progress: Progress,
    task: str,
) -> list[Any]:
    """`work(n)` for each file n, read from the file where an earlier run left it."""
    done = {}
    for number, file in enumerate(files):
        with suppress(OSError, ValueError):
            done[number] = json.loads(file.read_bytes())
    missing = [number for number in range(len(files)) if number not in done]
    for number, result in zip(missing, ordered_map(work, missing, executor), strict=True):
        write_atomically(files[number], json.dumps(result).encode())
        done[number] = result
        progress(task, len(done), len(files))
    return [done[number] for number in range(len(files))]
