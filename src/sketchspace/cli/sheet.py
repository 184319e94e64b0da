"""The contact sheet: each sketch, followed by the photos found for it."""

import io
from contextlib import suppress
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from sketchspace.cli.output import note
from sketchspace.common.files import write_atomically
from sketchspace.common.types import Array
from sketchspace.errors import InputError
from sketchspace.imaging.sources import SketchSource
from sketchspace.imaging.thumbnails import photo_thumbnail, sketch_thumbnail
from sketchspace.index import Hit, Index

_TILE, _GAP, _CAPTION = 160, 12, 36
_MOST_ROWS, _MOST_COLUMNS = 100, 20
_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


class ContactSheet:
    """Gathers searches, and does nothing if it has no `path`."""

    def __init__(self, path: Path | None, index: Index) -> None:
        if path is not None and path.suffix.lower() not in _FORMATS:
            raise InputError(f"A contact sheet's name must end in .png or .jpg, unlike {path}.")
        self._path, self._index, self._root = path, index, index.root
        self._rows: list[tuple[Array, list[Hit]]] = []

    def add(self, sketch: SketchSource, hits: list[Hit]) -> None:
        if self._path is not None and len(self._rows) < _MOST_ROWS:
            self._rows.append((self._index.lines(sketch), hits[:_MOST_COLUMNS]))

    def save(self) -> None:
        if self._path is None or not self._rows:
            return
        columns = 1 + max(len(hits) for _, hits in self._rows)
        size = (_GAP + columns * (_TILE + _GAP), _GAP + len(self._rows) * (_TILE + _CAPTION + _GAP))
        sheet = Image.new("RGB", size, "#eef0f3")
        for row, (lines, hits) in enumerate(self._rows):
            _place(sheet, row, 0, sketch_thumbnail(lines, _TILE), "Sketch")
            for rank, hit in enumerate(hits, start=1):
                picture = None
                with suppress(InputError):  # The photo may have gone since it was indexed.
                    picture = photo_thumbnail(self._root / hit.path, _TILE)
                name = hit.path.encode("ascii", "replace").decode()[-24:]
                _place(sheet, row, rank, picture, f"{rank}.  {hit.score:.3f}\n{name}")
        data = io.BytesIO()
        sheet.save(data, _FORMATS[self._path.suffix.lower()])
        write_atomically(self._path, data.getvalue())
        note(f"Wrote {self._path}")


def _place(sheet: Image.Image, row: int, column: int, picture: Array | None, caption: str) -> None:
    left, top = _GAP + column * (_TILE + _GAP), _GAP + row * (_TILE + _CAPTION + _GAP)
    draw = ImageDraw.Draw(sheet)
    draw.rectangle((left, top, left + _TILE - 1, top + _TILE - 1), "white")
    if picture is not None:
        tile = Image.fromarray(picture)
        sheet.paste(tile, (left + (_TILE - tile.width) // 2, top + (_TILE - tile.height) // 2))
    draw.multiline_text((left, top + _TILE + 3), caption, "#222", ImageFont.load_default(12))
