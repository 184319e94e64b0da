"""What an update keeps hidden, and what it refuses to lose."""

import pytest
from helpers import cli, paths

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


def test_a_cut_export_is_refused_or_warned_of_and_shows_no_draft(feed, index, home, photos):
    cut = ("index", photos, "--index", home, "--products", feed.with_name("cut.csv"))
    assert "13 of the index's 16" in cli(*cut, "--max-loss", 20, status=1).stderr
    assert index.info()["products"] == 16
    assert "13 of the index's 16" in cli(*cut).stderr
    assert (index.info()["products"], len(index)) == (3, 16)


def test_drafts_stay_hidden_when_their_folder_moves(feed, index, photos, sketch):
    moved = photos.rename(photos.with_name("moved"))
    for _ in range(2):
        index.update(moved)
        assert not [path for path in paths(index.search(sketch, 99)) if "lamp" in path]
