"""The study on shoes beside the last release's: the same scores, and no slower.

Usage: python -m benchmarks.study_release [REPEATS]
"""

import csv
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.common import DATA, header, last_release, require, row, sketchspace

# Two runs of the same code differ by about this much.
NOISE = 1.03


def studied(repeats, environment):
    with tempfile.TemporaryDirectory() as folder:
        arguments = "study", DATA / "shoes", "-o", folder, "--repeats", repeats
        run = sketchspace(*arguments, env=environment)
        _, *lines = csv.reader(Path(folder, "results.csv").read_text().splitlines())
    return run, {tuple(line[:-1]): float(line[-1]) for line in lines}


if __name__ == "__main__":
    repeats = sys.argv[1] if sys.argv[1:] else 50
    with last_release() as released:
        (old, before), (new, after) = studied(repeats, released), studied(repeats, os.environ)
    require(before.keys() == after.keys(), "the rows differ")
    gap = max(abs(before[key] - after[key]) for key in before)
    header("Code", "Seconds", "MB")
    for name, run in (("The last release", old), ("This checkout", new)):
        row(name, f"{run.seconds:.1f}", f"{run.megabytes:.0f}")
    print(f"\nThe largest difference among {len(before)} scores is {gap:.1e}.")
    require(gap < 1e-9, "a score has changed")
    if new.seconds > NOISE * old.seconds:
        raise SystemExit("The study is slower than the last release's.")
