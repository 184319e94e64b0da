"""`Boards`: named, ordered collections of an index's photos."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchspace.common.arguments import as_count, as_path, as_text, as_texts
from sketchspace.common.names import composed, spellings
from sketchspace.common.types import PathLike
from sketchspace.errors import InputError, LimitError, NotFoundError
from sketchspace.ingest.files import read_thumbnail
from sketchspace.library.boards import export
from sketchspace.library.boards.pins import Pin, described, followed
from sketchspace.store.catalog.catalog import Catalog, reading
from sketchspace.store.work.boards import BoardTables, StoredPin, reading_boards, writing_boards

MOST_PHOTOS, LONGEST_NAME = 5000, 100
Photos = str | Iterable[str]


class Boards:
    """An index's boards. A name's case does not matter. `photos` are paths or ids."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def counts(self) -> dict[str, int]:
        """Each board's name and number of photos, oldest first."""
        with reading(self._folder), reading_boards(self._folder) as tables:
            return {name: len(tables.pins(board)) for board, name in tables.names().items()}

    def photos(self, name: str) -> list[Pin]:
        """Its photos in order, under the names that their files have now."""
        with reading(self._folder) as catalog, reading_boards(self._folder) as tables:
            return described(catalog, _pins(catalog, tables, _board(tables, name)))

    def add(self, name: str, photos: Photos = ()) -> int:
        """Append those that it lacks, and return how many. The board is made if need be."""
        with self._changing() as (catalog, tables):
            board = _find(tables, name) or tables.put_name(_checked(name))
            pins, root, pictures = _pins(catalog, tables, board), catalog.photos.root(), {}
            before, held = len(pins), set(pins)
            for photo in _listed(photos):
                entry = catalog.photos.find(photo)[0]
                if (pin := StoredPin(bytes.fromhex(entry.id), root / entry.path)) not in held:
                    pins.append(pin)
                    held.add(pin)
                    with suppress(InputError):
                        pictures[pin.digest] = read_thumbnail(catalog, entry.path)
            if len(pins) > MOST_PHOTOS:
                raise _too_many()
            tables.put_pins(board, pins, pictures)
            return len(pins) - before

    def remove(self, name: str, photos: Photos) -> None:
        """Take photos off a board. Their files are not touched."""
        with self._changing() as (catalog, tables):
            pins = _pins(catalog, tables, board := _board(tables, name))
            gone = _chosen(catalog, pins, photos, name)
            tables.put_pins(board, [pin for pin in pins if pin not in gone])

    def move(self, name: str, photos: Photos, to: int) -> None:
        """Put photos at a position, counted from 0."""
        with self._changing() as (catalog, tables):
            pins = _pins(catalog, tables, board := _board(tables, name))
            moved, at = _chosen(catalog, pins, photos, name), as_count(to, "A position", least=0)
            rest = [pin for pin in pins if pin not in moved]
            tables.put_pins(board, [*rest[:at], *moved, *rest[at:]])

    def rename(self, name: str, to: str) -> None:
        """Give a board a name that no other has."""
        with self._changing() as (_, tables):
            if _find(tables, to) not in (None, board := _board(tables, name)):
                raise InputError(f"There is a board {to!r} already.")
            tables.put_name(_checked(to), board)

    def delete(self, name: str) -> None:
        """Delete a board. Its photos' files are not touched."""
        with self._changing() as (_, tables):
            tables.delete(_board(tables, name))

    def export(
        self, name: str, output: PathLike, *, skip_missing: bool = False, force: bool = False
    ) -> int:
        """Write the originals to a .zip or a new folder, or a contact sheet as .png or .jpg.

        It writes all or nothing, and returns how many photos. An original that cannot be had is
        an error, unless `skip_missing`. So is a file of the user's at `output`, unless `force`.
        """
        pins, path = self.photos(name), as_path(output, "The output")
        if not pins:
            raise InputError(f"The board {name!r} is empty.")
        return export.write(path, pins, self.thumbnail, skip_missing, force)

    def thumbnail(self, photo: str) -> bytes:
        """A small JPEG, by a photo's id. A board keeps one even if the photo leaves the index."""
        with reading(self._folder) as catalog, suppress(NotFoundError):
            return read_thumbnail(catalog, photo)
        with reading_boards(self._folder) as tables, suppress(ValueError):
            if picture := tables.picture(bytes.fromhex(photo)):
                return picture
        raise NotFoundError("There is no picture of that photo.")

    @contextmanager
    def _changing(self) -> Iterator[tuple[Catalog, BoardTables]]:
        with reading(self._folder) as catalog, writing_boards(self._folder) as tables:
            yield catalog, tables


def follow_files(folder: Path) -> None:
    """Record where the photos are now, so that a board survives a rename and then an edit."""
    with reading(folder) as catalog:
        with reading_boards(folder) as tables:
            stale = [n for n in tables.names() if _pins(catalog, tables, n) != tables.pins(n)]
        for board in stale:
            with writing_boards(folder) as tables:
                pins, pictures = _pins(catalog, tables, board), {}
                for digest in (pin.digest for pin in pins if not tables.picture(pin.digest)):
                    with suppress(InputError):
                        pictures[digest] = read_thumbnail(catalog, digest.hex())
                tables.put_pins(board, pins, pictures)


def _pins(catalog: Catalog, tables: BoardTables, board: int) -> list[StoredPin]:
    return list(dict.fromkeys(followed(catalog, tables.pins(board))))


def _chosen(
    catalog: Catalog, pins: Sequence[StoredPin], photos: Photos, name: str
) -> list[StoredPin]:
    known: dict[str, StoredPin] = {}
    for pin, shown in zip(pins, described(catalog, pins), strict=True):
        known |= {shown.path: pin, shown.id: pin}
    chosen: dict[StoredPin, None] = {}
    for photo in _listed(photos):
        if not (key := next(filter(known.__contains__, spellings(photo.replace(os.sep, "/"))), "")):
            raise NotFoundError(f"{photo} is not on the board {name!r}.")
        chosen[known[key]] = None
    return list(chosen)


def _listed(photos: Photos) -> list[str]:
    if len(names := as_texts(photos, "photos")) > MOST_PHOTOS:
        raise _too_many()
    return names


def _too_many() -> LimitError:
    return LimitError(f"That is over the limit of {MOST_PHOTOS:,} photos on a board.")


def _find(tables: BoardTables, name: str) -> int | None:
    wanted = _tidy(name).casefold()
    return next((n for n, known in tables.names().items() if known.casefold() == wanted), None)


def _board(tables: BoardTables, name: str) -> int:
    if (board := _find(tables, name)) is None:
        raise NotFoundError(f"There is no board {name!r}.")
    return board


def _tidy(name: str) -> str:
    return composed(" ".join(as_text(name, "A board's name").split()))


def _checked(name: str) -> str:
    tidy = _tidy(name)
    if not 0 < len(tidy) <= LONGEST_NAME or {"Cc", "Cs"} & set(map(unicodedata.category, tidy)):
        raise InputError(f"A board's name has 1 to {LONGEST_NAME} printable characters.")
    return tidy
