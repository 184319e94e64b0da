"""A user's own encoder, wherever features are taken."""

import sys

import numpy as np
import pytest
from encoders import SPEC, Edges
from helpers import owner, serving
from typer.testing import CliRunner

from sketchspace import Index, Item, Model, evaluate, train
from sketchspace.cli import app
from sketchspace.errors import InputError


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    monkeypatch.setenv("SKETCHSPACE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SKETCHSPACE_FEATURES", "")


@pytest.fixture
def few(demo):
    return demo / "photos/teapots"


def test_a_model_names_its_encoder_and_needs_it_again(demo, sketch, tmp_path):
    model = train(demo, features=(encoder := Edges()), method="CCA")
    assert {(image.mode, max(image.size) <= 512) for image in encoder.seen} == {("RGB", True)}
    assert np.asarray(encoder.seen[-1]).mean() > 200  # Black on white.
    model.save(file := tmp_path / "model")
    assert Model.load(file).info["features"] == "edges" and b"Edges" not in file.read_bytes()
    with pytest.raises(InputError, match="needs version 1 of the encoder edges"):
        Model.load(file).embed_sketches([sketch])
    again = Model.load(file, features=(second := Edges()))
    assert again.embed_sketches([sketch]) == pytest.approx(model.embed_sketches([sketch]), abs=1e-6)
    assert not second.seen  # From the cache.
    assert evaluate(demo, file, features=Edges()) == evaluate(demo, model)
    with pytest.raises(InputError, match="version 1 of edges, and cannot be used with version 2"):
        evaluate(demo, file, features=Edges(2))
    with pytest.raises(InputError, match="rows of 25 and 144"):
        Model.load(file, Edges(side=5)).embed_sketches([[[[0, 9], [0, 9]]]])


def test_an_index_keeps_to_one_version_of_its_encoder(few, sketch, tmp_path):
    home = tmp_path / "index"
    assert Index(home, features=Edges()).update(few).encoded == 4
    index = Index(home, features=Edges())
    assert index.search(photo=few / "teapot-02.jpg")[0].path == "teapot-02.jpg"
    assert len(index.search(sketch, color="red")) == 4
    assert (index.update().encoded, index.update(rebuild=True).encoded) == (0, 4)
    assert Index(home).info()["model"]["features"] == "edges"
    with pytest.raises(InputError, match="needs version 1 of the encoder edges"):
        Index(home).search(sketch)
    newer = Index(home, features=Edges(2, side=5))
    with pytest.raises(InputError, match="Until it is updated"):
        newer.search(sketch)
    assert newer.update().encoded == len(newer.search(sketch)) == 4
    newer.update(features="shape")
    assert len(newer.search(sketch)) == 4 and newer.model.info["features"] == "shape"


def test_an_encoder_given_to_an_update_serves_its_searches(demo, few, sketch, tmp_path):
    added, trained = Index(tmp_path / "added"), Index(tmp_path / "trained")
    added.add([Item(file.stem, [file]) for file in few.iterdir()], features=Edges())
    assert added.remove("teapot-04") == 1 and len(added.search(sketch)) == 3
    trained.update(few, model=train(demo, features=Edges(), method="PLS"))
    assert len(trained.search(sketch)) == 4


def test_the_commands_take_it_by_module_or_by_entry_point(few, sketch, tmp_path, monkeypatch):
    def run(*words):
        words = [*map(str, words), "--index", str(tmp_path / "index")]
        return CliRunner().invoke(app, words, catch_exceptions=False).output

    run("index", few, "--features", SPEC)
    assert "needs version 1 of the encoder edges" in run("search", sketch)
    found = run("search", sketch, "--features", SPEC)
    assert found.count(".jpg") == 4
    monkeypatch.setenv("SKETCHSPACE_FEATURES", "")
    with serving(tmp_path / "index", "--features", SPEC) as url, owner(url) as browser:
        answer = browser.post("api/search", files={"sketch": sketch.read_bytes()})
    assert len(answer.json()["results"]) == 4
    monkeypatch.delenv("SKETCHSPACE_FEATURES")
    (package := tmp_path / "edges-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: edges\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[sketchspace.features]\nedges = encoders:Edges")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    run("index", "--features", "edges")
    assert run("search", sketch) == found


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"photos": lambda images: 1 / 0}, r"photos\(\) of the encoder edges failed: ZeroDiv"),
        ({"photos": lambda images: np.ones(len(images))}, "must give a row for each"),
        ({"photos": lambda images: np.full((len(images), 144), np.nan)}, "NaN"),
        ({"sketches": lambda images: np.ones((len(images), 3))}, "equally wide"),
        ({"name": "a, b"}, "name is letters"),
        ({"version": "1"}, "whole number"),
    ],
)
def test_a_faulty_encoder_is_named(change, complaint, demo):
    vars(encoder := Edges()).update(change)
    with pytest.raises(InputError, match=complaint):
        train(demo, features=encoder)


@pytest.mark.parametrize("features", [7, "no_such_module:Name", "unregistered"])
def test_what_is_no_encoder_leaves_no_index(features, few, tmp_path):
    with pytest.raises(InputError):
        Index(tmp_path / "index", features).update(few)
    assert not (tmp_path / "index").exists()
