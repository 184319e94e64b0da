"""`sketchspace open` with 30,000 photos: the first results, scrolling, and an idle watcher.

The files are tiny, and their rows are made up from 100 real shoes, so that none need be encoded.

Usage: python -m benchmarks.opening
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.common import DATA, header, row
from sketchspace import Index
from sketchspace.store.catalog.catalog import changing
from sketchspace.store.thumbnails import read_thumbnails, writing_thumbnails

PHOTOS, REAL, IDLE_SECONDS = 30_000, 100, 20
SCROLL = """async () => {
    const gaps = [];
    for (let last = performance.now(); document.querySelectorAll(".photo").length < 600;) {
        scrollBy(0, 40);
        await new Promise(requestAnimationFrame);
        gaps.push(performance.now() - last);
        last = performance.now();
    }
    return gaps;
}"""


def build(photos, home):
    photos.mkdir()
    for file in sorted((DATA / "shoe-photos").rglob("*.jpg"))[:REAL]:
        shutil.copy(file, photos)
    Index(home).update(photos, features="shape")
    rng = np.random.default_rng(0)
    with changing(home) as catalog, catalog.transaction(), writing_thumbnails(home) as thumbnails:
        db, pictures = catalog._db, list(read_thumbnails(home, thumbnails.held).values())
        query = "SELECT * FROM blocks WHERE content = ? AND name NOT LIKE 'pseudo%'"
        blocks = [db.execute(query, (n + 1,)).fetchall() for n in range(REAL)]
        made = {}
        for n in range(REAL + 1, PHOTOS + 1):
            (file := photos / f"roll {n // 100}/{n}.jpg").parent.mkdir(exist_ok=True)
            file.write_bytes(b"-")
            # The model is fitted to the lowest hashes, which must stay the real photos'.
            digest, path = b"\xff" * 8 + rng.bytes(8), b"1/" + os.fsencode(file.relative_to(photos))
            db.put("contents", [(n, digest, 1)])
            db.execute(
                "INSERT INTO scanned VALUES (?, 1, ?, ?, NULL)", (path, file.stat().st_mtime_ns, n)
            )
            db.put("blocks", [(n, *block[1:-1]) for block in blocks[n % REAL]])
            catalog.details.add_embedded(n, int(rng.integers(2**62)), {"width": 9, "height": 9})
            made[digest] = pictures[n % REAL]
        thumbnails.add(made)
    Index(home).update()


def processor_seconds(server):
    return sum(sum(p.cpu_times()[:4]) for p in (server, *server.children(recursive=True)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        build(Path(scratch, "photos"), home := Path(scratch, "index"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        command = [sys.executable, "-m", "sketchspace", "open", "--index", home, "--no-browser"]
        header(f"With {len(Index(home)):,} photos", "Measured")
        start = time.perf_counter()
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = server.stdout.readline().split()[2]
                row("From `open` to its address", f"{time.perf_counter() - start:.1f} s")
                page.goto(f"{url}?token={(home / 'token').read_text().strip()}")
                row("To a page that takes a drawing", f"{time.perf_counter() - start:.1f} s")
                page.wait_for_selector(".photo")
                row("To the first results", f"{time.perf_counter() - start:.1f} s")
                row("Of which the server's processor time", f"{sum(server.cpu_times()[:2]):.1f} s")
                gaps = np.percentile(page.evaluate(SCROLL), [50, 99, 100])
                row("Frames over 600 results: median, 99%, longest", f"{gaps.round()} ms")
                page.wait_for_selector("#indexing:empty", state="attached", timeout=120_000)
                for name in ("with the page open", "with the page closed"):
                    before = processor_seconds(server)
                    time.sleep(IDLE_SECONDS)
                    share = (processor_seconds(server) - before) / IDLE_SECONDS
                    row(f"Idle, {name}", f"{share:.2%} of a core")
                    page.close()
            finally:
                server.terminate()
