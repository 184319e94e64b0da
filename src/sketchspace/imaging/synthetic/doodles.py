"""Random pseudo-sketches, built as people build theirs: a body, limbs, stripes and eyes.

Outlines traced among clutter all look like stones, so by themselves they misjudge what people's
sketches have in common.
"""

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.imaging.sketch.lines import normalise_sketch
from sketchspace.imaging.sketch.strokes import evenly

_SIDE = 320
_RIGHT_ANGLE = np.pi / 2
# For each kind of tremor, its length in steps along the line, and its share of the hand's.
_TREMORS = ((14, 1.0), (2.5, 0.3))
_STRIPED, _DOTTED, _STICK, _SYMMETRIC, _IN_FRONT = 0.35, 0.3, 0.35, 0.35, 0.3


def doodle(rng: np.random.Generator) -> Array:
    """Its normalised lines."""
    hand = _Hand(rng)
    turn = rng.choice([0, _RIGHT_ANGLE, -_RIGHT_ANGLE, rng.uniform(0, 2 * np.pi)])
    body = hand.form() * (75, rng.uniform(18, 65)) @ _turned(turn) + _SIDE / 2
    in_front = [limb for _ in range(rng.integers(1, 6)) for limb in hand.limbs(body)]
    for outline in (body, *in_front):
        hand.part(outline)
    return normalise_sketch(cv2.cvtColor(255 - hand.ink, cv2.COLOR_GRAY2RGB), on_paper=False)


class _Hand:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self.ink = rng, np.zeros((_SIDE, _SIDE), np.uint8)
        self._tremor, self._pen = rng.uniform(0.7, 2.2), int(rng.integers(2, 5))
        self._boxiness = rng.choice([0, 0.15, 0.8])

    def form(self) -> Array:
        """A box, a wedge or a bent egg, from -1 to 1."""
        rng = self._rng
        if rng.random() < self._boxiness:
            end = rng.choice([1, 1, rng.random()])
            return np.array([[-1, -1], [1, -end], [1, end], [-1, 1], [-1, -1]])
        angles = np.linspace(0, 2 * np.pi, 40) + rng.uniform(0, 2 * np.pi)
        x, y = np.cos(angles), np.sin(angles)
        return np.column_stack([x, y * (1 - rng.uniform(0, 0.7) * x) + rng.normal(0, 0.3) * x**2])

    def limbs(self, body: Array) -> list[Array]:
        """Draw a row of like limbs. Those that the body will not hide are returned instead."""
        rng, rim, middle = self._rng, evenly(body), body.mean(axis=0)
        length, bend, lean = rng.uniform(10, 40), rng.normal(0, 0.6), rng.normal(0, 0.4)
        width = length * rng.choice([rng.uniform(0.1, 0.3), rng.uniform(0.4, 1)])
        limb = self.form() * (length, width) + (0.7 * length, 0)
        is_stick, is_symmetric, is_in_front = rng.random(3) < (_STICK, _SYMMETRIC, _IN_FRONT)
        if is_stick:
            limb = length * np.array([[-0.15, 0], [1, 0], [1 + np.cos(bend), np.sin(bend)]])
        steps = np.arange(rng.choice([1, 1, 2, 3, 4])) * rng.integers(6, 14)
        placed = []
        for root in rim[(rng.integers(len(rim)) + steps) % len(rim)]:
            angle = np.arctan2(*(root - middle)[::-1]) + lean + rng.normal(0, 0.1)
            if self._boxiness > 0.5:
                angle = _RIGHT_ANGLE * round(angle / _RIGHT_ANGLE)
            placed.append(root + limb @ _turned(angle))
            if is_symmetric:
                placed.append(placed[-1] * (-1, 1) + (2 * middle[0], 0))
        held = (1 + is_symmetric) * (is_in_front and not is_stick)
        for points in placed[held:]:
            (self._line if is_stick else self.part)(points)
        return placed[:held]

    def part(self, outline: Array) -> None:
        """It hides what is behind it."""
        rng, shaky, inside = self._rng, self._shaky(outline), np.zeros_like(self.ink)
        cv2.fillPoly(inside, [shaky], (255,))
        self.ink[inside > 0] = 0
        cv2.polylines(self.ink, [shaky], False, (255,), self._pen)
        middle, sides = outline.mean(axis=0), np.ptp(outline, axis=0)
        if rng.random() < _STRIPED:
            self.ink |= inside & self._stripes(middle, sides.max() / 2)
        if rng.random() < _DOTTED:
            radius, dot = rng.uniform(2, 10), self.form()
            first = middle + rng.normal(0, 0.12, 2) * sides
            for number in range(rng.integers(1, 3)):
                self._line(first + radius * dot + (number * (2 * radius + 14), 0))

    def _stripes(self, middle: Array, radius: float) -> Array:
        rng, ink, along = self._rng, np.zeros_like(self.ink), np.linspace(-1, 1, 9)
        turn = _turned(rng.choice([0, _RIGHT_ANGLE, rng.uniform(0, np.pi)]))
        arc = radius * np.column_stack(
            [along, rng.normal(0, 0.2) * (1 - self._boxiness) * along**2]
        )
        first, gap = rng.uniform(-0.7, 0.2) * radius, rng.uniform(9, 22)
        for number in range(rng.integers(1, 7)):
            self._line(middle + np.add(arc, (0, first + number * gap)) @ turn, ink)
        return ink

    def _line(self, points: Array, ink: Array | None = None) -> None:
        on = self.ink if ink is None else ink
        cv2.polylines(on, [self._shaky(points)], False, (255,), self._pen)

    def _shaky(self, points: Array) -> Array:
        line = evenly(points)
        for length, share in _TREMORS:
            noise = self._rng.normal(size=(len(line) + 80, 2))
            smooth = cv2.GaussianBlur(noise, (1, 0), 0, sigmaY=length)[40:-40]
            line += self._tremor * share * smooth * np.sqrt(3.5 * length)  # What blurring took.
        return np.rint(line).astype(np.int32)


def _turned(angle: float) -> Array:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
