"""On Sketchy: relevance feedback, the weak-match notice, boxes, and mirrored and shaded sketches.

Usage: python -m benchmarks.feedback [FOLDER in which to keep the indexes [--train]]
"""

import shutil
from itertools import cycle

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import shading
from benchmarks.common import header, row, workplace
from benchmarks.scenes import ours, part_of, searched
from sketchspace import Index
from sketchspace.features import cache
from sketchspace.imaging.raster import flatten
from sketchspace.imaging.sources import only_drawing

FOLDS, SHADED_EVERY = 5, 4


def percent(outcomes):
    return f"{100 * np.mean(outcomes):.1f}"


def kind_of(path):
    return path.partition("/")[0]


def relevance_feedback(index, sketches, wanted):
    """Someone who marks the first ten by their kind alone, and then looks at ten more."""
    paging, marked = [], []
    for sketch, path in zip(sketches, wanted, strict=True):
        found = [hit.path for hit in index.search(sketch, 20)]
        paging.append(path in found)
        if path not in (seen := found[:10]):
            like = [one for one in seen if kind_of(one) == kind_of(path)]
            hits = index.search(sketch, 20, like=like, unlike=set(seen) - set(like))
            seen += [hit.path for hit in hits if hit.path not in seen][:10]
        marked.append(path in seen)
    row("Seen in two pages: marked; by turning the page", f"{percent(marked)}; {percent(paging)}")


def notice(place, photos, sketches, wanted, results):
    """Each fifth of the kinds is left out of an index of its own."""
    kinds, weak = sorted(set(map(kind_of, wanted))), []
    for fold in range(FOLDS):
        if not (home := place / f"without-{fold}").exists():
            shutil.copytree(place / "sketchy", home)
        (index := Index(home)).update(photos, exclude=(out := kinds[fold::FOLDS]))
        assert len(index) < 0.85 * len(Index(place / "sketchy"))
        asked = [s for s, path in zip(sketches, wanted, strict=True) if kind_of(path) in out]
        weak += [hits.weak for hits in searched(index, asked)]
    left_in = percent([hits.weak for hits in results])
    row("Told that nothing matches: kind taken out; left in", f"{percent(weak)}; {left_in}")
    photos, _, sketches, _ = part_of("fscoco", "test")
    (index := Index(place / "fscoco")).update(photos)
    halves = [percent([hits.weak for hits in searched(index, sketches[n::2])]) for n in (0, 1)]
    row("Told so of whole scenes: one half; the other", "; ".join(halves))


def shaded(index, greys, wanted):
    rng = np.random.default_rng(0)
    plain = [shading.shaded(grey, None, (255, 255, 255), rng) for grey in greys]
    row(f"{len(greys)} sketches, unshaded", ours(searched(index, plain), wanted))
    for name, way in shading.WAYS.items():
        colours = cycle(shading.COLOURS.values())
        results = searched(index, [way(grey, next(colours), rng) for grey in greys])
        offered = percent([hits.wash is not None for hits in results])
        row(name, f"{ours(results, wanted)}; colour offered for {offered}")


def measure(place):
    photos, _, sketches, wanted = part_of("sketchy")
    (index := Index(place / "sketchy")).update(photos, features="scene")
    row("As drawn", ours(results := searched(index, sketches), wanted))
    row("Results with a box", percent([np.prod(h.box[2:]) < 0.99 for r in results for h in r]))
    relevance_feedback(index, sketches, wanted)
    notice(place, photos, sketches, wanted, results)
    facing = [index.search(sketch, mirror=False) for sketch in sketches]
    row("As drawn, with no mirror images", ours(facing, wanted))
    greys = [cv2.cvtColor(flatten(only_drawing(s)), cv2.COLOR_RGB2GRAY) for s in sketches]
    row("Mirrored", ours(searched(index, [cv2.flip(grey, 1) for grey in greys]), wanted))
    shaded(index, greys[::SHADED_EVERY], wanted[::SHADED_EVERY])


if __name__ == "__main__":
    header("Percent, or acc@1 / acc@10", "Ours")
    with threadpool_limits(1, "blas"), workplace() as folder, cache.filling():
        measure(folder)
