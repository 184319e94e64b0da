"""Bringing catalog.sqlite from any earlier version to the one that `catalog/schema.sql` shows."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from sketchspace.store.database.rows import Database, Row, is_sound
from sketchspace.store.migrations import catalog_1, catalog_2
from sketchspace.store.migrations.old_tables import OldTables

_DOWNLOADS = b"downloaded-pictures"
_DROPPED_STATE = "flat refilled feed mending anchors scanned_root word_cache word_cache_by"


def migrate_catalog(db: Database, home: Path, schema: str) -> None:
    old = OldTables(db)
    db.create(schema)
    if old.version == 1:
        catalog_1.regions_and_history(old, home)
    state = {row[0]: row[1] for row in filter(is_sound, db.execute("SELECT * FROM state"))}
    if old.version <= 2:
        catalog_2.add_extractors(db, list(old.sound("extractors")))
        catalog_2.add_segments(db, state)
    catalog_2.move_wide_rows(old)
    roots = [state["root"]] if "root" in state else [root for (root,) in old.sound("roots")]
    paths = _Paths(db, home, roots)
    _move_photos(old, paths, state)
    _move_products(old, paths, state)
    db.delete("state", "key", _DROPPED_STATE.split())
    # No release recorded whether `auto` had chosen the features, and it was the default.
    new = {"root": paths.root, "auto": 1, "untied_tags": json.dumps(_tie_tags(old, paths))}
    db.put("state", [*new.items(), ("repairing", state.get("mending"))] if state else ())
    old.drop()


class _Paths:
    """Old paths start from the deepest folder that holds all the roots. This enters the roots."""

    def __init__(self, db: Database, home: Path, roots: Sequence[bytes]) -> None:
        roots = list(map(os.path.abspath, roots))
        drives = [os.path.splitdrive(root)[0] for root in roots]
        together = [root for root, drive in zip(roots, drives, strict=True) if drive == drives[0]]
        self.root = os.path.commonpath(together) if roots else None
        self._starts = []
        for number, root in enumerate(roots, start=1):
            name = os.path.basename(root)  # noqa: PTH119
            is_own = name == _DOWNLOADS and (home / os.fsdecode(name)).is_dir()
            db.put("folders", [(number, *(("product", name) if is_own else ("folder", root)), 1)])
            start = _slashed(root).rstrip(b"/") + b"/"
            self._starts.append((start, number, None if is_own else name))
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


def _move_photos(old: OldTables, paths: _Paths, state: Mapping[str, Any]) -> None:
    def details(path: bytes, content: int, stamp: str, *rest: object) -> Row:
        name = json.dumps(paths.name(path))
        return next(numbers), paths.stored(path), content, stamp, name, *rest[:-1]

    numbers, start = count(1), state.get("scanned_root")
    old.move("photos", "photos", lambda path, content: (paths.stored(path), content))
    old.move("details", "details", details)
    scanned = ((paths.stored(path, start), *rest) for path, *rest in old.rows("scanned"))
    old.db.insert("scanned", (row for row in scanned if not row[0].startswith(b"0/")), "IGNORE")
    anchors = json.loads(state.get("anchors") or "[]")
    old.db.insert("directories", ((os.fsencode(path), None, None, "link") for path in anchors))


def _move_products(old: OldTables, paths: _Paths, state: Mapping[str, Any]) -> None:
    old.move("products", "items", lambda n, record: (n, "product", _key_of(record), record))
    old.move("product_photos", "item_photos", lambda path, item: (paths.stored(path), item))
    old.move("variants", "variants")
    if old.version >= 5:
        old.move("product_texts", "item_texts")
        return
    # There was only a title and a body. Labels and codes come from the variants' fields.
    fields = json.loads(state.get("fields") or "{}")
    shown = {name for name in fields if fields[name]["shown"]} - {"id", "price", "availability"}
    query = """SELECT item, group_concat(value, char(10)) FROM (SELECT DISTINCT item, value
        FROM fields JOIN variants ON id = variant WHERE name IN (SELECT value FROM json_each(?)))
        GROUP BY item"""
    labels, codes = (dict(old.db.execute(query, [json.dumps(n)])) for n in (sorted(shown), ["id"]))

    def texts(item: int, title: str | None, body: str) -> Row:
        return item, "", title or "", labels.get(item, ""), body, codes.get(item, ""), None

    old.move("product_texts", "item_texts", texts)


def _key_of(record: Any) -> str:
    try:
        return str(json.loads(record)["id"])
    except (ValueError, KeyError, TypeError):
        return ""


def _tie_tags(old: OldTables, paths: _Paths) -> dict[str, str]:
    """Copies of a photo pool their tags. Return those of files that could not be read."""
    tags, untied = dict[int, dict[str, None]](), {}
    query = """SELECT content FROM photos WHERE path = ?1
        UNION ALL SELECT content FROM scanned WHERE path = ?1"""
    for path, words in old.sound("tags"):
        found = old.db.values(query, stored := paths.stored(path))
        if found and found[0]:
            tags.setdefault(found[0], {}).update(dict.fromkeys(words.split()))
        elif found or old.version > 1:  # Version 1 kept the tags of files that were gone.
            untied[os.fsdecode(stored)] = words
    old.db.put("tags", ((content, " ".join(words)) for content, words in tags.items()))
    return untied
