"""The deep features, on the default backbone from the hub and on a tiny local one."""

import numpy as np
import pytest

from sketchspace import Index, train
from sketchspace.errors import InputError
from sketchspace.features import backbone, deep
from sketchspace.features.extractors import make_extractor
from sketchspace.features.poses import POSES_A_SIDE
from sketchspace.imaging.sources import load_sketch


@pytest.fixture(autouse=True)
def transformers():
    return pytest.importorskip("transformers", reason="the deep extra is not installed")


def test_deep_works_without_pairs_and_retrains_from_the_cache(demo, sketch, tmp_path, monkeypatch):
    index = Index(tmp_path / "index")
    index.update(demo / "photos", features="deep")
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
def test_a_backbone_from_a_local_folder(transformers, family, sketch, tmp_path):
    tiny = {"hidden_size": 24, "num_hidden_layers": 6, "num_attention_heads": 2}
    settings = {"vision_config": tiny, "text_config": tiny} if family == "Siglip" else tiny
    config = getattr(transformers, f"{family}Config")(**settings)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "tiny")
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
    np.testing.assert_allclose(backbone._pooling(inside, 4)[1] @ tokens.reshape(16, 5), top_middle)
