import csv

import numpy as np
import pytest

from sketchspace.study import report, run_study


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 3
    signal = rng.normal(size=(60, 4)) + 3 * np.eye(4)[labels]
    a, b = (signal @ rng.normal(size=(4, d)) + 0.2 * rng.normal(size=(60, d)) for d in (9, 7))
    return {"a": a, "b": b, "labels": labels}


@pytest.fixture
def study(arrays, tmp_path, monkeypatch):
    """Runs a study of `arrays` into `tmp_path`, and gives the first direction's means.

    Any study in a test that takes this leaves out the slow figures, and the sweep unless asked.
    """
    monkeypatch.setattr(report, "figures", lambda *_: [])

    def run(**options):
        usual = {"views": (arrays["a"], arrays["b"]), "labels": arrays["labels"], "sweep": False}
        return next(iter(run_study(**usual | {"output": tmp_path} | options).values()))

    return run


@pytest.fixture
def table(tmp_path):
    """Reads one of that study's CSV files."""
    return lambda name: list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))
