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

from benchmarks import made_up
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
            blended = {space: 0.8 * rows + 0.4 * rows[others] for space, rows in real.items()}
            made_up.add_photos(catalog, contents, blended)
        flat.refresh(catalog)
        made_up.publish(catalog)
        photos, regions = catalog.state.photos, catalog.state.regions
    files = sum(file.stat().st_size for file in home.glob("*.vectors")) / photos
    print(f"{photos:,} rooms, {regions:,} regions; the vectors take {files / 1e3:.1f} kB a room.")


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

            def search(sketch, text, draft):
                params = {"k": 30, "text": text, "draft": draft}
                client.post(
                    "/api/search", params=params, files={"sketch": sketch}
                ).raise_for_status()

            for name, drawn, text, draft in (
                ("A sketch", sketches, "", False),
                ("A draft, while drawing", sketches, "", True),
                ("Three things", threes, "", False),
                ("With the same words", sketches, "a chair", False),
                ("With new words", sketches, "chair {}", False),
            ):
                asked = [(sketch, text.format(n), draft) for n, sketch in enumerate(drawn)]
                seconds = statistics.median(
                    median_seconds(lambda q=q: search(*q), 1)[0] for q in asked
                )
                row(name, f"{1000 * seconds:.0f} ms", f"{resident(server):.0f} MB")
