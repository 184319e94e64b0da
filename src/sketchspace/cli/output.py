"""Printing: results to standard output, progress and warnings to standard error."""

import logging
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

from sketchspace.common.jobs import Job
from sketchspace.common.work import showing_downloads

_FIRST_LINE_SECONDS, _MOST_SECONDS_BETWEEN_LINES = 3.0, 30.0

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


def in_cloud(count: int) -> str:
    left = f"{counted(count, 'photo')} left unread, being only in the cloud"
    return f"{left}; sketchspace index --fetch downloads {'it' if count == 1 else 'them'}."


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


def progress_line(status: dict[str, Any]) -> str:
    left = round(status["seconds_left"] or 0)
    unit, seconds = ("h", 3600) if left >= 5400 else ("min", 60) if left >= 90 else ("s", 1)
    ending = f", about {round(left / seconds)} {unit} left" if left >= 5 else ""
    return "{task}: {done}/{total}".format(**status) + ending if status["task"] else "Starting"


@contextmanager
def progress_bars() -> Iterator[Job]:
    """A bar on a terminal; elsewhere, a line each quarter, and never long silence."""
    with _bars() if sys.stderr.isatty() else _lines() as job, showing_downloads(job):
        yield job


@contextmanager
def _lines() -> Iterator[Job]:
    quarters, finished = dict[str, int](), threading.Event()

    def show(task: str, done: int, total: int) -> None:
        if total >= 10 and quarters.get(task) != (quarter := 4 * done // total):
            quarters[task] = quarter
            note(progress_line(job.status()))

    def tick() -> None:
        seconds = _FIRST_LINE_SECONDS
        while not finished.wait(seconds):
            note(progress_line(job.status()))
            seconds = min(2 * seconds, _MOST_SECONDS_BETWEEN_LINES)

    job = Job(show)
    (ticker := threading.Thread(target=tick, daemon=True)).start()
    try:
        yield job
    finally:
        finished.set()
        ticker.join()


@contextmanager
def _bars() -> Iterator[Job]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        bar = bars.add_task("Starting", total=None)

        def show(task: str, done: int, total: int) -> None:
            if task != bars.tasks[0].description:
                bars.reset(bar, description=task)
            bars.update(bar, completed=done, total=total)

        yield Job(show)
