"""The nine methods on Sketchy's official split, whose test kinds are new to them.

Usage: python -m benchmarks.paper_sketchy [FOLDER] [--features scene]
"""

import argparse
import csv
import tempfile
from pathlib import Path

from benchmarks.common import DATA, header, row
from benchmarks.paper import TITLES, both
from sketchspace.study import run_study

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--features", default="scene")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        output = given.folder or Path(scratch)
        options = {"split": "official", "methods": "paper,No learning,SharedSubspace"}
        means = run_study(
            DATA / "sketchy", output=output, features=given.features, sweep=False, **options
        )
        lines = (output / "tables/intervals.csv").read_text().splitlines()
    ends = {line["method"]: line for line in csv.DictReader(lines)}
    header("Row", "MAP", "acc@1", "95% interval, sketch → photo", "acc@10")
    for method in means["sketch_to_photo"]:
        columns = (f"{TITLES[0]}: acc@1 {end}" for end in ("from", "to") if method in ends)
        interval = "–".join(f"{100 * float(ends[method][column]):.1f}" for column in columns)
        first, tenth = (both(means, method, metric, 100, 1) for metric in ("acc@1", "acc@10"))
        row(method, both(means, method, "map"), first, interval, tenth)
