"""`auto` follows the photos."""

import numpy as np
import pytest
from PIL import Image

from sketchspace import Index, train
from sketchspace.datasets import Pair
from sketchspace.features import auto
from sketchspace.features.registry import make_extractor


@pytest.fixture
def network(monkeypatch):
    """Other features stand in for `scene`, whose network can be had while this list is empty."""
    is_missing = []
    monkeypatch.setattr(
        auto,
        "for_share",
        lambda share, _: make_extractor("hog" if share and not is_missing else "shape"),
    )
    return is_missing


def clutter(folder, count):
    for seed in range(count):
        patches = np.random.default_rng(seed).integers(0, 255, (9, 9, 3), np.uint8)
        Image.fromarray(patches).resize((200, 200)).save(folder / f"busy-{seed}.jpg")


def features(index):
    return index.model.info["features"]


def test_auto_decides_again_when_cluttered_photos_come(network, index, photos, sketch):
    clutter(photos, 1)
    index.update()
    assert features(index) == "shape"
    clutter(photos, 40)
    seen = []
    index.update(progress=lambda *_: seen.append((features(index), len(index))))
    assert (features(index), len(index.search(sketch, 99))) == ("hog", 60)
    assert any(name == "hog" and count < 60 for name, count in seen)
    index.restore_model()
    clutter(photos, 45)
    index.update()
    assert features(index) == "shape"


def test_features_that_were_named_stay(network, photos, tmp_path):
    (index := Index(tmp_path / "index")).update(photos, features="shape")
    clutter(photos, 25)
    index.update()
    assert features(index) == "shape"


def test_without_the_network_every_search_says_why_until_it_can_be_had(
    network, index, photos, sketch
):
    network.append("no connection")
    clutter(photos, 25)
    index.update()
    assert "cluttered_photos" in [notice.code for notice in index.search(sketch).notices]
    network.clear()
    index.update()
    assert features(index) == "hog"
    assert "cluttered_photos" not in [notice.code for notice in index.search(sketch).notices]


def test_training_chooses_from_its_photos_too(network, demo, sketch, tmp_path):
    clutter(tmp_path, 4)
    cluttered = train([Pair(sketch, photo) for photo in sorted(tmp_path.glob("busy-*"))])
    assert [model.info["features"] for model in (train(demo), cluttered)] == ["shape", "hog"]
