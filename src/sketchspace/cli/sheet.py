"""The contact sheet of `search`: each sketch, followed by the photos found for it."""

from contextlib import suppress
from pathlib import Path

from sketchspace.cli.output import note, printable
from sketchspace.common.outputs import Outputs
from sketchspace.errors import InputError, NotFoundError
from sketchspace.imaging.display.sheets import FORMATS, Tile, contact_sheet
from sketchspace.imaging.display.thumbnails import sketch_thumbnail
from sketchspace.imaging.sources import SketchSource
from sketchspace.index import Hits, Index

_TILE = 160
_MOST_ROWS, _MOST_COLUMNS = 100, 20


class ContactSheet:
    """Gathers searches, and does nothing if it has no `path`."""

    def __init__(self, path: Path | None, index: Index, force: bool = False) -> None:
        if path is not None and path.suffix.lower() not in FORMATS:
            raise InputError(f"A contact sheet's name must end in .png or .jpg, unlike {path}.")
        self._path, self._index, self._root = path, index, index.root
        self._rows: list[list[Tile]] = []
        self._outputs = Outputs(force, is_indexed=self._is_indexed)
        if path is not None:
            self._outputs.check(path)

    def add(
        self, sketch: SketchSource | None, photo: Path | None, asked: str, hits: Hits, offset: int
    ) -> None:
        if self._path is None or len(self._rows) == _MOST_ROWS:
            return
        query = photo if sketch is None else sketch_thumbnail(self._index.lines(sketch), _TILE)
        title = "Query" if sketch is None else "Sketch"
        row = [Tile([] if query is None else [query], _captions(title, asked))]
        for rank, hit in enumerate(hits[:_MOST_COLUMNS], start=offset + 1):
            name = hit.product["title"] if hit.product else hit.path
            pictures: list[Path | bytes] = [self._root / hit.path]
            with suppress(InputError):
                pictures += [self._index.thumbnail(hit.id)] if hit.offline else []
            captions = _captions(f"{rank}.  {hit.score:.3f}", name)
            row.append(Tile(pictures, captions, hit.boxes or (hit.box,)))
        self._rows.append(row)

    def save(self) -> None:
        if self._path is not None and self._rows:
            self._outputs.write(self._path, contact_sheet(self._rows, _TILE, self._path.suffix))
            note(f"Wrote {self._path}")

    def _is_indexed(self, photo: str) -> bool:
        with suppress(NotFoundError):
            return bool(self._index.path_of(photo))
        return False


def _captions(first: str, rest: str) -> list[str]:
    return [first, printable(rest[-400:])]
