import csv
from dataclasses import replace

import numpy as np
import pytest
from helpers import cli
from scipy import stats

from sketchspace.datasets import read_pairs
from sketchspace.study import run, run_study
from sketchspace.study.data import Views, held_out_rows
from sketchspace.study.protocol import Protocol, run_split
from sketchspace.study.results import corrected_p, student_p
from sketchspace.study.tables import Table


@pytest.fixture
def arrays():
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 3
    signal = rng.normal(size=(60, 4)) + 3 * np.eye(4)[labels]
    a, b = (signal @ rng.normal(size=(4, d)) + 0.2 * rng.normal(size=(60, d)) for d in (9, 7))
    return {"a": a, "b": b, "labels": labels}


@pytest.fixture
def files(arrays, tmp_path):
    np.savez(tmp_path / "views.npz", **arrays)
    return [f"{tmp_path}/views.npz:{key}" for key in arrays]


def test_a_study_of_pairs_writes_every_part(demo, tmp_path):
    pairs = [replace(pair, label=f"<i>{pair.label}") for pair in read_pairs(demo)]
    means = run_study(pairs, output=tmp_path, repeats=2)
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert list(rows[0]) == ["method", "direction", "repeat", "metric", "value"]
    assert len(rows) == 15 * 2 * 2 * 3
    assert means["sketch_to_photo"]["Chance"]["acc@1"] == pytest.approx(1 / 5)
    assert means["sketch_to_photo"]["SharedSubspace"]["acc@1"] > 0.5
    page = (tmp_path / "report.html").read_text()
    assert "<i>" not in page
    assert page.count("<img") == page.count('src="data:') > 3
    assert len(list(tmp_path.glob("figures/*"))) == 6
    assert len(list(tmp_path.glob("tables/*"))) == 12


def test_views_without_labels_keep_the_unsupervised_rows(files, tmp_path):
    printed = cli("study", "--views", *files[:2], "-o", tmp_path / "out", "--repeats", 1).stdout
    methods = [line.split()[0] for line in printed.splitlines()[1:5]]
    assert methods == ["PCA+CCA", "PCA+PLS", "PCA+BLM", "Chance"]
    assert ",map," not in (tmp_path / "out" / "results.csv").read_text()


def test_an_interrupted_study_resumes_with_the_same_results(files, tmp_path, monkeypatch):
    def interrupt(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    options = {"views": files[:2], "labels": files[2], "repeats": 3}
    expected = run_study(output=tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        run_study(output=tmp_path / "cut", progress=interrupt, **options)
    ran = []
    monkeypatch.setattr(run, "run_split", lambda *args: ran.append(args[2]) or run_split(*args))
    assert run_study(output=tmp_path / "cut", **options) == expected
    assert ran == [2]
    assert run_study(output=tmp_path / "cut", seed=1, **options) != expected


def test_splits_are_grouped_and_tuning_never_sees_the_test_rows(arrays):
    views = Views(arrays["a"], arrays["b"], np.arange(60) // 2, arrays["labels"], False)
    held_out = held_out_rows(views, 8, 0, 0)
    assert held_out.sum() == 16
    assert not set(views.groups[held_out]) & set(views.groups[~held_out])
    spoiled = replace(views, a=np.where(held_out[:, None], views.a[::-1] * 9, views.a))
    first, second = (run_split(v, Protocol(8, 0, True), 0) for v in (views, spoiled))
    assert first["LCFS"]["map"] != second["LCFS"]["map"]
    assert [r.get("settings") for r in first.values()] == [
        r.get("settings") for r in second.values()
    ]
    assert any(
        r["settings"]["map"] != r["settings"]["acc"] for r in first.values() if "settings" in r
    )


def test_p_values_match_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 20)) + np.array([[0.5], [0]])
    paired = stats.ttest_rel(first, second)
    assert student_p(first, second) == pytest.approx(stats.ttest_ind(first, second).pvalue)
    assert corrected_p(first, second, 0) == pytest.approx(paired.pvalue)
    corrected = 2 * stats.t.sf(abs(paired.statistic) / np.sqrt(1 + 20 * 0.4), 19)
    assert corrected_p(first, second, 0.4) == pytest.approx(corrected)


def test_text_stays_text_in_latex():
    latex = Table("t", r"50% \input{x}", ["a_b"], ["c"], {"R&D": [1.0]}, ".1f").latex()
    assert all(
        text in latex for text in (r"50\% \textbackslash{}input\{x\}", r"a\_b", r"R\&D & 1.0")
    )
