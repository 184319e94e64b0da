"""What only version 1 of the catalogue had: one vector a photo, and models named by their hash."""

import hashlib
import json
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sketchspace.store.migrations.catalog_2 import add_extractors, add_features, add_pseudo_sketches
from sketchspace.store.migrations.old_tables import OldTables

_WHOLE_FRAME = struct.pack("<4f", 0, 0, 1, 1)


def regions_and_history(old: OldTables, home: Path) -> None:
    """Each photo becomes one region. An extractor was named as NAME/VERSION/BACKBONE."""
    db, state, numbers = old.db, dict[str, Any](old.rows("state")), dict[str, int]()

    def number_of(extractor: str) -> int:
        return numbers.setdefault(extractor, len(numbers) + 1)

    old.move("contents", "contents")
    for content, named, data in old.drained("features"):
        add_features(db, named.split("/")[0], content, number_of(named), _WHOLE_FRAME, data)
    for content, named, data in old.drained("imitations"):
        add_pseudo_sketches(db, named.split("/")[0], content, number_of(named), 2, data)
    # A region keeps its vector's number, so the FAISS cache stays valid.
    old.move("vectors", "regions", lambda number, content, _: (number, content, _WHOLE_FRAME))
    old.move("vectors", "vectors", lambda number, _, data: (number, "sketch", data))
    db.execute("DELETE FROM sqlite_sequence WHERE name = 'regions'")
    db.execute("UPDATE sqlite_sequence SET name = 'regions' WHERE name = 'old_vectors'")
    _number_models(old, state, number_of)
    parts = enumerate((named.split("/", 2) for named in numbers), start=1)
    add_extractors(db, [(n, name, int(v), net, None, None) for n, (name, v, net) in parts])
    caches = sorted(home.glob(f"v1-{state.get('generation')}-*-*.faiss"))
    state |= {"cache": caches[-1].name if caches else None, "regions": db.count("regions")}
    db.put("state", (item for item in state.items() if item[0] != "sample"))


def _number_models(old: OldTables, state: dict[str, Any], number_of: Callable[[str], int]) -> None:
    """Make a history of the previous and current models, with a photos-only one before them."""
    shown = {content for _, content in old.rows("photos")}
    digests = sorted(digest for number, digest, _ in old.rows("contents") if number in shown)
    files = {
        n: data for n, data in old.rows("models") if hashlib.sha256(data).hexdigest()[:16] == n
    }
    entries: list[tuple[str | None, int, str, int, bytes | None]] = []
    for role in ("previous", "model"):
        if data := files.get(name := state.pop(role, None)):
            metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            header = json.loads(metadata["__metadata__"]["sketchspace"])
            key = "{features}/{features_version}/".format(**header) + (header["backbone"] or "")
            facts = header["training"]
            entries.append((role, number_of(key), facts["method"], facts["pairs"], data))
        elif role == "model" and name:
            state["mending"] = 1
    if entries and not any(e[1] == entries[-1][1] and e[3] == 0 for e in entries):
        entries.insert(0, (None, entries[-1][1], "SharedSubspace", 0, None))
    for number, (place, extractor, method, pairs, file) in enumerate(entries, start=1):
        fitted_to = b"".join(digests[:512]) if place == "model" else b""
        old.db.put("models", [(number, None, extractor, method, pairs, fitted_to)])
        if place is not None:
            old.db.put("model_files", [(number, file)])
            state[place] = number
