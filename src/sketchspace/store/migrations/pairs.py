"""Bringing pairs.sqlite from version 1, which had no checksums."""

from pathlib import Path

from sketchspace.common.files import digest_of
from sketchspace.errors import InputError
from sketchspace.imaging.sources import only_drawing
from sketchspace.store.database.rows import Database


def migrate_pairs(db: Database, home: Path, schema: str) -> None:
    """What is damaged already gets no checksum, so it is reported and never taken for sound."""
    db.create_function("digest_of", 1, digest_of)
    db.create_function("is_drawing", 1, _is_drawing)
    db.run(
        """ALTER TABLE photos ADD COLUMN crc INTEGER;
        UPDATE photos SET crc = checksum(digest, data) WHERE digest = digest_of(data);
        ALTER TABLE pairs ADD COLUMN crc INTEGER;
        UPDATE pairs SET crc = checksum(id, created, digest, path, suffix, sketch)
            WHERE is_drawing(sketch)"""
    )


def _is_drawing(sketch: bytes) -> bool:
    try:
        only_drawing(sketch)
    except InputError:
        return False
    return True
