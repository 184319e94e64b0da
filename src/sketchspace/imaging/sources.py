"""The one way in: paths, bytes, images, arrays and strokes to normalised pictures."""

import codecs
import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from PIL import Image, ImageOps

from sketchspace.common.types import Array, PathLike
from sketchspace.errors import InputError
from sketchspace.imaging.limits import MAX_VECTOR_BYTES, check_file
from sketchspace.imaging.photo import Photo, normalise_photo
from sketchspace.imaging.raster import decode, to_pixels
from sketchspace.imaging.sketch import normalise_sketch
from sketchspace.imaging.strokes import draw_strokes, parse_strokes, read_drawings

PictureSource: TypeAlias = PathLike | bytes | Image.Image | Array
Drawing: TypeAlias = Array | list[Array]
"""Pixels, or strokes in the order in which they were drawn."""


class Loaded(NamedTuple):
    """One of a file's drawings, already read, and the file's name."""

    name: str
    drawing: Drawing


SketchSource: TypeAlias = PictureSource | Loaded | Sequence[Any]

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".gif", ".bmp"}
    | {".avif", ".heic", ".heif", ".hif"}
)
SKETCH_SUFFIXES = PHOTO_SUFFIXES | {".svg", ".ndjson"}

_PHOTO_SIDE = 480
# Large, because a hairline or a small drawing in a corner must survive until it is cropped.
_SKETCH_SIDE = 2048


class UnreachableError(InputError):
    """The system would not hand a file over, which says nothing about its content."""


def load_photo(source: PictureSource) -> Photo:
    """Read a photo and find its object."""
    return normalise_photo(photo_pixels(source))


def photo_pixels(source: PictureSource, side: int = _PHOTO_SIDE) -> Array:
    """Read a whole photo as RGB or RGBA pixels."""
    if isinstance(source, Image.Image | np.ndarray):
        return _in_memory(source, side)
    with _opened(source) as file:
        return decode(file, side)


def load_sketch(source: SketchSource) -> Array:
    """Read a source that holds one drawing."""
    return lines_of(only_drawing(source))


def load_sketches(source: SketchSource) -> Iterator[Array]:
    """Yield each drawing in a source; only ndjson holds more than one."""
    return map(lines_of, drawings(source))


def lines_of(drawing: Drawing) -> Array:
    """Normalise one drawing."""
    return normalise_sketch(pixels_of(drawing))


def pixels_of(drawing: Drawing) -> Array:
    """One drawing as RGB or RGBA pixels."""
    return draw_strokes(drawing) if isinstance(drawing, list) else drawing


def only_drawing(source: SketchSource) -> Drawing:
    """The drawing in a source that must hold just one."""
    found = list(islice(drawings(source), 2))
    if len(found) > 1:
        raise InputError("the file holds several drawings, where one is needed")
    return found[0]


def drawings(source: SketchSource) -> Iterator[Drawing]:
    """Yield each drawing in a source, as it is stored."""
    if isinstance(source, Loaded):
        yield source.drawing
    elif isinstance(source, Image.Image | np.ndarray):
        yield _in_memory(source, _SKETCH_SIDE)
    elif isinstance(source, str | os.PathLike | bytes):
        with _opened(source) as file:
            yield from _sketch_file(file)
    else:
        yield parse_strokes(source)


def drawing_digest(drawing: Drawing) -> bytes:
    """What identifies a drawing, whichever lossless format holds it."""
    digest = hashlib.sha256()
    for part in drawing if isinstance(drawing, list) else [drawing]:
        digest.update(repr(part.shape).encode() + part.tobytes())
    return digest.digest()[:16]


def file_bytes(path: PathLike) -> bytes:
    """A file's content, within the size limit."""
    with _opened(path) as file:
        return file.read()


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name into any complaint about its content."""
    try:
        yield
    except InputError as error:
        name = source.name if isinstance(source, Loaded) else "the picture"
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
        raise type(error)(f"Cannot use {name}: {error}.") from None


def _sketch_file(file: IO[bytes]) -> Iterator[Drawing]:
    # The content decides the format, since extensions are often wrong and uploads have none.
    start = file.read(256).removeprefix(codecs.BOM_UTF8).lstrip()[:1]
    file.seek(0)
    if start == b"<":
        from sketchspace.imaging.svg import render_svg

        yield render_svg(file.read(MAX_VECTOR_BYTES + 1))
    elif start in (b"{", b"["):
        lines = iter(lambda: file.readline(MAX_VECTOR_BYTES + 1), b"")
        yield from read_drawings(lines)
    else:
        yield decode(file, _SKETCH_SIDE)


@contextmanager
def _opened(source: PathLike | bytes) -> Iterator[IO[bytes]]:
    if isinstance(source, bytes):
        yield io.BytesIO(source)
        return
    try:
        check_file(Path(source))
        with Path(source).open("rb") as file:
            yield file
    except OSError as error:
        raise UnreachableError((error.strerror or str(error)).lower()) from None


def _in_memory(picture: Image.Image | Array, side: int) -> Array:
    if isinstance(picture, np.ndarray):
        if picture.dtype.kind == "f" and picture.ndim == 3:
            unit = picture.max(initial=0) <= 1
            picture = np.clip(picture * (255 if unit else 1), 0, 255).astype(np.uint8)
        try:
            picture = Image.fromarray(picture)
        except (TypeError, IndexError):
            raise InputError("an array must be height by width, with 1, 3 or 4 channels") from None
    if 0 in picture.size:
        raise InputError("the picture has no pixels")
    return to_pixels(ImageOps.exif_transpose(picture), side)
