"""One query over a million products, beside bare FAISS, and then under filters.

The gallery is blended from 2,000 real shoe photos' vectors: each is one of them, moved part of the
way towards two others. The queries are real sketches.

Usage: python -m benchmarks.million [FOLDER in which to keep the index]
"""

import statistics
import sys

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import made_up
from benchmarks.common import (
    DATA,
    header,
    measured,
    median_seconds,
    require,
    resident,
    row,
    workplace,
)
from benchmarks.serving import served
from sketchspace import Index
from sketchspace.common.arrays import unit_rows
from sketchspace.common.work import silent
from sketchspace.features.blocks import SKETCH
from sketchspace.model.model import read_sketch
from sketchspace.model.scoring import Poses
from sketchspace.options import SearchRequest
from sketchspace.search import parts
from sketchspace.search.pipeline import search
from sketchspace.search.query import Query
from sketchspace.search.snapshot import Snapshot
from sketchspace.search.where import Where
from sketchspace.shop.hooks import ShopHooks
from sketchspace.shop.settings import SOURCE
from sketchspace.store.caches import shortlist
from sketchspace.store.catalog.catalog import changing, reading
from sketchspace.store.catalog.items import StoredItem, Variant

PRICES = np.random.default_rng(1).permutation(1_000_000) / 10_000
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
            made_up.add_photos(catalog, numbers, {SKETCH: mixed})
        paths = catalog._db.values(
            "SELECT path FROM regions JOIN photos USING (content) ORDER BY id"
        )
        products = [
            StoredItem(
                str(number),
                {"photos": []},
                [path],
                [Variant({"price": price, "currency": "USD", "photos": []}, {"price": [price]})],
            )
            for number, (path, price) in enumerate(zip(paths, PRICES.tolist(), strict=True))
        ]
        catalog.items.replace(SOURCE, products)
        catalog.state.fields = {"price": {"shown": True}}
        made_up.publish(catalog)
        seconds, _ = median_seconds(lambda: shortlist.refresh(catalog, silent), 1)
    print(f"Building the FAISS cache took {seconds:.0f} s.")


def timed(function, queries, exact, passing=slice(None)):
    """The first and the median milliseconds, and recall@10. `function` gives a query's scores."""
    runs = [median_seconds(lambda q=query: function(q), 1) for query in queries]
    tenths = (np.partition(scores[passing], -10)[-10] for scores in exact)
    found = [np.sum(np.array(run[1]) >= t - 1e-5) / 10 for run, t in zip(runs, tenths, strict=True)]
    return 1000 * runs[0][0], 1000 * statistics.median(run[0] for run in runs), np.mean(found)


def best_bare_faiss(index, gallery, queries, exact):
    """The quickest setting that reaches the recall. It rescores from vectors held for free."""

    def bare_faiss(poses, each):
        rows = np.pad(poses.with_offset(), ((0, 0), (0, index.d - gallery.shape[1])))
        ids = np.unique(index.search(rows, each)[1])
        return np.sort(poses.scores(gallery[ids[ids > 0] - 1]))[-10:]

    reached = []
    for threads, each in ((1, 20), (2, 20), (2, 80)):
        faiss.omp_set_num_threads(threads)
        for index.nprobe in (4, 8, 12, 16, 24, 32, 48, 64, 96):
            _, median, recall = timed(lambda q, each=each: bare_faiss(q, each), queries, exact)
            if recall >= 0.98:
                reached.append((median, recall))
                break
    require(reached, "bare FAISS never reaches the recall")
    return min(reached)


def compare(folder, sketches):
    with reading(folder) as catalog, threadpool_limits(1, "blas"):
        model = (snapshot := Snapshot(catalog)).model
        posed = model.extractor.poses([read_sketch(sketch) for sketch in sketches])
        queries = [
            Poses.of(model.projection.sketches(p), model.projection.pose_rule) for p in posed
        ]
        gallery = np.vstack([vectors for _, vectors in catalog.vectors.batches()])
        exact = [query.scores(gallery) for query in queries]

        def ours(poses, *conditions):
            request = SearchRequest.of({"where": conditions})
            hooks = [ShopHooks(catalog, snapshot, request)]
            asked = Where(catalog, snapshot, request, hooks).filter
            query = Query((parts.Part(parts.shape(poses)),), filter=asked)
            return [hit.score for hit in search(catalog, snapshot, query, hooks)]

        header("Search", "Median", "Against ours, unfiltered", "recall@10", "First use")
        first, plain, recall = timed(ours, queries, exact)
        row("Ours", f"{plain:.1f} ms", "", f"{recall:.3f}", f"{first:.0f} ms")
        for share in (50, 1, 0.01):
            filtered = lambda poses, share=share: ours(poses, f"price<{share}")  # noqa: E731
            first, median, recall = timed(filtered, queries, exact, share > PRICES)
            row(
                f"{share}% pass",
                f"{median:.1f} ms",
                f"{median / plain:.1f}×",
                f"{recall:.3f}",
                f"{first:.0f} ms",
            )
        median, recall = best_bare_faiss(snapshot.fast.index, gallery, queries, exact)
        row("FAISS IVF-SQ8", f"{median:.1f} ms", f"{median / plain:.1f}×", f"{recall:.3f}", "")


def memory(folder):
    loading = "import faiss, sys, time; index = faiss.read_index(sys.argv[1]); time.sleep(0.3)"
    bare = measured([sys.executable, "-c", loading, next(folder.glob("*.faiss"))])
    with served(folder) as (_, server):
        print(f"\nA server holds {resident(server):.0f} MB; bare FAISS, {bare.megabytes:.0f} MB.")


if __name__ == "__main__":
    with workplace() as place:
        home = place / "million"
        if not any(home.glob("*.faiss")):
            build(home)
        compare(home, sorted((DATA / "shoes/test/sketches").iterdir())[::2])
        memory(home)
