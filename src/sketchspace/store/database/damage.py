"""Finding damage in a database, and saving what is whole from it."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from sketchspace.store.database.access import new_file, upgrade
from sketchspace.store.database.connection import connect, side_files, uri_of
from sketchspace.store.database.formats import CATALOG, PAIRS, Format
from sketchspace.store.database.rows import BadRowError, Database, Row, is_sound
from sketchspace.store.migrations.old_tables import TEXT_SEARCH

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


def bad_rows(db: Database, kind: Format) -> dict[str, int]:
    """How many rows are altered or missing, by table. A broken structure is an error."""
    if db.value("PRAGMA integrity_check(1)") != "ok":
        raise BadRowError("its structure is broken")
    counts = {t: db.count(f"{t} WHERE {failing}") for t, failing in _checked_tables(db).items()}
    for table, query in {CATALOG: _MISSING, PAIRS: _PAIRS_MISSING}.get(kind, {}).items():
        counts[table] += len(db.values(query))
    return {table: count for table, count in counts.items() if count}


def drop_bad_rows(db: Database, table: str) -> None:
    db.execute(f"DELETE FROM {table} WHERE {_checked_tables(db)[table]}")


def drop_orphans(db: Database) -> None:
    """Leave a salvaged catalogue with nothing that rests on a lost row.

    Each photo counts as changed, so that it is looked for again, and is kept if it is offline.
    """
    db.run(
        """DELETE FROM scanned; DELETE FROM vectors; DELETE FROM regions; DELETE FROM segments;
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
        DELETE FROM item_digests; DELETE FROM state WHERE key = 'text_files'"""
    )


@contextmanager
def salvaged(home: Path, kind: Format) -> Iterator[tuple[Database, set[str]]]:
    """A new database with the sound rows, and the tables that lost some.

    Unless the block fails, it replaces the damaged file, which is kept under another name.
    """
    path = home / kind.file
    with new_file(path, kind) as new, closing(connect(f"{uri_of(path)}?mode=rw")) as old:
        _create_like(old, new, home, kind)
        with new.transaction():
            lossy = {table for table in new.tables() if not _copy(old, new, table, kind)}
            _copy_counters(old, new)
        old.close()
        upgrade(new, home, kind)
        with new.transaction():
            yield new, lossy
        _set_aside(path)


def _create_like(old: Database, new: Database, home: Path, kind: Format) -> None:
    """Today's tables or, if the old file is of an earlier version, what is left of its own."""
    with suppress(sqlite3.DatabaseError):
        # This lets SQLite open a file that is shorter than its header says.
        old.execute("PRAGMA writable_schema = ON")
        if 0 < old.version < kind.version:
            new.version = old.version
    if not new.version:
        upgrade(new, home, kind)
        return
    for what, *_, definition in filter(None, _readable_rows(old, "sqlite_master")):
        if what == "table" and TEXT_SEARCH not in str(definition):
            with suppress(sqlite3.DatabaseError):
                new.execute(str(definition))


def _columns(db: Database, table: str) -> list[str]:
    return [column[1] for column in db.execute(f"PRAGMA table_info({table})")]


def _checked_tables(db: Database) -> dict[str, str]:
    """For each table with checksums, the condition that its bad rows meet."""
    columns = {table: _columns(db, table) for table in db.tables()}
    return {
        table: f"crc IS NOT checksum({', '.join(names[:-1])})"
        for table, names in columns.items()
        if names[-1] == "crc"
    }


def _copy(old: Database, new: Database, table: str, kind: Format) -> bool:
    """Copy the sound rows, and return whether that was all of them."""
    columns = _columns(new, table)
    checked, whole = columns[-1] == "crc", True
    if table in kind.bulk and not checked:
        return False
    for row in _readable_rows(old, table):
        if row is None or len(row) != len(columns) or (checked and not is_sound(row)):
            whole = False
        else:
            new.insert(table, [row], "IGNORE")
    return whole


def _copy_counters(old: Database, new: Database) -> None:
    """The number that a lost row had must not be given again."""
    for table, last in filter(None, _readable_rows(old, "sqlite_sequence")):
        if table in new.tables() and isinstance(last, int) and last >= new.next_id(table):
            new.delete("sqlite_sequence", "name", [table])
            new.insert("sqlite_sequence", [(table, last)])


def _readable_rows(db: Database, table: str) -> Iterator[Row | None]:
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
