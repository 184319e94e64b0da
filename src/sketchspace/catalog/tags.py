"""Giving catalogue photos their tags, from a CSV."""

import logging
import os
import sqlite3
from pathlib import Path

from sketchspace.common.tables import read_records, split_tags
from sketchspace.datasets.pairs import listing
from sketchspace.errors import InputError

log = logging.getLogger("sketchspace")

TagRows = list[tuple[list[str], tuple[str, ...]]]


def read_tags(table: Path, root: Path) -> TagRows:
    """Each row's possible paths and its tags. A path is relative to the photos or to the CSV."""
    rows = []
    for record in read_records(table, ("photo", "tags")):
        name = record.cells.get("photo", "").replace("\\", "/")
        beside = Path(
            os.path.relpath((table.parent / name).parent.resolve() / Path(name).name, root)
        )
        names = [beside.as_posix(), Path(name).as_posix()]
        rows.append((names, split_tags(record.cells.get("tags", ""))))
    return rows


def publish_tags(db: sqlite3.Connection, rows: TagRows) -> None:
    """Replace all tags."""
    words: dict[bytes, dict[str, None]] = {}
    unknown = []
    for names, tags in rows:
        found = db.execute(
            "SELECT path FROM photos WHERE path IN (?, ?)", [*map(os.fsencode, names)]
        )
        if row := found.fetchone():
            words.setdefault(row[0], {}).update(dict.fromkeys(tags))
        else:
            unknown.append(names[1])
    if unknown and not words:
        raise InputError(f"No photo in the tags file is in the index: {listing(unknown[:3])}.")
    if unknown:
        log.warning(
            "%d tagged photos are not in the index: %s.", len(unknown), listing(unknown[:3])
        )
    db.execute("DELETE FROM tags")
    db.executemany(
        "INSERT INTO tags VALUES (?, ?)", [(p, " ".join(w)) for p, w in words.items() if w]
    )
