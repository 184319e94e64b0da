"""How well an edited photo is told from another that takes its name: python -m benchmarks.edits."""

import io
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from sketchspace.imaging.display.thumbnails import (
    STORED_QUALITY,
    STORED_SIDE,
    jpeg,
    photo_thumbnail,
)
from sketchspace.imaging.photo.edits import LEAST_FOR_AN_EDIT, correlation

PHOTOS = 60


def retouched(image):
    copy, (width, height) = image.copy(), image.size
    ImageDraw.Draw(copy).rectangle((0.4 * width, 0.4 * height, 0.6 * width, 0.6 * height), "red")
    return copy


EDITS = {
    "saved again": lambda image: image,
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "black and white": lambda image: ImageOps.autocontrast(image.convert("L")),
    "cropped": lambda image: ImageOps.crop(image, min(image.size) // 6),
    "straightened": lambda image: image.rotate(6, Image.Resampling.BICUBIC),
    "turned": lambda image: image.rotate(90, expand=True),
    "mirrored": ImageOps.mirror,
    "retouched": retouched,
}


def thumbnail(image):
    image.save(data := io.BytesIO(), "JPEG", quality=70)
    return jpeg(photo_thumbnail(data.getvalue(), STORED_SIDE), STORED_QUALITY)


def measure(files):
    """The scores of each kind of edit, and of each photo beside the next of its folder."""
    images = [Image.open(file).convert("RGB") for file in files]
    own = list(map(thumbnail, images))
    scores = {
        name: [correlation(old, thumbnail(edit(i))) for old, i in zip(own, images, strict=True)]
        for name, edit in EDITS.items()
    }
    return scores | {"another photo": list(map(correlation, own, own[1:]))}


if __name__ == "__main__":
    data = Path(os.environ["SKETCHSPACE_DATA"])
    for name, pattern in (
        ("Sketchy", "sketchy/train/photos/*/*"),
        ("ShoeV2", "shoe-photos/**/*.*g"),
    ):
        files = sorted(data.glob(pattern))
        for part, some in (("chosen on", files[:PHOTOS]), ("reported on", files[-PHOTOS:])):
            print(f"{name}, {part}: share taken for an edit; lowest, median and highest score")
            for edit, scores in measure(some).items():
                share = np.mean(np.array(scores) >= LEAST_FOR_AN_EDIT)
                print(f"  {edit:16} {share:4.0%}", np.percentile(scores, (0, 50, 100)).round(2))
