"""The encoder against transformers' own forward pass, on tiny networks with random weights."""

import multiprocessing
import threading

import numpy as np
import pytest
from helpers import tiny_backbone

from sketchspace import Index
from sketchspace.errors import InputError
from sketchspace.networks import encoder as encoders
from sketchspace.networks import pytorch, runtimes
from sketchspace.networks.architecture import PIXEL_SCALES
from sketchspace.networks.encoder import encoder
from sketchspace.networks.weights import Backbone

PICTURES = list(np.random.default_rng(0).integers(0, 256, (5, 224, 224, 3), np.uint8))


@pytest.fixture(autouse=True)
def transformers():
    return pytest.importorskip("transformers", reason="the deep extra is not installed")


@pytest.mark.parametrize("precision", ["published", "float32", "quickest"])
@pytest.mark.parametrize("family", ["Dinov2", "Dinov2WithRegisters", "Siglip"])
def test_every_array_equals_the_published_one(family, precision, transformers, tmp_path):
    import torch

    precision = runtimes.precision() if precision == "quickest" else precision
    network = encoder(Backbone.named(str(tiny_backbone(tmp_path, family))), precision=precision)
    mean, spread = np.array(PIXEL_SCALES[network.architecture.family])
    pixels = torch.tensor((np.array(PICTURES) / 255 - mean) / spread).permute(0, 3, 1, 2).float()
    kind = transformers.SiglipVisionModel if family == "Siglip" else transformers.AutoModel
    with torch.no_grad():
        made = kind.from_pretrained(tmp_path)(pixels, output_hidden_states=True)
    patches = (224 // network.architecture.patch) ** 2
    layers = torch.stack([made.hidden_states[n][:, -patches:] for n in (2, 5)], dim=1)
    expected = {
        "tokens": torch.nn.functional.layer_norm(layers, [24]),
        "last": made.last_hidden_state[:, -patches:],
        "pooled": made.pooler_output,
    }
    seen = list(network.pictures(PICTURES, (4, 10), to_end=True))
    for name, values in expected.items():
        tolerance = 0.15 if precision == "bfloat16" else 1e-4
        np.testing.assert_allclose([one[name] for one in seen], values, atol=tolerance)


def test_the_runtime_sets_the_batch(tmp_path, monkeypatch):
    network, sizes = encoder(Backbone.named(str(tiny_backbone(tmp_path)))), []
    monkeypatch.setattr(pytorch, "batch_size", lambda: 3)
    monkeypatch.setattr(pytorch.Session, "pictures", lambda _, p, *rest: sizes.append(len(p)) or {})
    assert (len(list(network.pictures(PICTURES))), sizes) == (5, [3, 2])


def test_one_network_answers_while_another_loads(tmp_path, monkeypatch):
    slow, quick = (encoder(Backbone.named(str(tiny_backbone(tmp_path / n)))) for n in "ab")
    next(quick.pictures(PICTURES, [1]))
    loading, answered, load, waits = threading.Event(), threading.Event(), pytorch.load, []

    def load_slowly(*arguments):
        loading.set()
        waits.append(answered.wait(60))
        return load(*arguments)

    monkeypatch.setattr(pytorch, "load", load_slowly)
    (thread := threading.Thread(target=lambda: next(slow.pictures(PICTURES, [1])))).start()
    loading.wait()
    next(quick.pictures(PICTURES, [1]))
    answered.set()
    thread.join()
    assert waits == [True]


def test_a_precision_that_the_machine_lacks_is_not_used(monkeypatch):
    monkeypatch.setattr(pytorch, "precisions", lambda: ["float32"])
    monkeypatch.setenv("SKETCHSPACE_PRECISION", "bfloat16")
    assert runtimes.precision() == "float32"
    monkeypatch.setenv("SKETCHSPACE_PRECISION", "int3")
    with pytest.raises(InputError, match="float32 or bfloat16"):
        runtimes.precision()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_search(photos, sketch, tmp_path):
    index, context = Index(tmp_path / "index"), multiprocessing.get_context("fork")
    index.update(photos, features="scene", backbone=str(tiny_backbone(tmp_path / "n", "Siglip")))
    expected, answers = index.search(sketch), context.Queue()
    with encoders._processor:  # As if another thread were in the middle of a pass.
        child = context.Process(target=lambda: answers.put(index.search(sketch)), daemon=True)
        child.start()
    assert [hit.path for hit in answers.get(timeout=90)] == [hit.path for hit in expected]
