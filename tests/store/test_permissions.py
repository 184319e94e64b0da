"""An index, its backup and the caches are their owner's alone."""

import os

import pytest

from sketchspace import Index, Item
from sketchspace.common.files import cache_folder, write_atomically


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_bits(folder):
    return {
        path.name: bits
        for path in (folder, *folder.rglob("*"))
        if (bits := path.stat().st_mode & 0o077)
    }


def opened(folder, directories, files):
    for path in (folder, *folder.rglob("*")):
        path.chmod(directories if path.is_dir() else files)


def test_a_new_index_and_its_backup_are_private(photos, demo, sketch, tmp_path):
    (index := Index(tmp_path / "a/index")).update(photos, products=demo / "feed.csv")
    index.add([Item("a", [sketch.parents[1] / "photos/mugs/mug-01.jpg"])])
    index.add_pair(sketch, "mugs/mug-01.jpg")
    index.boards.add("Finds", "mugs/mug-01.jpg")
    (tmp_path / "empty").mkdir()
    for backup in ("new", "empty"):
        index.backup(tmp_path / backup)
        assert open_bits(tmp_path / backup) == {}
    assert open_bits(tmp_path / "a/index") == {}


def test_an_open_index_is_tightened_unless_its_group_was_given_access(index, home):
    opened(home, 0o755, 0o644)
    index.update()
    assert open_bits(home) == {}
    for directories, kept in ((0o750, 0o050), (0o2775, 0o070)):
        opened(home, directories, directories & 0o666)
        index.update()
        assert open_bits(home)["index"] == kept
        assert open_bits(home)["catalog.sqlite"] == kept & 0o060


def test_a_folder_that_holds_other_things_stays_open_but_our_files_do_not(photos):
    opened(photos, 0o755, 0o644)
    Index(photos).update(photos / "mugs")
    assert {"photos", "mugs"} <= open_bits(photos).keys()
    assert not [name for name in open_bits(photos) if name.endswith((".sqlite", ".lock"))]


def test_the_cache_is_private(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path / "cache"))
    write_atomically(cache_folder() / "graphs" / "a", b"a")
    assert open_bits(tmp_path / "cache") == {}
    opened(tmp_path / "cache", 0o755, 0o644)
    assert open_bits(cache_folder()) == {}
