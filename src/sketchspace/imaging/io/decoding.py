"""Raster files and arrays to upright sRGB pixels, whatever their mode or depth."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import IO

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, JpegImagePlugin, TiffImagePlugin, UnidentifiedImageError

from sketchspace.common.types import Array
from sketchspace.errors import InputError, LimitError
from sketchspace.imaging.io import flaws, jpeg_xl
from sketchspace.imaging.io.colours import as_srgb, coded_colours
from sketchspace.imaging.io.limits import (
    LARGE_PIXELS,
    MAX_JPEG_PIXELS,
    MAX_JPEG_SCANS,
    MAX_PIXELS,
    too_many_pixels,
)
from sketchspace.imaging.io.raw import read_raw

pillow_heif.register_heif_opener()
jpeg_xl.register()
# Two ordinary layouts that Pillow can unpack but does not list: CMYK with alpha, and
# big-endian 16-bit WhiteIsZero.
for _order in (b"II", b"MM"):
    for _alpha in (1, 2):
        TiffImagePlugin.OPEN_INFO.setdefault(
            (_order, 5, (1,), 1, (8,) * 5, (_alpha,)), ("CMYK", "CMYKX")
        )
TiffImagePlugin.OPEN_INFO.setdefault((b"MM", 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF", "PSD", "JXL")
_WEB_SIGNATURES = re.compile(rb"(?P<JPEG>\xff\xd8)|(?P<PNG>\x89PNG)|(?P<WEBP>RIFF.{4}WEBP)", re.S)
_ORIENTATION, _PHOTOMETRIC, _EXTRA_SAMPLES = 274, 262, 338
_TURNS = dict(enumerate(map(Image.Transpose, (0, 3, 1, 5, 4, 6, 2)), start=2))
# Warning filters are global state, so threads take turns to change them.
_warning_filters = threading.Lock()
_large_pictures = threading.Lock()


def decode(file: IO[bytes], side: int) -> Array:
    """Return RGB or RGBA pixels, decoded at a reduced size that is still at least `side`."""
    try:
        raw = None if web_format(file) else read_raw(file, develop=True)
        if raw and (preview := raw.preview):
            if isinstance(preview, bytes):
                return _decoded(io.BytesIO(preview), side, raw.orientation)
            preview.getexif()[_ORIENTATION] = raw.orientation
            return _to_pixels(preview, side)
        try:
            return _decoded(file, side)
        except (InputError, MemoryError, Image.DecompressionBombError):
            raise
        except Exception:  # Each codec has its own exceptions for damaged data.
            file.seek(0)
            repaired = [_decoded(io.BytesIO(data), side) for data in flaws.repaired(file.read())]
            if not repaired or not np.array_equal(repaired[0], repaired[-1]):
                raise
            return repaired[0]
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_many_pixels() from None
    except UnidentifiedImageError:
        raise InputError("it is not a picture in a supported format") from None
    except MemoryError:
        raise LimitError("there is not enough memory to decode the picture") from None
    except Exception as error:
        raise InputError("the picture is damaged or cut short") from error


def pixel_count(data: bytes) -> int | None:
    """What a file's header claims; None if it is no raster picture."""
    with suppress(Exception), opened(io.BytesIO(data)) as image:
        return image.width * image.height
    for repaired in flaws.repaired(data):  # As `decode` would read it.
        with suppress(Exception), opened(io.BytesIO(repaired)) as image:
            return image.width * image.height
    return None


def web_format(file: IO[bytes]) -> str | None:
    """JPEG, PNG or WEBP, if the file starts as one. It then reaches no other format's decoder."""
    file.seek(0)
    signature = _WEB_SIGNATURES.match(file.read(12))
    file.seek(0)
    return signature.lastgroup if signature else None


def from_memory(picture: Image.Image | Array, side: int) -> Array:
    """The same for an open image, or an array of any numeric type."""
    if 0 in (picture.shape if isinstance(picture, np.ndarray) else picture.size):
        raise InputError("the picture has no pixels")
    image = _as_image(picture) if isinstance(picture, np.ndarray) else picture
    try:
        image.load()
    except (OSError, ValueError, AssertionError, AttributeError):
        raise InputError("the image is closed or damaged") from None
    return _to_pixels(image, side)


def reoriented(pixels: Array, own: int, wanted: int) -> Array:
    """Pixels that were turned by the orientation `own`, as `wanted` would have turned them."""
    picture, undoing = Image.fromarray(pixels), {6: 8, 8: 6}.get(own, own)
    for orientation in (undoing, wanted):
        picture = picture.transpose(_TURNS[orientation]) if orientation in _TURNS else picture
    return np.asarray(picture)


@contextmanager
def quietly() -> Iterator[None]:
    """Without Pillow's warnings about flawed metadata."""
    with _warning_filters, warnings.catch_warnings(action="ignore"):
        yield


def opened(file: IO[bytes]) -> Image.Image:
    """A picture of which only the header has been read."""
    only = web_format(file)
    with quietly():
        if only == "JPEG":  # `Image.open` would refuse a phone's 200 megapixels.
            return JpegImagePlugin.jpeg_factory(file)
        return Image.open(file, formats=[only] if only else _FORMATS)


