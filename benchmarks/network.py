"""Work that runs a network, beside plain float32 transformers and the last release.

Usage: python -m benchmarks.network [FOLDER in which to leave the index of sketchy/test]
Set SKETCHSPACE_PRECISION=float32 for the figures of a processor without bfloat16.
"""

import json
import os
import shutil
import statistics
import sys

import httpx

from benchmarks.common import (
    DATA,
    header,
    last_release,
    measured,
    median_seconds,
    row,
    sketchspace,
    workplace,
)
from benchmarks.serving import served
from sketchspace.networks.weights import SIGLIP2, Backbone

PHOTOS = DATA / "sketchy/test/photos"
# Every photo costs the peer the same, so it is timed on some and scaled to all.
PEER = """
import json, pathlib, statistics, sys, time
start = time.perf_counter()
import numpy as np, torch, transformers
from PIL import Image
network = transformers.SiglipVisionModel.from_pretrained(sys.argv[1]).eval()
files = sorted(pathlib.Path(sys.argv[2]).rglob("*.jpg"))
def encode(batch):
    began = time.perf_counter()
    pixels = np.array([Image.open(f).convert("RGB").resize((224, 224)) for f in batch], np.float32)
    with torch.inference_mode():
        network(torch.from_numpy(pixels / 127.5 - 1).permute(0, 3, 1, 2))
    return (time.perf_counter() - began) / len(batch)
loading = time.perf_counter() - start
each = min(
    statistics.median(encode(files[n : n + size]) for n in range(0, 48, size)) for size in (4, 16)
)
print(json.dumps([loading + each * len(files), statistics.median(encode([f]) for f in files[:15])]))
"""


def search_seconds(index):
    drawings = sorted((DATA / "chairs-v2-train").rglob("*.ndjson"))[:40]
    bodies = [{"strokes": json.loads(file.read_text())["drawing"]} for file in drawings]
    with served(index) as (url, _), httpx.Client(base_url=url, trust_env=False) as client:
        return statistics.median(
            median_seconds(
                lambda b=body: client.post("/api/search?k=30", json=b).raise_for_status(), 1
            )[0]
            for body in bodies
        )


def training_seconds(folder, environment):
    shutil.rmtree(folder / "cache", ignore_errors=True)
    cold = environment | {"SKETCHSPACE_CACHE": str(folder / "cache")}
    return sketchspace(
        "train", DATA / "shoes", "--features=deep", "-o", folder / "model", env=cold
    ).seconds


def compare(name, ours, peer, unit="s"):
    row(name, f"{ours:.0f} {unit}", f"{peer:.0f} {unit}", f"{peer / ours:.1f}×")


if __name__ == "__main__":
    header("Work", "Ours", "Peer", "Ratio")
    with workplace() as folder:
        index, weights = folder / "sketchy", Backbone.recorded(SIGLIP2).folder()
        whole, single = json.loads(measured([sys.executable, "-c", PEER, weights, PHOTOS]).output)
        shutil.rmtree(index, ignore_errors=True)
        run = sketchspace("index", PHOTOS, "--index", index)
        compare(f"index, scene ({run.megabytes:.0f} MB)", run.seconds, whole)
        compare("a scene search over HTTP", 1000 * search_seconds(index), 1000 * single, "ms")
        with last_release() as old:
            compare(
                "train, deep", training_seconds(folder, os.environ), training_seconds(folder, old)
            )
