"""Each runtime against transformers' own forward pass, on tiny networks with random weights."""

import multiprocessing
import subprocess
import sys
import threading

import numpy as np
import pytest
from helpers import wait_until
from tiny_networks import owl_tokens, tiny_backbone

from sketchspace import Index
from sketchspace.common.arrays import unit_rows
from sketchspace.errors import InputError, StorageError
from sketchspace.imaging.raster import squashed
from sketchspace.imaging.sources import photo_pixels
from sketchspace.networks import encoder as encoders
from sketchspace.networks import onnx_runtime, pytorch
from sketchspace.networks.architecture import PIXEL_SCALES
from sketchspace.networks.encoder import encoder
from sketchspace.networks.runtimes import ANY, FLOATS, PUBLISHED, way_for
from sketchspace.networks.weights import DINOV2, OWLVIT, SIGLIP2, Backbone

PICTURES = list(np.random.default_rng(0).integers(0, 256, (5, 224, 224, 3), np.uint8))
BACKENDS = {
    "onnx float32": 1e-4,
    "onnx int8": 0.06,
    "pytorch float32": 1e-4,
    "pytorch bfloat16": 0.03,
}


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers", reason="the deep extra is not installed")


@pytest.fixture(params=BACKENDS)
def assert_close(request, transformers, monkeypatch):
    """Sets a way to run, and checks the error of its arrays as a share of their length."""
    monkeypatch.setattr(pytorch, "precisions", lambda: FLOATS)  # Emulated, if need be.
    for name, value in zip(("RUNTIME", "PRECISION"), request.param.split(), strict=True):
        monkeypatch.setenv(f"SKETCHSPACE_{name}", value)

    def check(found, expected):
        error = np.linalg.norm(np.subtract(found, expected.numpy())) / np.linalg.norm(expected)
        assert error < BACKENDS[request.param]

    return check


def tiny(folder, *kind, text=False):
    return encoder(Backbone.named(str(tiny_backbone(folder, *kind))), ANY, text=text)


@pytest.mark.parametrize("family", ["Dinov2", "Dinov2WithRegisters", "Siglip"])
def test_pictures_equal_the_published_pass(family, assert_close, transformers, tmp_path):
    import torch

    network, is_siglip = tiny(tmp_path, family), family == "Siglip"
    pictures = PICTURES if is_siglip else [picture[:112] for picture in PICTURES]
    mean, spread = np.array(PIXEL_SCALES[network.architecture.family])
    pixels = torch.tensor((np.array(pictures) / 255 - mean) / spread).permute(0, 3, 1, 2).float()
    kind = transformers.SiglipVisionModel if is_siglip else transformers.AutoModel
    with torch.no_grad():
        made = kind.from_pretrained(tmp_path)(pixels, output_hidden_states=True)
    patches, seen = (
        pictures[0][:: -network.architecture.patch, :: -network.architecture.patch, 0].size,
        list(network.pictures(pictures, (4, 10), True)),
    )
    layers = torch.stack([made.hidden_states[n][:, -patches:] for n in (2, 5)], dim=1)
    assert_close([one["tokens"] for one in seen], torch.nn.functional.layer_norm(layers, [24]))
    assert_close([one["last"] for one in seen], made.last_hidden_state[:, -patches:])
    if is_siglip:
        assert_close([network.pooled(one["last"])[0] for one in seen], made.pooler_output)
        last, some = seen[0]["last"], np.arange(196) < 30
        np.testing.assert_allclose(
            network.pooled(last, some[None]), network.pooled(last[some]), atol=1e-4
        )


def test_texts_equal_the_published_pass(assert_close, transformers, tmp_path):
    import torch

    found = tiny(tmp_path, "Siglip", text=True).texts(["Red chair", "sofa"])["pooled"]
    ids = torch.tensor([[5, 7] + [0] * 62, [1] + [0] * 63])
    with torch.no_grad():
        assert_close(
            found, transformers.SiglipTextModel.from_pretrained(tmp_path)(ids).pooler_output
        )


def published_detections(folder, picture, ids):
    """Corner-and-size boxes and their logits, from transformers."""
    import torch
    from transformers import OwlViTForObjectDetection, OwlViTImageProcessorPil

    scaled = OwlViTImageProcessorPil(do_resize=False)(picture, return_tensors="pt")
    network = OwlViTForObjectDetection.from_pretrained(folder)
    with torch.no_grad():
        made = network(torch.tensor(ids), **scaled, interpolate_pos_encoding=True)
    middles, sizes = made.pred_boxes[0].split(2, dim=1)
    return torch.hstack([middles - sizes / 2, sizes]), made.logits[0]


def detections(backbone, precisions, picture, texts):
    queries = encoder(backbone, precisions, text=True).texts(texts)["pooled"]
    network = encoder(backbone, precisions)
    return network.detections(next(network.pictures([picture], to_end=True))["last"], queries)


def test_detections_equal_the_published_pass(assert_close, tmp_path):
    backbone, end = Backbone.named(str(tiny_backbone(tmp_path, "OwlViT"))), len(owl_tokens()) - 1
    a, teddy, bear = (owl_tokens().index(f"{word}</w>") for word in ("a", "teddy", "bear"))
    ids = [[end - 1, a, teddy, bear, end], [end - 1, bear, end, 0, 0]]
    found = detections(backbone, ANY, PICTURES[0], ["A teddy bear", "bear"])
    for ours, theirs in zip(found, published_detections(tmp_path, PICTURES[0], ids), strict=True):
        assert_close(ours, theirs)


