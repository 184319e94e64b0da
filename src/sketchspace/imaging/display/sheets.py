"""Contact sheets: rows of pictures, with captions in any script."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from sketchspace.common.names import composed
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.imaging.boxes import WHOLE, Box
from sketchspace.imaging.display.thumbnails import photo_thumbnail
from sketchspace.imaging.raster import resize

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_GAP, _LINE_HEIGHT, _FONT_SIZE = 12, 15, 11


class Tile(NamedTuple):
    """It shows the first of its `pictures` that can be read."""

    pictures: Sequence[Array | Path | bytes]
    captions: Sequence[str]
    boxes: tuple[Box, ...] = ()


def contact_sheet(rows: Sequence[Sequence[Tile]], side: int, suffix: str) -> bytes:
    """The sheet as a file's content. `side` is a tile's, and `suffix` is one of `FORMATS`."""
    lines = [max(len(_lines(tile, side)) for tile in row) for row in rows]
    heights = [side + _LINE_HEIGHT * count + _GAP for count in lines]
    width = _GAP + max(map(len, rows)) * (side + _GAP)
    sheet = Image.new("RGB", (width, _GAP + sum(heights)), "#eef0f3")
    for number, row in enumerate(rows):
        for column, tile in enumerate(row):
            _place(sheet, _GAP + column * (side + _GAP), _GAP + sum(heights[:number]), tile, side)
    data = io.BytesIO()
    sheet.save(data, FORMATS[suffix.lower()])
    return data.getvalue()


def _lines(tile: Tile, side: int) -> list[str]:
    return [line for caption in tile.captions for line in wrapped(caption, side)]


def _picture(tile: Tile, side: int) -> Image.Image | None:
    for source in tile.pictures:
        with suppress(InputError):  # The photo may have gone since it was indexed.
            pixels = photo_thumbnail(source, side) if isinstance(source, Path | bytes) else source
            return Image.fromarray(resize(pixels, side))
    return None


def _place(sheet: Image.Image, left: int, top: int, tile: Tile, side: int) -> None:
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((left, top, left + side - 1, top + side - 1), "white")
    for number, line in enumerate(_lines(tile, side)):
        start, baseline = float(left), top + side + _LINE_HEIGHT * (number + 1)
        for font, run in _runs(line):
            draw.text((start, baseline), run, "#222", font, anchor="ls")
            start += font.getlength(run)
    if (picture := _picture(tile, side)) is None:
        return
    for box in set(tile.boxes) - {WHOLE}:
        x, y, width, height = (v * picture.size[n % 2] for n, v in enumerate(box))
        corners = (x, y, x + max(width - 1, 0), y + max(height - 1, 0))
        for colour, thickness in (("white", 3), ("#2f5fd0", 2)):
            ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=thickness)
    sheet.paste(picture, (left + (side - picture.width) // 2, top + (side - picture.height) // 2))


def wrapped(text: str, width: int) -> list[str]:
    """Lines no wider than `width`. A character that no font has is written as its number."""
    lines, used = [], float(width)
    for character in composed(text):
        shown = character if _font_of(character) else f"\\u{ord(character):04x}"
        length = sum(font.getlength(run) for font, run in _runs(shown))
        if used + length > width:
            lines.append("")
            used = 0
        lines[-1] += shown
        used += length
    return lines


def _runs(text: str) -> Iterator[tuple[ImageFont.FreeTypeFont, str]]:
    return ((_font(file), "".join(run)) for file, run in groupby(text, _font_of) if file)


@cache
def _font_of(character: str) -> str | None:
    """Pillow's own font lacks even é, so matplotlib supplies one and finds the system's."""
    from matplotlib import get_data_path

    bundled = str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    if character.isascii() or ord(character) in _characters(bundled):
        return bundled
    return next((file for file in _system_fonts() if ord(character) in _characters(file)), None)


@cache
def _system_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts

    return sorted(file for file in findSystemFonts() if "lastresort" not in file.lower())


@cache
def _characters(file: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    with suppress(OSError, RuntimeError):  # A broken font, or one of bitmaps at another size.
        _font(file)
        return frozenset(FT2Font(file).get_charmap())
    return frozenset()


@cache
def _font(file: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, _FONT_SIZE)
