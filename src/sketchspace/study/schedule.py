"""Scheduling the runs that are not stored yet, here or on an executor, and storing each result."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from sketchspace.common.types import Array
from sketchspace.common.work import Progress, ordered_map
from sketchspace.errors import InputError
from sketchspace.study.data import Views
from sketchspace.study.pieces import Pieces, as_stored
from sketchspace.study.protocol import LAMBDAS, Protocol, Result, chance, run_lambdas, run_split
from sketchspace.study.rows import CHANCE, Row

log = logging.getLogger("sketchspace")


class _Task(NamedTuple):
    repeat: int
    held_out: Array
    rows: list[Row]
    begun: dict[str, Result]


class Schedule:
    """`reused` counts the splits on which each row was stored, and `failures` are sentences."""

    def __init__(
        self,
        views: Views,
        protocol: Protocol,
        rows: Sequence[Row],
        masks: list[Array],
        pieces: Pieces,
        progress: Progress,
    ) -> None:
        self._views, self._protocol, self._rows, self._masks = views, protocol, rows, masks
        self._pieces, self._progress = pieces, progress
        self._found = [
            {row.name: result for row in rows if (result := pieces.result(row, repeat))}
            for repeat in range(len(masks))
        ]
        self.reused = Counter(name for split in self._found for name in split)
        self.failures: dict[str, str] = {}
        self._open = list(range(len(masks)))
        self._shown: int | None = None

    def run(self, executor: Executor | None, shares_our_disk: bool) -> list[dict[str, Result]]:
        """Each split's results by row, less the rows that failed."""
        self._open = list(filter(self._waiting, self._open))
        self._show_progress()
        if executor is None:
            for task in self._tasks(together=True):
                run_split(self._views, self._protocol, *task, self._store)
        else:
            tasks = list(self._tasks(together=not self._protocol.single))
            keep = self._pieces.keep if shares_our_disk else None
            work = partial(_work, self._views, self._protocol, keep)
            for task, results in zip(tasks, ordered_map(work, tasks, executor), strict=True):
                for row, result in zip(task.rows, results, strict=True):
                    (self._record if keep else self._store)(row, task.repeat, result)
        if len(self.failures) == len(self._rows):
            raise InputError(f"Every method failed. {self.failures.popitem()[1]}")
        rows = [row for row in self._rows if row.name not in self.failures]
        return [
            {row.name: self._trimmed(row, split[row.name]) for row in rows}
            | {CHANCE: chance(self._views, self._protocol, mask)}
            for split, mask in zip(self._found, self._masks, strict=True)
        ]

    def sweep(self, executor: Executor | None) -> list[Any]:
        """JFSSL's MAP on the first split, by λ1, λ2 and direction."""
        grid = [self._pieces.lambdas(l1) for l1 in LAMBDAS]
        missing = [position for position, values in enumerate(grid) if values is None]
        if missing:
            log.info("The tables are written. JFSSL's λ sweep follows; --no-sweep leaves it out.")
        finished = ordered_map(partial(run_lambdas, self._views, self._masks[0]), missing, executor)
        for position, values in zip(missing, finished, strict=True):
            self._pieces.keep_lambdas(LAMBDAS[position], values)
            grid[position] = values
            self._progress("JFSSL's lambdas", len(grid) - grid.count(None), len(grid))
        return grid

    def _tasks(self, together: bool) -> Iterator[_Task]:
        """Our rows share a split's PCA if they go `together`. A user's may be slow, so go alone."""

        def key(row: Row) -> str | None:
            return None if together and not row.is_own else row.name

        for repeat, mask in enumerate(self._masks):
            found = self._found[repeat]
            for _, batch in groupby(self._waiting(repeat), key):
                rows = list(batch)
                begun = {row.name: found[row.name] for row in rows if row.name in found}
                yield _Task(repeat, mask, rows, begun)

    def _waiting(self, repeat: int) -> list[Row]:
        found = self._found[repeat]
        rows = (row for row in self._rows if row.name not in self.failures)
        return [row for row in rows if not self._protocol.is_finished(row, found.get(row.name))]

    def _store(self, row: Row, repeat: int, result: Result) -> None:
        self._pieces.keep(row, repeat, result)
        self._record(row, repeat, result)

    def _record(self, row: Row, repeat: int, result: Result) -> None:
        if "error" not in result:
            self._found[repeat][row.name] = as_stored(result)
        elif row.name not in self.failures:
            self.failures[row.name] = f"{row.name} failed on split {repeat}: {result['error']}"
            log.warning("%s", self.failures[row.name])
        while self._open and not self._waiting(self._open[0]):  # Splits end in order.
            self._open.pop(0)
        self._show_progress()

    def _show_progress(self) -> None:
        task, total, done = "Splits", len(self._masks), len(self._masks) - len(self._open)
        if self._protocol.single:
            task, total, done = "Methods", len(self._rows), len(self._rows) - len(self._waiting(0))
        if done != self._shown:
            self._shown = done
            self._progress(task, done, total)

    def _trimmed(self, row: Row, result: Result) -> Result:
        """A stored result may have more seeds than are asked for now."""
        return result | {"others": result.get("others", [])[: self._protocol.seeds_for(row) - 1]}


def _work(
    views: Views, protocol: Protocol, keep: Callable[[Row, int, Result], None] | None, task: _Task
) -> list[Result]:
    return run_split(views, protocol, *task, keep)
