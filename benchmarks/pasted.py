"""Composed photos: Sketchy photos pasted, each at a seventh of the area, into the IKEA rooms."""

from itertools import permutations

import cv2
import numpy as np

from benchmarks.common import DATA
from sketchspace.datasets import read_pairs
from sketchspace.imaging.sources import photo_pixels


def sketches_by_photo(split):
    sketches = {}
    for pair in read_pairs(DATA / "sketchy"):
        if pair.split == split:
            sketches.setdefault(pair.photo, []).append(pair.sketch)
    return sketches


def rooms():
    return (photo_pixels(file, 2048).copy() for file in sorted((DATA / "ikea/rooms").iterdir()))


def paste(photo, room, rng, across=(0, 1)):
    """Somewhere between two shares of the room's width. Gives the box."""
    height, width = room.shape[:2]
    first, last = (round(share * width) for share in across)
    side = min(round((height * width / 7) ** 0.5), last - first - 1)
    top, left = rng.integers(0, height - side), rng.integers(first, last - side)
    room[top : top + side, left : left + side] = cv2.resize(
        photo_pixels(photo), (side, side), interpolation=cv2.INTER_CUBIC
    )
    return left / width, top / height, side / width, side / height


def rooms_with_two(split, seed=0):
    """A room for each ordered pair of 8 photos, with a box and sketches for left and for right."""
    sketches = sketches_by_photo(split)
    rng, photos = np.random.default_rng(seed), sorted(sketches)
    chosen = [photos[number] for number in rng.permutation(len(photos))[:8]]
    for pair, room in zip(permutations(chosen, 2), rooms(), strict=False):
        halves = zip(pair, ((0, 0.5), (0.5, 1)), strict=True)
        boxes = [paste(photo, room, rng, half) for photo, half in halves]
        yield room, boxes, [sketches[photo] for photo in pair]


def is_mostly_on(box, place):
    starts = np.maximum(box[:2], place[:2])
    ends = np.minimum(np.add(box[:2], box[2:]), np.add(place[:2], place[2:]))
    return np.prod(np.maximum(ends - starts, 0)) > 0.5 * box[2] * box[3]


def side_by_side(sketches):
    return np.hstack([cv2.resize(photo_pixels(file), (256, 256)) for file in sketches])
