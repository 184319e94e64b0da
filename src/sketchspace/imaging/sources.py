"""Loading photos and sketches from paths, bytes, Pillow images, arrays and strokes."""

import codecs
import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from sketchspace.common.types import Array, PathLike
from sketchspace.errors import ArgumentError, InputError, UnreachableError
from sketchspace.imaging.io.decoding import decode, from_memory, reoriented
from sketchspace.imaging.io.limits import MAX_PDF_BYTES, MAX_VECTOR_BYTES, check_file
from sketchspace.imaging.io.raw import RAW_SUFFIXES
from sketchspace.imaging.io.vector import render
from sketchspace.imaging.photo.backdrop import Photo, normalise_photo
from sketchspace.imaging.sketch.lines import normalise_sketch
from sketchspace.imaging.sketch.strokes import draw_strokes, parse_strokes, read_drawings


class Reoriented(bytes):
    """A file's content, whose `own` orientation a sidecar has overruled with the `wanted` one."""

    own: int
    wanted: int

    @classmethod
    def of(cls, data: bytes, own: int, wanted: int) -> "Reoriented":
        content = cls(data)
        content.own, content.wanted = own, wanted
        return content


@dataclass
class PhotoFile:
    """A file's content. It keeps the `pixels` of its first decoding, to spare others a second."""

    data: bytes
    pixels: Array | None = None


PictureSource: TypeAlias = PathLike | bytes | Image.Image | Array | PhotoFile
Drawing: TypeAlias = Array | list[Array]
"""Pixels, or strokes in the order in which they were drawn."""


class Loaded(NamedTuple):
    """One of a file's drawings, already read, and the file's name."""

    name: str
    drawing: Drawing


SketchSource: TypeAlias = PictureSource | Loaded | Sequence[Any]

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".gif", ".bmp"}
    | {".avif", ".heic", ".heif", ".hif", ".jxl", ".svg", ".psd"}
    | RAW_SUFFIXES
)
SKETCH_SUFFIXES = PHOTO_SUFFIXES | {".ndjson", ".pdf"}

_PHOTO_SIDE = 480
# Large, because a hairline or a small drawing in a corner must survive until it is cropped.
_SKETCH_SIDE = 2048
_VECTOR_SIDE = 1600
_DOT_TAPS, _DOT_POINTS, _DOT_SHARE, _DOT_PIXELS, _DOT_CONTRAST = 3, 12, 0.01, 10, 40


def load_photo(source: PictureSource) -> Photo:
    """Read a photo and find its object."""
    return normalise_photo(photo_pixels(source))


def photo_pixels(source: PictureSource, side: int = _PHOTO_SIDE) -> Array:
    """Read a whole photo as RGB or RGBA pixels."""
    if isinstance(source, Image.Image | np.ndarray):
        return from_memory(source, side)
    if isinstance(source, PhotoFile):
        pixels = photo_pixels(source.data, side)
        source.pixels = pixels if source.pixels is None else source.pixels
        return pixels
    with _opened(source) as file:
        pixels = _picture(file, side, is_photo=True)
    return (
        reoriented(pixels, source.own, source.wanted) if isinstance(source, Reoriented) else pixels
    )


def load_sketch(source: SketchSource) -> Array:
    """Read a source that holds one drawing."""
    return lines_of(only_drawing(source))


def lines_of(drawing: Drawing) -> Array:
    """Normalise one drawing."""
    return normalise_sketch(pixels_of(drawing), on_paper=not isinstance(drawing, list))


def require_a_shape(drawing: Drawing) -> None:
    """Refuse a blank, and a dot: enlarged to fill the frame, it is a shape that nobody drew."""
    lines_of(drawing)
    if isinstance(drawing, list):
        points = np.concatenate(drawing)
        are_taps = len(drawing) < _DOT_TAPS and not any(np.ptp(s, axis=0).any() for s in drawing)
        is_tiny = np.ptp(points, axis=0).max() < _DOT_SHARE * np.abs(points).min()
        is_dot = are_taps or (is_tiny and len(points) < _DOT_POINTS)
    else:
        grey = drawing[..., :3].min(axis=2)
        marked = np.argwhere(np.abs(grey.astype(np.int16) - int(grey[0, 0])) > _DOT_CONTRAST)
        is_dot = len(marked) > 0 and np.ptp(marked, axis=0).max() < _DOT_PIXELS
    if is_dot:
        raise InputError("the sketch is only a dot")


def pixels_of(drawing: Drawing) -> Array:
    """One drawing as RGB or RGBA pixels."""
    return draw_strokes(drawing) if isinstance(drawing, list) else drawing


def only_drawing(source: SketchSource) -> Drawing:
    """The drawing in a source that must hold just one."""
    found = list(islice(drawings(source), 2))
    if not found:
        raise InputError("the file holds no drawing")
    if len(found) > 1:
        raise InputError("the file holds several drawings, where one is needed")
    return found[0]


def drawings(source: SketchSource) -> Iterator[Drawing]:
    """Yield each drawing in a source, as it is stored."""
    if isinstance(source, Loaded):
        yield source.drawing
    elif isinstance(source, Image.Image | np.ndarray):
        yield from_memory(source, _SKETCH_SIDE)
    elif isinstance(source, list | tuple):
        yield parse_strokes(source)
    else:
        with _opened(source) as file:
            if _kind(file) == "strokes":
                yield from read_drawings(iter(lambda: file.readline(MAX_VECTOR_BYTES + 1), b""))
            else:
                yield _picture(file, _SKETCH_SIDE, is_photo=False)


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


def kind_of(start: bytes) -> str:
    """SVG, PDF, strokes or raster. The content decides, since extensions are often wrong."""
    text = start[:256].removeprefix(codecs.BOM_UTF8).lstrip()
    if text.startswith((b"<", b"\xff\xfe<\0", b"\xfe\xff\0<")):
        return "SVG"
    return "PDF" if text[:5] == b"%PDF-" else "strokes" if text[:1] in (b"{", b"[") else "raster"


def _kind(file: IO[bytes]) -> str:
    kind = kind_of(file.read(256))
    file.seek(0)
    return kind


def _picture(file: IO[bytes], side: int, is_photo: bool) -> Array:
    if (kind := _kind(file)) not in ("SVG", "PDF"):
        return decode(file, side)
    data = file.read(MAX_PDF_BYTES + 1)
    return render(kind, data, min(side, _VECTOR_SIDE), embedded=is_photo)


@contextmanager
def _opened(source: object) -> Iterator[IO[bytes]]:
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
        return
    if not isinstance(source, str | os.PathLike):
        kind = type(source).__name__
        raise ArgumentError(f"it must be a path, bytes, an image or an array, not {kind}")
    if "\0" in os.fsdecode(source):
        raise InputError("a path cannot hold a NUL character")
    try:
        check_file(Path(source))
        with Path(source).open("rb") as file:
            yield file
    except OSError as error:
        raise UnreachableError((error.strerror or str(error)).lower()) from None