def test_the_real_detector_finds_what_it_does_in_transformers(demo, transformers):
    backbone = Backbone.recorded(OWLVIT)
    picture = squashed(photo_pixels(demo / "photos/mugs/mug-01.jpg"), 320)
    ids = [[49406, 320, 1125, 539, 320, 1937, 49407]]  # From CLIP's own tokenizer.
    boxes, logits = published_detections(backbone.folder(), picture, ids)
    best = int(logits.argmax())
    for precision, tolerance in (("float32", 0.002), ("int8", 0.03)):
        found, scores = detections(backbone, [precision], picture, ["a photo of a cup"])
        assert found[scores.argmax()] == pytest.approx(boxes[best].numpy(), abs=tolerance)
        assert scores.max() == pytest.approx(float(logits.max()), abs=20 * tolerance)


@pytest.mark.parametrize("name", [DINOV2, SIGLIP2])
def test_int8_keeps_the_real_networks_tokens(name, demo, transformers):
    picture = squashed(photo_pixels(demo / "photos/mugs/mug-01.jpg"), 224)
    exact, coarse = (
        unit_rows(
            next(encoder(Backbone.recorded(name), [precision]).pictures([picture], [9]))["tokens"]
        )
        for precision in ("float32", "int8")
    )
    assert 0.98 < (exact * coarse).sum(axis=-1).mean() < 0.99999


def test_the_runtime_sets_the_batch(tmp_path, monkeypatch):
    network, sizes = tiny(tmp_path), []
    monkeypatch.setattr(onnx_runtime, "batch_size", lambda: 3)
    monkeypatch.setattr(
        onnx_runtime.Session, "pictures", lambda _, p, *rest: sizes.append(len(p)) or {}
    )
    assert (len(list(network.pictures(PICTURES))), sizes) == (5, [3, 2])


def test_one_network_answers_while_another_loads(tmp_path, monkeypatch):
    slow, quick = (tiny(tmp_path / name) for name in "ab")
    next(quick.pictures(PICTURES, [1]))
    loading, answered, load, waits = threading.Event(), threading.Event(), onnx_runtime.load, []

    def load_slowly(*arguments):
        loading.set()
        waits.append(answered.wait(60))
        return load(*arguments)

    monkeypatch.setattr(onnx_runtime, "load", load_slowly)
    (thread := threading.Thread(target=lambda: next(slow.pictures(PICTURES, [1])))).start()
    loading.wait()
    next(quick.pictures(PICTURES, [1]))
    answered.set()
    thread.join()
    assert waits == [True]


def test_an_idle_network_is_let_go_and_its_graph_is_made_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(encoders, "IDLE_SECONDS", 0.05)
    network = tiny(tmp_path / "tiny")
    first = next(network.pictures(PICTURES, [12]))["tokens"]
    wait_until(lambda: not network._loaded)
    (file,) = tmp_path.glob("cache/graphs/*")
    file.write_bytes(file.read_bytes()[:-99])
    np.testing.assert_array_equal(next(network.pictures(PICTURES, [12]))["tokens"], first)
    wait_until(lambda: not network._loaded)
    tiny_backbone(tmp_path / "tiny", seed=1)
    with pytest.raises(StorageError, match="not the ones"):
        next(network.pictures(PICTURES, [12]))


@pytest.mark.parametrize(
    ("asked", "allowed", "way"),
    [
        ("", ANY, ("onnx", "int8")),
        ("", FLOATS, ("onnx", "float32")),
        ("int8", FLOATS, ("onnx", "float32")),
        ("float32", ANY, ("onnx", "float32")),
        ("bfloat16", ANY, ("pytorch", "float32")),
        ("", PUBLISHED, ("pytorch", "float32")),
    ],
)
def test_a_precision_that_cannot_be_had_becomes_float32(
    asked, allowed, way, transformers, monkeypatch
):
    monkeypatch.setattr(pytorch, "precisions", lambda: ["float32"])
    monkeypatch.setattr("sketchspace.networks.runtimes._has_gpu", bool)
    monkeypatch.setenv("SKETCHSPACE_PRECISION", asked)
    assert way_for(allowed) == way
    monkeypatch.setenv("SKETCHSPACE_PRECISION", "int3")
    with pytest.raises(InputError, match="int8 or bfloat16 or float32"):
        way_for(allowed)


@pytest.fixture
def scene(photos, tiny_networks, tmp_path):
    index = Index(tmp_path / "index")
    index.update(photos / "teapots", features="scene")
    return index


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("runtime", ["onnx", "pytorch"])
def test_a_forked_child_can_search(runtime, scene, photos, sketch, monkeypatch):
    if runtime == "pytorch":
        pytest.importorskip("transformers", reason="the deep extra is not installed")
    monkeypatch.setenv("SKETCHSPACE_RUNTIME", runtime)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert scene.update(photos / "teapots").encoded == 0
    context = multiprocessing.get_context("fork")
    expected, answers = scene.search(sketch), context.Queue()
    with encoders._processor:  # As if another thread were in the middle of a pass.
        child = context.Process(target=lambda: answers.put(scene.search(sketch)), daemon=True)
        child.start()
    assert [hit.path for hit in answers.get(timeout=90)] == [hit.path for hit in expected]


def test_a_search_imports_neither_pytorch_nor_the_graph_maker(scene, sketch, tmp_path):
    code = "import sys, sketchspace; sketchspace.Index(sys.argv[1]).search(sys.argv[2])"
    code += "; print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "index", sketch], text=True
    )
    assert {"onnxruntime", "onnx", "torch", "sklearn"} & set(modules.split()) == {"onnxruntime"}
