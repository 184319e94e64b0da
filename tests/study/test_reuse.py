"""What is run again, what is kept, and which seeds a method gets."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

from sketchspace.errors import InputError
from sketchspace.study import schedule
from sketchspace.subspace import CCA

HALF = np.arange(60) >= 30


class Mine(BaseEstimator):
    """CCA, steered by a nested class. It is interrupted when its `fits_left` are used up."""

    class Config:
        components, fits_left = 3, 1000

    def fit(self, X, y):
        if not self.Config.fits_left:
            raise KeyboardInterrupt
        self.Config.fits_left -= 1
        self.cca_ = CCA(self.Config.components).fit(X, y)
        return self

    def transform(self, X, y):
        return self.cca_.transform(X), self.cca_.transform_y(y)


class Noisy(Mine):
    def __init__(self, source="random_state", random_state=None):
        self.source, self.random_state = source, random_state

    def transform(self, X, y):
        sources = {
            "entropy": lambda: None,
            "numpy": lambda: np.random.randint(10**6),
            "python": lambda: random.getrandbits(20),
        }
        rng = np.random.default_rng(sources.get(self.source, lambda: self.random_state)())
        return [view + view.std() * rng.normal(size=view.shape) for view in super().transform(X, y)]


class Plain:
    """No scikit-learn estimator, and random from its constructor on."""

    def __init__(self):
        self.weights, self.seed = np.random.normal(size=(7, 3)), None

    def fit(self, X, y):
        self.weights += np.random.default_rng(self.seed).normal(size=(7, 3))

    def transform(self, X, y):
        return X[:, :7] @ self.weights, y @ self.weights


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setattr(Mine.Config, "components", 3)
    monkeypatch.setattr(Mine.Config, "fits_left", 1000)
    return Mine.Config


@pytest.fixture
def reused(tmp_path):
    return lambda: json.loads((tmp_path / "study.json").read_text())["reused"]


def test_own_methods_run_again_unless_resumed_and_ours_unless_fresh(
    study, config, reused, tmp_path
):
    options = {"methods": [Mine(), "PLS"], "repeats": 2}
    before = study(**options)
    config.components = 1
    assert (study(resume=True, **options), reused()) == (before, {"Mine": 2, "PLS": 2})
    assert "Reused from an earlier run: Mine, PLS." in (tmp_path / "report.html").read_text()
    after = study(**options)["Mine"]
    assert reused() == {"PLS": 2}
    assert after == study(methods=[CCA(1)], repeats=2)["CCA"] != before["Mine"]
    assert study(methods=[CCA(3)], repeats=2)["CCA"] == before["Mine"]
    assert (study(fresh=True, **options)["PLS"], reused()) == (before["PLS"], {})
    with pytest.raises(InputError, match="contradict"):
        study(fresh=True, resume=True)


def test_resuming_never_mixes_in_the_code_before_last(study, config, reused):
    study(methods=[Mine], repeats=3)
    config.components, config.fits_left = 1, 1
    with pytest.raises(KeyboardInterrupt):
        study(methods=[Mine], repeats=3)
    config.fits_left = 2
    means = study(methods=[Mine], repeats=3, resume=True)
    assert reused() == {"Mine": 1}
    assert means["Mine"] == study(methods=[CCA(1)], repeats=3)["CCA"]


@pytest.mark.parametrize("threads", [0, 1])
def test_a_killed_run_on_one_split_keeps_each_finished_row(threads, study, config, reused):
    config.fits_left = 0
    options = {"methods": ["PLS", "LCFS", Mine()], "split": HALF}
    with ThreadPoolExecutor(1) as executor, pytest.raises(KeyboardInterrupt):
        study(executor=executor if threads else None, **options)
    config.fits_left = 2
    study(**options)
    assert reused() == {"PLS": 1, "LCFS": 1}


def test_a_killed_run_keeps_each_finished_seed(study, config):
    expected = study(methods=[Noisy()], split=HALF)
    config.fits_left = 3
    with pytest.raises(KeyboardInterrupt):
        study(methods=[Noisy()], split=HALF)
    config.fits_left = 2
    assert study(methods=[Noisy()], split=HALF, resume=True) == expected
    fewer = study(methods=[Noisy()], split=HALF, seeds=2, resume=True)
    config.fits_left = 2
    assert study(methods=[Noisy()], split=HALF, seeds=2) == fewer != expected


def test_a_failure_is_shown_before_the_next_row_starts(study, config, caplog):
    config.fits_left = 0
    with pytest.raises(KeyboardInterrupt):
        study(methods=[CCA(-1), Mine()], split=HALF)
    assert "CCA failed on split 0" in caplog.text


def test_the_sweep_follows_the_tables_and_can_be_left_out(study, tmp_path, monkeypatch):
    def sweep(*arguments):
        written.append((tmp_path / "tables/main.tex").exists())
        return [[0.25, 0.5]] * 8

    written = []
    monkeypatch.setattr(schedule, "run_lambdas", sweep)
    study(methods="JFSSL", repeats=1, sweep=True)
    assert written == [True] * 8 and "over λ1 and λ2" in (tmp_path / "report.html").read_text()
    study(methods="JFSSL", repeats=1, seed=1, sweep=False)
    assert len(written) == 8 and not list(tmp_path.glob("*/jfssl-lambdas.*"))


@pytest.mark.parametrize(
    "method",
    [Noisy(), Noisy("numpy"), Noisy("python"), make_pipeline(Noisy()), Plain],
)
def test_the_seed_fixes_a_random_method_and_two_names_are_two_runs(method, study):
    options = {"split": HALF, "seeds": 1}
    np.random.seed(5)
    first = study(methods={"A": method, "B": method}, **options)
    assert first["A"] != first["B"]
    np.random.seed(6), random.seed(6)
    with ThreadPoolExecutor(2) as threads:
        assert study(methods={"B": method, "A": method}, executor=threads, **options) == first
    assert study(methods={"A": method}, seed=1, **options)["A"] != first["A"]


def test_a_generator_that_no_seed_reaches_still_shows_in_the_spread(study, table):
    study(methods=[Noisy("entropy")], split=HALF)
    assert table("tables/grids")[0]["Effort: seeds"] == "5"


def test_worker_processes_give_and_store_the_same_results(study, reused, monkeypatch, tmp_path):
    class Local(BaseEstimator):
        def fit(self, X, y):
            self.weights_ = np.random.normal(size=(7, 3))

        def transform(self, X, y):
            return X[:, :7] @ self.weights_, y @ self.weights_

    options = {"methods": [Local(), "PLS", CCA(-1)], "repeats": 2, "seeds": 2}
    expected = study(output=tmp_path / "here", **options)
    monkeypatch.setattr("sketchspace.study.run._VALUES_WORTH_A_POOL", 0)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert study(**options) == expected
    assert (study(resume=True, **options), reused()) == (expected, {"Local": 2, "PLS": 2})


def test_the_callers_generator_is_left_as_it_was(study):
    np.random.seed(5)
    study(methods=[Noisy("numpy")], repeats=1)
    assert np.random.random() == np.random.RandomState(5).random()


def test_pytorch_is_seeded_even_if_the_method_imports_it_late():
    pytest.importorskip("torch", reason="the deep extra is not installed")
    code = (
        "from sketchspace.subspace.external import seeded\n"
        "draw = lambda: __import__('torch').rand(1).item()\n"
        "assert seeded(1, draw) == seeded(1, draw) != seeded(2, draw)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_seeds_go_to_random_methods_and_too_few_make_no_claim(study, table, caplog):
    def counts():
        return {line["method"]: int(line["Effort: seeds"]) for line in table("tables/grids")}

    def untested():
        return [line["method"] for line in table("tables/p-values-map") if "nan" in line.values()]

    methods = {"Free": Noisy(), "Fixed": Noisy(random_state=1), "Steady": Mine(), "PLS": "PLS"}
    means = study(methods=methods, split=HALF, baseline="PLS")
    assert (counts(), untested()) == ({"Free": 5, "Fixed": 1, "Steady": 1, "PLS": 1}, ["Fixed"])
    assert "Fixed may owe its result to its seed" in caplog.text
    lines = [line for line in table("seeds") if line["direction"] == "a_to_b"]
    maps = [float(line["value"]) for line in lines if line["metric"] == "map"]
    assert len(set(maps)) == 5 and np.mean(maps) == pytest.approx(means["Free"]["map"])
    study(methods=methods, split=HALF, baseline="PLS", seeds=3)
    assert (counts(), untested()) == ({"Free": 3, "Fixed": 3, "Steady": 1, "PLS": 1}, [])
    study(methods=methods, split=HALF, baseline="PLS", seeds=2)
    assert untested() == ["Free", "Fixed"]
