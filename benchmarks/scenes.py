"""Sketches among ordinary photos, through `Index`, beside the cosine of SigLIP 2's outputs.

Usage: python -m benchmarks.scenes [FOLDER in which to keep the indexes]
"""

import os
import shutil

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, header, row, workplace
from benchmarks.pasted import pasted_rooms
from sketchspace import Index, train
from sketchspace.common.arrays import cosine
from sketchspace.datasets import read_pairs
from sketchspace.features import cache, words
from sketchspace.features.blocks import WORDS, stacked
from sketchspace.features.shape import Shape
from sketchspace.store.catalog import reading


def pooled_photos(home):
    """Each path's pooled output for the whole picture, as the index holds it."""
    with reading(home) as catalog:
        entries = [catalog.photos.find(os.fsdecode(path))[0] for path in catalog.photos.digests()]
        return {e.path: catalog.vectors.of_photo(e.content, WORDS)[1][0] for e in entries}


def shown(lists, wanted):
    shares = (
        np.mean([w in found[:k] for found, w in zip(lists, wanted, strict=True)]) for k in (1, 10)
    )
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def searched(index, sketches, texts=None):
    texts = texts or [None] * len(sketches)
    return [index.search(sketch, text=text) for sketch, text in zip(sketches, texts, strict=True)]


def ours(results, wanted):
    return shown([[hit.path for hit in hits] for hits in results], wanted)


def peer(home, sketches, wanted):
    photos = pooled_photos(home)
    reader = words.reader_for(Shape())
    pooled = stacked(reader.describe(list(map(reader.read_photo, sketches))))[WORDS]
    order = np.argsort(-cosine(pooled, np.array(list(photos.values()))))[:, :10]
    return shown(np.array(list(photos))[order].tolist(), wanted)


def paired(name, folder):
    photos, home = DATA / name / "test/photos", folder / name
    pairs = [pair for pair in read_pairs(DATA / name) if pair.split == "test"]
    sketches, wanted = (
        [p.sketch for p in pairs],
        [p.photo.relative_to(photos).as_posix() for p in pairs],
    )
    (index := Index(home)).update(photos, features="scene")
    row(f"{name}, no pairs", ours(searched(index, sketches), wanted), peer(home, sketches, wanted))
    if name == "sketchy":
        kinds = [pair.label.replace("_", " ") for pair in pairs]
        row("with the kind's name", ours(searched(index, sketches, kinds), wanted), "")
        trained = Index(shutil.copytree(home, folder / "trained", dirs_exist_ok=True))
        trained.update(photos, model=train(DATA / name, features="scene"))
        row("trained on other kinds", ours(searched(trained, sketches), wanted), "")


def pasted(folder):
    (photos := folder / "pasted-photos").mkdir(exist_ok=True)
    queries = []
    for number, (room, box, drawn) in enumerate(pasted_rooms("test")):
        Image.fromarray(room).save(photos / f"{number}.jpg", quality=92)
        queries += [(sketch, f"{number}.jpg", box) for sketch in drawn]
    sketches, wanted, boxes = zip(*queries, strict=True)
    (index := Index(folder / "pasted")).update(photos, features="scene")
    results, on_it = searched(index, sketches), []
    for hits, path, (left, top, width, height) in zip(results, wanted, boxes, strict=True):
        for x, y, across, down in (hit.box for hit in hits if hit.path == path):
            inside = (
                min(x + across, left + width) - max(x, left),
                min(y + down, top + height) - max(y, top),
            )
            on_it.append(np.prod(np.maximum(inside, 0)) > 0.5 * across * down)
    found = f"{ours(results, wanted)}; {np.mean(on_it):.0%} of boxes mostly on it"
    row("pasted into rooms", found, peer(folder / "pasted", sketches, wanted))


if __name__ == "__main__":
    header("acc@1 / acc@10", "Ours", "SigLIP 2 cosine")
    with threadpool_limits(1, "blas"), workplace() as place, cache.filling():
        paired("sketchy", place)
        paired("fscoco", place)
        pasted(place)
