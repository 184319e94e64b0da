"""What an update keeps hidden, and what it refuses to lose."""

import re
import shutil

import pytest
from helpers import cli, paths

from sketchspace.errors import InputError

HEADER = "Handle,Title,Status,Variant Price,Image Src\n"


@pytest.fixture
def feed(index, photos, tmp_path):
    rows = [
        f"{file.stem},Thing,{'draft' if 'lamp' in file.stem else 'active'},5,{file.name}\n"
        for file in sorted(photos.glob("*/*"))
    ]
    (tmp_path / "feed.csv").write_text(HEADER + "".join(rows))
    (tmp_path / "cut.csv").write_text(HEADER + "".join(rows[:3]))
    assert index.update(photos, products=tmp_path / "feed.csv").photos == 16
    return tmp_path / "feed.csv"


def test_a_cut_export_is_refused_unless_allowed_and_shows_no_draft(feed, index, home, photos):
    cut = ("index", photos, "--index", home, "--products", feed.with_name("cut.csv"))
    refusal = cli(*cut, status=1).stderr
    assert "13 of the index's 16" in refusal and "--max-loss" in refusal
    assert index.info()["products"] == 16
    cli(*cut, "--max-loss", 90)
    assert (index.info()["products"], len(index)) == (3, 16)


@pytest.mark.parametrize("max_loss", [None, 20])
@pytest.mark.parametrize("cell", ["", "missing.jpg"])
def test_products_that_lose_their_pictures_count_as_lost(cell, max_loss, feed, index):
    before = index.revision
    feed.write_text(re.sub(r"\w+-0[12]\.jpg", cell, feed.read_text()))
    with pytest.raises(InputError, match="drops 8 of the index's 16"):
        index.update(products=feed, max_loss=max_loss)
    assert (index.revision, len(index.search(k=99, where="product"))) == (before, 16)


def test_unreadable_pictures_count_as_lost(feed, index, photos):
    for file in photos.glob("*/*-0[12].jpg"):
        file.write_bytes(b"no picture")
    with pytest.raises(InputError, match="drops 8 of the index's 16"):
        index.update(products=feed)
    assert len(index.search(k=99, where="product")) == 16


def test_a_small_loss_can_be_undone_however_often_the_feed_ran(feed, index, home, caplog):
    caplog.set_level("INFO")
    feed.write_text("".join(feed.read_text().splitlines(keepends=True)[:-3]))
    for _ in range(2):
        assert index.update(products=feed).feed.products == 13
    assert f"--products {home / 'feeds/previous'}" in caplog.text
    index.update(products=home / "feeds/previous")
    assert len(index.search(k=99, where="product")) == 16


def test_drafts_stay_hidden_when_their_folder_moves(feed, index, photos, sketch):
    moved = photos.rename(photos.with_name("moved"))
    for _ in range(2):
        index.update(moved)
        assert not [path for path in paths(index.search(sketch, 99)) if "lamp" in path]


def test_a_new_copy_of_the_media_folder_takes_over_the_products(feed, index, photos, tmp_path):
    copy = shutil.copytree(photos, tmp_path / "release-2")
    for named in ([copy], []):
        report = index.update(named, products=feed).feed
        assert (report.without_photo, report.unmatched) == ([], {})
        hits = index.search(k=99, where="product")
        assert [(index.root / hit.path).parents[1] for hit in hits] == [copy] * 16
        assert not [path for path in paths(index.search(k=99, color="red")) if "lamp" in path]
