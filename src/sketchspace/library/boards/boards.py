"""`Boards`: named, ordered collections of an index's photos."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sketchspace.common.arguments import as_count, as_path, as_text, as_texts
from sketchspace.common.names import composed, spellings
from sketchspace.common.types import PathLike
from sketchspace.errors import InputError, LimitError, NotFoundError
from sketchspace.indexing.files import read_thumbnail
from sketchspace.library.boards import export
from sketchspace.library.boards.pins import Pin, resolved
from sketchspace.store.catalog.catalog import Catalog, reading
from sketchspace.store.work.boards import BoardTables, StoredPin

MOST_PHOTOS, LONGEST_NAME = 5000, 100
Photos = str | Iterable[str]


class Boards:
    """An index's boards. A name's case does not matter. `photos` are paths or ids."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._removed: dict[str, tuple[StoredPin, bytes | None]] = {}

    def counts(self) -> dict[str, int]:
        """Each board's name and number of photos, oldest first."""
        with reading(self._folder), BoardTables.reading(self._folder) as tables:
            return {name: len(tables.pins(board)) for board, name in tables.names().items()}

    def photos(self, name: str) -> list[Pin]:
        """Its photos in order, under the names that their files have now."""
        with reading(self._folder) as catalog, BoardTables.reading(self._folder) as tables:
            return list(resolved(catalog, tables.pins(_board(tables, name))))

    def add(self, name: str, photos: Photos = ()) -> int:
        """Append those that it lacks, and return how many. The board is made if need be."""
        with self._changing() as (catalog, tables):
            board = _find(tables, name) or tables.put_name(_checked(name))
            pins, pictures = tables.pins(board), dict[bytes, bytes]()
            before, held = len(pins), {(pin.id, pin.file) for pin in resolved(catalog, pins)}
            for photo in _listed(photos):
                pin, picture = self._removed.get(photo) or _new_pin(catalog, photo)
                if (key := (pin.digest.hex(), pin.file)) not in held:
                    pins.append(pin)
                    held.add(key)
                    pictures |= {pin.digest: picture} if picture else {}
            if len(pins) > MOST_PHOTOS:
                raise _too_many()
            tables.put_pins(board, pins, pictures)
            return len(pins) - before

    def remove(self, name: str, photos: Photos) -> None:
        """Take photos off a board. Their files are not touched.

        This object's `add` can put the last ones back by id, even if they have left the index.
        """
        with self._changing() as (catalog, tables):
            pins = resolved(catalog, tables.pins(board := _board(tables, name)))
            gone = _chosen(catalog, pins, photos, name)
            self._removed = {
                pin.id: (stored, tables.picture(stored.digest))
                for pin, stored in pins.items()
                if stored in gone and not catalog.photos.with_id(pin.id)
            }
            tables.put_pins(board, [pin for pin in pins.values() if pin not in gone])

    def move(self, name: str, photos: Photos, to: int) -> None:
        """Put photos at a position, counted from 0."""
        with self._changing() as (catalog, tables):
            pins = resolved(catalog, tables.pins(board := _board(tables, name)))
            moved, at = _chosen(catalog, pins, photos, name), as_count(to, "A position", least=0)
            rest = [pin for pin in pins.values() if pin not in moved]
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
            return read_thumbnail(catalog, catalog.photos.find(photo))
        with BoardTables.reading(self._folder) as tables, suppress(ValueError):
            if picture := tables.picture(bytes.fromhex(photo)):
                return picture
        raise NotFoundError("There is no picture of that photo.")

    @contextmanager
    def _changing(self) -> Iterator[tuple[Catalog, BoardTables]]:
        with reading(self._folder) as catalog, BoardTables.writing(self._folder) as tables:
            yield catalog, tables


def _new_pin(catalog: Catalog, photo: str) -> tuple[StoredPin, bytes | None]:
    entry, picture = catalog.photos.find(photo), None
    with suppress(InputError):
        picture = read_thumbnail(catalog, entry)
    return StoredPin(entry.digest, catalog.folders.file(entry.path)), picture


def _chosen(
    catalog: Catalog, pins: Mapping[Pin, StoredPin], photos: Photos, name: str
) -> list[StoredPin]:
    """By id, or by any path that leads to a pin's file."""
    known = {key: stored for pin, stored in pins.items() for key in (pin.id, pin.file.as_posix())}
    chosen: dict[StoredPin, None] = {}
    for photo in _listed(photos):
        files = (file for some in catalog.folders.meanings(photo) for file in some)
        keys = (photo, *(key for file in files for key in spellings(file.as_posix())))
        if (key := next(filter(known.__contains__, keys), None)) is None:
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