def _decoded(file: IO[bytes], side: int, orientation: int = 1) -> Array:
    with opened(file) as image:
        if orientation != 1:
            image.getexif()[_ORIENTATION] = orientation
        is_jpeg = image.format in ("JPEG", "MPO")
        most = MAX_JPEG_PIXELS if is_jpeg and not image.info.get("progressive") else MAX_PIXELS
        if image.width * image.height > most:
            raise too_many_pixels(most)
        with _large_pictures if image.width * image.height > LARGE_PIXELS else nullcontext():
            if image.info.get("progressive") and flaws.scan_count(file) > MAX_JPEG_SCANS:
                raise LimitError(f"the JPEG is over the limit of {MAX_JPEG_SCANS} scans")
            if is_jpeg:  # Other formats' drafts can be thumbnails.
                scale = min(1.0, side / max(image.size))
                image.draft(None, tuple(max(1, int(length * scale)) for length in image.size))  # type: ignore[arg-type]
            alpha = _cmyk_alpha(image, file)
            image.load()
            pixels = _to_pixels(image, side, file)
    return pixels if alpha is None else np.dstack([pixels, cv2.resize(alpha, pixels.shape[1::-1])])


def _cmyk_alpha(image: Image.Image, file: IO[bytes]) -> Array | None:
    """Pillow drops it. Where it is premultiplied, what it hides has no ink anyway."""
    if image.mode == "CMYK" and getattr(image, "tag_v2", {}).get(_EXTRA_SAMPLES) == (2,):
        import tifffile

        with suppress(Exception):  # It reads fewer compressions than Pillow does.
            file.seek(0)
            alpha = Image.fromarray(tifffile.imread(file, key=0)[..., 4])
            return np.asarray(_upright(alpha, image))
    return None


def _to_pixels(image: Image.Image, side: int, file: IO[bytes] | None = None) -> Array:
    """Convert a loaded image to RGB or RGBA, reduced by a whole factor towards `side`."""
    factor, picture = max(image.size) // side, image
    if image.mode.startswith(("I", "F")):
        picture, factor = Image.fromarray(_grey_levels(image, max(factor, 1))), 1
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    colours = coded_colours(image, file)
    transform = None if colours else _to_srgb(image.info.get("icc_profile"), image.mode)
    working = "CMYK" if transform and image.mode == "CMYK" else mode
    if picture.mode != working and (picture.mode != "L" or mode == "RGBA"):
        picture = picture.convert(working)
    picture = _upright(picture, image)
    picture = picture.reduce(factor) if factor > 1 else picture
    if transform is not None:
        shown = transform.apply(picture.convert(transform.input_mode))
        if mode == "RGBA":
            shown.putalpha(picture.getchannel("A"))
        picture = shown
    pixels = np.asarray(picture if picture.mode == mode else picture.convert(mode))
    return as_srgb(pixels, colours) if colours else pixels


def _upright(picture: Image.Image, original: Image.Image) -> Image.Image:
    turn = None
    with suppress(Exception), quietly():
        turn = _TURNS.get(original.getexif().get(_ORIENTATION, 1))
    return picture if turn is None else picture.transpose(turn)


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if there is no profile, or it is sRGB already, or it is broken."""
    with suppress(Exception):
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile or b""))
        space = {"RGB": "RGB", "CMYK": "CMYK", "GRAY": "L"}[source.profile.xcolor_space.strip()]
        is_srgb = str(source.profile.profile_description).startswith("sRGB")
        if not is_srgb and (space == "CMYK") == (mode == "CMYK"):
            return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), space, "RGB")
    return None


def _grey_levels(image: Image.Image, factor: int) -> Array:
    """Deep grey samples as 8 bits, reduced strip by strip, so that no full-size copy is made."""
    width, step = max(1, image.width // factor), 256 * factor
    strips = []
    for top in range(0, image.height, step):
        strip = image.crop((0, top, image.width, min(top + step, image.height)))
        values = np.nan_to_num(np.asarray(strip).astype(np.float32), copy=False, posinf=0, neginf=0)
        size = (width, max(1, strip.height // factor))
        strips.append(cv2.resize(values, size, interpolation=cv2.INTER_AREA))
    samples = np.vstack(strips)
    if getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == 0:  # WhiteIsZero.
        samples = (65535 if image.mode.startswith("I;16") else samples.max()) - samples
    return _to_eight_bits(samples)


def _to_eight_bits(values: Array) -> Array:
    # Scanners store 10, 12 or 16 bits in the same container, so scale by the brightest sample.
    values -= min(0.0, float(values.min()))
    return cv2.convertScaleAbs(values, alpha=255 / (float(values.max()) or 1.0))


def _as_image(array: Array) -> Image.Image:
    if array.dtype.kind not in "biuf":
        raise InputError(f"an array must hold numbers, not {array.dtype}")
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] > 4):
        raise InputError(f"an array must be height by width by 1 to 4 channels, not {array.shape}")
    if array.dtype == np.uint8:
        return Image.fromarray(array)
    values = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
    if values.max() > 256 or (values.ndim == 2 and array.dtype.kind == "f"):
        return Image.fromarray(_to_eight_bits(values))
    return Image.fromarray(np.uint8(np.clip(values * (255 if values.max() <= 1 else 1), 0, 255)))
