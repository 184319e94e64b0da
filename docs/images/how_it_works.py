"""Redraws how-it-works.png from the demo's pictures: python docs/images/how_it_works.py"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sketchspace import Index
from sketchspace.datasets.demo import write_demo
from sketchspace.features.views import Picture, View
from sketchspace.imaging.raster import flatten
from sketchspace.imaging.sources import load_sketch, only_drawing, photo_pixels

ACCENT = "#c2410c"


def show_cells(axes, view):
    """The grid lies on the weights' mean, and is four of their deviations wide."""
    axes.imshow(view.rgb)
    rows, columns = (
        np.average(n := np.arange(len(p)), weights=p)
        + np.linspace(-2, 2, 5) * np.sqrt(np.cov(n, aweights=p + 1e-9))
        for p in (view.weights.sum(axis=1), view.weights.sum(axis=0))
    )
    axes.hlines(rows, columns[0], columns[-1], ACCENT, linewidth=1)
    axes.vlines(columns, rows[0], rows[-1], ACCENT, linewidth=1)


with tempfile.TemporaryDirectory() as scratch:
    sketch = write_demo(folder := Path(scratch), per_kind=3)
    (index := Index(folder / "index")).update(folder / "photos", features="scene")
    file, hits = folder / "photos/teapots/teapot-01.jpg", index.search(sketch, 4)
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    top, bottom = figure.subplots(2, 5)
    cut_out, lines = Picture.read(file).cut_out, load_sketch(sketch)
    top[0].imshow(pixels := flatten(photo_pixels(file)))
    top[1].imshow(pixels)
    x, y, width, height = np.multiply(cut_out.box, len(pixels))
    top[1].add_patch(Rectangle((x, y), width, height, fill=False, color=ACCENT, linewidth=2))
    show_cells(top[2], View.of_cut_out(cut_out))
    for stroke in only_drawing(sketch):
        bottom[0].plot(*np.transpose(stroke), linewidth=3)
    bottom[0].set(aspect="equal", yinverted=True)
    bottom[1].imshow(cv2.dilate(lines, None), cmap="gray_r")
    show_cells(bottom[2], View.of_sketch(lines))
    for axes, vector in (
        (top[3], index.model.embed_photos([file])),
        (bottom[3], index.model.embed_sketches([sketch])),
    ):
        axes.imshow(vector[0, -2304:].reshape(48, 48), cmap="RdBu", vmin=-0.03, vmax=0.03)
    top[4].set_visible(False)
    found = [cv2.resize(flatten(photo_pixels(index.root / hit.path)), (128, 128)) for hit in hits]
    bottom[4].imshow(np.vstack([np.hstack(found[:2]), np.hstack(found[2:])]))
    titles = (
        *("A photo", "→ its regions", "→ described in cells", "→ a vector, stored", ""),
        *(
            "A sketch",
            "→ clean lines",
            "→ described in cells",
            "→ a vector",
            "→ the nearest photos",
        ),
    )
    for axes, title in zip([*top, *bottom], titles, strict=True):
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(Path(__file__).with_name("how-it-works.png"), dpi=80)
