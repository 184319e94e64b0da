"""Each flag of `train`, `evaluate` and `study` has the effect that its help gives."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from tiny_networks import tiny_backbone
from typer.testing import CliRunner

from sketchspace import Model
from sketchspace.cli import app
from sketchspace.study import report


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and gives what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "figures", lambda *_: ())

    def invoked(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return invoked


@pytest.fixture
def study(run):
    """Runs a study of two noisy views of 60 rows in 6 classes, and gives its study.json."""
    rng, labels = np.random.default_rng(0), np.arange(60) % 6
    signal = rng.normal(size=(60, 7)) + 2 * np.eye(7)[labels]
    a, b = signal + rng.normal(size=(2, 60, 7))
    np.savez("v.npz", a=a, b=b, labels=labels)

    def studied(flags=""):
        usual = "--views v.npz:a v.npz:b --labels v.npz:labels --output out --methods CCA"
        run("study", *f"{usual} --repeats 2 {flags}".split())
        return json.loads(Path("out/study.json").read_text())

    return studied


def column(table, name, **where):
    rows = csv.DictReader(Path(f"out/{table}.csv").read_text().splitlines())
    return [row[name] for row in rows if where.items() <= row.items()]


class Guess(BaseEstimator):
    def fit(self, X, y):
        self.weights_ = np.random.normal(size=(X.shape[1], 3))

    def transform(self, X, y):
        return X @ self.weights_, y @ self.weights_


def test_the_flags_of_splits(study):
    def held_out(flags):
        study(flags)
        return [int(row) for row in column("splits", "row", split="test", repeat="0")]

    usual = held_out("--repeats 3")
    assert (len(usual), set(column("splits", "repeat"))) == (18, {"0", "1", "2"})
    assert held_out("--seed 0") == usual != held_out("--seed 1")
    assert len(held_out("--test-share 0.5")) == 30
    assert len({row % 6 for row in held_out("--split unseen")}) == 2


def test_the_flags_of_methods(study):
    assert "SharedSubspace" not in study("--methods all --no-sweep --separate-spaces")["methods"]
    assert "SharedSubspace" in study("--methods all --no-sweep")["methods"]
    assert not list(Path().glob("out/*/jfssl*"))
    assert study("--nystroem 9")["methods"] == {"CCA": "CCA(nystroem=9)"}
    for baseline, other in (("CCA", "PLS"), ("PLS", "CCA")):
        study(f"--methods CCA,PLS --baseline {baseline}")
        assert column("tables/p-values-map", "method") == [other, "Chance"]


def test_the_flags_of_measures_and_names(study):
    study("--metrics p@5,map@7 --view-names image text")
    assert set(column("results", "metric")) == {"map", "p@5", "map@7", "acc@1", "acc@10"}
    assert set(column("results", "direction")) == {"image_to_text", "text_to_image"}


@pytest.mark.parametrize(
    ("flags", "goals"), [("", set()), ("--tune", {"map", "acc"}), ("--tune-for acc", {"acc"})]
)
def test_the_flags_of_tuning(flags, goals, study):
    study(flags)
    assert set(column("settings", "tuned_for")) == goals


def test_force_replaces_a_file_of_the_users(study):
    Path("out").mkdir()
    Path("out/study.json").write_text("mine")
    with pytest.raises(ValueError, match="--force"):
        study()
    assert list(study("--force")["methods"]) == ["CCA"]


def test_the_flags_of_seeds_and_reuse(study):
    both = f"--methods CCA,{__name__}:Guess --seeds 3"
    assert study(both)["reused"] == {}
    assert set(column("seeds", "run")) == {"0", "1", "2"}
    assert study(both)["reused"] == {"CCA": 2}
    assert study(f"{both} --resume")["reused"] == {"CCA": 2, "Guess": 2}
    assert study(f"{both} --fresh")["reused"] == {}


def test_features_and_backbone_reach_all_three(run, demo):
    def flags(seed):
        return "--features", "deep", "--backbone", tiny_backbone(Path(f"net-{seed}"), seed=seed)

    run("train", demo, "--output", "my.model", *flags(0))
    extractor = Model.load("my.model").extractor
    assert (extractor.name, Path(extractor.networks[0].name).name) == ("deep", "net-0")
    views = set()
    for seed in (0, 1):
        run("study", demo, "-o", "out", "--methods", "CCA", "--repeats", 1, *flags(seed))
        views.add(json.loads(Path("out/study.json").read_text())["sha256"]["view a"])
    assert len(views) == 2
    with pytest.raises(ValueError, match="Cannot load the backbone"):
        run("evaluate", demo, "--features", "deep", "--backbone", "out")


def test_the_gallery_and_the_label_set_what_evaluate_searches(run, demo):
    def chance(*flags):
        found = json.loads(run("evaluate", demo, "--json", *flags))
        return found["results"]["sketch_to_photo"]["chance"]["acc@1"]

    shutil.copytree(demo / "photos/teapots", "more/teapots")
    assert chance() == pytest.approx(1 / 5)
    assert chance("--gallery", "more") == pytest.approx(1 / 8)
    assert chance("--gallery", "more", "--within-label") == pytest.approx((4 + 1 / 4) / 5)
