"""What the benchmarks share: the data, the command, clocks and memory."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

DATA = Path(os.environ.get("SKETCHSPACE_DATA", Path(__file__).parents[2] / "shared" / "data"))
COMMAND = [sys.executable, "-m", "sketchspace"]


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def measured(command):
    """Run a command. Memory is the peak of its and its workers' resident sets, added up."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([str(part) for part in command], stdout=output, stderr=errors)
        while True:
            try:
                process.wait(0.05)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, resident(process))
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(errors.read())
        return Run(output.read(), seconds, peak)


def sketchspace(*arguments):
    return measured([*COMMAND, *arguments])


def resident(process):
    """Megabytes held by a process and its children."""
    try:
        return sum(p.memory_info().rss for p in [process, *process.children(True)]) / 1e6
    except psutil.Error:
        return 0


def median_seconds(function, repeats):
    """The median time of a call, and its result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def require(condition, complaint):
    if not condition:
        raise SystemExit(f"The answers disagree: {complaint}")


def row(*cells):
    """Print a line of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
