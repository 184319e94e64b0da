"""Real objects in the IKEA rooms: whether they have regions, and whether queries find them.

Usage: python -m benchmarks.rooms [FOLDER in which to keep the index [--train]]

Settings were chosen on every other room and product, which --train takes in place of the rest.
"""

import csv
import sys
from collections import defaultdict

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, header, row, workplace
from benchmarks.scenes import stored
from sketchspace import Index
from sketchspace.imaging.boxes import overlap

IKEA = DATA / "ikea"
HALF = slice(0 if "--train" in sys.argv else 1, None, 2)
ROOMS = sorted(file.name for file in (IKEA / "rooms").iterdir())
KINDS = ("chair", "couch")
COLOURS = ("red", "blue", "green", "black", "white", "grey")


def table(name):
    return list(csv.DictReader((IKEA / name).read_text().splitlines()))


def labelled_boxes():
    """For each room, the kind and box of each object. They are model-labelled, by DETR."""
    boxes = defaultdict(list)
    for entry in table("things.csv"):
        box = [float(entry[name]) for name in ("x", "y", "width", "height")]
        boxes[entry["room"].removeprefix("rooms/")].append((entry["kind"], box))
    return boxes


def rooms_showing():
    shown_in = defaultdict(set)
    for entry in table("shown-in.csv"):
        shown_in[entry["photo"].removeprefix("photos/")].add(entry["room"].removeprefix("rooms/"))
    return shown_in


def is_on(box, others):
    return any(overlap(box, other) >= 0.5 for other in others)


def coverage(regions, rooms):
    """The percentage of labelled objects that have one of their room's regions."""
    labelled = labelled_boxes()
    return 100 * np.mean([is_on(box, regions[room]) for room in rooms for _, box in labelled[room]])


def on_target(index, kind, rooms, colours=(None,)):
    """Of the first ten hits among the rooms, the percentage whose box is on that kind of object."""
    labelled, outcomes = labelled_boxes(), []
    for sketch in sorted((DATA / "sketchy/test/sketches" / kind).iterdir()):
        for colour in colours:
            hits = [h for h in index.search(sketch, len(ROOMS), color=colour) if h.path in rooms]
            for hit in hits[:10]:
                outcomes.append(is_on(hit.box, [b for k, b in labelled[hit.path] if k == kind]))
    return 100 * np.mean(outcomes)


def ranks_of_rooms(index, products):
    """For each product's photo, the rank of the first room that shows it."""
    shown_in, ranks = rooms_showing(), []
    for name in products:
        hits = index.search(photo=IKEA / "photos" / name, k=len(ROOMS))
        ranks.append(1 + [hit.path in shown_in[name] for hit in hits].index(True))
    return np.array(ranks)


def regions_of(index):
    regions, vectors = defaultdict(list), index.vectors()
    for path, box in zip(vectors.paths, vectors.boxes, strict=True):
        regions[path].append(box)
    return regions


def measure(index):
    def report(name, figure):
        row(name, *(f"{figure(rooms):.1f}" for rooms in (ROOMS[HALF], ROOMS)))

    header("Percent", "Half of the rooms", "All rooms")
    report("Objects that have a region", lambda rooms: coverage(regions_of(index), rooms))
    for kind in KINDS:
        report(f"Hits on a {kind}", lambda rooms, k=kind: on_target(index, k, rooms))
        report("With a colour", lambda rooms, k=kind: on_target(index, k, rooms, COLOURS))
    ranks = ranks_of_rooms(index, sorted(rooms_showing())[HALF])
    found = " / ".join(f"{100 * np.mean(ranks <= k):.1f}" for k in (1, 10))
    row("Half of the products find their room, acc@1 / acc@10", "", found)


if __name__ == "__main__":
    with threadpool_limits(1, "blas"), workplace() as place:
        (indexed := Index(place / "ikea-rooms")).update(IKEA / "rooms", features="scene")
        measure(indexed)
        row("On disk", "", stored(place / "ikea-rooms"))
