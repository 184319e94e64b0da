"""Real sketches, shaded by a program as markers, pencils and paint programs do it."""

import cv2
import numpy as np

from benchmarks.papers import SIDE, photographed, rules

COLOURS = {
    "yellow": (255, 240, 40),
    "pink": (255, 130, 190),
    "green": (70, 190, 80),
    "sky": (120, 200, 250),
    "orange": (250, 150, 30),
    "red": (215, 35, 35),
    "blue": (40, 70, 200),
    "brown": (130, 80, 40),
    "purple": (130, 50, 170),
}


def _inside(grey):
    kernel = np.ones((45, 45), np.uint8)
    thick = cv2.dilate(np.uint8(grey < 128), kernel)
    outlines = cv2.findContours(thick, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.erode(cv2.drawContours(thick, outlines, -1, 1, cv2.FILLED), kernel)


def _strokes(inside, rng, width, gap):
    """How many times a stroke has passed over each pixel. They run a little over the lines."""
    passes, angle = np.zeros(inside.shape, np.float32), rng.uniform(0, np.pi)
    for offset in np.arange(-SIDE / 2, SIDE / 2, gap):
        turn = angle + rng.normal(0, 0.03)
        along, across = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
        points = np.int32(SIDE / 2 + offset * across + np.arange(-400, 400, 4)[:, None] * along)
        points = points[((points >= 0) & (points < SIDE)).all(axis=1)]
        if len(on := points[inside[points[:, 1], points[:, 0]] > 0]):
            stroke = cv2.line(np.zeros_like(inside), on[0], on[-1], 255, width, cv2.LINE_AA)
            passes += stroke / 255 * rng.uniform(0.8, 1)
    return passes


def marker(inside, rng):
    return 0.8 * np.minimum(_strokes(inside, rng, 20, rng.uniform(17, 30)), 1.3)


def pencil(inside, rng):
    grain = cv2.GaussianBlur(rng.uniform(0.2, 1.3, inside.shape), (0, 0), 0.8)
    return np.minimum(_strokes(inside, rng, 2, rng.uniform(4, 7)), 1.2) * grain


def fill(inside, rng):
    return np.float32(inside)


def shaded(grey, tool, colour, rng, ink=(15, 15, 20), paper=255):
    grey = cv2.resize(grey, (SIDE * 3 // 4,) * 2)
    grey = np.pad(grey, SIDE // 8, constant_values=255)
    through = (np.array(colour) / 255) ** (tool(_inside(grey), rng) if tool else 0 * grey)[
        ..., None
    ]
    lines = 1 - (1 - grey[..., None] / 255) * (1 - np.array(ink) / 255)
    return np.uint8(paper * through * lines)


WAYS = {
    "marker": lambda grey, colour, rng: shaded(grey, marker, colour, rng),
    "pencil": lambda grey, colour, rng: shaded(grey, pencil, colour, rng),
    "digital fill": lambda grey, colour, rng: shaded(grey, fill, colour, rng),
    "marker over a blue pen": lambda grey, colour, rng: shaded(
        grey, marker, colour, rng, ink=(25, 35, 130)
    ),
    "marker on ruled paper, by phone": lambda grey, colour, rng: photographed(
        shaded(grey, marker, colour, rng, paper=rules("9fc0e8", 26)), rng
    ),
}
