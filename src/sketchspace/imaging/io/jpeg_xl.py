"""JPEG XL as a format of Pillow's. libjxl decodes it, through imagecodecs.

That gives nothing but pixels, so the header is read here (ISO/IEC 18181-1, annex D): the size must
be known before decoding, and the colours afterwards.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image, ImageFile

from sketchspace.imaging.io.colours import LINEAR, srgb_levels
from sketchspace.imaging.io.limits import MAX_SIDECAR_BYTES

_CODESTREAM, _CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
_RATIOS = (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)
_ORIENTATION, _HEADER_BYTES, _MOST_BOXES = 274, 4096, 4096
_SRGB = {"color_primaries": 1, "transfer_characteristics": 13}


class JpegXl(ImageFile.ImageFile):
    format = "JXL"

    def _open(self) -> None:
        assert self.fp is not None
        self._data, exif = self.fp.read(), Image.Exif()
        boxes = dict(reversed(list(_boxes(self._data))))
        stream = boxes.get(b"jxlc") or boxes.get(b"jxlp", b"")[4:] or self._data
        header = _Header(bytes(stream[2:_HEADER_BYTES]))
        self._size, self._mode, self._is_decoded = header.size, "RGB", False
        with suppress(Exception):
            offset = 4 + int.from_bytes(boxes[b"Exif"][:4])
            exif.load(bytes(boxes[b"Exif"][offset:]))
        exif[_ORIENTATION] = header.orientation  # The codestream's counts, and no box's.
        self.info |= {"exif": exif.tobytes(), "xmp": bytes(boxes.get(b"xml ", b""))}
        self.info["nclx_profile"] = header.colours

    def load(self) -> Any:
        if not self._is_decoded:
            import imagecodecs

            values = imagecodecs.jpegxl_decode(self._data, 0, keeporientation=True)
            values = values.reshape(self.height, self.width, -1)[..., :4]
            if values.dtype != np.uint8:
                values = self._in_eight_bits(values)
            picture = Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)
            self.im, self._mode, self._is_decoded = picture.im, picture.mode, True
        return Image.Image.load(self)

    def _in_eight_bits(self, values: Any) -> Any:
        """Eight bits of linear light would lose the shadows."""
        white = 2 ** self.info["nclx_profile"]["bits"] - 1 if values.dtype.kind == "u" else 1
        colours, levels = 3 if values.shape[2] > 2 else 1, np.empty(values.shape, np.uint8)
        is_linear = self.info["nclx_profile"]["transfer_characteristics"] == LINEAR
        for row, out in zip(values, levels, strict=True):
            shares = np.clip(np.nan_to_num(row.astype(np.float32)) / white, 0, 1)
            out[:] = np.rint(255 * shares)
            if is_linear:
                out[:, :colours] = srgb_levels(shares[:, :colours])
        if is_linear:
            self.info["nclx_profile"]["transfer_characteristics"] = _SRGB[
                "transfer_characteristics"
            ]
        return levels


def register() -> None:
    Image.register_open("JXL", JpegXl, lambda start: start.startswith((_CODESTREAM, _CONTAINER)))


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes | memoryview]]:
    """A container's, by kind. Metadata that is compressed comes unpacked."""
    rest = memoryview(data if data.startswith(_CONTAINER) else b"")
    for _ in range(_MOST_BOXES):
        size, kind, start = int.from_bytes(rest[:4]) or len(rest), bytes(rest[4:8]), 8
        if size == 1:
            size, start = int.from_bytes(rest[8:16]), 16
        if size < start:
            return
        body, rest = rest[start:size], rest[size:]
        if kind != b"brob":
            yield kind, body
        elif bytes(body[:4]) in (b"Exif", b"xml "):
            import imagecodecs

            with suppress(RuntimeError):
                yield (
                    bytes(body[:4]),
                    bytes(imagecodecs.brotli_decode(bytes(body[4:]), out=MAX_SIDECAR_BYTES)),
                )


class _Header:
    """The stored `size`, the `orientation`, and the `colours` that the decoder gives."""

    def __init__(self, data: bytes) -> None:
        self._bits = int.from_bytes(data, "little")
        self.size, self.orientation, self.colours = self._size(), 1, _SRGB | {"bits": 8}
        if self._take(1):  # All the rest is as usual.
            return
        if self._take(1):
            self.orientation = self._take(3) + 1
            if self._take(1):
                self._size()
            if self._take(1):
                self._skip_preview()
            if self._take(1):
                self._skip_animation()
        self.colours["bits"] = self._depth()
        self._take(1)
        for _ in range(self._number((0, 0), (1, 0), (2, 4), (1, 12))):
            self._skip_channel()
        self._read_colours()

    def _read_colours(self) -> None:
        is_lossy = self._take(1)
        if self._take(1):
            return
        has_profile, space = self._take(1), self._choice()
        if has_profile:  # libjxl has no means of going back to it from its own space.
            self.colours |= {"transfer_characteristics": LINEAR} if is_lossy else {}
        elif space in (0, 1):  # RGB or grey.
            self._skip_points(self._choice() == 2)
            self.colours["color_primaries"] = primaries = self._choice() if space == 0 else 1
            self._skip_points(3 * (primaries == 2))
            if not self._take(1):
                self.colours["transfer_characteristics"] = self._choice()

    def _size(self) -> tuple[int, int]:
        def side() -> int:
            if is_small:
                return 8 * (self._take(5) + 1)
            return self._number((1, 9), (1, 13), (1, 18), (1, 30))

        is_small = self._take(1)
        height, ratio = side(), self._take(3)
        wide, high = _RATIOS[ratio - 1]
        return height * wide // high if ratio else side(), height

    def _depth(self) -> int:
        if not self._take(1):
            return self._number((8, 0), (10, 0), (12, 0), (1, 6))
        bits = self._number((32, 0), (16, 0), (24, 0), (1, 6))
        self._take(4)
        return bits

    def _skip_preview(self) -> None:
        eighths = (16, 0), (32, 0), (1, 5), (33, 9)
        side = eighths if self._take(1) else ((1, 6), (65, 8), (321, 10), (1345, 12))
        self._number(*side)
        if not self._take(3):
            self._number(*side)

    def _skip_animation(self) -> None:
        self._number((100, 0), (1000, 0), (1, 10), (1, 30))
        self._number((1, 0), (1001, 0), (1, 8), (1, 10))
        self._number((0, 0), (0, 3), (0, 16), (0, 32))
        self._take(1)

    def _skip_channel(self) -> None:
        if self._take(1):
            return
        kind, _ = self._choice(), self._depth()
        self._number((0, 0), (3, 0), (4, 0), (1, 3))
        self._take(8 * self._number((0, 0), (0, 4), (16, 5), (48, 10)))
        self._take({0: 1, 2: 64}.get(kind, 0))  # Of alpha, and of a spot colour.
        if kind == 5:
            self._number((1, 0), (0, 2), (3, 4), (19, 8))

    def _skip_points(self, count: int) -> None:
        for _ in range(2 * count):
            self._number((0, 19), (0, 19), (0, 20), (0, 21))

    def _choice(self) -> int:
        return self._number((0, 0), (1, 0), (2, 4), (18, 6))

    def _number(self, *ranges: tuple[int, int]) -> int:
        """Two bits choose the least value, and how many bits are added to it."""
        least, count = ranges[self._take(2)]
        return least + self._take(count)

    def _take(self, count: int) -> int:
        self._bits, taken = divmod(self._bits, 1 << count)
        return taken
