"""`search` beside the vectors that can leave an index, with `shape` and no pairs.

Only training pairs are used: their photos are indexed, and their sketches are the queries.

Usage: python -m benchmarks.vectors
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, header, row
from benchmarks.sets import TRAINING_SETS
from sketchspace import Index
from sketchspace.datasets import read_pairs

MOST_SKETCHES = 600


def measure(name, folder):
    pairs = [pair for pair in read_pairs(DATA / name) if pair.split != "test"]
    pairs = pairs[:: -(-len(pairs) // MOST_SKETCHES)]
    (folder / "photos").mkdir()
    for photo in {pair.photo for pair in pairs}:
        shutil.copy(photo, folder / "photos")
    (index := Index(folder / "index")).update(folder / "photos", features="shape")
    sketches, wanted = [pair.sketch for pair in pairs], [pair.photo.name for pair in pairs]
    exported = index.vectors()
    names = np.array(exported.paths)

    def by_query_vectors(exact):
        rows = (index.query_vectors(sketch, exact) for sketch in sketches)
        return names[[(exported.vectors @ query.T).max(axis=1).argmax() for query in rows]]

    photos = index.model.embed_photos([index.root / path for path in names])
    searched = np.array([index.search(sketch, 1)[0].path for sketch in sketches])
    firsts = {
        "search": searched,
        "search, mirror=False": [index.search(s, 1, mirror=False)[0].path for s in sketches],
        "query_vectors": by_query_vectors(256),
        "query_vectors, exact=0": by_query_vectors(0),
        "embed_sketches and embed_photos": names[
            (index.model.embed_sketches(sketches) @ photos.T).argmax(axis=1)
        ],
    }
    for way, first in firsts.items():
        shares = (np.mean(np.array(first) == other) for other in (wanted, searched))
        row(f"{name}, {len(pairs)} sketches", way, *(f"{100 * share:.1f}" for share in shares))


if __name__ == "__main__":
    header("Training part", "Ranked by", "acc@1", "Same first as search")
    for name in TRAINING_SETS:
        with tempfile.TemporaryDirectory() as scratch:
            measure(name, Path(scratch))
