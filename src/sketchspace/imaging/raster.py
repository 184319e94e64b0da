"""Raster files to upright 8-bit arrays, whatever their mode or depth."""

import threading
import warnings
from typing import IO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.limits import MAX_PIXELS

pillow_heif.register_heif_opener()

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF")
_TOO_MANY_PIXELS = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
# Warning filters are global state, so threads take turns to change them.
_warning_filters = threading.Lock()


def decode(file: IO[bytes], side: int) -> Array:
    """Return RGB or RGBA pixels, decoded at a reduced size that is still at least `side`."""
    try:
        with _warning_filters, warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=_FORMATS)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise LimitError(_TOO_MANY_PIXELS)
            scale = min(1.0, side / max(image.size))
            image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
            ImageOps.exif_transpose(image, in_place=True)
            return to_pixels(image, side)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise LimitError(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise InputError("it is not a picture in a supported format") from None
    except MemoryError:
        raise LimitError("there is not enough memory to decode the picture") from None
    except Exception as error:  # Each codec has its own exceptions for damaged data.
        raise InputError(f"the picture is damaged or cut short ({error})") from error


def to_pixels(image: Image.Image, side: int) -> Array:
    """Convert an open image to RGB or RGBA, reduced by a whole factor towards `side`."""
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_to_eight_bits(np.asarray(image)))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    factor = max(image.size) // side
    return np.asarray(image.reduce(factor) if factor > 1 else image)


def _to_eight_bits(samples: Array) -> Array:
    # Scanners store 10, 12 or 16 bits in the same container, so scale by the brightest sample.
    values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    values -= min(0.0, float(values.min()))
    return cv2.convertScaleAbs(values, alpha=255 / (float(values.max()) or 1.0))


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


def averaged_to(pixels: Array, side: int) -> Array:
    """Scale to `side` by `side`, each new pixel the mean of the area that it covers."""
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


def centre_on_square(pixels: Array, side: int, fill: int) -> Array:
    """Pad to `side` by `side`, keeping the picture in the middle."""
    spare_y, spare_x = side - pixels.shape[0], side - pixels.shape[1]
    top, left = spare_y // 2, spare_x // 2
    return cv2.copyMakeBorder(
        pixels, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT, value=(fill,) * 3
    )
