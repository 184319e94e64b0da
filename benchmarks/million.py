"""One query over a million photos, beside FAISS flat search.

The gallery is made of variations of real photos' embedded features: each is a real shoe photo
moved part of the way towards two others. The queries are real sketches.

Usage: python -m benchmarks.million [FOLDER in which to keep the index]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import faiss
import numpy as np
import psutil

from benchmarks.common import (
    COMMAND,
    DATA,
    header,
    median_seconds,
    require,
    resident,
    row,
    sketchspace,
)
from sketchspace import Index
from sketchspace.common.arrays import unit_rows
from sketchspace.common.work import silent
from sketchspace.model.model import read_sketch
from sketchspace.model.scoring import pose_scores
from sketchspace.search.pipeline import search
from sketchspace.search.query import Query
from sketchspace.search.snapshot import Snapshot
from sketchspace.store import shortlist
from sketchspace.store.catalog import changing, reading
from sketchspace.store.rows import put
from sketchspace.store.vectors import SKETCH

SIZE, AT_ONCE = 1_000_000, 20_000


def build(folder):
    Index(folder).update(DATA / "shoe-photos")
    rng = np.random.default_rng(0)
    with changing(folder) as catalog, catalog.transaction():
        ((ids, real),) = catalog.vectors.batches()
        for start in range(len(real), SIZE, AT_ONCE):
            numbers = range(SIZE + start, SIZE + min(start + AT_ONCE, SIZE))
            shares = rng.dirichlet([4, 1, 1], len(numbers)).astype(np.float32)
            mixed = np.einsum("nm,nmk->nk", shares, real[rng.integers(0, len(ids), shares.shape)])
            mixed[:, :-1] = unit_rows(mixed[:, :-1])
            names = {n: f"made/{n}.jpg".encode() for n in numbers}
            put(catalog._db, "contents", [(n, name, 0) for n, name in names.items()])
            put(catalog._db, "photos", [(name, n) for n, name in names.items()])
            catalog.vectors.add(numbers, np.tile([0, 0, 1, 1], (len(numbers), 1)), {SKETCH: mixed})
        catalog.state.update(photos=SIZE, regions=SIZE, revision="million")
        seconds, _ = median_seconds(lambda: shortlist.refresh(catalog, silent), 1)
    print(f"Building the FAISS cache took {seconds:.0f} s.")


def compare(folder, sketches):
    with reading(folder) as catalog:
        snapshot = Snapshot(catalog)
        model = snapshot.model
        lines = (read_sketch(model, sketch) for sketch in sketches)
        queries = [model.projection.sketches(model.extractor.poses(drawn)) for drawn in lines]
        timed = [
            median_seconds(lambda q=q: search(catalog, snapshot, Query(q)), 1) for q in queries
        ]
        gallery = np.vstack([vectors for _, vectors in catalog.vectors.batches()])
    recalls = []
    for query, (_, hits) in zip(queries, timed, strict=True):
        tenth = np.partition(pose_scores(query, gallery), -10)[-10]
        recalls.append(np.mean([hit.score >= tenth - 1e-5 for hit in hits]))
    flat = faiss.IndexFlatIP(gallery.shape[1] - 1)
    flat.add(np.ascontiguousarray(gallery[:, :-1]))
    peer = statistics.median(
        median_seconds(lambda q=q: flat.search(q[:1], 10), 1)[0] for q in queries[:20]
    )
    ours = statistics.median(seconds for seconds, _ in timed)
    header("Ours", "FAISS flat", "Ratio", "recall@10")
    row(
        f"{1000 * ours:.1f} ms",
        f"{1000 * peer:.0f} ms",
        f"{peer / ours:.1f}×",
        f"{np.mean(recalls):.3f}",
    )
    require(np.mean(recalls) > 0.95, "the shortlist misses the exact results")


def opening(folder, sketch):
    cold = sketchspace("search", sketch, "--index", folder)
    start = time.perf_counter()
    command = [*COMMAND, "serve", "--index", folder, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        ready = f"{time.perf_counter() - start:.1f} s, {resident(server):.0f} MB"
        server.kill()
    header("Cold search", "Server ready")
    row(f"{cold.seconds:.1f} s, {cold.megabytes:.0f} MB", ready)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if not any(home.glob("*.faiss")):
            build(home)
        drawn = sorted((DATA / "shoes/test/sketches").iterdir())
        opening(home, drawn[0])
        compare(home, drawn)
