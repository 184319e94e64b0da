"""Sketches among ordinary photos, through `Index`, beside the cosine of SigLIP 2's outputs.

Usage: python -m benchmarks.scenes [FOLDER in which to keep the indexes [--no-baseline] [--train]]

With --train it takes the training parts, on which settings are chosen.
"""

import shutil
import sys
from contextlib import suppress

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import DATA, header, row, workplace
from sketchspace import Index, train
from sketchspace.datasets import read_pairs
from sketchspace.errors import CancelledError
from sketchspace.features import cache, words
from sketchspace.features.blocks import WORDS, stacked
from sketchspace.features.describe import Describer
from sketchspace.features.shape import Shape
from sketchspace.store.catalog.catalog import reading

SPLIT = "train" if "--train" in sys.argv else "test"


def pooled(files):
    """SigLIP 2's unit output for each whole picture, in float32."""
    rows = Describer(words.reader_for(Shape())).photos(list(files))[1]
    return stacked(rows)[WORDS]


def shown(lists, wanted):
    shares = (
        np.mean([w in found[:k] for found, w in zip(lists, wanted, strict=True)]) for k in (1, 10)
    )
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def searched(index, sketches, texts=None):
    """Without details, since Sketchy's folders are named after the kinds."""
    texts = texts or [None] * len(sketches)
    return [
        index.search(sketch, text=text, details=False)
        for sketch, text in zip(sketches, texts, strict=True)
    ]


def ours(results, wanted):
    return shown([[hit.path for hit in hits] for hits in results], wanted)


def plain_siglip(photos, sketches, wanted):
    if "--no-baseline" in sys.argv:
        return ""
    files = sorted(photos.rglob("*.jpg"))
    order = np.argsort(-pooled(sketches) @ pooled(files).T)[:, :10]
    names = np.array([file.relative_to(photos).as_posix() for file in files])
    return shown(names[order].tolist(), wanted)


def stored(home):
    """What a photo adds to the folder, thumbnails aside, and what all photos share."""
    with reading(home) as catalog:
        (shared,) = catalog._db.execute(
            """SELECT (SELECT total(length(data)) FROM model_files) + total(length(data))
            + (SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size)
            FROM blocks WHERE name LIKE 'pseudo%'"""
        ).fetchone()
        size = sum(f.stat().st_size for f in home.iterdir() if "thumbnail" not in f.name)
        count = catalog.photos.count()
    return f"{(size - shared) / count / 1e3:.1f} kB a photo, and {shared / 1e6:.1f} MB"


def half_refined(index, photos, sketches, wanted):
    """Photos are refined in the order of their ids."""

    def stop(task, done, total):
        if task.startswith("Refining") and 2 * done >= total:
            raise CancelledError

    with suppress(CancelledError):
        index.update(photos, progress=stop)
    index.update(photos, quick=True)
    ids = sorted(photo for _, photo in index.random_photos(len(index)))
    waiting, results = set(ids[-index.info()["unrefined"] :]), searched(index, sketches)
    shares = (np.mean([h.id in waiting for hits in results for h in hits[:k]]) for k in (1, 10))
    fairness = "{:.0%} of photos are unrefined; {:.0%} / {:.0%} of results".format(
        len(waiting) / len(ids), *shares
    )
    row("half refined", f"{ours(results, wanted)}; {fairness}", "")


def part_of(name, split=SPLIT):
    """Its photos' folder, its pairs, their sketches, and the path that each should find."""
    photos = DATA / name / split / "photos"
    pairs = [pair for pair in read_pairs(DATA / name) if pair.split == split]
    wanted = [pair.photo.relative_to(photos).as_posix() for pair in pairs]
    return photos, pairs, [pair.sketch for pair in pairs], wanted


def paired(name, folder):
    (photos, pairs, sketches, wanted), home = part_of(name), folder / name
    if not home.exists():
        (index := Index(home)).update(photos, features="scene", quick=True)
        row(f"{name}, the quick stage", ours(searched(index, sketches), wanted), "")
        if name == "sketchy":
            half_refined(index, photos, sketches, wanted)
    (index := Index(home)).update(photos)
    found = f"{ours(searched(index, sketches), wanted)}; {stored(home)}"
    row(f"{name}, no pairs", found, plain_siglip(photos, sketches, wanted))
    if name == "sketchy":
        drafts = [index.search(sketch, draft=True) for sketch in sketches]
        row("as a draft", ours(drafts, wanted), "")
        kinds = [pair.label.replace("_", " ") for pair in pairs]
        row("with the kind's name", ours(searched(index, sketches, kinds), wanted), "")
    if name == "sketchy" and SPLIT == "test":
        trained = Index(shutil.copytree(home, folder / "trained", dirs_exist_ok=True))
        trained.update(photos, model=train(DATA / name, features="scene"))
        row("trained on other kinds", ours(searched(trained, sketches), wanted), "")


if __name__ == "__main__":
    header("acc@1 / acc@10", "Ours", "Plain SigLIP 2")
    with threadpool_limits(1, "blas"), workplace() as place, cache.filling():
        paired("sketchy", place)
        if SPLIT == "test":
            paired("fscoco", place)
