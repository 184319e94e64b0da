"""Version 6 of the catalogue: numbered folders, items, and tags by content."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from sketchspace.store.database.rows import Row, checksum, is_sound, put, run
from sketchspace.store.migrations.blocks import WIDE_TABLES, move_wide_rows

_DOWNLOADS = "downloaded-pictures"
_REWRITTEN = ("roots", "photos", "scanned", "tags", "details", "products", "product_photos")


def items_and_folders(db: sqlite3.Connection, folder: Path) -> None:
    """A row that was damaged stays so."""
    move_wide_rows(db)
    state = {row[0]: row[1] for row in filter(is_sound, db.execute("SELECT * FROM state"))}
    for table in _REWRITTEN:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    run(db, _TABLES)
    paths = _Paths(db, folder)
    _rewrite(db, "photos", "photos", lambda path, content: (paths.stored(path), content))
    _rewrite(db, "product_photos", "item_photos", lambda path, item: (paths.stored(path), item))
    _rewrite(db, "products", "items", lambda n, record: (n, "product", _key_of(record), record))
    numbers = iter(range(1, 2**62))
    _rewrite(
        db,
        "details",
        "details",
        lambda path, content, stamp, *rest: (
            *(next(numbers), paths.stored(path), content, stamp, json.dumps(paths.name(path))),
            *rest[:-1],
        ),
    )
    start = state.get("scanned_root")
    scanned = ((paths.stored(path, start), *rest) for path, *rest in _rows(db, "scanned"))
    known = (row for row in scanned if not row[0].startswith(b"0/"))
    db.executemany("INSERT OR IGNORE INTO scanned VALUES (?, ?, ?, ?, ?)", known)
    untied = _tie_tags(db, paths)
    for anchor in json.loads(state.get("anchors") or "[]"):
        db.execute("INSERT INTO directories VALUES (?, NULL, NULL, 'link')", (os.fsencode(anchor),))
    db.execute(
        """DELETE FROM state WHERE key IN ('anchors', 'scanned_root', 'word_cache', 'word_cache_by')
        OR key = 'spaces' AND value IS NULL"""
    )
    # No release recorded whether `auto` had chosen the features, and it was the default.
    new = {"root": paths.root, "auto": 1, "untied_tags": json.dumps(untied)}
    put(db, "state", new.items() if state else ())
    for table in (*(f"old_{name}" for name in _REWRITTEN), *WIDE_TABLES, "product_digests"):
        db.execute(f"DROP TABLE {table}")
    run(db, _INDEXES)


class _Paths:
    """Old paths start from the deepest folder that holds all the roots. This enters the roots."""

    def __init__(self, db: sqlite3.Connection, home: Path) -> None:
        roots = [os.path.abspath(row[0]) for row in _rows(db, "roots") if is_sound(row)]  # noqa: PTH100
        drives = [os.path.splitdrive(root)[0] for root in roots]
        together = [root for root, drive in zip(roots, drives, strict=True) if drive == drives[0]]
        self.root = os.path.commonpath(together) if roots else None
        self._starts = []
        for number, root in enumerate(roots, start=1):
            name = os.path.basename(root)  # noqa: PTH119
            is_own = os.fsdecode(name) == _DOWNLOADS and (home / _DOWNLOADS).is_dir()
            put(db, "folders", [(number, *(("product", name) if is_own else ("folder", root)), 1)])
            self._starts.append(
                (_slashed(root).rstrip(b"/") + b"/", number, None if is_own else name)
            )
        self._starts.sort(reverse=True)

    def stored(self, path: bytes, start: bytes | None = None) -> bytes:
        """In the folder 0 if it is in none."""
        number, _, rest = self._split(path, start)
        return b"%d/" % number + rest

    def name(self, path: bytes) -> str:
        _, folder, rest = self._split(path, None)
        return "" if folder is None else os.fsdecode(folder + b"/" + rest)

    def _split(self, path: bytes, start: bytes | None) -> tuple[int, bytes | None, bytes]:
        if not isinstance(path, bytes) or self.root is None:
            return 0, None, os.fsencode(str(path))
        file = _slashed(os.path.join(os.path.abspath(start or self.root), path))  # noqa: PTH100, PTH118
        for prefix, number, name in self._starts:
            if file.startswith(prefix):
                return number, name, file[len(prefix) :]
        return 0, None, path


def _slashed(path: bytes) -> bytes:
    return path.replace(os.sep.encode(), b"/")


def _rows(db: sqlite3.Connection, table: str) -> Iterator[Row]:
    return iter(db.execute(f"SELECT * FROM old_{table}"))


def _rewrite(db: sqlite3.Connection, old: str, new: str, changed: Callable[..., Row]) -> None:
    for row in _rows(db, old):
        values = changed(*row[:-1])
        marks, crc = (
            ", ".join("?" * (len(values) + 1)),
            checksum(*values) if is_sound(row) else None,
        )
        db.execute(f"INSERT OR IGNORE INTO {new} VALUES ({marks})", (*values, crc))


def _key_of(record: Any) -> str:
    try:
        return str(json.loads(record)["id"])
    except (ValueError, KeyError, TypeError):
        return ""


def _tie_tags(db: sqlite3.Connection, paths: _Paths) -> dict[str, str]:
    """Copies of a photo pool their tags. Return those of files that could not be read."""
    tags, untied = dict[int, dict[str, None]](), {}
    query = """SELECT content FROM photos WHERE path = ?1
        UNION ALL SELECT content FROM scanned WHERE path = ?1 AND content IS NOT NULL"""
    for path, words, _ in filter(is_sound, _rows(db, "tags")):
        if found := db.execute(query, (stored := paths.stored(path),)).fetchone():
            tags.setdefault(found[0], {}).update(dict.fromkeys(words.split()))
        else:
            untied[os.fsdecode(stored)] = words
    put(db, "tags", ((content, " ".join(words)) for content, words in tags.items()))
    return untied


_TABLES = """
CREATE TABLE folders (id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL,
    path BLOB NOT NULL UNIQUE, is_listed INTEGER NOT NULL, crc INTEGER);
