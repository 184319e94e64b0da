"""Sketches of two things, among composed rooms; and what is told of single sketches and photos.

Usage: python -m benchmarks.things [FOLDER in which to keep the indexes [--train]]
"""

from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, header, row, workplace
from benchmarks.feedback import percent
from benchmarks.pasted import is_mostly_on, rooms_with_two, side_by_side
from benchmarks.scenes import SPLIT, ours, part_of
from sketchspace import Index
from sketchspace.imaging.sketch.grouping import objects_in
from sketchspace.imaging.sources import load_sketch

DRAWS = 3


def two_things(place, seed):
    (photos := place / f"two-{seed}-photos").mkdir(exist_ok=True)
    queries = []
    for number, (room, boxes, drawn) in enumerate(rooms_with_two(SPLIT, seed)):
        Image.fromarray(room).save(photos / f"{number}.jpg", quality=92)
        sketch = side_by_side([sketches[number % len(sketches)] for sketches in drawn])
        queries.append((sketch, f"{number}.jpg", boxes))
    (index := Index(place / f"two-{seed}")).update(photos, features="scene")
    for sketch, path, places in queries:
        hits = index.search(sketch, len(queries))
        (boxes,) = (hit.boxes for hit in hits if hit.path == path)
        are_on = len(boxes) == 2 and all(map(is_mostly_on, boxes, places))
        yield hits, index.search(sketch, things=[{}]), path, len(boxes) == 2, are_on


def measure(place):
    outcomes = []
    for seed in range(DRAWS):
        outcomes += (some := list(two_things(place, seed)))
        row(f"Draw {seed + 1} of 8 photos", ours([o[0] for o in some], [o[2] for o in some]))
    split, whole, wanted, has_two, are_on = zip(*outcomes, strict=True)
    row("Two things; taken as one", f"{ours(split, wanted)}; {ours(whole, wanted)}")
    row("Two boxes; both on their things", f"{percent(has_two)}; {percent(are_on)}")
    row("Told that nothing matches", percent([hits.weak for hits in split]))
    sketches, index = part_of("sketchy")[2], Index(place / "two-0")
    row("One object stays one", percent([len(objects_in(load_sketch(s))) == 1 for s in sketches]))
    row("Sketches taken for photos", percent(list(map(index.looks_like_photo, sketches[::2]))))
    products = sorted((DATA / "ikea/photos").iterdir())[int(SPLIT == "test") :: 2]
    row("Products taken for sketches", percent([not index.looks_like_photo(p) for p in products]))


if __name__ == "__main__":
    header("Percent, or acc@1 / acc@10", "Ours")
    with threadpool_limits(1, "blas"), workplace() as folder:
        measure(folder)
