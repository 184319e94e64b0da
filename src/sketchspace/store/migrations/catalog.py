"""The versions of catalog.sqlite, up to the one that `catalog/schema.sql` shows."""

import hashlib
import json
import sqlite3
import struct
from pathlib import Path
from typing import Any

from sketchspace.features.migrations import FIRST_DINOV2
from sketchspace.store.database.rows import checksum, is_sound, put, run
from sketchspace.store.migrations.catalog_6 import items_and_folders


def first_tables(db: sqlite3.Connection, folder: Path) -> None:
    run(
        db,
        """
        CREATE TABLE state (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
        CREATE TABLE models (id TEXT PRIMARY KEY, data BLOB NOT NULL);
        CREATE TABLE contents (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE,
            size INTEGER NOT NULL);
        CREATE INDEX contents_by_size ON contents (size);
        CREATE TABLE features (content INTEGER NOT NULL, extractor TEXT NOT NULL,
            data BLOB NOT NULL, UNIQUE (content, extractor));
        CREATE TABLE imitations (content INTEGER NOT NULL, extractor TEXT NOT NULL,
            data BLOB NOT NULL, UNIQUE (content, extractor));
        CREATE TABLE scanned (path BLOB PRIMARY KEY, size INTEGER, mtime INTEGER, content INTEGER,
            problem TEXT) WITHOUT ROWID;
        CREATE INDEX scanned_by_content ON scanned (content);
        CREATE TABLE photos (path BLOB PRIMARY KEY, content INTEGER NOT NULL) WITHOUT ROWID;
        CREATE INDEX photos_by_content ON photos (content);
        CREATE TABLE vectors (id INTEGER PRIMARY KEY AUTOINCREMENT,
            content INTEGER NOT NULL UNIQUE, data BLOB NOT NULL);
        CREATE TABLE tags (path BLOB PRIMARY KEY, words TEXT NOT NULL) WITHOUT ROWID
        """,
    )


def regions_and_products(db: sqlite3.Connection, folder: Path) -> None:
    """Each photo becomes one region, whose box is the whole frame."""
    replaced = ("state", "models", "features", "imitations", "vectors", "tags")
    for table in replaced:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    run(db, _VERSION_2_TABLES)
    state = dict(db.execute("SELECT * FROM old_state"))
    known: dict[str, int] = {}

    def extractor(identity: str) -> int:
        if identity not in known:
            known[identity] = len(known) + 1
            name, version, backbone = identity.split("/", 2)
            row = (known[identity], name, int(version), backbone or None, None, None)
            put(db, "extractors", [row])
        return known[identity]

    whole = struct.pack("<4f", 0, 0, 1, 1)
    rows = db.execute("SELECT * FROM old_features")
    put(db, "features", ((content, extractor(e), whole, data) for content, e, data in rows))
    for content, identity, data in db.execute("SELECT * FROM old_imitations"):
        put(db, "pseudo_sketches", [(content, extractor(identity), 2, data)])
    for number, content, data in db.execute("SELECT * FROM old_vectors"):
        put(db, "regions", [(number, content, whole)])
        put(db, "vectors", [(number, "sketch", data)])
    run(
        db,
        """
        DELETE FROM sqlite_sequence WHERE name = 'regions';
        UPDATE sqlite_sequence SET name = 'regions' WHERE name = 'old_vectors';
        INSERT INTO tags SELECT path, words, checksum(path, words) FROM old_tags
            WHERE path IN (SELECT path FROM photos UNION SELECT path FROM scanned)
        """,
    )
    if "root" in state:
        put(db, "roots", [(state["root"],)])
        state["scanned_root"] = state["root"]
    _number_models(db, state, extractor)
    # A region keeps its vector's number, so the FAISS cache stays valid.
    caches = sorted(folder.glob(f"v1-{state.get('generation')}-*-*.faiss"))
    state |= {"cache": caches[-1].name if caches else None}
    state |= {"regions": db.execute("SELECT count(*) FROM regions").fetchone()[0]}
    put(db, "state", (item for item in state.items() if item[0] not in ("root", "sample")))
    for table in replaced:
        db.execute(f"DROP TABLE old_{table}")


