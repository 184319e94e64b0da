"""What the benchmarks share: the data, the command, clocks and memory."""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

DATA = Path(os.environ.get("SKETCHSPACE_DATA", Path(__file__).parents[2] / "shared" / "data"))
COMMAND = [sys.executable, "-m", "sketchspace"]
RELEASE = "fa148ce"


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def measured(command, **options):
    """Run a command. Memory is the peak of its and its workers' resident sets, added up."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [str(part) for part in command], stdout=output, stderr=errors, **options
        )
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


def sketchspace(*arguments, **options):
    return measured([*COMMAND, *arguments], **options)


@contextmanager
def workplace():
    """The folder named on the command line, in which indexes are kept for the next run."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(sys.argv[1] if sys.argv[1:] else scratch)


@contextmanager
def last_release():
    """An environment in which `sketchspace` is the code of the last release."""
    with tempfile.TemporaryDirectory() as folder:
        tar = Path(folder, "code.tar")
        subprocess.run(
            ["git", "-C", Path(__file__).parents[1], "archive", "-o", tar, RELEASE, "src"],
            check=True,
        )
        shutil.unpack_archive(tar, folder)
        # It imports a discontinued package, whose interface is the same.
        Path(folder, "src/pi_heif.py").write_text("from pillow_heif import *")
        compileall.compile_dir(folder, quiet=1)
        yield os.environ | {"PYTHONPATH": str(Path(folder, "src"))}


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
