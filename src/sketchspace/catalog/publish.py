"""Changing what searches see. Callers wrap these steps in one transaction."""

import hashlib
import secrets
import sqlite3

from sketchspace.catalog import store
from sketchspace.common.work import Progress
from sketchspace.features.extractors import identity
from sketchspace.model.storage import Embedder, to_bytes

_EMBEDDED_AT_ONCE = 512


def publish_photos(db: sqlite3.Connection, extractor: str) -> tuple[int, int]:
    """Make the scanned photos the searchable ones. Return how many came and went."""
    readable = """SELECT path, content FROM scanned s WHERE EXISTS
        (SELECT 1 FROM features f WHERE f.content = s.content AND extractor = ?)"""
    db.execute(f"CREATE TEMP TABLE gone AS SELECT * FROM photos EXCEPT {readable}", (extractor,))
    db.execute(f"CREATE TEMP TABLE new AS {readable} EXCEPT SELECT * FROM photos", (extractor,))
    # Tags follow a renamed photo.
    db.execute(
        """INSERT OR IGNORE INTO tags SELECT new.path, words
        FROM new JOIN gone USING (content) JOIN tags ON tags.path = gone.path"""
    )
    removed = db.execute("DELETE FROM photos WHERE path IN (SELECT path FROM gone)").rowcount
    added = db.execute("INSERT INTO photos SELECT * FROM new").rowcount
    if removed:
        db.execute("DELETE FROM vectors WHERE content NOT IN (SELECT content FROM photos)")
        db.execute("DELETE FROM contents WHERE id NOT IN (SELECT content FROM photos)")
        for table in ("features", "imitations"):
            db.execute(f"DELETE FROM {table} WHERE content NOT IN (SELECT id FROM contents)")
    return added, removed


def publish_model(db: sqlite3.Connection, model: Embedder, *, keep_previous: bool) -> None:
    """Make `model` the catalogue's, discarding every vector made with another."""
    data = to_bytes(model)
    name = hashlib.sha256(data).hexdigest()[:16]
    if name == store.get(db, "model"):
        return
    if keep_previous:
        store.put(db, previous=store.get(db, "model"))
    db.execute("REPLACE INTO models VALUES (?, ?)", (name, data))
    db.execute(
        "DELETE FROM models WHERE id != ? AND id IS NOT ?", (name, store.get(db, "previous"))
    )
    store.put(db, model=name)
    discard_vectors(db)


def discard_vectors(db: sqlite3.Connection) -> None:
    """Start a new generation of vectors, which no cache of the old one will match."""
    db.execute("DELETE FROM vectors")
    store.put(db, generation=secrets.token_hex(8))


def publish_vectors(db: sqlite3.Connection, model: Embedder, progress: Progress) -> None:
    """Embed the photos that have no vector, and mark the catalogue as changed."""
    db.execute(
        """CREATE TEMP TABLE unembedded AS
        SELECT content FROM photos EXCEPT SELECT content FROM vectors"""
    )
    total = db.execute("SELECT count(*) FROM unembedded").fetchone()[0]
    for start in range(0, total, _EMBEDDED_AT_ONCE):
        rows = db.execute(
            """SELECT content, data FROM unembedded u CROSS JOIN features USING (content)
            WHERE u.rowid > ? AND extractor = ? ORDER BY u.rowid LIMIT ?""",
            (start, identity(model.extractor), _EMBEDDED_AT_ONCE),
        ).fetchall()
        vectors = model.projection.gallery(store.unpack([data for _, data in rows]))
        db.executemany(
            "INSERT INTO vectors (content, data) VALUES (?, ?)",
            [(row[0], store.pack(vector)) for row, vector in zip(rows, vectors, strict=True)],
        )
        progress("Embedding", start + len(rows), total)
    db.execute("DROP TABLE unembedded")
    store.put(
        db,
        revision=secrets.token_hex(8),
        photos=db.execute("SELECT count(*) FROM photos").fetchone()[0],
    )
