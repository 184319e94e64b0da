"""The time that each runtime takes for a picture, and how near its tokens stay to float32's."""

import numpy as np

from benchmarks.common import DATA, header, median_seconds, row
from sketchspace.common.arrays import unit_rows
from sketchspace.imaging.raster import squashed
from sketchspace.imaging.sources import photo_pixels
from sketchspace.networks.encoder import Encoder
from sketchspace.networks.runtimes import Backend
from sketchspace.networks.weights import DINOV2, SIGLIP2, Backbone


def measure(name, backend, pictures):
    network = Encoder(Backbone.recorded(name), False, backend)
    next(network.pictures(pictures, to_end=True))
    seconds, seen = median_seconds(lambda: list(network.pictures(pictures, [11], to_end=True)), 1)
    return seconds / len(pictures), unit_rows(np.array([one["tokens"] for one in seen]))


if __name__ == "__main__":
    files = sorted((DATA / "sketchy/train/photos").rglob("*.jpg"))[::54][:16]
    shown, exact = [squashed(photo_pixels(file), 224) for file in files], {}
    header("Runtime", "SigLIP 2", "Cosine", "DINOv2", "Cosine")
    for runtime in ("pytorch", "onnx"):
        for precision in reversed(Backend(runtime, "").runtime.precisions()):
            cells = []
            for name in (SIGLIP2, DINOV2):
                seconds, tokens = measure(name, Backend(runtime, precision), shown)
                cosine = (tokens * exact.setdefault(name, tokens)).sum(axis=-1).mean()
                cells += [f"{1000 * seconds:.0f} ms", f"{cosine:.3f}"]
            row(f"{runtime}, {precision}", *cells)
