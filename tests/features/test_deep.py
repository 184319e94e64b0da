"""The deep features, on the default backbone from the hub and on a tiny local one."""

import time

import numpy as np
import pytest
from helpers import ranking, tiny_backbone

from sketchspace import Index, train
from sketchspace.errors import InputError, StorageError
from sketchspace.features import cache, deep, network, runtime
from sketchspace.features.poses import POSES_A_SIDE
from sketchspace.features.registry import make_extractor
from sketchspace.imaging.sources import load_sketch


@pytest.fixture(autouse=True)
def transformers():
    return pytest.importorskip("transformers", reason="the deep extra is not installed")


def test_deep_works_without_pairs_and_retrains_from_the_cache(demo, sketch, tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path / "cache"))
    index.update(demo / "photos", features="deep")
    assert not list(tmp_path.glob("cache/features/*/*")), "the index holds them already"
    assert index.search(sketch)[0].path == "teapots/teapot-01.jpg"
    first = train(demo, features="deep")
    with monkeypatch.context() as patch:
        patch.setattr(deep, "pooled_tokens", None)
        assert train(demo, features="deep").info == first.info
    assert index.update(demo / "photos", model=first).encoded == 0
    assert first.info["dimensions"] < index.model.info["dimensions"] <= 512
    for name in ("teapot-01", "teapot-04"):  # A training photo, and a new one.
        assert index.search(demo / f"sketches/{name}.ndjson")[0].path == f"teapots/{name}.jpg"


@pytest.mark.parametrize("family", ["Dinov2", "Siglip"])
def test_a_backbone_from_a_local_folder(family, sketch, tmp_path):
    tiny_backbone(tmp_path / "tiny", family)
    extractor, lines = make_extractor("deep", str(tmp_path / "tiny")), load_sketch(sketch)
    poses = extractor.poses(lines)
    assert poses.shape == (2 * POSES_A_SIDE, 3 * 9 * 24 + 2464)
    np.testing.assert_allclose(poses[0], extractor.sketches([lines])[0], atol=1e-3)
    with pytest.raises(InputError, match="Cannot load the backbone"):
        make_extractor("deep", str(tmp_path)).poses(lines)


def test_pooling_centres_the_tokens_and_favours_the_object():
    tokens = np.random.default_rng(0).normal(size=(4, 4, 5))
    inside = np.zeros((256, 256), np.uint8)
    inside[:, :128] = 255
    weights = np.tile([1, 1, 0.3, 0.3], (4, 1))
    centred = tokens - 0.6 * np.average(tokens, axis=(0, 1), weights=weights)
    centres = (np.arange(4) + 0.5) * 3 / 4
    window = np.exp(-2 * ((centres[:, None] - 0.5) ** 2 + (centres - 1.5) ** 2))
    top_middle = np.average(weights[..., None] * centred, axis=(0, 1), weights=window)
    np.testing.assert_allclose(network._pooling(inside, 4)[1] @ tokens.reshape(16, 5), top_middle)


def test_changed_weights_are_noticed(demo, photos, sketch, tmp_path, caplog):
    folder = tiny_backbone(tmp_path / "tiny")
    unpaired, trained = Index(tmp_path / "unpaired"), Index(tmp_path / "trained")
    unpaired.update(photos, backbone=str(folder))
    trained.update(photos, model=train(demo, features="deep", backbone=str(folder)))
    before = ranking(trained, sketch)
    tiny_backbone(folder, seed=1)
    runtime.load.cache_clear()
    with pytest.raises(StorageError, match="not the ones that the model learned with"):
        unpaired.search([[[0, 9, 4], [0, 1, 7]]])
    with pytest.raises(StorageError, match="have changed"):
        trained.update(photos)
    assert unpaired.update(photos).encoded == 20
    assert "have changed" in caplog.text
    tiny_backbone(folder)
    assert trained.update(photos).encoded == 0
    assert ranking(trained, sketch) == before


def test_the_cache_keeps_what_was_used_last_within_its_bound(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 5 * 1200)
    monkeypatch.setattr(cache, "_WRITES_BETWEEN_TRIMS", 1)
    computed = []

    def compute(pictures):
        computed.extend(int(picture[0]) for picture in pictures)
        return [np.zeros(1000, np.uint8)] * len(pictures)

    with cache.filling():
        for number in range(12):
            for wanted in (number, 0):
                cache.cached("recipe", [np.array([wanted])], compute)
                time.sleep(0.01)  # File times are coarse.
    assert computed == list(range(12))
    assert len(list(tmp_path.glob("features/*/*"))) == 5
