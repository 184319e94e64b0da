"""Small JPEGs of photos and sketches, for people to look at."""

import cv2

from sketchspace.common.types import Array
from sketchspace.imaging.raster import fit_within, flatten
from sketchspace.imaging.sources import PictureSource, photo_pixels

_QUALITY = 88
STORED_SIDE, STORED_QUALITY = 320, 80


def photo_thumbnail(source: PictureSource, side: int) -> Array:
    """The whole photo, upright and on white."""
    return fit_within(flatten(photo_pixels(source, side)), side)


def sketch_thumbnail(lines: Array, side: int) -> Array:
    """A normalised sketch, in dark ink on white."""
    ink = cv2.convertScaleAbs(cv2.GaussianBlur(lines, (0, 0), 0.9), alpha=2.5)
    return fit_within(cv2.cvtColor(255 - ink, cv2.COLOR_GRAY2RGB), side)


def jpeg(rgb: Array, quality: int = _QUALITY) -> bytes:
    """Encode without any of the original's metadata."""
    return cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
