"""Resizing, padding and flattening 8-bit pictures."""

import cv2
import numpy as np
from PIL import Image

from sketchspace.common.types import Array

WHITE = 250  # Compression seldom leaves it at 255.


def flatten(pixels: Array, background: Array | float = 255.0) -> Array:
    """Lay RGBA pixels over a background colour; RGB pixels pass through."""
    if pixels.shape[2] == 3:
        return pixels
    colour = np.broadcast_to(background, 3).astype(int).tolist()
    image = Image.fromarray(pixels)
    backed = Image.new("RGB", image.size, tuple(colour))
    backed.paste(image, mask=image)
    return np.asarray(backed)


def strongest_channel(rgb: Array) -> Array:
    """The largest of each pixel's three values; far faster than `max(axis=2)`."""
    red, green, blue = cv2.split(rgb)
    return cv2.max(cv2.max(red, green), blue)


def square(side: int) -> Array:
    """A kernel for dilating and eroding."""
    return np.ones((side, side), np.uint8)


def fit_within(pixels: Array, side: int) -> Array:
    """Shrink so that neither side exceeds `side`."""
    return resize(pixels, side) if max(pixels.shape[:2]) > side else pixels


def resize(pixels: Array, side: int) -> Array:
    """Scale so that the longer side is `side`."""
    height, width = pixels.shape[:2]
    scale = side / max(height, width)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    # Area averaging is only fast at whole factors, so halve first and interpolate the rest.
    while scale <= 0.5 and min(pixels.shape[:2]) > 1:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        scale *= 2
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def averaged_to(pixels: Array, width: int, height: int | None = None) -> Array:
    """Scale to that size, each new pixel the mean of the area that it covers."""
    return cv2.resize(pixels, (width, height or width), interpolation=cv2.INTER_AREA)


def centre_on_square(pixels: Array, side: int, fill: int) -> Array:
    """Pad to `side` by `side`, keeping the picture in the middle."""
    spare_y, spare_x = side - pixels.shape[0], side - pixels.shape[1]
    top, left = spare_y // 2, spare_x // 2
    return cv2.copyMakeBorder(
        pixels, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT, value=(fill,) * 3
    )


def squashed(pixels: Array, width: int, height: int | None = None) -> Array:
    """Scale to that size whatever the proportions, without aliasing."""
    size = (width, height or width)
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
