"""Words, photos and colours as queries on the IKEA set, beside the cosine of SigLIP 2's outputs.

The mix of a photo query was chosen on every other product, so only the rest are reported.

Usage: python -m benchmarks.queries [FOLDER in which to keep the indexes]
"""

from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import header, row, workplace
from benchmarks.rooms import IKEA, rooms_showing, table
from benchmarks.scenes import pooled as pooled_files
from sketchspace import Index
from sketchspace.features import words


def nearest(vector, pooled, count):
    return [list(pooled)[n] for n in np.argsort(-np.array(list(pooled.values())) @ vector)[:count]]


def measure(folder):
    products = {
        entry["image_link"].removeprefix("photos/"): entry for entry in table("products.csv")
    }
    (index := Index(folder / "ikea-photos")).update(IKEA / "photos", words=True)
    (rooms := Index(folder / "ikea-rooms")).update(IKEA / "rooms")
    pooled, whole_rooms = (
        dict(zip((file.name for file in files), pooled_files(files), strict=True))
        for files in (sorted((IKEA / name).iterdir()) for name in ("photos", "rooms"))
    )
    reader = words.reader_for(index.model.extractor)

    def by_words(text, count):
        return nearest(words.of_text(reader, text), pooled, count)

    def report(name, outcomes):
        row(name, len(outcomes), *(f"{100 * share:.1f}" for share in np.mean(outcomes, axis=0)))

    header("Percent", "Of", "Ours", "Plain SigLIP 2")
    counts = Counter(entry["product_type"] for entry in products.values())
    kinds = [kind for kind, count in counts.items() if kind and count >= 3]
    firsts = [
        (kind, (index.search(text=kind, k=1, details=False)[0].path, *by_words(kind, 1)))
        for kind in kinds
    ]
    report(
        "A type finds that type first",
        [[products[p]["product_type"] == k for p in both] for k, both in firsts],
    )
    outcomes = []
    for name in ("red", "green", "yellow", "blue", "black"):
        both = zip(
            (hit.path for hit in index.search(color=name, k=5)), by_words(name, 5), strict=True
        )
        outcomes += [[name in products[path]["color"].lower() for path in pair] for pair in both]
    report("The first five have the colour", outcomes)
    shown_in, outcomes = rooms_showing(), []
    for name in sorted(shown_in)[1::2]:
        found = [hit.path for hit in rooms.search(photo=IKEA / "photos" / name)]
        lists = (found, nearest(pooled[name], whole_rooms, 10))
        outcomes.append([bool(shown_in[name].intersection(paths)) for paths in lists])
    report("A product finds its room in ten", outcomes)
    two_products(rooms, {name: shown_in[name] for name in sorted(shown_in)[1::2]})


def two_products(rooms, shown_in):
    """Each product with the next one in the same room."""
    pairs = {
        pair
        for room in set().union(*shown_in.values())
        for pair in pairwise(name for name in shown_in if room in shown_in[name])
    }

    @cache
    def found(*names):
        return {hit.path for hit in rooms.search(photo=[IKEA / "photos" / name for name in names])}

    outcomes = np.array(
        [
            [bool(shown_in[a] & shown_in[b] & found(*names)) for names in ((a, b), (a,), (b,))]
            for a, b in sorted(pairs)
        ]
    )
    both, alone, either = outcomes[:, 0], outcomes[:, 1:].mean(axis=0).max(), outcomes[:, 1:].any(1)
    row("Two products find their room in ten", len(pairs), f"{100 * both.mean():.1f}", "")
    row(
        "The first alone or the second, whichever does better", len(pairs), f"{100 * alone:.1f}", ""
    )
    row("Either alone, with hindsight for each pair", len(pairs), f"{100 * either.mean():.1f}", "")


if __name__ == "__main__":
    with threadpool_limits(1, "blas"), workplace() as place:
        measure(place)
