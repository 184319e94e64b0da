"""How soon a new index answers, and how many bytes a small change writes. It needs Linux.

The 10,000 photos are the real shoes, each copy made distinct by bytes after the picture's end.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.common import COMMAND, DATA, header, require, row
from sketchspace import Index

SIZE = 10_000


def first_answer(home):
    """Searches are made one after another, by the command, until the index is finished."""
    photos, sketch = DATA / "sketchy/test/photos", min(DATA.glob("sketchy/test/sketches/*/*"))
    start, first, answers = time.perf_counter(), None, 0
    with subprocess.Popen(
        [*COMMAND, "index", photos, "--index", home], stderr=subprocess.DEVNULL
    ) as run:
        while run.poll() is None:
            done = subprocess.run(
                [*COMMAND, "search", sketch, "--index", home], capture_output=True
            )
            require(not (first and done.returncode), done.stderr)
            if not done.returncode:
                first, answers = first or time.perf_counter() - start, answers + 1
            time.sleep(10 if first else 1)
    row("The first answer on Sketchy", f"{first:.0f} s; then {answers - 1} more, with no error")


def written(work):
    before = int(Path("/proc/self/io").read_text().split()[3])
    work()
    return f"{(int(Path('/proc/self/io').read_text().split()[3]) - before) / 1e6:.2f} MB"


def small_changes(folder):
    originals = [file.read_bytes() for file in sorted((DATA / "shoe-photos").iterdir())]
    (photos := folder / "photos").mkdir()
    index, feed = Index(folder / "shoes"), folder / "feed.csv"
    for number in range(SIZE + 1):
        if number == SIZE:
            index.update(photos)
        (photos / f"{number}.jpg").write_bytes(originals[number % len(originals)] + b"%d" % number)
    row(f"One more photo among {SIZE:,}", written(lambda: index.update(photos)))
    rows = [f"{n},Shoe {n},A shoe,{n}.jpg,{n % 90}.50 EUR" for n in range(SIZE)]
    for rows[5000] in (rows[5000], "5000,Shoe 5000,A shoe,5000.jpg,7.25 EUR"):  # noqa: B020
        feed.write_text("\n".join(["id,title,description,image_link,price", *rows]))
        cost = written(lambda: index.update(photos, products=feed))
    require(index.search(where="price=7.25")[0].product["id"] == "5000", "the price")
    row("One changed price", cost)


if __name__ == "__main__":
    header("Work", "Cost")
    with tempfile.TemporaryDirectory() as scratch:
        small_changes(Path(scratch))
        first_answer(Path(scratch, "sketchy"))
