"""No output replaces a file of the user's, and each replaces its own earlier one."""

import shutil

import numpy as np
import pytest
from helpers import cli, site_of

from sketchspace.cli.sheet import ContactSheet
from sketchspace.common.outputs import RECORD, Outputs
from sketchspace.datasets import fetch
from sketchspace.datasets.demo import write_demo
from sketchspace.errors import InputError
from sketchspace.study import run_study

MUG, LAMP = "mugs/mug-01.jpg", "lamps/lamp-01.jpg"


def refused():
    return pytest.raises(InputError, match="--force")


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("own_record", [False, True])
def test_only_an_output_as_it_was_left_is_replaced(own_record, tmp_path):
    folder = tmp_path if own_record else None
    outputs, out = Outputs(folder=folder), tmp_path / "out"
    for data in (b"first", b"second"):
        outputs.write(out, data)
        assert out.read_bytes() == data
    copy = shutil.copy(out, tmp_path / "copy")
    (link := tmp_path / "link").symlink_to(out)
    (dangling := tmp_path / "dangling").symlink_to(tmp_path / "unplugged")
    outputs.write(edited := tmp_path / "edited", b"second")
    edited.write_bytes(b"sekond")
    for path in (copy, link, dangling, edited):
        before = contents(tmp_path)
        with refused():
            outputs.write(path, b"third")
        assert contents(tmp_path) == before
        Outputs(True, folder).write(path, b"third")
        assert (path.read_bytes(), out.read_bytes()) == (b"third", b"second")
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match="not a file"):
        Outputs(True, folder).write(tmp_path / "folder", b"third")


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with refused(), Outputs().replacing(out := tmp_path / "out") as draft:
        draft.write_text("ours")
        out.write_text("theirs")
    assert contents(tmp_path) == {out: b"theirs"}


def test_a_sheet_replaces_no_photo_not_even_an_indexed_sheet(index, photos, sketch):
    index.boards.add("b", [MUG])
    for _ in "12":
        index.boards.export("b", sheet := photos / "sheet.jpg")
        index.boards.add("b", [LAMP])
    index.update(photos)
    before = contents(photos)
    for path in (photos / MUG, sheet):
        with refused():
            index.boards.export("b", path)
        with refused():
            ContactSheet(path, index)
    assert contents(photos) == before
    forced = ContactSheet(photos / MUG, index, force=True)
    forced.add(sketch, None, "", index.search(sketch), 0)
    forced.save()
    assert (photos / MUG).read_bytes() != before[photos / MUG]


def test_a_model_replaces_any_whole_model_and_nothing_else(index, tmp_path):
    index.model.save(first := tmp_path / "first")
    index.model.save(shutil.copy(first, tmp_path / "brought here"))
    (changed := tmp_path / "changed").write_bytes(first.read_bytes()[:-1] + b"!")
    (notes := tmp_path / "notes").write_text("mine")
    for path in (changed, notes):
        with refused():
            index.model.save(path)
    assert "--force" in cli("train", "no pairs", "-o", notes, status=1).stderr
    assert "--force" not in cli("train", "no pairs", "-o", notes, "--force", status=1).stderr
    index.model.save(notes, force=True)
    assert index.model.load(notes).info == index.model.info


def test_a_study_keeps_the_users_files_wherever_its_folder_goes(tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 6))

    def study(folder, **options):
        run_study(views=(rows, rows + 0.1), output=folder, methods="CCA", repeats=2, **options)

    (first := tmp_path / "first").mkdir()
    (first / "results.csv").write_text("mine")
    with refused():
        study(first)
    assert contents(first) == {first / "results.csv": b"mine"}
    study(first, force=True)
    (moved := first.rename(tmp_path / "moved")).joinpath("tables/mine.tex").write_text("mine")
    study(moved, seed=1)
    (moved / RECORD).unlink()  # As an earlier release left it.
    study(moved, seed=2)
    (moved / "tables/main.tex").write_text("edited")
    before = contents(moved)
    assert "main.tex" in cli("study", "pairs.csv", "-o", moved, status=1).stderr
    assert (contents(moved), before[moved / "tables/mine.tex"]) == (before, b"mine")


def test_the_demo_takes_over_neither_a_feed_nor_an_index(home, tmp_path):
    before = contents(tmp_path)
    assert "--force" in cli("demo", "--no-serve", "--dir", tmp_path, status=1).stderr
    assert contents(tmp_path) == before
    (shop := tmp_path / "shop").mkdir()
    (shop / "feed.csv").write_text("mine")
    with refused():
        write_demo(shop, per_kind=1)
    assert contents(shop) == {shop / "feed.csv": b"mine"}
    write_demo(shop, per_kind=1, force=True)
    write_demo(shop, per_kind=2)
    (shop / RECORD).unlink()
    write_demo(shop, per_kind=2)
    assert len((shop / "feed.csv").read_text().splitlines()) == 11


def test_fetch_keeps_the_users_pairs(tmp_path):
    (tmp_path / "pairs.csv").write_text("mine")
    with site_of(tmp_path) as url:
        with refused():
            fetch("shoes", tmp_path, mirror=url)
        forced = ("datasets", "fetch", "shoes", "-o", tmp_path, "--mirror", url, "--force")
        assert "Cannot fetch" in cli(*forced, status=1).stderr
