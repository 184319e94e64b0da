"""Scheduling the runs that are not stored yet, here or on an executor, and storing each result."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from sketchspace.common.work import Progress, ordered_map
from sketchspace.errors import InputError
from sketchspace.study.pieces import Pieces
from sketchspace.study.protocol import LAMBDAS, Result, Study, chance, run_lambdas, run_split
from sketchspace.study.rows import CHANCE, Row
from sketchspace.subspace.external import as_json

log = logging.getLogger("sketchspace")

_Task = tuple[Study, int, dict[str, Result]]
"""The arguments of `run_split`, for some of the rows."""


class Schedule:
    """`reused` counts the splits on which each row was stored, and `failures` are sentences."""

    def __init__(self, study: Study, pieces: Pieces, progress: Progress) -> None:
        self._study, self._pieces, self._progress = study, pieces, progress
        self._found = [
            {row.name: result for row in study.rows if (result := pieces.result(row, repeat))}
            for repeat in range(len(study.masks))
        ]
        self.reused = Counter(name for split in self._found for name in split)
        self.failures: dict[str, str] = {}
        self._open = list(filter(self._waiting, range(len(study.masks))))
        self._shown: int | None = None

    def run(self, executor: Executor | None, shares_our_disk: bool) -> list[dict[str, Result]]:
        """Each split's results by row, less the rows that failed."""
        self._show_progress()
        if executor is None:
            for task in self._tasks(together=True):
                run_split(*task, self._store)
        else:
            tasks = list(self._tasks(together=not self._study.single))
            keep = self._pieces.keep if shares_our_disk else None
            finished = ordered_map(partial(_work, keep), tasks, executor)
            for (part, repeat, _), results in zip(tasks, finished, strict=True):
                for row, result in zip(part.rows, results, strict=True):
                    (self._record if keep else self._store)(row, repeat, result)
        if not (rows := [row for row in self._study.rows if row.name not in self.failures]):
            raise InputError(f"Every method failed. {self.failures.popitem()[1]}")
        return [
            {row.name: self._trimmed(row, split[row.name]) for row in rows}
            | {CHANCE: chance(self._study, repeat)}
            for repeat, split in enumerate(self._found)
        ]

    def sweep(self, executor: Executor | None) -> list[Any]:
        """JFSSL's MAP on the first split, by λ1, λ2 and direction."""
        grid = {l1: values for l1 in LAMBDAS if (values := self._pieces.lambdas(l1))}
        if missing := [l1 for l1 in LAMBDAS if l1 not in grid]:
            log.info("The tables are written. JFSSL's λ sweep follows; --no-sweep leaves it out.")
        work = partial(run_lambdas, replace(self._study, rows=()))
        for l1, values in zip(missing, ordered_map(work, missing, executor), strict=True):
            self._pieces.keep_lambdas(l1, values)
            grid[l1] = values
            self._progress("JFSSL's lambdas", len(grid), len(LAMBDAS))
        return [grid[l1] for l1 in LAMBDAS]

    def _tasks(self, together: bool) -> Iterator[_Task]:
        """Our rows share a split's PCA if they go `together`. A user's may be slow, so go alone."""

        def key(row: Row) -> str | None:
            return None if together and not row.is_own else row.name

        for repeat, found in enumerate(self._found):
            for _, batch in groupby(self._waiting(repeat), key):
                part = replace(self._study, rows=list(batch))
                yield part, repeat, {row.name: found.get(row.name, {}) for row in part.rows}

    def _waiting(self, repeat: int) -> list[Row]:
        found = self._found[repeat]
        rows = (row for row in self._study.rows if row.name not in self.failures)
        return [row for row in rows if not self._study.is_finished(row, found.get(row.name, {}))]

    def _store(self, row: Row, repeat: int, result: Result) -> None:
        self._pieces.keep(row, repeat, result)
        self._record(row, repeat, result)

    def _record(self, row: Row, repeat: int, result: Result) -> None:
        if "error" not in result:
            self._found[repeat][row.name] = json.loads(as_json(result))  # As a later run reads it.
        elif row.name not in self.failures:
            self.failures[row.name] = f"{row.name} failed on split {repeat}: {result['error']}"
            log.warning("%s", self.failures[row.name])
        while self._open and not self._waiting(self._open[0]):  # Splits end in order.
            self._open.pop(0)
        self._show_progress()

    def _show_progress(self) -> None:
        task, total, left = "Splits", len(self._found), len(self._open)
        if self._study.single:
            task, total, left = "Methods", len(self._study.rows), len(self._waiting(0))
        if left != self._shown:
            self._shown = left
            self._progress(task, total - left, total)

    def _trimmed(self, row: Row, result: Result) -> Result:
        """A stored result may have more seeds than are asked for now."""
        return result | {"others": result.get("others", [])[: self._study.seeds_for(row) - 1]}


def _work(keep: Callable[[Row, int, Result], None] | None, task: _Task) -> list[Result]:
    return run_split(*task, keep)
