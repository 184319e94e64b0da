"""Splitting a sketch into its objects, for a multi-object query. In doubt, it is one object."""

from itertools import combinations

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.boxes import Box, bounds
from sketchspace.imaging.raster import square
from sketchspace.options import MOST_OBJECTS

_TOUCHING = 11  # Pixels by which a hand misses the line that it meant to meet.
_MOST_PIECES = 60
_LEAST_GAP = 0.12  # Of the smaller one's size.
_MOST_INSIDE = 0.2
_LEAST_SIZE, _LEAST_INK = 0.25, 0.1  # Of the largest one's.
# An object is closed, or has more line than would go round it. A few loose strokes have neither.
_LEAST_ENCLOSED, _LEAST_LINE = 0.2, 1.1


class _Piece:
    def __init__(self, mask: Array) -> None:
        self.mask, self.ink = mask, np.count_nonzero(mask)
        self.hull = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))).astype(np.float32)
        self.size = max(cv2.minAreaRect(self.hull)[1]) + 1
        self.distances = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)

    def gap_to(self, other: "_Piece") -> float:
        return float(self.distances[other.mask].min())

    def belongs_with(self, other: "_Piece") -> bool:
        smaller = min(self, other, key=lambda piece: piece.size)
        shared = cv2.intersectConvexConvex(self.hull, other.hull)[0]
        is_inside = shared > _MOST_INSIDE * cv2.contourArea(smaller.hull)
        return is_inside or self.gap_to(other) < _LEAST_GAP * smaller.size

    def is_an_object(self, largest: "_Piece") -> bool:
        if self.size < _LEAST_SIZE * largest.size or self.ink < _LEAST_INK * largest.ink:
            return False
        thick = cv2.dilate(self.mask.view(np.uint8), square(_TOUCHING))
        filled = np.zeros_like(thick)
        outlines = cv2.findContours(thick, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(filled, outlines, -1, (1,), cv2.FILLED)
        enclosed = np.count_nonzero(cv2.erode(filled, square(_TOUCHING + 4)))
        is_closed = enclosed > _LEAST_ENCLOSED * max(cv2.contourArea(self.hull), 1)
        return bool(is_closed or self.ink > _LEAST_LINE * cv2.arcLength(self.hull, True))


def objects_in(lines: Array) -> list[Array]:
    """Each object's lines, where they lie in a normalised sketch, from left to right."""
    drawn = lines > 0
    count, parts = cv2.connectedComponents(cv2.dilate(drawn.view(np.uint8), square(_TOUCHING)))
    if not 2 < count <= _MOST_PIECES:
        return [lines]
    pieces = _gathered([_Piece(drawn & (parts == number)) for number in range(1, count)])
    pieces.sort(key=lambda piece: -piece.ink)
    objects = [piece for piece in pieces if piece.is_an_object(pieces[0])][:MOST_OBJECTS]
    if len(objects) < 2:
        return [lines]
    masks = {piece: piece.mask for piece in objects}
    for piece in pieces:
        nearest = min(objects, key=piece.gap_to)
        masks[nearest] = masks[nearest] | piece.mask
    # A loose stroke may bridge two of them.
    objects = _gathered([_Piece(mask) for mask in masks.values()])
    return sorted((lines * piece.mask for piece in objects), key=place_of)


def place_of(lines: Array) -> Box:
    return bounds(lines > 0)


def _gathered(pieces: list[_Piece]) -> list[_Piece]:
    """Joining two can bring a third inside them, so it goes on until nothing joins."""
    groups = np.arange(len(pieces))
    for first, second in combinations(range(len(pieces)), 2):
        if groups[first] != groups[second] and pieces[first].belongs_with(pieces[second]):
            groups[groups == groups[second]] = groups[first]
    if len(names := np.unique(groups)) == len(pieces):
        return pieces
    masks = np.array([piece.mask for piece in pieces])
    return _gathered([_Piece(masks[groups == name].any(axis=0)) for name in names])
