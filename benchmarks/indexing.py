"""The whole `index` command with `shape`, beside scikit-image's HOG and Pillow's decoding."""

import statistics
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.common import DATA, header, measured, require, row, sketchspace
from benchmarks.distortions import saved

OTHER_LIBRARY = """
import multiprocessing, os, pathlib, sys
os.environ["OMP_NUM_THREADS"] = "1"
import numpy as np
from PIL import Image
if sys.argv[2] == "hog":
    from skimage.feature import hog
    def work(file):
        grey = np.asarray(Image.open(file).convert("L").resize((256, 256)))
        return hog(grey, 9, (16, 16), (2, 2))
else:
    def work(file):
        Image.open(file).load()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(len(pool.map(work, list(pathlib.Path(sys.argv[1]).iterdir()))))
"""


def large_photos(folder):
    """Shoe photos enlarged to 12 megapixels, with a camera's grain; each copy has its own bytes."""
    folder.mkdir()
    grain = Image.effect_noise((4000, 3000), 40).convert("RGB")
    for number, file in enumerate(sorted((DATA / "shoe-photos").iterdir())[:20]):
        picture = Image.blend(Image.open(file).convert("RGB").resize(grain.size), grain, 0.06)
        data = saved(picture, "JPEG", quality=92)
        for copy in range(25):
            (folder / f"{number}-{copy}.jpg").write_bytes(data + bytes([copy]))
    return folder


def compare(name, photos, work, scratch, repeats):
    runs = [
        (
            sketchspace("index", photos, "--index", scratch / f"{work}-{repeat}"),
            measured([sys.executable, "-c", OTHER_LIBRARY, photos, work]),
        )
        for repeat in range(repeats)
    ]
    require(runs[0][0].output.startswith(f"{int(runs[0][1].output):,} photos"), "the counts")
    ours, other = (
        statistics.median(run.seconds for run in side) for side in zip(*runs, strict=True)
    )
    row(
        name,
        f"{ours:.1f} s, {runs[0][0].megabytes:.0f} MB",
        f"{other:.1f} s",
        f"{other / ours:.1f}×",
    )


if __name__ == "__main__":
    header("Photos / other library", "Ours", "Other library", "Ratio")
    with tempfile.TemporaryDirectory() as name:
        place, sketch = Path(name), DATA / "shoes/test/sketches/305.png"
        compare("2,000 photos / scikit-image HOG", DATA / "shoe-photos", "hog", place, 3)
        compare(
            "500 of 12 MP / Pillow's decoding", large_photos(place / "large"), "decode", place, 1
        )
        for command in (["--help"], ["search", sketch, "--index", place / "hog-0"]):
            seconds = statistics.median(sketchspace(*command).seconds for _ in range(5))
            row(command[0], f"{seconds:.2f} s", "", "")
