"""Reading camera RAW files, by their embedded preview."""

import io
import struct
from contextlib import suppress
from typing import IO, NamedTuple

from PIL import Image

from sketchspace.imaging.io.limits import MAX_PIXELS, too_many_pixels

RAW_SUFFIXES = frozenset(
    {".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf"}
    | {".rw2", ".rwl", ".pef", ".srw", ".3fr", ".iiq", ".erf", ".mef", ".mos", ".mrw", ".dcr"}
)
_MAGIC = (b"FUJIFILM", b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"\0MRM", b"II\x1a\0\0\0HEAP")
_TIFF_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_MAKE, _SUB_PICTURES, _PREVIEW, _DNG_VERSION = 271, 330, 513, 50706
_EXIF_ORIENTATIONS = {3: 3, 5: 8, 6: 6}


class Raw(NamedTuple):
    """`orientation` is as in EXIF, and `size` is the sensor's, before it is turned."""

    preview: bytes | Image.Image | None
    orientation: int
    size: tuple[int, int]


def _may_be_raw(file: IO[bytes]) -> bool:
    """Most kinds are TIFF files, whose first picture is a tiny one or cannot be shown."""
    start, tags = file.read(16), set()
    with suppress(KeyError, struct.error):
        order = _TIFF_ORDERS[start[:4]]
        file.seek(struct.unpack_from(f"{order}I", start, 4)[0])
        entries = file.read(12 * struct.unpack(f"{order}H", file.read(2))[0])
        tags = {tag for (tag,) in struct.iter_unpack(f"{order}H10x", entries)}
    file.seek(0)
    if _DNG_VERSION in tags or (_MAKE in tags and tags & {_SUB_PICTURES, _PREVIEW}):
        return True
    is_canon = start[4:11] == b"ftypcrx" or (bool(tags) and start[8:10] == b"CR")
    return is_canon or start.startswith(_MAGIC) or start[8:12] == b"IIII"


def read_raw(file: IO[bytes], *, develop: bool) -> Raw | None:
    """None if it is no RAW file. With `develop`, the sensor stands in for a missing preview."""
    if not _may_be_raw(file):
        return None
    import rawpy

    data = file.read()
    file.seek(0)
    with suppress(rawpy.LibRawError), rawpy.RawPy() as raw:
        raw.open_buffer(io.BytesIO(data))
        sizes, preview = raw.sizes, None
        with suppress(rawpy.LibRawError):
            thumb = raw.extract_thumb().data
            preview = thumb if isinstance(thumb, bytes) else Image.fromarray(thumb)
        if preview is None and develop:
            if sizes.width * sizes.height > MAX_PIXELS:
                raise too_many_pixels()
            raw.unpack()
            pixels = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
            preview = Image.fromarray(pixels)
        return Raw(preview, _EXIF_ORIENTATIONS.get(sizes.flip, 1), (sizes.width, sizes.height))
    return None
