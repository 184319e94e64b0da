"""Repairing PNG and JPEG files that viewers show although a strict decoder refuses them."""

import struct
import zlib
from typing import IO

_PNG, _JPEG, _END = b"\x89PNG\r\n\x1a\n", b"\xff\xd8", b"\xff\xd9"
_PNG_PIXELS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"}
# JFIF and Adobe's segment say which colour space the pixels are in.
_JPEG_METADATA = {*range(0xE1, 0xEE), 0xEF, 0xFE}


def repaired(data: bytes) -> list[bytes]:
    """Versions without the metadata. The pixels are all there if they decode alike.

    A JPEG's two versions end in different filler, which only shows if it stands in for pixels.
    """
    if data.startswith(_PNG):
        return [_bare_png(data)]
    if data.startswith(_JPEG):
        bare = _bare_jpeg(data).removesuffix(b"\xff")
        return [bare + filler * 512 + _END for filler in (b"\x00", b"\x5a\xe7")]
    return []


def scan_count(file: IO[bytes]) -> int:
    """About how often a progressive JPEG's decoder goes over the whole picture."""
    file.seek(0)
    data = file.read()
    return sum(data.count(b"\xff\xda\x00" + bytes([6 + 2 * n, n])) for n in range(1, 5))


def _bare_png(data: bytes) -> bytes:
    kept, position = [_PNG], len(_PNG)
    while position + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, position)
        chunk = data[position : position + size + 12]
        is_sound = zlib.crc32(chunk[4:-4]).to_bytes(4) == chunk[-4:]
        if kind in _PNG_PIXELS or (kind == b"eXIf" and is_sound):
            kept.append(chunk)
        position += size + 12
    return b"".join(kept)


def _bare_jpeg(data: bytes) -> bytes:
    kept, position = [_JPEG], len(_JPEG)
    while position + 4 <= len(data) and data[position] == 0xFF and data[position + 1] != 0xDA:
        end = position + 2 + int.from_bytes(data[position + 2 : position + 4])
        segment = data[position:end]
        if segment[1] not in _JPEG_METADATA:
            kept.append(segment)
        elif segment[4:10] == b"Exif\0\0":
            kept.append(_orientation_alone(segment[10:]))
        position = end
    return b"".join([*kept, data[position:]])


def _orientation_alone(tiff: bytes) -> bytes:
    """An EXIF segment with nothing but the orientation entry of a flawed one."""
    order = "<" if tiff.startswith(b"II") else ">"
    start = tiff.find(struct.pack(f"{order}HHI", 274, 3, 1))
    if start < 0:
        return b""
    body = b"Exif\0\0" + tiff[:4] + struct.pack(f"{order}IH", 8, 1) + tiff[start : start + 12]
    return b"\xff\xe1" + (len(body) + 6).to_bytes(2) + body + bytes(4)