CREATE TABLE directories (path BLOB PRIMARY KEY, device TEXT, inode TEXT, kind TEXT NOT NULL)
    WITHOUT ROWID;
CREATE TABLE scanned (path BLOB PRIMARY KEY, size INTEGER, mtime INTEGER, content INTEGER,
    problem TEXT) WITHOUT ROWID;
CREATE TABLE photos (path BLOB PRIMARY KEY, content INTEGER NOT NULL, crc INTEGER) WITHOUT ROWID;
CREATE TABLE tags (content INTEGER PRIMARY KEY, words TEXT NOT NULL, crc INTEGER);
CREATE TABLE details (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE,
    content INTEGER NOT NULL, stamp TEXT NOT NULL, name TEXT NOT NULL, taken TEXT, rating INTEGER,
    camera TEXT, orientation TEXT, width INTEGER, height INTEGER, caption TEXT,
    keywords TEXT NOT NULL, tags TEXT NOT NULL, crc INTEGER);
CREATE TABLE items (id INTEGER PRIMARY KEY, source TEXT NOT NULL, key TEXT NOT NULL,
    record TEXT NOT NULL, crc INTEGER);
CREATE TABLE item_photos (path BLOB NOT NULL, item INTEGER NOT NULL, crc INTEGER,
    UNIQUE (path, item));
CREATE TABLE item_digests (item INTEGER PRIMARY KEY, digest BLOB NOT NULL);
CREATE TABLE scopes (variant INTEGER PRIMARY KEY, since, until, languages TEXT, crc INTEGER);
CREATE TABLE stale_texts (corpus TEXT NOT NULL, number INTEGER NOT NULL,
    PRIMARY KEY (corpus, number)) WITHOUT ROWID;
ALTER TABLE product_texts RENAME TO item_texts;
ALTER TABLE item_texts RENAME COLUMN product TO item;
DROP INDEX variants_by_product;
ALTER TABLE variants RENAME COLUMN product TO item
"""
_INDEXES = """
CREATE INDEX scanned_by_content ON scanned (content);
CREATE INDEX photos_by_content ON photos (content);
CREATE INDEX items_by_key ON items (source, key);
CREATE INDEX variants_by_item ON variants (item)
"""
