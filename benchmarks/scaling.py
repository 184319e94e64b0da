"""`index` as the folder grows, again with nothing changed, and as a feed grows.

The files are the real shoe photos, each copy made distinct by bytes after the picture's end.
"""

import tempfile
from pathlib import Path

from benchmarks.common import DATA, header, require, row, sketchspace

SIZES = (2_000, 20_000)
FEED_ROWS = (25_000, 50_000, 100_000)


def feeds(photos, index, feed):
    header("Feed rows", "Time", "Peak memory")
    for count in FEED_ROWS:
        rows = (
            f"{n},{n // 5},Shoe,A shoe,{n // 5 % SIZES[-1]}.jpg,{n % 90}.50 EUR,{n % 5}"
            for n in range(count)
        )
        feed.write_text(
            "\n".join(["id,item_group_id,title,description,image_link,price,size", *rows])
        )
        run = sketchspace("index", photos, "--index", index, "--products", feed)
        require(f"{count // 5:,} photos matched" in run.output, run.output)
        row(f"{count:,}", f"{run.seconds:.1f} s", f"{run.megabytes:.0f} MB")


if __name__ == "__main__":
    originals = [file.read_bytes() for file in sorted((DATA / "shoe-photos").iterdir())]
    header("Photos", "Encoded", "Time", "Peak memory", "Again, unchanged", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        photos, written = Path(scratch, "photos"), 0
        for size in SIZES:
            for number in range(written, size):
                file = photos / str(number // 1000) / f"{number}.jpg"
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(originals[number % len(originals)] + str(number).encode())
            written = size
            first, again = (
                sketchspace("index", photos, "--index", Path(scratch, str(size))) for _ in "12"
            )
            require(again.output.startswith(f"{size:,} photos indexed: 0 added"), again.output)
            encoded = first.output.split()[7]
            costs = f"{first.seconds:.0f} s", f"{first.megabytes:.0f} MB", f"{again.seconds:.1f} s"
            row(f"{size:,}", encoded, *costs, f"{first.seconds / again.seconds:.0f}×")
        feeds(photos, Path(scratch, str(SIZES[-1])), Path(scratch, "feed.csv"))
