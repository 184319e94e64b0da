import shutil

import numpy as np
import pytest
from helpers import cli

from sketchspace import train
from sketchspace.datasets import read_pairs
from sketchspace.errors import InputError
from sketchspace.imaging.sources import load_sketch, only_drawing, pixels_of

TEAPOT = "teapots/teapot-01.jpg"


def test_pairs_outlive_their_photos_and_export_for_training(index, home, photos, sketch, tmp_path):
    first = index.add_pair(sketch, TEAPOT)
    assert index.add_pair(sketch, first.photo_id) == first
    index.add_pair(pixels_of(only_drawing(sketch)), "mugs/mug-01.jpg")
    cli("pairs", "add", sketch, "mugs/mug-02.jpg", "--index", home)
    cli("pairs", "delete", 3, "--index", home)
    original = (photos / TEAPOT).read_bytes()
    shutil.rmtree(photos / "teapots")
    index.update(photos, rebuild=True)
    assert TEAPOT in cli("pairs", "list", "--index", home).stdout
    cli("pairs", "export", tmp_path / "out", "--index", home)
    pairs = read_pairs(tmp_path / "out")
    assert pairs[0].photo.read_bytes() == original
    assert all(np.array_equal(load_sketch(pair.sketch), load_sketch(sketch)) for pair in pairs)
    assert train(pairs).info["pairs"] == 2
    with pytest.raises(InputError, match="in use"):
        index.export_pairs(tmp_path / "out")


def test_a_photo_finds_its_collected_sketch(index, demo):
    assert index.search_sketches(TEAPOT) == []
    for kind in ("mug", "teapot", "lamp"):
        index.add_pair(demo / f"sketches/{kind}-01.ndjson", f"{kind}s/{kind}-01.jpg")
    assert index.search_sketches(TEAPOT)[0][0].path == TEAPOT
