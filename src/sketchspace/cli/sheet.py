"""The contact sheet: each sketch, followed by the photos found for it."""

import io
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

from sketchspace.cli.lettering import LINE_HEIGHT, wrapped, write
from sketchspace.cli.output import note, printable
from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.imaging.boxes import WHOLE, Box
from sketchspace.imaging.raster import resize
from sketchspace.imaging.sources import SketchSource
from sketchspace.imaging.thumbnails import photo_thumbnail, sketch_thumbnail
from sketchspace.index import Hit, Index

_TILE, _GAP = 160, 12
_MOST_ROWS, _MOST_COLUMNS = 100, 20
_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


class _Tile(NamedTuple):
    picture: Array | Path | None
    lines: list[str]
    box: Box = WHOLE


class ContactSheet:
    """Gathers searches, and does nothing if it has no `path`."""

    def __init__(self, path: Path | None, index: Index) -> None:
        if path is not None and path.suffix.lower() not in _FORMATS:
            raise InputError(f"A contact sheet's name must end in .png or .jpg, unlike {path}.")
        self._path, self._index, self._root = path, index, index.root
        self._rows: list[list[_Tile]] = []

    def add(
        self,
        sketch: SketchSource | None,
        photo: Path | None,
        asked: str,
        hits: list[Hit],
        offset: int,
    ) -> None:
        if self._path is None or len(self._rows) == _MOST_ROWS:
            return
        query = photo if sketch is None else sketch_thumbnail(self._index.lines(sketch), _TILE)
        row = [_Tile(query, _caption("Query" if sketch is None else "Sketch", asked))]
        for rank, hit in enumerate(hits[:_MOST_COLUMNS], start=offset + 1):
            name = hit.product["title"] if hit.product else hit.path
            caption = _caption(f"{rank}.  {hit.score:.3f}", name)
            row.append(_Tile(self._root / hit.path, caption, hit.box))
        self._rows.append(row)

    def save(self) -> None:
        if self._path is None or not self._rows:
            return
        lines = [max(len(tile.lines) for tile in row) for row in self._rows]
        heights = [_TILE + LINE_HEIGHT * count + _GAP for count in lines]
        width = _GAP + max(map(len, self._rows)) * (_TILE + _GAP)
        sheet = Image.new("RGB", (width, _GAP + sum(heights)), "#eef0f3")
        for number, row in enumerate(self._rows):
            for column, tile in enumerate(row):
                _place(sheet, _GAP + column * (_TILE + _GAP), _GAP + sum(heights[:number]), tile)
        data = io.BytesIO()
        sheet.save(data, _FORMATS[self._path.suffix.lower()])
        write_atomically(self._path, data.getvalue())
        note(f"Wrote {self._path}")


def _caption(first: str, rest: str) -> list[str]:
    return [first, *wrapped(printable(rest[-400:]), _TILE)]


def _place(sheet: Image.Image, left: int, top: int, tile: _Tile) -> None:
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((left, top, left + _TILE - 1, top + _TILE - 1), "white")
    for number, line in enumerate(tile.lines):
        write(draw, left, top + _TILE + LINE_HEIGHT * (number + 1), line)
    if (pixels := tile.picture) is None:
        return
    with suppress(InputError):  # The photo may have gone since it was indexed.
        pixels = photo_thumbnail(pixels, _TILE) if isinstance(pixels, Path) else pixels
        picture = Image.fromarray(resize(pixels, _TILE))
        if tile.box != WHOLE:
            x, y, width, height = (v * picture.size[n % 2] for n, v in enumerate(tile.box))
            corners = (x, y, x + max(width - 1, 0), y + max(height - 1, 0))
            for colour, thickness in (("white", 3), ("#2f5fd0", 2)):
                ImageDraw.Draw(picture).rectangle(corners, outline=colour, width=thickness)
        sheet.paste(
            picture, (left + (_TILE - picture.width) // 2, top + (_TILE - picture.height) // 2)
        )
