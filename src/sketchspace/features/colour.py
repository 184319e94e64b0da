"""Colour histograms of 96 bins, and a colour name or swatch as a weight for each bin."""

import colorsys
import re
from functools import cache

import cv2
import numpy as np
from PIL import ImageColor

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.features.blocks import COLOUR, Block

BLOCK = Block(COLOUR, version=1, spaces=(COLOUR,))
SIZE = 96
_SIDE = 48
# The edges of the bins follow the borders between the names.
_HUES = np.array([0, 11, 24, 38, 50, 66, 90, 130, 165, 195, 220, 255, 285, 318, 342, 360])
_SATURATIONS, _VALUES = np.array([0.17, 0.45, 1]), np.array([0.16, 0.45, 0.72, 1])
_GREYS = np.array([0, 0.16, 0.3, 0.45, 0.65, 0.82, 1])
# Each name's ranges of hue, saturation and value, and how well they fit it. Greys have hue -1.
_NAMES: dict[str, list[tuple[float, ...]]] = {
    "red": [(342, 371, 0.45, 0.2, 1, 1), (342, 371, 0.2, 0.2, 0.7, 0.3)],
    "orange": [(11, 38, 0.45, 0.72, 1, 1), (11, 38, 0.45, 0.45, 0.72, 0.25)],
    "yellow": [
        (38, 66, 0.45, 0.72, 1, 1),
        (50, 66, 0.2, 0.45, 1, 0.5),
        (38, 50, 0.45, 0.45, 1, 0.5),
    ],
    "green": [
        (66, 165, 0.2, 0.2, 1, 1),
        (50, 66, 0.2, 0.2, 0.45, 0.5),
        (165, 195, 0.2, 0.2, 0.7, 0.3),
    ],
    "turquoise": [(165, 195, 0.2, 0.2, 1, 1)],
    "blue": [
        (195, 255, 0.45, 0.2, 1, 1),
        (195, 255, 0.2, 0.2, 1, 0.6),
        (165, 195, 0.2, 0.45, 1, 0.3),
    ],
    "purple": [(255, 318, 0.2, 0.2, 1, 1), (318, 342, 0.2, 0.2, 0.7, 0.6)],
    "pink": [(318, 342, 0.2, 0.72, 1, 1), (285, 371, 0.2, 0.72, 1, 0.5)],
    "brown": [(11, 38, 0.2, 0.2, 0.72, 1), (0, 50, 0.2, 0.2, 0.45, 0.6)],
    "beige": [(24, 50, 0.2, 0.72, 1, 1), (24, 50, 0.2, 0.45, 0.72, 0.4)],
    "black": [(-1, 0, 0, 0, 0.16, 1), (-1, 0, 0, 0.16, 0.3, 0.75)],
    "grey": [(-1, 0, 0, 0.3, 0.82, 1), (-1, 0, 0, 0.16, 0.3, 0.25)],
    "white": [(-1, 0, 0, 0.82, 1, 1), (-1, 0, 0, 0.65, 0.82, 0.3)],
}
_ALIASES = {"navy": "darkblue", "navyblue": "darkblue"}
_PALE = ("beige", "pink")


def shares(rgb: Array, weights: Array) -> Array:
    """How much of the object has each colour. `weights` mark the object, at any resolution."""
    small = np.right_shift(
        cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST_EXACT), 3
    )
    bins = _bin_of_colour()[small[..., 0], small[..., 1], small[..., 2]]
    # The fourth power all but drops the outline, where the backdrop mixes in.
    inside = np.square(np.square(cv2.resize(weights, (_SIDE, _SIDE)), dtype=np.float32))
    counts = np.bincount(bins.ravel(), inside.ravel(), SIZE)
    return np.asarray(counts / (counts.sum() or 1), np.float32)


def is_basic(name: str) -> bool:
    """Whether it can only be a colour, unlike such CSS names as linen and plum."""
    return re.sub("^(dark|light)", "", _spelled(name)) in _NAMES


def _spelled(colour: str) -> str:
    name = re.sub(r"[\s_-]", "", colour.lower()).replace("gray", "grey")
    return _ALIASES.get(name, name)


def wanted(colour: str) -> Array:
    """How well each bin fits a name, or a swatch such as #c03020, from 0 to 1."""
    name = _spelled(colour)
    hue, saturation, value = _centres().T
    if (shade := re.fullmatch("(dark|light)(.+)", name)) and shade[2] in _NAMES:
        lightness = value if shade[1] == "light" else 1.25 - value
        return np.asarray(wanted(shade[2]) * np.minimum(1.1 * lightness, 1) ** 2, np.float32)
    if name in _NAMES:
        fit = np.zeros(SIZE, np.float32)
        for low, high, least, dark, light, weight in _NAMES[name]:
            has_hue = (hue < 0) if low < 0 else (hue >= 0) & ((hue - low) % 360 < high - low)
            inside = has_hue & (saturation >= least) & (value > dark) & (value < light)
            fit = np.maximum(fit, np.float32(weight) * inside)
        if name in _PALE:  # Saturated, these hues are orange and red.
            fit[(saturation > 0.45) & ((hue < 285) | (hue > 342))] = 0
        return fit
    try:
        swatch = ImageColor.getrgb(f"#{name}" if re.fullmatch("[0-9a-f]{6}", name) else name)[:3]
    except ValueError:
        raise InputError(
            f"There is no colour {colour!r}; give a swatch such as #c03020, a CSS name, "
            f"or one of {', '.join(_NAMES)}."
        ) from None
    centres = [colorsys.hsv_to_rgb(max(h, 0) / 360, s, v) for h, s, v in _centres()]
    lab = cv2.cvtColor(
        np.array([[np.divide(swatch, 255), *centres]], np.float32), cv2.COLOR_RGB2Lab
    )
    # Shading changes lightness and chroma, so hue counts for most.
    lightness, chroma = lab[0, :, 0], np.hypot(lab[0, :, 1], lab[0, :, 2])
    placed = np.column_stack([lightness * 0.7, lab[0, :, 1:] * (75 / (chroma + 20))[:, None]])
    distances = np.square(placed[1:] - placed[0]).sum(axis=1)
    fit = np.exp((distances.min() - distances) / (2 * 12**2))
    fit[_bin_of_colour()[tuple(np.right_shift(swatch, 3))]] = 1
    return np.asarray(fit, np.float32)


@cache
def _centres() -> Array:
    """Each bin's hue, saturation and value."""
    hues, saturations, values, greys = (
        (edges[1:] + edges[:-1]) / 2 for edges in (_HUES, _SATURATIONS, _VALUES, _GREYS)
    )
    coloured = [(h, s, v) for h in hues for s in saturations for v in values]
    return np.array([*coloured, *((-1, 0, grey) for grey in greys)])


@cache
def _bin_of_colour() -> Array:
    """For colours of five bits a channel."""
    cube = (np.indices((32, 32, 32)).reshape(3, 1, -1).T * 8 + 4).astype(np.float32) / 255
    hue, saturation, value = cv2.cvtColor(cube, cv2.COLOR_RGB2HSV)[:, 0].T
    hues, saturations, values, greys = (
        np.digitize(x, edges[1:-1])
        for x, edges in (
            (hue, _HUES),
            (saturation, _SATURATIONS),
            (value, _VALUES),
            (value, _GREYS),
        )
    )
    is_grey = (saturation < _SATURATIONS[0]) | (value < _VALUES[0]) | (saturation * value < 0.09)
    bins = np.where(is_grey, 90 + greys, hues * 6 + saturations * 3 + values)
    return np.asarray(bins.reshape(32, 32, 32), np.uint8)