def _number_models(db: sqlite3.Connection, state: dict[str, Any], extractor: Any) -> None:
    """Make a history of the previous and current models, with a photos-only one before them."""
    lowest = "SELECT digest FROM contents WHERE id IN (SELECT content FROM photos) ORDER BY digest"
    sample = b"".join(digest for (digest,) in db.execute(f"{lowest} LIMIT 512"))
    entries: list[tuple[str | None, int, str, int, bytes | None]] = []
    for role in ("previous", "model"):
        name = state.pop(role, None)
        for (data,) in db.execute("SELECT data FROM old_models WHERE id = ?", (name,)).fetchall():
            if hashlib.sha256(data).hexdigest()[:16] == name:
                metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
                header = json.loads(metadata["__metadata__"]["sketchspace"])
                key = "{features}/{features_version}/".format(**header) + (header["backbone"] or "")
                facts = header["training"]
                entries.append((role, extractor(key), facts["method"], facts["pairs"], data))
        if role == "model" and name and not any(entry[0] == role for entry in entries):
            state["mending"] = 1
    if entries and not any(e[1] == entries[-1][1] and e[3] == 0 for e in entries):
        entries.insert(0, (None, entries[-1][1], "SharedSubspace", 0, None))
    for number, (place, key_id, method, pairs, file) in enumerate(entries, start=1):
        fitted_to = sample if place == "model" else b""
        put(db, "models", [(number, None, key_id, method, pairs, fitted_to)])
        if place is not None:
            put(db, "model_files", [(number, file)])
            state[place] = number


_VERSION_2_TABLES = """
CREATE TABLE state (key TEXT PRIMARY KEY, value, crc INTEGER);
CREATE TABLE roots (path BLOB PRIMARY KEY, crc INTEGER);
CREATE TABLE extractors (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,
    version INTEGER NOT NULL, backbone TEXT, revision TEXT, weights TEXT, crc INTEGER);
CREATE TABLE models (number INTEGER PRIMARY KEY AUTOINCREMENT, created TEXT,
    extractor INTEGER NOT NULL, method TEXT NOT NULL, pairs INTEGER NOT NULL,
    sample BLOB NOT NULL, crc INTEGER);
CREATE TABLE model_files (number INTEGER PRIMARY KEY, data BLOB NOT NULL, crc INTEGER);
ALTER TABLE contents ADD COLUMN crc INTEGER;
UPDATE contents SET crc = checksum(id, digest, size);
ALTER TABLE photos ADD COLUMN crc INTEGER;
UPDATE photos SET crc = checksum(path, content);
CREATE TABLE tags (path BLOB PRIMARY KEY, words TEXT NOT NULL, crc INTEGER);
CREATE TABLE features (content INTEGER NOT NULL, extractor INTEGER NOT NULL, boxes BLOB NOT NULL,
    data BLOB NOT NULL, crc INTEGER, UNIQUE (content, extractor));
CREATE TABLE pseudo_sketches (content INTEGER NOT NULL, extractor INTEGER NOT NULL,
    kinds INTEGER NOT NULL, data BLOB NOT NULL, crc INTEGER, UNIQUE (content, extractor));
CREATE TABLE traits (content INTEGER NOT NULL, extractor INTEGER NOT NULL, space TEXT NOT NULL,
    data BLOB NOT NULL, crc INTEGER, UNIQUE (content, extractor, space));
CREATE TABLE regions (id INTEGER PRIMARY KEY AUTOINCREMENT, content INTEGER NOT NULL,
    box BLOB NOT NULL, crc INTEGER);
CREATE INDEX regions_by_content ON regions (content);
CREATE TABLE vectors (region INTEGER NOT NULL, space TEXT NOT NULL, data BLOB NOT NULL,
    crc INTEGER, UNIQUE (space, region));
CREATE TABLE products (id INTEGER PRIMARY KEY, record TEXT NOT NULL, crc INTEGER);
CREATE TABLE product_photos (path BLOB NOT NULL, product INTEGER NOT NULL, crc INTEGER,
    UNIQUE (path, product));
CREATE TABLE variants (id INTEGER PRIMARY KEY, product INTEGER NOT NULL, record TEXT NOT NULL,
    crc INTEGER);
CREATE INDEX variants_by_product ON variants (product);
CREATE TABLE fields (name TEXT NOT NULL, variant INTEGER NOT NULL, value, crc INTEGER);
CREATE INDEX fields_by_name ON fields (name);
CREATE TABLE product_texts (id INTEGER PRIMARY KEY, title TEXT, body TEXT, crc INTEGER);
CREATE VIRTUAL TABLE product_search USING fts5
    (title, body, content = product_texts, content_rowid = id, tokenize = 'porter unicode61')
"""

_FIRST_SIGLIP2 = (
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "612923381c76ec5a",
)


