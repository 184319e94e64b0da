"""Contact sheets: rows of pictures, with captions."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.imaging.boxes import WHOLE, Box
from sketchspace.imaging.display.lettering import LINE_HEIGHT, wrapped, write
from sketchspace.imaging.display.thumbnails import photo_thumbnail
from sketchspace.imaging.raster import resize

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_GAP = 12


class Tile(NamedTuple):
    """It shows the first of its `pictures` that can be read."""

    pictures: Sequence[Array | Path | bytes]
    captions: Sequence[str]
    boxes: tuple[Box, ...] = ()


def contact_sheet(rows: Sequence[Sequence[Tile]], side: int, suffix: str) -> bytes:
    """The sheet as a file's content. `side` is a tile's, and `suffix` is one of `FORMATS`."""
    lines = [max(len(_lines(tile, side)) for tile in row) for row in rows]
    heights = [side + LINE_HEIGHT * count + _GAP for count in lines]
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
        write(draw, left, top + side + LINE_HEIGHT * (number + 1), line)
    if (picture := _picture(tile, side)) is None:
        return
    for box in set(tile.boxes) - {WHOLE}:
        x, y, width, height = (v * picture.size[n % 2] for n, v in enumerate(box))
        corners = (x, y, x + max(width - 1, 0), y + max(height - 1, 0))
        for colour, thickness in (("white", 3), ("#2f5fd0", 2)):
            ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=thickness)
    sheet.paste(picture, (left + (side - picture.width) // 2, top + (side - picture.height) // 2))
