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
from sketchspace.catalog import approximate, store
from sketchspace.catalog.database import transaction
from sketchspace.catalog.ranking import Ranker
from sketchspace.common.arrays import unit_rows
from sketchspace.common.work import silent
from sketchspace.imaging.sources import load_sketch
from sketchspace.model.projection import pose_scores

SIZE, AT_ONCE = 1_000_000, 20_000


def build(folder):
    Index(folder).update(DATA / "shoe-photos")
    rng = np.random.default_rng(0)
    with store.writing(folder) as db:
        ((ids, real),) = approximate.vector_batches(db)
        with transaction(db):
            for start in range(len(real), SIZE, AT_ONCE):
                numbers = range(start + 1, min(start + AT_ONCE, SIZE) + 1)
                shares = rng.dirichlet([4, 1, 1], len(numbers)).astype(np.float32)
                mixed = np.einsum(
                    "nm,nmk->nk", shares, real[rng.integers(0, len(ids), shares.shape)]
                )
                mixed[:, :-1] = unit_rows(mixed[:, :-1])
                made = [
                    (n + SIZE, f"made/{n}.jpg".encode(), store.pack(v))
                    for n, v in zip(numbers, mixed, strict=True)
                ]
                db.executemany("INSERT INTO contents VALUES (?, ?, 0)", [m[:2] for m in made])
                db.executemany("INSERT INTO photos VALUES (?2, ?1)", [m[:2] for m in made])
                db.executemany("INSERT INTO vectors VALUES (NULL, ?, ?)", [m[::2] for m in made])
            store.put(db, photos=SIZE, revision="million")
        seconds, _ = median_seconds(lambda: approximate.refresh(db, folder, silent), 1)
    print(f"Building the FAISS cache took {seconds:.0f} s.")


def compare(folder, sketches):
    with store.reading(folder) as db:
        ranker = Ranker(db, folder)
        model = ranker.model
        queries = [
            model.projection.sketches(model.extractor.poses(load_sketch(s))) for s in sketches
        ]
        timed = [median_seconds(lambda q=query: ranker.rank(db, q, 10), 1) for query in queries]
        gallery = np.vstack([vectors for _, vectors in approximate.vector_batches(db)])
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
