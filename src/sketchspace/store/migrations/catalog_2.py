"""What version 2 of the catalogue had: wide rows of features, and one file of vectors a space."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.migrations import FIRST_DINOV2, blocks_of
from sketchspace.store.database.rows import Database, Row
from sketchspace.store.migrations.old_tables import OldTables

_FIRST_SIGLIP2 = (
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "612923381c76ec5a",
)


def add_extractors(db: Database, rows: Sequence[Row]) -> None:
    """Each row names one backbone, its revision and its weights. Words had no extractor."""
    for number, name, version, *backbone in rows:
        networks = [backbone] * bool(backbone[0]) + [FIRST_DINOV2] * (name == "scene")
        db.put("extractors", [(number, name, version, json.dumps(networks))])
    if rows:
        db.put("extractors", [(rows[-1][0] + 1, "words", 1, json.dumps([_FIRST_SIGLIP2]))])


def add_segments(db: Database, state: Mapping[str, Any]) -> None:
    ids = db.numbers("SELECT id FROM regions ORDER BY id").astype("<i8")
    files = json.loads(state.get("flat") or "{}").items()
    db.put("segments", ((name, space, ids.tobytes()) for space, name in files))
    if state.get("cache"):
        db.put("state", [("cached", len(ids))])
    if state.get("refilled"):
        db.execute("INSERT INTO outdated SELECT DISTINCT content FROM regions")


def move_wide_rows(old: OldTables) -> None:
    """Later versions may still hold some. A damaged row is left out, and so is made again."""
    db, names = old.db, dict(old.db.execute("SELECT id, name FROM extractors"))
    for table, add in (("features", add_features), ("pseudo_sketches", add_pseudo_sketches)):
        for row in (row for row in old.drained(table) if row[1] in names):
            add(db, names[row[1]], *row)
    words = next((number for number, name in names.items() if name == "words"), 0)
    boxes = "SELECT length(data) / 16 FROM blocks WHERE (content, extractor, name) = (?, ?, 'box')"
    for content, extractor, space, data in old.drained("traits"):
        # Words that belonged to no features had 0 for their extractor.
        if (key := extractor or words) in names:
            for regions in db.values(boxes, content, key) if extractor else [1]:
                _add_blocks(db, content, key, {space: _numbers(data, regions)})


def add_features(
    db: Database, features: str, content: int, extractor: int, boxes: bytes, data: bytes
) -> None:
    box = np.frombuffer(boxes, "<f4").reshape(-1, 4)
    blocks = blocks_of(features, _numbers(data, len(box)))
    _add_blocks(db, content, extractor, {"box": box, **blocks})


def add_pseudo_sketches(
    db: Database, features: str, content: int, extractor: int, kinds: int, data: bytes
) -> None:
    styles = np.repeat(np.arange(kinds, dtype="<f2"), 3 if features in ("shape", "hog") else 1)
    blocks = blocks_of(features, _numbers(data, len(styles))) | {"style": styles}
    _add_blocks(db, content, extractor, {f"pseudo-sketch {n}": rows for n, rows in blocks.items()})


def _numbers(data: bytes, rows: int) -> Array:
    return np.frombuffer(data, "<f2").reshape(rows, -1)


def _add_blocks(db: Database, content: int, extractor: int, blocks: Mapping[str, Array]) -> None:
    for name, values in blocks.items():
        layout = json.dumps([values.dtype.str, *values.shape])
        db.put("blocks", [(content, extractor, name, 1, layout, values.tobytes())])
