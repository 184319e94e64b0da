"""The deep features, on the default backbone from the hub and on a tiny local one."""

import numpy as np
import pytest
from helpers import ranking
from tiny_networks import tiny_backbone

from sketchspace import Index, train
from sketchspace.errors import InputError, StorageError
from sketchspace.features import cache, cells
from sketchspace.features.poses import POSES_A_SIDE
from sketchspace.features.registry import make_extractor
from sketchspace.imaging.sources import load_sketch
from sketchspace.networks import encoder, onnx_runtime
from sketchspace.networks.encoder import Encoder


def test_deep_works_without_pairs_and_retrains_from_the_cache(demo, sketch, tmp_path, monkeypatch):
    pytest.importorskip("transformers", reason="only the deep extra's tests download networks")
    index = Index(tmp_path / "index")
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path / "cache"))
    index.update(demo / "photos", features="deep")
    assert not (tmp_path / "cache/blocks").exists(), "the index holds them already"
    assert index.search(sketch)[0].path == "teapots/teapot-01.jpg"
    first = train(demo, features="deep")
    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "pictures", None)
        assert train(demo, features="deep").info == first.info
    assert index.update(demo / "photos", model=first).encoded == 0
    assert first.info["dimensions"] < index.model.info["dimensions"] <= 512
    for name in ("teapot-01", "teapot-04"):  # A training photo, and a new one.
        assert index.search(demo / f"sketches/{name}.ndjson")[0].path == f"teapots/{name}.jpg"


@pytest.mark.parametrize("family", ["Dinov2", "Siglip"])
def test_a_backbone_from_a_local_folder(family, sketch, tmp_path):
    tiny_backbone(tmp_path / "tiny", family)
    extractor, lines = make_extractor("deep", str(tmp_path / "tiny")), load_sketch(sketch)
    (poses,), drawn = extractor.poses([lines]), extractor.sketches([lines])
    assert poses["cells"].shape == (2 * POSES_A_SIDE, 3 * 9, 24)
    for name in ("cells", "shape"):
        np.testing.assert_allclose(poses[name][0], drawn[name][0], atol=1e-3)
    with pytest.raises(InputError, match="Cannot load the backbone"):
        make_extractor("deep", str(tmp_path)).poses([lines])


def test_pooling_centres_the_tokens_and_favours_the_object():
    tokens = np.random.default_rng(0).normal(size=(4, 4, 5))
    inside = np.zeros((256, 256), np.uint8)
    inside[:, :128] = 255
    weights = np.tile([1, 1, 0.3, 0.3], (4, 1))
    centred = tokens - 0.6 * np.average(tokens, axis=(0, 1), weights=weights)
    centres = (np.arange(4) + 0.5) * 3 / 4
    window = np.exp(-2 * ((centres[:, None] - 0.5) ** 2 + (centres - 1.5) ** 2))
    top_middle = np.average(weights[..., None] * centred, axis=(0, 1), weights=window)
    pooled = cells.on_frame(tokens.reshape(1, 16, 5), inside)
    np.testing.assert_allclose(pooled[1] * 45**0.5, top_middle, atol=1e-6)


def test_changed_weights_are_noticed(demo, photos, sketch, tmp_path, caplog):
    folder = tiny_backbone(tmp_path / "tiny")
    unpaired, trained = Index(tmp_path / "unpaired"), Index(tmp_path / "trained")
    unpaired.update(photos, backbone=str(folder))
    trained.update(photos, model=train(demo, features="deep", backbone=str(folder)))
    before = ranking(trained, sketch)
    tiny_backbone(folder, seed=1)
    encoder._encoders.clear()
    with pytest.raises(StorageError, match="not the ones that the model learned with"):
        unpaired.search([[[0, 9, 4], [0, 1, 7]]])
    with pytest.raises(StorageError, match="have changed"):
        trained.update(photos)
    assert unpaired.update(photos).encoded == 20
    assert "have changed" in caplog.text
    tiny_backbone(folder)
    assert trained.update(photos).encoded == 0
    assert ranking(trained, sketch) == before


def test_the_precision_keys_the_cache_but_leaves_an_index_as_it_is(
    photos, sketch, tiny_networks, tmp_path, monkeypatch
):
    load, loaded = onnx_runtime.load, []
    monkeypatch.setattr(onnx_runtime, "load", lambda *a: loaded.append(a[1]) or load(*a))
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path / "cache"))
    tiny, index = str(tiny_backbone(tmp_path / "tiny", "Siglip")), Index(tmp_path / "index")
    for precision in ("int8", "float32", "int8"):
        monkeypatch.setenv("SKETCHSPACE_PRECISION", precision)
        encoder._encoders.clear()
        with cache.filling():
            make_extractor("scene", tiny).sketches([load_sketch(sketch)])
    assert loaded == ["int8", "int8", "float32", "float32"]
    index.update(photos / "teapots", features="scene", backbone=tiny)
    before = dict(ranking(index, sketch))
    monkeypatch.setenv("SKETCHSPACE_PRECISION", "float32")
    assert index.update(photos / "teapots").encoded == 0
    assert dict(ranking(index, sketch)) == pytest.approx(before, abs=0.03)
