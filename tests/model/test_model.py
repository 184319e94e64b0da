import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import cli

from sketchspace import Index, Model, evaluate, train
from sketchspace.common.arrays import grouped_folds
from sketchspace.datasets import read_pairs
from sketchspace.errors import StorageError
from sketchspace.features.blocks import stacked
from sketchspace.features.scene import Scene
from sketchspace.model import learning, storage
from sketchspace.model.examples import PseudoSketches, RealPairs
from sketchspace.model.learning import learn_shared, with_own_hubs
from sketchspace.subspace.methods import METHODS


@pytest.fixture(scope="module")
def model(demo):
    return train(demo)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_saves_and_finds_the_kind(method, demo, tmp_path):
    train(demo, method=method.lower()).save(tmp_path / "model")
    results = evaluate(demo, tmp_path / "model")["results"]["sketch_to_photo"]
    assert Model.load(tmp_path / "model").info["method"] == method
    assert results["model"]["map"] > results["chance"]["map"] + 0.15


def test_train_reads_no_test_row(demo, model, sketch):
    gone = demo / "gone"
    pairs = [
        replace(p, sketch=gone, photo=gone) if p.split == "test" else p for p in read_pairs(demo)
    ]
    expected = model.embed_sketches([sketch])
    np.testing.assert_allclose(train(pairs).embed_sketches([sketch]), expected, atol=1e-5)


def test_folds_never_split_a_photo():
    groups = np.random.default_rng(0).integers(0, 20, 100)
    folds = grouped_folds(groups, 3, seed=0)
    assert (np.sum(folds, axis=0) == 1).all()
    assert not any(set(groups[fold]) & set(groups[~fold]) for fold in folds)


@pytest.mark.parametrize("kernel_from", [1, 80])
def test_a_saved_model_embeds_the_same(kernel_from, demo, sketch, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_MANY_PAIRS", kernel_from)
    model = train(demo)
    model.save(tmp_path / "model")
    loaded, files = Model.load(tmp_path / "model"), sorted(demo.glob("photos/teapots/*"))
    np.testing.assert_allclose(loaded.embed_photos(files), model.embed_photos(files), atol=1e-5)
    np.testing.assert_allclose(
        loaded.embed_sketches([sketch]), model.embed_sketches([sketch]), atol=1e-5
    )
    assert (loaded.embed_sketches([sketch]) @ loaded.embed_photos(files).T).argmax() == 0


def with_a_later_step(data):
    header, arrays = storage.unpacked(data, "")
    return storage.packed(header | {"steps": [*header["steps"], {"step": "Later"}]}, arrays)


def with_later_features(data):
    header, arrays = storage.unpacked(data, "")
    return storage.packed(header | {"features_version": 99}, arrays)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda data: b"", "not a sketchspace model"),
        (lambda data: b"just some words", "not a sketchspace model"),
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:], "damaged"),
        (lambda data: data.replace(rb"\"version\": 3", rb"\"version\": 4"), "newer version"),
        (lambda data: data.replace(rb"power\": 0.7", rb"power\": 0.6"), "damaged"),
        (with_a_later_step, "newer version"),
        (with_later_features, "newer version"),
    ],
)
def test_damaged_and_newer_models_say_so(change, complaint, model, tmp_path):
    model.save(tmp_path / "model")
    (tmp_path / "model").write_bytes(change((tmp_path / "model").read_bytes()))
    with pytest.raises(StorageError, match=complaint):
        Model.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "unpaired", "paired"), [("shoes", 0.45, 0.58), ("chairs", 0.8, 0.86)]
)
def test_real_accuracy_through_index_and_search(name, unpaired, paired, data, tmp_path):
    pairs = [pair for pair in read_pairs(data / name) if pair.split == "test"]
    cli("train", data / name, "-o", tmp_path / "model")
    for floor, options in ((unpaired, []), (paired, ["--model", tmp_path / "model"])):
        cli("index", pairs[0].photo.parent, "--index", tmp_path / "index", *options)
        found = cli("search", *(p.sketch for p in pairs), "--index", tmp_path / "index", "--json")
        firsts = [json.loads(line)["results"][0]["path"] for line in found.stdout.splitlines()]
        share = np.mean([first == p.photo.name for first, p in zip(firsts, pairs, strict=True)])
        assert share >= floor
        report = json.loads(cli("evaluate", data / name, *options, "--json").stdout)
        assert report["results"]["sketch_to_photo"]["model"]["acc@1"] == pytest.approx(
            share, abs=0.011
        )
    assert Index(tmp_path / "index").model.info["dimensions"] <= 512


def test_a_model_trained_among_clutter_takes_hubs_from_the_photos_that_it_searches():
    rng, scene = np.random.default_rng(0), Scene()
    shapes = {"patches": (16, 8), "cells": (16, 8), "gist": (64,), "words": (8,), "shape": (8,)}

    def rows(count):
        made = {name: rng.normal(size=(count, *shape)) for name, shape in shapes.items()}
        return stacked([made | {"kind": np.zeros(count), "style": np.zeros(count)}])

    real = RealPairs([rows(1) for _ in range(30)], [rows(1) for _ in range(30)], np.arange(30))
    photos, drawn = [rows(1) for _ in range(12)], rows(1)
    # Every pseudo-sketch is the same, so a photo's hub penalty grows by its similarity to that one.
    pseudo = PseudoSketches.of(photos, [drawn] * 12)
    trained, unpaired = learn_shared(scene, real, None), learn_shared(scene, None, pseudo)
    once = with_own_hubs(trained, lambda: pseudo)
    before, after = trained.gallery(photos), once.gallery(photos)
    similarity = before[:, :-1] @ trained.sketches(drawn)[0]
    assert after[:, -1] - before[:, -1] == pytest.approx(
        0.4 * np.where(similarity > 0, similarity, 0.8 * similarity), abs=2e-3
    )
    assert np.array_equal(with_own_hubs(once, lambda: pseudo).gallery(photos), after)
    assert with_own_hubs(unpaired, pytest.fail) is unpaired
