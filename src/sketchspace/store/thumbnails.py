"""A small JPEG of each photo, in a database of its own. All of it can be made again."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sketchspace.errors import DamagedError
from sketchspace.store.database import access
from sketchspace.store.database.connection import explaining, open_file, side_files
from sketchspace.store.database.formats import THUMBNAILS
from sketchspace.store.database.rows import Database, is_sound


def read_thumbnails(folder: Path, digests: Iterable[bytes]) -> dict[bytes, bytes]:
    """Those that are there, and whole."""
    found, query = dict[bytes, bytes](), "SELECT * FROM thumbnails WHERE digest = ?"
    with suppress(DamagedError), access.reading(folder, THUMBNAILS) as db:
        for digest in digests:
            found |= {row[0]: row[1] for row in db.execute(query, (digest,)) if is_sound(row)}
    return found


class Thumbnails:
    """For the holder of the catalogue's lock. `held` are the digests that have one."""

    def __init__(self, db: Database, path: Path, held: set[bytes]) -> None:
        self._db, self._path, self.held = db, path, held

    def add(self, pictures: dict[bytes, bytes]) -> None:
        with explaining(self._path, THUMBNAILS), self._db.transaction():
            self._db.put("thumbnails", pictures.items())
        self.held.update(pictures)

    def keep_only(self, digests: set[bytes]) -> None:
        if others := self.held - digests:
            with explaining(self._path, THUMBNAILS), self._db.erasing(), self._db.transaction():
                self._db.delete("thumbnails", "digest", others)
            self.held -= others


@contextmanager
def writing_thumbnails(folder: Path) -> Iterator[Thumbnails]:
    """A damaged file is begun again."""
    path = folder / THUMBNAILS.file
    try:
        held = _held(folder)
    except DamagedError:
        for file in (path, *side_files(path)):
            file.unlink(missing_ok=True)
        held = _held(folder)
    with explaining(path, THUMBNAILS):
        db = open_file(path, write=True)
        db.execute("PRAGMA synchronous = NORMAL")
    with closing(db):
        yield Thumbnails(db, path, held)


def _held(folder: Path) -> set[bytes]:
    with access.writing(folder, THUMBNAILS) as db:
        return set(db.values("SELECT digest FROM thumbnails"))
