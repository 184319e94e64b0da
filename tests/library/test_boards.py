import shutil
import zipfile

import pytest
from helpers import cli, paths, sql
from PIL import Image

from sketchspace.errors import InputError, NotFoundError
from sketchspace.store.database import access
from sketchspace.store.database.formats import CATALOG

MUG, LAMP, VASE = "mugs/mug-01.jpg", "lamps/lamp-01.jpg", "vases/vase-01.jpg"


def test_a_board_is_ordered_and_exports_untouched_originals(index, home, photos, tmp_path):
    shutil.copy(photos / VASE, photos / "MUG-01.jpg")
    index.update()
    cli("board", "add", "Kitchen / 2", MUG, LAMP, "MUG-01.jpg", VASE, MUG, "--index", home)
    index.boards.move("kitchen / 2", LAMP, 0)
    index.boards.remove("Kitchen / 2", VASE)
    assert index.boards.counts() == {"Kitchen / 2": 3}
    sources = {"lamp-01.jpg": LAMP, "mug-01.jpg": MUG, "MUG-01 (2).jpg": VASE}
    expected = [(name, (photos / source).read_bytes()) for name, source in sources.items()]
    cli("board", "export", "Kitchen / 2", tmp_path / "out.zip", "--index", home)
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert [(name, archive.read(name)) for name in archive.namelist()] == expected
    for name in ("out", "sheet.png"):
        assert index.boards.export("Kitchen / 2", tmp_path / name) == 3
    assert {f.name: f.read_bytes() for f in (tmp_path / "out").iterdir()} == dict(expected)
    assert Image.open(tmp_path / "sheet.png").width == 3 * 332 + 12
    with pytest.raises(InputError, match="in use"):
        index.boards.export("Kitchen / 2", photos)


def test_a_board_follows_renames_and_edits_and_outlives_the_catalogue(
    index, home, photos, tmp_path
):
    index.boards.add("b", [MUG, LAMP])
    (photos / MUG).rename(photos / "cup.jpg")
    index.update()
    Image.open(photos / "cup.jpg").rotate(90).save(photos / "cup.jpg")
    index.update()
    (photos / LAMP).unlink()
    for name in ("catalog.sqlite", "thumbnails.sqlite"):
        (home / name).unlink()
    index.update([photos])
    cup, lamp = index.boards.photos("b")
    assert (cup.path, cup.id) == ("cup.jpg", index.details("cup.jpg")["id"])
    assert (lamp.problem, index.boards.thumbnail(lamp.id)[:2]) == ("no longer there", b"\xff\xd8")
    with pytest.raises(NotFoundError, match="nothing was written"):
        index.boards.export("b", tmp_path / "out.zip")
    assert not (tmp_path / "out.zip").exists()
    assert index.boards.export("b", tmp_path / "out.zip", skip_missing=True) == 1
    index.boards.remove("b", LAMP)
    assert paths(index.boards.photos("b")) == ["cup.jpg"]


def test_mistakes_change_nothing(index):
    boards = index.boards
    for name in "ab":
        boards.add(name, MUG)
    for mistake in (
        lambda: boards.add("c", [LAMP, "none.jpg"]),
        lambda: boards.add("c", "\ud800"),
        lambda: boards.add(" ", LAMP),
        lambda: boards.add("\x1b", LAMP),
        lambda: boards.remove("a", [MUG, LAMP]),
        lambda: boards.rename("a", "B"),
        lambda: boards.delete("c"),
    ):
        with pytest.raises(InputError):
            mistake()
    assert boards.counts() == {"a": 1, "b": 1}


def test_boards_are_backed_up_checked_and_mended(index, home):
    index.boards.add("b", [MUG, LAMP, VASE])
    access.back_up_work(home, CATALOG)
    assert len(sql(home / "boards-backup-v1.sqlite", "SELECT * FROM pins")) == 3
    sql(home / "boards.sqlite", "UPDATE pins SET file = x'00' WHERE position = 1")
    assert "1 bad row in pins" in index.check()[0]
    index.update()
    assert (paths(index.boards.photos("b")), index.check()) == ([MUG, VASE], [])
