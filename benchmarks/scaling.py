"""`index` as the folder grows, and again with nothing changed.

The files are the real shoe photos, each copy made distinct by bytes after the picture's end.
"""

import tempfile
from pathlib import Path

from benchmarks.common import DATA, header, require, row, sketchspace

# Each index is built from nothing; 200,000 adds to the index of 100,000.
STEPS = ((2_000, "small"), (20_000, "medium"), (100_000, "large"), (200_000, "large"))

if __name__ == "__main__":
    originals = [file.read_bytes() for file in sorted((DATA / "shoe-photos").iterdir())]
    header("Photos", "Encoded", "Time", "Peak memory", "Again, unchanged", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        photos, written = Path(scratch, "photos"), 0
        for size, index in STEPS:
            for number in range(written, size):
                file = photos / str(number // 1000) / f"{number}.jpg"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(originals[number % len(originals)] + str(number).encode())
            written = size
            first, again = (
                sketchspace("index", photos, "--index", Path(scratch, index)) for _ in "12"
            )
            require(again.output.startswith(f"{size:,} photos indexed: 0 added"), again.output)
            encoded = first.output.split()[7]
            costs = f"{first.seconds:.0f} s", f"{first.megabytes:.0f} MB", f"{again.seconds:.1f} s"
            row(f"{size:,}", encoded, *costs, f"{first.seconds / again.seconds:.0f}×")
