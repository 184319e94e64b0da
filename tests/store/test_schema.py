"""The migrations reach the tables that a new database gets."""

import re
import shutil
from pathlib import Path

import pytest
from helpers import sql

from sketchspace import Index

STORED = Path(__file__).parents[1] / "stored"


def structure(file):
    """Each table's and index's definition, whatever its spacing and quotes."""
    rows = sql(file, "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: re.sub(r'[\s"]', "", definition) for name, definition in rows}


@pytest.mark.parametrize("example", ["formats-1", "formats-2", "formats-3", "formats-4"])
def test_the_migrations_reach_the_schema(example, index, home, sketch, tmp_path):
    index.add_pair(sketch, "mugs/mug-01.jpg")
    shutil.unpack_archive(STORED / f"{example}.zip", tmp_path / "old")
    assert structure(tmp_path / "old/index/catalog.sqlite") != structure(home / "catalog.sqlite")
    assert Index(tmp_path / "old/index").check() == []
    for name in ("catalog.sqlite", "pairs.sqlite"):
        assert structure(tmp_path / "old/index" / name) == structure(home / name)


@pytest.mark.parametrize("example", ["formats-1", "formats-2", "formats-4"])
def test_an_old_catalogue_that_lost_a_definition_keeps_the_rest(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The examples name their photos' folder from here.
    shutil.unpack_archive(STORED / f"{example}.zip", tmp_path)
    whole = Index(shutil.copytree(tmp_path / "index", tmp_path / "whole"))
    file = tmp_path / "index/catalog.sqlite"
    file.write_bytes(file.read_bytes().replace(b"TABLE vectors", bytes(13)))
    index = Index(tmp_path / "index")
    assert "damaged" in index.check()[0]
    for some in (whole, index):
        some.update(tmp_path / "photos")
    assert (index.check(), len(index)) == ([], len(whole))
    assert index.info()["tags"] == whole.info()["tags"] != []
