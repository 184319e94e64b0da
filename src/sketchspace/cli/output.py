"""Printing: results to standard output, progress and warnings to standard error."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import typer

# Control characters, line separators, and those that reverse the direction of text.
_STEERING = (0x61C, 0x200E, 0x200F, *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))} | {
    code: f"\\u{code:04x}" for code in _STEERING
}


def group(description: str) -> typer.Typer:
    """A command group with plain help, which needs no slow import."""
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def printable(text: str) -> str:
    """Text that cannot steer a terminal, with a name's undecodable bytes spelled out."""
    return os.fsencode(text).decode(errors="backslashreplace").translate(_CONTROLS)


def note(text: str) -> None:
    """Write a line to standard error."""
    print(printable(text), file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """Such as "1 photo" or "2,000 photos"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print aligned columns. Nothing is wrapped or cut, so a path can be copied."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(c.ljust(width) for c, width in zip(line, widths, strict=True)).rstrip())


class WarningPrinter(logging.Handler):
    """Shows the library's warnings, above any progress bar."""

    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) != self._last:  # Each sketch would repeat one.
            note(message)
        self._last = message


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each task on a terminal; elsewhere, a line each quarter or minute."""
    if not sys.stderr.isatty():
        shown: dict[str, tuple[int, float]] = {}
        began: dict[str, tuple[int, float]] = {}

        def log(task: str, done: int, total: int) -> None:
            now, quarter = time.monotonic(), 4 * done // max(total, 1)
            first, start = began.setdefault(task, (done, now))
            last_quarter, last_time = shown.get(task, (0, start))
            if total >= 10 and (quarter != last_quarter or now - last_time > 60):
                shown[task] = quarter, now
                left = (now - start) * (total - done) / max(done - first, 1)
                ending = f", about {timedelta(seconds=round(left))} left" if left >= 5 else ""
                note(f"{task}: {done}/{total}{ending}")

        yield log
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:

        def show(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield show
