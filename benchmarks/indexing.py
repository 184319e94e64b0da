"""The whole `index` command beside a plain HOG loop, and how quickly the commands start."""

import json
import statistics
import sys
import tempfile

from benchmarks.common import DATA, header, measured, require, row, sketchspace

PEER = """
import pathlib, sys
import numpy as np
from PIL import Image
from skimage.feature import hog
rows = [
    hog(np.asarray(Image.open(file).convert("L").resize((256, 256))), 9, (16, 16), (2, 2))
    for file in pathlib.Path(sys.argv[1]).iterdir()
]
print(len(rows))
"""

if __name__ == "__main__":
    photos, sketch = DATA / "shoe-photos", DATA / "shoes/test/sketches/305.png"
    with tempfile.TemporaryDirectory() as index:
        ours = sketchspace("index", photos, "--index", index)
        peer = measured([sys.executable, "-c", PEER, photos])
        indexed = json.loads(sketchspace("info", "--index", index, "--json").output)["photos"]
        require(indexed == int(peer.output), "the two read different numbers of photos")
        header("Work", "Ours", "Peer", "Ratio")
        costs = (f"{run.seconds:.1f} s, {run.megabytes:.0f} MB" for run in (ours, peer))
        row(f"index, {indexed} photos", *costs, f"{peer.seconds / ours.seconds:.1f}×")
        for command in (["--help"], ["search", sketch, "--index", index]):
            seconds = statistics.median(sketchspace(*command).seconds for _ in range(5))
            row(command[0], f"{seconds:.2f} s", "", "")