def blocks_and_segments(db: sqlite3.Connection, folder: Path) -> None:
    """The wide rows stay where they are, for `move_wide_rows`."""
    extractors = list(filter(is_sound, db.execute("SELECT * FROM extractors")))
    run(db, _VERSION_3_TABLES)
    for number, name, version, *backbone, _ in extractors:
        networks = [backbone] * bool(backbone[0]) + [FIRST_DINOV2] * (name == "scene")
        put(db, "extractors", [(number, name, version, json.dumps(networks))])
    number = max((row[0] for row in extractors), default=0) + 1
    put(
        db, "extractors", [(number, "words", 1, json.dumps([_FIRST_SIGLIP2]))] if extractors else []
    )
    state = {row[0]: row[1] for row in filter(is_sound, db.execute("SELECT * FROM state"))}
    ids = [region for (region,) in db.execute("SELECT id FROM regions ORDER BY id")]
    files = json.loads(state.get("flat") or "{}").items()
    put(
        db, "segments", ((name, space, struct.pack(f"<{len(ids)}q", *ids)) for space, name in files)
    )
    put(db, "state", [("cached", len(ids))] if state.get("cache") else [])
    if state.get("refilled"):
        db.execute("INSERT INTO outdated SELECT DISTINCT content FROM regions")
    db.execute("DELETE FROM state WHERE key IN ('flat', 'refilled', 'feed')")


_VERSION_3_TABLES = """
DROP TABLE extractors;
CREATE TABLE extractors (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,
    version INTEGER NOT NULL, networks TEXT NOT NULL, crc INTEGER);
CREATE TABLE blocks (content INTEGER NOT NULL, extractor INTEGER NOT NULL, name TEXT NOT NULL,
    version INTEGER NOT NULL, layout TEXT NOT NULL, data BLOB NOT NULL, crc INTEGER,
    UNIQUE (content, extractor, name, version));
CREATE TABLE outdated (content INTEGER PRIMARY KEY);
CREATE TABLE departed (content INTEGER PRIMARY KEY, at REAL, bytes INTEGER);
CREATE TABLE segments (name TEXT PRIMARY KEY, space TEXT NOT NULL, ids BLOB NOT NULL, crc INTEGER);
CREATE TABLE product_digests (product INTEGER PRIMARY KEY, digest BLOB NOT NULL)
"""


def what_files_say(db: sqlite3.Connection, folder: Path) -> None:
    """The next update fills these from the files."""
    run(
        db,
        """
        CREATE TABLE embedded (content INTEGER PRIMARY KEY, signature INTEGER NOT NULL,
            facts TEXT NOT NULL, crc INTEGER);
        CREATE TABLE renewed (content INTEGER PRIMARY KEY);
        CREATE TABLE details (path BLOB PRIMARY KEY, content INTEGER NOT NULL,
            sidecar TEXT NOT NULL, taken TEXT, rating INTEGER, camera TEXT, orientation TEXT,
            width INTEGER, height INTEGER, caption TEXT, keywords TEXT NOT NULL,
            tags TEXT NOT NULL, terms TEXT NOT NULL, crc INTEGER)
        """,
    )


def texts_by_language(db: sqlite3.Connection, folder: Path) -> None:
    """Labels come from the variants' fields. A row that was damaged stays so."""
    state = {row[0]: row[1] for row in filter(is_sound, db.execute("SELECT * FROM state"))}
    fields = json.loads(state.get("fields") or "{}")
    shown = {name for name in fields if fields[name]["shown"]} - {"id", "price", "availability"}
    run(
        db,
        """
        DROP TABLE product_search;
        ALTER TABLE product_texts RENAME TO old_texts;
        CREATE TABLE product_texts (product INTEGER NOT NULL, language TEXT NOT NULL, title TEXT,
            labels TEXT, description TEXT, codes TEXT, link TEXT, crc INTEGER,
            UNIQUE (product, language))
        """,
    )
    query = """SELECT product, group_concat(value, char(10)) FROM (SELECT DISTINCT product, value
        FROM fields JOIN variants ON id = variant WHERE name IN (SELECT value FROM json_each(?)))
        GROUP BY product"""
    labels, codes = (
        dict(db.execute(query, (json.dumps(names),))) for names in (sorted(shown), ["id"])
    )
    for old in db.execute("SELECT * FROM old_texts"):
        number, title, body, _ = old
        row = (number, "", title or "", labels.get(number, ""), body, codes.get(number, ""), None)
        crc = checksum(*row) if is_sound(old) else None
        db.execute("INSERT INTO product_texts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, crc))
    db.execute("DROP TABLE old_texts")


LADDER = (
    first_tables,
    regions_and_products,
    blocks_and_segments,
    what_files_say,
    texts_by_language,
    items_and_folders,
)
