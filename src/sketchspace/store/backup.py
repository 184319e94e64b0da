"""Copying an index while others search it and write to it."""

import errno
import os
import shutil
import sqlite3
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from sketchspace.common.files import DRAFT, filling, make_folder, make_private
from sketchspace.errors import DamagedError, InputError
from sketchspace.store.caches import files as caches
from sketchspace.store.catalog.catalog import require_index
from sketchspace.store.database import formats
from sketchspace.store.database.connection import copy_database, opened
from sketchspace.store.database.formats import CATALOG, Format
from sketchspace.store.database.rows import Database


def back_up(folder: Path, out: Path) -> None:
    """Fill `out` with each database as of one moment, the catalogue's caches, and our pictures.

    It takes no lock, so it neither waits for a writer nor makes one fail.
    """
    require_index(folder)
    if out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{out} is inside the index, and would be lost with it; choose another.")
    with filling(out) as draft:
        make_private(draft, formats.OUR_FILES)
        out.chmod(0o700)
        _copy_catalog(folder, draft)
        for kind in (*formats.USERS_WORK, formats.SEARCHES):
            _copy(folder, draft, kind)
        with suppress(DamagedError):  # They are made again unasked, so their damage is no loss.
            _copy(folder, draft, formats.THUMBNAILS)
        for file in (file for name in formats.SUBFOLDERS for file in (folder / name).rglob("*")):
            with suppress(FileNotFoundError):  # An update has just dropped it.
                if file.is_file() and not DRAFT.fullmatch(file.name):
                    with file.open("rb") as original:
                        _copy_file(original, draft / file.relative_to(folder))


def _copy(folder: Path, draft: Path, kind: Format) -> None:
    if (path := folder / kind.file).exists():
        with opened(path, kind) as db:
            _write(db, draft / kind.file)


def _write(db: Database, copy: Path) -> None:
    try:
        copy_database(db, copy)
    except sqlite3.OperationalError as error:  # It would be taken for a fault of the original.
        raise OSError(errno.EIO, "a disk is full or failing") from error


def _copy_catalog(folder: Path, draft: Path) -> None:
    """A writer deletes a cache once it has replaced it, so each is held open beforehand."""
    path, held = folder / CATALOG.file, dict[str, BinaryIO]()

    def hold_new() -> None:
        names = {f.name for f in folder.iterdir() if caches.NAME.fullmatch(f.name)} - held.keys()
        for name in names:
            with suppress(FileNotFoundError):
                held[name] = stack.enter_context((folder / name).open("rb"))

    with opened(path, CATALOG) as db, ExitStack() as stack:
        hold_new()
        db.execute("BEGIN")
        db.tables()  # This fixes the moment.
        hold_new()
        _write(db, draft / CATALOG.file)
        for name, file in held.items():
            _copy_file(file, draft / name)


def _copy_file(original: BinaryIO, copy: Path) -> None:
    """With its date, so that an update of the copy need not read it again."""
    make_folder(copy.parent)
    copy.touch(0o600)
    with copy.open("wb") as file:
        shutil.copyfileobj(original, file)
    os.utime(copy, ns=(os.fstat(original.fileno()).st_mtime_ns,) * 2)
