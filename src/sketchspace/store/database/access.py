"""Reading and writing a database, always at the current version of its format."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, Self

from sketchspace.common.files import replacing
from sketchspace.errors import DamagedError, StorageError
from sketchspace.store.database.connection import (
    PAGE_BYTES,
    choose_journal,
    connect,
    copy_database,
    explaining,
    locked,
    logged_bytes,
    opened,
    side_files,
    uri_of,
)
from sketchspace.store.database.formats import USERS_WORK, Format
from sketchspace.store.database.rows import Database, Tables
from sketchspace.store.migrations.old_tables import TEXT_SEARCH

# Old files that could not be upgraded in place: each one's stamp, the address of an upgraded copy
# in memory, and the connection that keeps that alive.
_copies: dict[Path, tuple[object, str, Database]] = {}
_upgrading = threading.Lock()


@contextmanager
def reading(home: Path, kind: Format) -> Iterator[Database]:
    """One snapshot throughout, with empty tables if nothing was ever written."""
    if not (path := (home / kind.file).absolute()).is_file():
        with closing(connect(":memory:")) as db:
            db.run(kind.schema)
            yield db
        return
    with opened(path, kind) as db:
        if db.version < kind.version and (copy := _upgrade_for_reading(db, path, kind)):
            with closing(connect(copy)) as upgraded:
                yield upgraded
        else:
            _copies.pop(path, None)
            db.execute("BEGIN")
            yield db


@contextmanager
def writing(home: Path, kind: Format) -> Iterator[Database]:
    """The file, created or upgraded if need be. The caller holds its lock."""
    if not (path := home / kind.file).exists():
        with new_file(path, kind):
            pass
    with opened(path, kind, write=True) as db:
        if db.version < kind.version:
            back_up_work(home, kind)
            upgrade(db, home, kind)
        else:  # An upgrade may be for a reader, who would be in the way.
            choose_journal(db, home)
        yield db


class WholeFile(Tables):
    """The tables of a database of one `kind`, in an index's folder."""

    kind: ClassVar[Format]

    @classmethod
    @contextmanager
    def reading(cls, home: Path) -> Iterator[Self]:
        """As they are now, whatever is written during the block."""
        with reading(home, cls.kind) as db:
            yield cls(db)

    @classmethod
    @contextmanager
    def writing(cls, home: Path) -> Iterator[Self]:
        """Under the file's lock, and in one transaction."""
        with locked(home, cls.kind), writing(home, cls.kind) as db, db.transaction():
            yield cls(db)


@contextmanager
def new_file(path: Path, kind: Format) -> Iterator[Database]:
    """A blank database, which takes its place, whole and up to date, when the block ends."""
    with explaining(path, kind), replacing(path, private=True) as draft:
        with closing(connect(uri_of(draft))) as db:
            db.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA journal_mode = MEMORY")
            yield db
            upgrade(db, path.parent, kind)
            choose_journal(db, path.parent)
        for file in (*side_files(path), path.with_name(f"{path.name}-journal")):
            file.unlink(missing_ok=True)


def upgrade(db: Database, home: Path, kind: Format) -> None:
    """Give a blank or an old database today's tables, and record that, in one transaction."""
    with db.transaction():
        if 0 < (old := db.version) < kind.version and kind.migration:
            kind.migration(db, home, kind.schema)
        db.create(f"{kind.schema}; CREATE TABLE migrations (version INTEGER, name TEXT, at TEXT)")
        if old < kind.version:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            db.insert("migrations", [(kind.version, f"from version {old}" if old else "new", now)])
            db.execute(f"PRAGMA application_id = {kind.application_id}")
            db.version = kind.version


def back_up_work(home: Path, upgraded: Format) -> None:
    for work in (work for work in USERS_WORK if (home / work.file).exists()):
        # Damage to the user's work must not keep the catalogue from being searched.
        ignored, path = () if work is upgraded else (DamagedError,), home / work.file
        with suppress(*ignored), opened(path, work) as db:
            copy_database(db, path.with_stem(f"{path.stem}-backup-v{db.version}"))


def _upgrade_for_reading(old: Database, path: Path, kind: Format) -> str | None:
    """Upgrade the file itself, or else return the address of an upgraded copy."""
    with _upgrading:
        if path not in _copies or _copies[path][0] != _stamp(path):
            try:
                with locked(path.parent, kind), writing(path.parent, kind):
                    return None
            except DamagedError:
                raise
            except StorageError:  # The disk is read-only or full, or another process is writing.
                old.execute("BEGIN")
                _copies[path] = (_stamp(path), *_upgraded_copy(old, path.parent, kind))
        return _copies[path][1]


def _upgraded_copy(old: Database, home: Path, kind: Format) -> tuple[str, Database]:
    uri = f"file:{secrets.token_hex(8)}?mode=memory&cache=shared"
    copy = connect(uri, any_thread=True)
    with copy.transaction():
        for table, definition in old.tables().items():
            if table not in kind.bulk and not table.startswith(TEXT_SEARCH):
                copy.execute(definition)
                copy.insert(table, old.execute(f"SELECT * FROM {table}"))
        copy.version = old.version
    upgrade(copy, home, kind)
    return uri, copy


def _stamp(path: Path) -> object:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, logged_bytes(path)
