"""Cross-validation, for training, retraining and the study."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import TypeVar

from sketchspace.common.work import Progress, ordered_map, silent

Candidate = TypeVar("Candidate")
Fold = TypeVar("Fold")
Result = TypeVar("Result")

FOLDS = 3


def cross_validate(
    trial: Callable[[Candidate, Fold], Result],
    candidates: Sequence[Candidate],
    folds: Sequence[Fold],
    executor: Executor | None = None,
    progress: Progress = silent,
    task: str = "Comparing settings",
) -> list[list[Result]]:
    """For each candidate, the result of its trial on each fold."""
    trials, results = list(product(candidates, folds)), []
    for result in ordered_map(partial(_run, trial), trials, executor):
        results.append(result)
        progress(task, len(results), len(trials))
    return [results[start : start + len(folds)] for start in range(0, len(trials), len(folds))]


def _run(trial: Callable[[Candidate, Fold], Result], arguments: tuple[Candidate, Fold]) -> Result:
    return trial(*arguments)
