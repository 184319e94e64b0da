"""Composed photos: a Sketchy photo pasted, at a seventh of the area, into each IKEA room."""

import cv2
import numpy as np

from benchmarks.common import DATA
from sketchspace.datasets import read_pairs
from sketchspace.imaging.sources import photo_pixels


def pasted_rooms(split):
    """For each room: its pixels, where the photo lies, and that photo's sketches."""
    sketches = {}
    for pair in read_pairs(DATA / "sketchy"):
        if pair.split == split:
            sketches.setdefault(pair.photo, []).append(pair.sketch)
    rng, photos = np.random.default_rng(0), sorted(sketches)
    rooms = sorted((DATA / "ikea" / "rooms").iterdir())
    for file, number in zip(rooms, rng.permutation(len(photos)), strict=False):
        room = photo_pixels(file, 2048).copy()
        height, width = room.shape[:2]
        side = round((height * width / 7) ** 0.5)
        top, left = rng.integers(0, height - side), rng.integers(0, width - side)
        room[top : top + side, left : left + side] = cv2.resize(
            photo_pixels(photos[number]), (side, side), interpolation=cv2.INTER_CUBIC
        )
        box = (left / width, top / height, side / width, side / height)
        yield room, box, sketches[photos[number]]
