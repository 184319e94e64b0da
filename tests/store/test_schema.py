"""The migrations reach the catalogue that schema.sql shows."""

import re
from contextlib import closing

from sketchspace.store.database.connection import connect
from sketchspace.store.database.formats import CATALOG


def structure(db):
    """Each table's and index's definition, whatever its spacing and quotes."""
    rows = db.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: re.sub(r'[\s"]', "", sql) for name, sql in rows}


def test_the_migrations_reach_the_schema(tmp_path):
    with closing(connect(":memory:")) as migrated, closing(connect(":memory:")) as new:
        for migration in CATALOG.migrations:
            migration(migrated, tmp_path)
        new.executescript(CATALOG.schema.read_text())
        assert structure(migrated) == structure(new)
        assert "photos" in structure(new)
        assert not {"features", "pseudo_sketches", "traits"} & structure(new).keys()
