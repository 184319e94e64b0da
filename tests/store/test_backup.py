"""A backup is an index that opens whole, whatever was being written meanwhile."""

import shutil
import time

import pytest
from helpers import add_variations, cli, disk_of, ranking, sql

from sketchspace import Index
from sketchspace.errors import InputError, StorageError
from sketchspace.index import Search, SearchLog
from sketchspace.store import backup
from sketchspace.store.caches import flat
from sketchspace.store.catalog.catalog import changing
from sketchspace.store.work.pairs import Pairs


def test_a_backup_beside_a_writer_restores_everything(shop, home, sketch, tmp_path):
    shop.boards.add("Finds", ["mugs/mug-01.jpg"])
    SearchLog(home, 7).add(Search(time.time(), ("words",), "teapot"))
    (home / "downloaded-pictures").mkdir()
    (home / "downloaded-pictures/.a.etag").write_text("tag")
    shop.add_pair(sketch, "teapots/teapot-01.jpg")
    before = ranking(shop, sketch)
    # While a reader is open, the second pair is only in the write-ahead log.
    with Pairs.reading(home) as pairs, changing(home) as catalog, catalog.transaction():
        pairs.count()
        shop.add_pair(sketch, "teapots/teapot-02.jpg")
        catalog.items.replace("product", [])
        assert "whole copy" in cli("backup", tmp_path / "out", "--index", home).stdout
    shutil.rmtree(home)
    (tmp_path / "out").rename(home)
    restored = Index(home)
    assert (restored.check(), ranking(restored, sketch)) == ([], before)
    assert (restored.info()["products"], len(restored.pairs())) == (20, 2)
    assert [pin.path for pin in restored.boards.photos("Finds")] == ["mugs/mug-01.jpg"]
    assert SearchLog(home, 7).report(7)["top_words"][0]["name"] == "teapot"
    assert (home / "downloaded-pictures/.a.etag").read_text() == "tag"
    assert {sql(file, "PRAGMA journal_mode")[0] for file in home.glob("*.sqlite")} == {("wal",)}
    assert len(list(home.glob("*.sqlite"))) == 6
    assert restored.update().encoded == 0


def test_an_update_that_replaces_the_vector_files_meanwhile_does_no_harm(
    index, home, photos, sketch, tmp_path, monkeypatch
):
    monkeypatch.setattr(flat, "BYTES_WORTH_A_FILE", 1)
    index.update(rebuild=True)
    before, files, copy = ranking(index, sketch), set(home.glob("*.vectors")), backup.copy_database

    def update_first(db, path):
        if path.name == "catalog.sqlite":
            add_variations(photos, 3)
            index.update()
        copy(db, path)

    monkeypatch.setattr(backup, "copy_database", update_first)
    assert index.backup(tmp_path / "out") == []
    assert files and not files & set(home.glob("*.vectors"))
    assert ranking(Index(tmp_path / "out"), sketch) == before


def test_a_backup_overwrites_nothing_and_tells_of_damage(index, home, photos, sketch, tmp_path):
    for out in (photos, home / "inside", photos / "mugs/mug-01.jpg"):
        with pytest.raises(InputError, match="choose"):
            index.backup(out)
    with pytest.raises(StorageError, match="no index"):
        Index(tmp_path / "nowhere").backup(tmp_path / "out")
    full = cli("backup", tmp_path / "out", "--index", home, status=1, preexec_fn=disk_of(2**16))
    assert f"Cannot write {tmp_path / 'out'}: a disk is full" in full.stderr
    index.add_pair(sketch, "teapots/teapot-01.jpg")
    sql(home / "pairs.sqlite", "UPDATE pairs SET created = 'never'")
    assert "pairs.sqlite is damaged" in index.backup(tmp_path / "damaged")[0]
    (home / "pairs.sqlite").write_bytes(b"broken")
    with pytest.raises(StorageError, match=r"pairs\.sqlite is damaged"):
        index.backup(tmp_path / "out")
    assert not (tmp_path / "out").exists()
