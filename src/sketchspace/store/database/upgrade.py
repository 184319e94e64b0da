"""Applying migrations: in the file, or in memory if it cannot be written."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sketchspace.common.files import replacing
from sketchspace.errors import DamagedError
from sketchspace.store.database.connection import (
    PAGE_BYTES,
    connect,
    copy_database,
    explaining,
    open_file,
    side_files,
    uri_of,
    version_of,
)
from sketchspace.store.database.formats import TEXT_SEARCH, USERS_WORK, Format
from sketchspace.store.database.rows import run, transaction


def climb(db: sqlite3.Connection, folder: Path, kind: Format, to: int | None = None) -> None:
    """Apply and record the missing migrations, all in one transaction."""
    with transaction(db):
        done = db.execute("PRAGMA user_version").fetchone()[0]
        db.execute("CREATE TABLE IF NOT EXISTS migrations (version INTEGER, name TEXT, at TEXT)")
        if kind.schema and not done and to in (None, kind.version):
            run(db, kind.schema.read_text(encoding="utf-8"))
            _record(db, done := kind.version, kind.schema.name)
        for version, migration in enumerate(kind.migrations[done:to], start=done + 1):
            migration(db, folder)
            _record(db, version, migration.__name__)
        db.execute(f"PRAGMA application_id = {kind.application_id}")


@contextmanager
def new_file(
    folder: Path, kind: Format, version: int | None = None
) -> Iterator[sqlite3.Connection]:
    """An empty database, which takes its place, whole and up to date, when the block ends."""
    path = folder / kind.file
    with replacing(path, private=True) as draft:
        with closing(connect(uri_of(draft))) as db:
            db.executescript(f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA journal_mode = MEMORY")
            climb(db, folder, kind, version)
            yield db
            climb(db, folder, kind)
            db.execute("PRAGMA journal_mode = WAL")  # It lets searches run during writes.
        for file in side_files(path):
            file.unlink(missing_ok=True)


def upgrade(db: sqlite3.Connection, folder: Path, kind: Format) -> None:
    """Bring a file up to date, after backing up the user's work. The caller holds its lock."""
    for work in (work for work in USERS_WORK if (folder / work.file).exists()):
        # Damage to the user's work must not keep the catalogue from being searched.
        ignored = () if kind is work else (DamagedError,)
        with suppress(*ignored), explaining(folder / work.file, work):
            _back_up(folder / work.file, work)
    climb(db, folder, kind)


def upgraded_copy(db: sqlite3.Connection, folder: Path, kind: Format) -> tuple[str, object]:
    """The address of an up-to-date copy in memory, and what keeps it alive."""
    uri = f"file:{secrets.token_hex(8)}?mode=memory&cache=shared"
    copy = connect(uri, any_thread=True)
    schema = """SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'
        ORDER BY type DESC, rowid"""
    with transaction(copy):
        for what, name, sql in db.execute(schema).fetchall():
            if not name.startswith(f"{TEXT_SEARCH}_"):
                copy.execute(sql)
            if what == "table" and name not in kind.bulk and not name.startswith(TEXT_SEARCH):
                rows = db.execute(f"SELECT * FROM {name}")
                marks = ", ".join("?" * len(rows.description))
                copy.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
        copy.execute(f"PRAGMA user_version = {db.execute('PRAGMA user_version').fetchone()[0]}")
    climb(copy, folder, kind)
    return uri, copy


def _record(db: sqlite3.Connection, version: int, name: str) -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    db.execute("INSERT INTO migrations VALUES (?, ?, ?)", (version, name, now))
    db.execute(f"PRAGMA user_version = {version}")


def _back_up(path: Path, kind: Format) -> None:
    with closing(open_file(path, write=False)) as db:
        backup = path.with_name(f"{path.stem}-backup-v{version_of(db, path, kind)}.sqlite")
        copy_database(db, backup)
