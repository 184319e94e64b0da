"""Stacking: how many different shoes are taken for one, and how many exports are recognised.

The limit is chosen on the first thousand of shoe-photos, and reported on the second.

Usage: python -m benchmarks.stacks
"""

import io

import numpy as np
from PIL import Image

from benchmarks.common import DATA, header, row
from sketchspace.imaging.photo import likeness
from sketchspace.imaging.sources import PhotoFile
from sketchspace.indexing.scan import preview_of

EXPORTS = {"Quality 60": (1, 60), "75% size": (0.75, 85), "50% size": (0.5, 85)}


def look(data):
    preview = preview_of(PhotoFile(data))
    return preview.signature, likeness.miniature(preview.thumbnail)


def exported(file, scale, quality):
    with Image.open(file) as image:
        size, data = [round(scale * side) for side in image.size], io.BytesIO()
        image.convert("RGB").resize(size, Image.LANCZOS).save(data, "JPEG", quality=quality)
    return data.getvalue()


def distance(one, other):
    if (one[0] ^ other[0]).bit_count() > likeness.MOST_BITS_APART:
        return np.inf
    return likeness.difference(one[1], other[1])


def measure(name, files):
    looks = [look(file.read_bytes()) for file in files]
    pairs = sorted(
        (apart, files[a].name, files[b].name)
        for a in range(len(files))
        for b in range(a)
        if (apart := distance(looks[a], looks[b])) < 60
    )
    stacked = [pair for pair in pairs if pair[0] <= likeness.MOST_FOR_A_COPY]
    shares = [
        np.mean(
            [
                distance(own, look(exported(file, *how))) <= likeness.MOST_FOR_A_COPY
                for own, file in zip(looks[::4], files[::4], strict=True)
            ]
        )
        for how in EXPORTS.values()
    ]
    row(name, f"{len(files):,}", str(len(stacked)), *(f"{share:.1%}" for share in shares))
    return pairs[: len(stacked) + 6]


if __name__ == "__main__":
    photos = sorted((DATA / "shoe-photos").rglob("*.jpg"))
    header("Part", "Photos", "Pairs that stack", *EXPORTS)
    nearest = [measure("Chosen on", photos[:1000]), measure("Reported on", photos[1000:])]
    print("\nThe nearest pairs of each part, to be looked at:", *nearest, sep="\n")
