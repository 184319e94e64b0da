"""Damage is never silent, and `index` mends what it can."""

import json

import numpy as np
import pytest
from helpers import cli, collect_misleading_pairs, ranking, sql

from sketchspace import Index, train
from sketchspace.errors import DamagedError
from sketchspace.store.database.connection import PAGE_BYTES


def zero_within(file, blob, count=512):
    data = bytearray(file.read_bytes())
    start = data.rindex(blob[:64])
    data[start : start + count] = bytes(count)
    file.write_bytes(data)


def cut(file, count):
    file.write_bytes(file.read_bytes()[:-count])


@pytest.mark.parametrize(
    ("table", "rows", "encoded"),
    [
        ("vectors", "space = 'sketch'", 0),
        ("blocks", "name = 'shape'", 1),
        ("blocks", "name = 'pseudo-sketch shape'", 0),
    ],
)
def test_zeroed_numbers_are_found_and_made_again(table, rows, encoded, index, home, photos, sketch):
    before, file = ranking(index, sketch, tags="red"), home / "catalog.sqlite"
    assert "is whole" in cli("info", "--check", "--index", home).stdout
    zero_within(file, sql(file, f"SELECT data FROM {table} WHERE {rows}")[3][0], 100)
    if table == "vectors":
        assert "damaged" in cli("search", sketch, "--index", home, status=1).stderr
    assert f"1 bad row in {table}" in cli("info", "--check", "--index", home, status=1).stderr
    assert index.update(photos).encoded == encoded
    assert (index.check(), ranking(index, sketch, tags="red")) == ([], before)


def test_a_cut_catalogue_says_so_and_is_mended(index, home, photos, sketch):
    before = ranking(index, sketch, tags="red")
    cut(home / "catalog.sqlite", 8000)
    for command in (["search", sketch], ["info"], ["info", "--check"], ["retrain"]):
        assert "cut short" in cli(*command, "--index", home, status=1).stderr
    assert "was damaged" in cli("index", photos, "--index", home).stderr
    assert (index.check(), ranking(index, sketch, tags="red")) == ([], before)
    assert (home / "damaged-catalog.sqlite").exists()


@pytest.mark.parametrize("content", [b"", b"junk" * 999, b"junk" * 4096])
def test_a_ruined_catalogue_needs_a_rebuild_which_keeps_the_pairs(
    content, index, home, photos, sketch
):
    before, pair = ranking(index, sketch), index.add_pair(sketch, "mugs/mug-01.jpg")
    (home / "catalog.sqlite").write_bytes(content)
    for command in (("search", sketch), ("index", photos)):
        assert "--rebuild" in cli(*command, "--index", home, status=1).stderr
    cli("index", photos, "--index", home, "--rebuild")
    assert (ranking(index, sketch), index.pairs()) == (before, [pair])


def test_a_trained_model_is_never_dropped_unasked(index, home, demo, photos, sketch):
    model, file = train(demo), home / "catalog.sqlite"
    index.update(photos, model=model)
    before = ranking(index, sketch, tags="red")
    zero_within(file, sql(file, "SELECT data FROM model_files")[-1][0][200_000:])
    with pytest.raises(DamagedError, match="its model is lost"):
        index.update(photos)
    assert index.update(photos, model=model).encoded == 0
    assert ranking(index, sketch, tags="red") == before


def test_zeros_anywhere_give_the_right_answer_or_an_error(index, home, photos, sketch):
    before, file = ranking(index, sketch, tags="red"), home / "catalog.sqlite"
    whole, rng, noticed = file.read_bytes(), np.random.default_rng(0), 0
    # The tables other than features and models lie in the first pages, from each one's end.
    for page in range(1, 60):
        start = page * PAGE_BYTES - int(rng.choice([64, 300, PAGE_BYTES]))
        file.write_bytes(whole[:start] + bytes(48) + whole[start + 48 :])
        try:
            assert ranking(Index(home), sketch, tags="red") == before, start
            Index(home).info()
        except DamagedError:
            assert Index(home).check(), start
        if Index(home).check():
            noticed += 1
            try:
                Index(home).update(photos)
            except DamagedError:
                Index(home).update(photos, rebuild=True)
            assert Index(home).check() == [], start
            assert ranking(Index(home), sketch) == ranking(index, sketch), start
    assert noticed > 15


@pytest.mark.parametrize("keep", [-8000, -16384, 0])
def test_cut_pairs_say_so_and_break_nothing_else(keep, index, home, demo, photos, sketch, tmp_path):
    collect_misleading_pairs(index, demo)
    files, file = dict(index.pair_files()), home / "pairs.sqlite"
    file.write_bytes(file.read_bytes()[:keep])
    for use in (index.pairs, index.retrain, lambda: index.export_pairs(tmp_path / "out")):
        with pytest.raises(DamagedError, match=r"pairs\.sqlite"):
            use()
    assert not (tmp_path / "out").exists()
    done = cli("info", "--index", home, "--json")
    assert (json.loads(done.stdout)["pairs"], "damaged" in done.stderr) == (None, True)
    cli("info", "--index", home, "--check", status=1)
    complaint = cli("index", photos, "--index", home).stderr
    if keep:
        assert "saved" in complaint
        saved = dict(index.pair_files())
        assert len(saved) > 10
        assert all(data == files[name] for name, data in saved.items() if name != "pairs.csv")
        assert index.add_pair(sketch, "vases/vase-01.jpg").id == 13
    else:
        assert "restore it from a backup" in complaint
        assert index.check()


def test_a_pairs_damaged_photo_is_taken_again_from_the_folder(index, home, demo, photos):
    collect_misleading_pairs(index, demo)
    files = dict(index.pair_files())
    zero_within(home / "pairs.sqlite", index.pair_photo(2)[-2000:])
    with pytest.raises(DamagedError):
        dict(index.pair_files())
    assert "All 12 were saved" in cli("index", photos, "--index", home).stderr
    assert dict(index.pair_files()) == files
