"""Indexing and searching with `scene`, beside the last release.

Each side first runs once on other photos, so that neither pays for a download or a graph. The cost
of a photo leaves out starting and learning: it is the time between two later progress reports.

Usage: python -m benchmarks.network
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.common import DATA, header, last_release, measured, row, sketchspace

SKETCH = min(DATA.glob("sketchy/test/sketches/*/*"))
# For each stage, the seconds that a photo takes once the first batches are through.
TIMED = """
import json, sys, time, sketchspace
reports = {}
def note(task, done, total):
    if done >= min(8, total / 2):
        reports.setdefault(task, []).append((time.perf_counter(), done, total))
sketchspace.Index(sys.argv[2]).update(sys.argv[1], features="scene", progress=note)
photos = reports["Reading photos"][0][2]
print(json.dumps([
    (r[-1][0] - r[0][0]) / (r[-1][1] - r[0][1]) * r[0][2] / photos
    for task, r in reports.items() if task.startswith(("Reading photos", "Refining"))
]))
"""


def folders(scratch):
    """Phone photos are rooms enlarged to 12 megapixels, with a camera's grain."""
    rooms, small = (sorted(DATA.glob(n)) for n in ("ikea/rooms/*", "sketchy/test/photos/*/*"))
    for name, files in (
        ("A room", rooms[:24]),
        ("A small photo", small[::24]),
        ("warm", [*small[:4], rooms[-1]]),
    ):
        (scratch / name).mkdir()
        for file in files:
            shutil.copy(file, scratch / name)
    (scratch / "A phone photo").mkdir()
    grain = Image.effect_noise((4000, 3000), 40).convert("RGB")
    for file in rooms[24:40]:
        picture = Image.blend(Image.open(file).convert("RGB").resize(grain.size), grain, 0.06)
        picture.save(scratch / "A phone photo" / file.name, quality=92)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, last_release() as old:
        folders(scratch := Path(name))
        sides = {"ours": os.environ, "old": old}
        for side, env in sides.items():
            sketchspace("index", scratch / "warm", "--index", scratch / side, env=env)
        header("Work", "Quick stage", "All stages", "Last release", "Ratios", "Whole runs")
        for work in ("A room", "A small photo", "A phone photo"):
            runs = [
                measured(
                    [sys.executable, "-c", TIMED, scratch / work, scratch / (work + side)], env=env
                )
                for side, env in sides.items()
            ]
            ours, before = (json.loads(run.output) for run in runs)
            seconds = (f"{value:.2f} s" for value in (ours[0], sum(ours), sum(before)))
            whole = "; ".join(f"{run.seconds:.0f} s, {run.megabytes:.0f} MB" for run in runs)
            ratios = f"{before[0] / ours[0]:.2f}×; {sum(before) / sum(ours):.2f}×"
            row(work, *seconds, ratios, whole)
        cold = [
            statistics.median(
                sketchspace(
                    "search", SKETCH, "--index", scratch / f"A small photo{side}", env=env
                ).seconds
                for _ in range(3)
            )
            for side, env in sides.items()
        ]
        row(
            "search, from a cold start",
            "",
            *(f"{s:.1f} s" for s in cold),
            f"{cold[1] / cold[0]:.1f}×",
            "",
        )
