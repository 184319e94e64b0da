"""Finding damage in a database, and saving what is whole from it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sketchspace.store.database.connection import connect, explaining, side_files, uri_of
from sketchspace.store.database.formats import CATALOG, PAIRS, TEXT_SEARCH, Format
from sketchspace.store.database.rows import BadRowError, Row, is_sound, run, transaction
from sketchspace.store.database.upgrade import climb, new_file

_MOST_FAILURES_IN_A_ROW = 2000
# Each must find nothing. SQLite's own check cannot know that a row should be there.
_MISSING = {
    "model_files": "SELECT 1 FROM state WHERE key = 'model' AND value NOT IN "
    "(SELECT number FROM models JOIN model_files USING (number)) "
    "AND EXISTS (SELECT 1 FROM photos)",
    "vectors": "SELECT 1 FROM state WHERE key = 'regions' AND value != "
    "(SELECT count(*) FROM vectors WHERE space = 'sketch')",
}
_PAIRS_MISSING = {"photos": "SELECT 1 FROM pairs WHERE digest NOT IN (SELECT digest FROM photos)"}


def bad_rows(db: sqlite3.Connection, kind: Format) -> dict[str, int]:
    """How many rows are altered or missing, by table. A broken structure is an error."""
    if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
        raise BadRowError("its structure is broken")
    counts = {
        table: db.execute(f"SELECT count(*) FROM {table} WHERE {failing}").fetchone()[0]
        for table, failing in _checked_tables(db).items()
    }
    for table, query in {CATALOG: _MISSING, PAIRS: _PAIRS_MISSING}.get(kind, {}).items():
        counts[table] += len(db.execute(query).fetchall())
    return {table: count for table, count in counts.items() if count}


def drop_bad_rows(db: sqlite3.Connection, table: str) -> None:
    db.execute(f"DELETE FROM {table} WHERE {_checked_tables(db)[table]}")


def drop_orphans(db: sqlite3.Connection) -> None:
    """Leave a salvaged catalogue with nothing that rests on a lost row.

    Each photo counts as changed, so that it is looked for again, and is kept if it is offline.
    """
    run(
        db,
        """
        DELETE FROM scanned; DELETE FROM vectors; DELETE FROM regions; DELETE FROM segments;
        DELETE FROM photos WHERE content NOT IN (SELECT id FROM contents)
            OR CAST(path AS INTEGER) NOT IN (SELECT id FROM folders);
        INSERT INTO scanned SELECT path, -1, 0, content, NULL FROM photos;
        DELETE FROM tags WHERE content NOT IN (SELECT id FROM contents);
        DELETE FROM blocks WHERE content NOT IN (SELECT id FROM contents)
            OR extractor NOT IN (SELECT id FROM extractors);
        DELETE FROM models WHERE extractor NOT IN (SELECT id FROM extractors)
            OR pairs AND number NOT IN (SELECT number FROM model_files);
        DELETE FROM model_files WHERE number NOT IN (SELECT number FROM models);
        DELETE FROM item_photos WHERE item NOT IN (SELECT id FROM items);
        DELETE FROM item_texts WHERE item NOT IN (SELECT id FROM items);
        DELETE FROM variants WHERE item NOT IN (SELECT id FROM items);
        DELETE FROM fields WHERE variant NOT IN (SELECT id FROM variants);
        DELETE FROM scopes WHERE variant NOT IN (SELECT id FROM variants);
        DELETE FROM item_digests; DELETE FROM state WHERE key = 'text_files'
        """,
    )


@contextmanager
def salvaged(folder: Path, kind: Format) -> Iterator[tuple[sqlite3.Connection, set[str]]]:
    """A new database with the sound rows, and the tables that lost some.

    Unless the block fails, it replaces the damaged file, which is kept under another name.
    """
    path = folder / kind.file
    with explaining(path, kind), closing(connect(f"{uri_of(path)}?mode=rw")) as old:
        version = kind.version
        with suppress(sqlite3.DatabaseError):
            # This lets SQLite open a file that is shorter than its header says.
            old.execute("PRAGMA writable_schema = ON")
            version = min(old.execute("PRAGMA user_version").fetchone()[0], version) or version
        with new_file(folder, kind, version) as new:
            with transaction(new):
                lossy = {table for table in _tables(new) if not _copy(old, new, table, kind)}
            old.close()
            climb(new, folder, kind)
            with transaction(new):
                yield new, lossy
            _set_aside(path)


def _tables(db: sqlite3.Connection) -> list[str]:
    query = f"""SELECT name FROM sqlite_master
        WHERE type = 'table' AND name != 'migrations' AND name NOT LIKE '{TEXT_SEARCH}%'"""
    # Copying a table sets its counter, so the counters themselves come last.
    return sorted((name for (name,) in db.execute(query)), key="sqlite_sequence".__eq__)


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    return [column[1] for column in db.execute(f"PRAGMA table_info({table})")]


def _checked_tables(db: sqlite3.Connection) -> dict[str, str]:
    """For each table with checksums, the condition that its bad rows meet."""
    columns = {table: _columns(db, table) for table in _tables(db)}
    return {
        table: f"crc IS NOT checksum({', '.join(names[:-1])})"
        for table, names in columns.items()
        if names[-1] == "crc"
    }


def _copy(old: sqlite3.Connection, new: sqlite3.Connection, table: str, kind: Format) -> bool:
    """Copy the sound rows, and return whether that was all of them."""
    columns = _columns(new, table)
    checked, whole = columns[-1] == "crc", True
    if table in kind.bulk and not checked:
        return False
    for row in _readable_rows(old, table):
        if row is None or len(row) != len(columns) or (checked and not is_sound(row)):
            whole = False
        elif table == "sqlite_sequence":
            new.execute("DELETE FROM sqlite_sequence WHERE name = ? AND seq < ?", row)
            if not new.execute("SELECT 1 FROM sqlite_sequence WHERE name = ?", row[:1]).fetchone():
                new.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", row)
        else:
            new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    return whole


def _readable_rows(db: sqlite3.Connection, table: str) -> Iterator[Row | None]:
    """The rows before the first damage, None for it, and then the rows that can be reached."""
    try:
        yield from db.execute(f"SELECT * FROM {table}")
        return
    except sqlite3.DatabaseError:
        yield None
    start = failures = 0
    while failures < _MOST_FAILURES_IN_A_ROW:
        try:
            query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
            if (row := db.execute(query, (start,)).fetchone()) is None:
                return
            start, failures = max(start, row[0]) + 1, 0 if row[0] >= start else failures + 1
            yield row[1:]
        except sqlite3.DatabaseError:
            start, failures = start + 1, failures + 1


def _set_aside(path: Path) -> None:
    """Keep the damaged file, without overwriting an earlier one or leaving its place empty."""
    aside = path.with_name(f"damaged-{path.name}")
    if aside.exists():
        aside = path.with_name(f"damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{path.name}")
    try:
        os.link(path, aside)
    except OSError:  # Some file systems have no hard links.
        shutil.copyfile(path, aside)
    if (log := side_files(path)[0]).exists():
        log.replace(side_files(aside)[0])
