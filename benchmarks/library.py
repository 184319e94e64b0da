"""A server with 30,000 rooms: its memory, and the time of a search over HTTP.

Each made-up region is a real room's, moved part of the way towards another, in every space.

Usage: python -m benchmarks.library [FOLDER that holds, or is to hold, the index of ikea/rooms]
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np

from benchmarks.common import DATA, header, median_seconds, resident, row, workplace
from benchmarks.distortions import saved
from benchmarks.pasted import side_by_side
from benchmarks.serving import OWNER, served
from sketchspace import Index
from sketchspace.imaging.sketch.grouping import objects_in
from sketchspace.imaging.sources import load_sketch
from sketchspace.store.caches import flat
from sketchspace.store.catalog.catalog import changing

ROOMS = 30_000


def enlarge(home):
    rng = np.random.default_rng(0)
    with changing(home) as catalog, catalog.transaction():
        ids, owners, rooms = catalog.vectors.ids(), catalog.vectors.photos(), catalog.photos.count()
        real = {space: catalog.vectors.read(ids, space)[1] for space in catalog.vectors.spaces()}
        for copy in range(1, -(-ROOMS // rooms)):
            contents, others = (owners + copy * 10**6).tolist(), rng.permutation(len(ids))
            names = {content: b"made/%d.jpg" % content for content in contents}
            catalog._db.put("contents", [(n, name, 0) for n, name in names.items()])
            catalog._db.put("photos", [(name, n) for n, name in names.items()])
            blended = {space: 0.8 * rows + 0.4 * rows[others] for space, rows in real.items()}
            catalog.vectors.add(contents, np.tile([0, 0, 1, 1], (len(ids), 1)), blended)
        flat.refresh(catalog)
        counts = {"photos": catalog.photos.count(), "regions": catalog.vectors.count()}
        catalog.state.update(revision="library", **counts)
    files = sum(file.stat().st_size for file in home.glob("*.vectors")) / counts["photos"]
    print(f"{counts}; the files of vectors take {files / 1e3:.1f} kB a room.")


if __name__ == "__main__":
    sketches = [file.read_bytes() for file in sorted(DATA.glob("sketchy/test/sketches/*/*"))[::50]]
    threes = [side_by_side(sketches[n : n + 3]) for n in range(len(sketches) - 2)]
    threes = [saved(one) for one in threes if len(objects_in(load_sketch(one))) == 3]
    with workplace() as place, tempfile.TemporaryDirectory() as scratch:
        Index(place / "ikea-rooms").update(DATA / "ikea/rooms")
        enlarge(home := shutil.copytree(place / "ikea-rooms", Path(scratch, "index")))
        start = time.perf_counter()
        with (
            served(home) as (url, server),
            httpx.Client(base_url=url, headers=OWNER, trust_env=False, timeout=99) as client,
        ):
            print(f"The server starts in {time.perf_counter() - start:.1f} s.")
            header("Query", "Median", "Memory")

            def search(sketch, text):
                reply = client.post(
                    "/api/search", params={"k": 30, "text": text}, files={"sketch": sketch}
                )
                reply.raise_for_status()

            for name, drawn, text in (
                ("A sketch", sketches, ""),
                ("Three things", threes, ""),
                ("With the same words", sketches, "a chair"),
                ("With new words", sketches, "chair {}"),
            ):
                asked = [(sketch, text.format(n)) for n, sketch in enumerate(drawn)]
                seconds = statistics.median(
                    median_seconds(lambda q=q: search(*q), 1)[0] for q in asked
                )
                row(name, f"{1000 * seconds:.0f} ms", f"{resident(server):.0f} MB")
