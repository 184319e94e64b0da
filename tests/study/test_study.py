import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import cli
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSCanonical
from sklearn.model_selection import GridSearchCV

from sketchspace.datasets import read_pairs
from sketchspace.study import run, run_study
from sketchspace.study.data import Views
from sketchspace.study.identity import identity
from sketchspace.study.protocol import Protocol, run_split
from sketchspace.study.results import corrected_p, holm, student_p
from sketchspace.study.rows import rows_for
from sketchspace.study.splits import held_out_rows
from sketchspace.study.tables import Table
from sketchspace.subspace import CCA, LCFS, adapters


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
    assert len(list(tmp_path.glob("figures/*"))) == 8
    assert len(list(tmp_path.glob("tables/*"))) == 14
    assert not any(b"/Type3" in file.read_bytes() for file in tmp_path.glob("figures/*.pdf"))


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
    rows = rows_for(views, "LCFS,PLS,PCA+CCA")
    first, second = (run_split(v, Protocol(tune=True), 0, held_out, rows) for v in (views, spoiled))
    assert first[0]["map"] != second[0]["map"]
    assert [r["settings"] for r in first] == [r["settings"] for r in second]
    assert any(r["settings"]["map"] != r["settings"]["acc"] for r in first)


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


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])).tolist() == pytest.approx(
        [0.09, 0.04, 0.09, 0.5]
    )


class Failing(BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("no luck")

    def transform(self, X, y):
        return X, y


def study(arrays, output, **options):
    views = arrays["a"], arrays["b"]
    return run_study(views=views, labels=arrays["labels"], output=output, **options)["a_to_b"]


def test_own_methods_run_alone_when_added_and_a_failure_costs_no_other(
    arrays, tmp_path, monkeypatch, caplog
):
    from cca_zoo.linear import RidgeCCA

    ran = []
    monkeypatch.setattr(run, "write_report", lambda *_: None)
    monkeypatch.setattr(
        run, "run_split", lambda *a: ran.extend(r.name for r in a[4]) or run_split(*a)
    )
    methods = {"Ours": CCA(4), "sklearn": PLSCanonical(4), "zoo": RidgeCCA(4), "Bad": Failing()}
    means = study(arrays, tmp_path, methods=methods, repeats=1)
    assert list(means) == ["Ours", "sklearn", "zoo", "Chance"]
    assert min(means[name]["acc@10"] for name in list(means)[:3]) > 0.9
    assert "Bad failed on split 0: RuntimeError: no luck" in caplog.text
    ran.clear()
    study(
        arrays, tmp_path, methods=methods | {"sklearn": PLSCanonical(3), "New": "lcfs"}, repeats=1
    )
    assert ran == ["sklearn", "Bad", "New"]
    study(arrays, tmp_path, methods=[(CCA(), {"n_components": [1, 2]})], repeats=2, tune=True)
    assert "n_components=2" in caplog.text


def test_written_splits_rerun_and_unseen_classes_stay_unseen(arrays, tmp_path):
    arrays["labels"] = np.arange(60) % 6
    first = study(arrays, tmp_path / "a", methods="CCA", split="unseen", repeats=2, metrics="p@5")
    again = study(
        arrays, tmp_path / "b", methods="CCA", split=tmp_path / "a/splits.csv", metrics="p@5"
    )
    assert first == again
    rows = list(csv.DictReader((tmp_path / "a/splits.csv").read_text().splitlines()))
    sides = {(row["repeat"], int(row["row"]) % 6, row["split"]) for row in rows}
    assert len(sides) == 2 * 6
    facts = json.loads((tmp_path / "a/study.json").read_text())
    assert facts["seed"] == 0 and facts["versions"]["numpy"] == np.__version__


def test_a_photo_under_two_names_is_never_split(demo, tmp_path, monkeypatch):
    pairs, kept = read_pairs(demo), []
    pairs[1] = replace(pairs[1], photo=Path(shutil.copy(pairs[0].photo, tmp_path)))
    monkeypatch.setattr(run, "write_report", lambda *written: kept.extend(written[4]))
    run_study(pairs, output=tmp_path, methods="No learning", repeats=20, features="shape")
    assert {(mask[0], mask[1]) for mask in kept} == {(False, False), (True, True)}


def test_the_tables_compile_whatever_the_names(files, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    names = ["[50% R&D_x]", "*$a^b$ \\input{x} #~", "Müller's λ-ℓ² 靴 <b>"]
    methods = dict(zip(names, ("CCA", "PLS", "LCFS"), strict=True))
    run_study(
        views=files[:2],
        labels=files[2],
        output=tmp_path,
        methods=methods,
        repeats=8,
        baseline=names[2],
    )
    main = (tmp_path / "tables/main.tex").read_text()
    assert all(part in main for part in (r"\toprule", r"$\pm$", r"\textbf", r"\dagger}"[:-1]))
    inputs = "".join(f"\\input{{{file}}}" for file in tmp_path.glob("tables/*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    paper = rf"{preamble}\begin{{document}}{inputs}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-900:]
    assert b"Overfull" not in done.stdout


def test_the_example_puts_a_new_method_beside_the_nine(data, tmp_path):
    example = Path(__file__).parents[2] / "examples" / "own_method.py"
    table = subprocess.check_output(
        [sys.executable, example, data / "wikipedia", tmp_path], text=True
    )
    maps = {
        row.split(" & ")[0]: row.split(" & ")[1] for row in table.splitlines() if " & 0." in row
    }
    assert (len(maps), (tmp_path / "figures/precision-recall.pdf").exists()) == (11, True)
    assert float(maps["ClassScores"].rstrip("}")[-5:]) > 0.22


@pytest.mark.parametrize("where", ["import helper\ndef fit():", "def fit():\n    import helper"])
def test_a_change_in_a_helper_module_is_a_change_of_method(where, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    found = []
    for rank in (4, 100, 4):
        (tmp_path / "helper.py").write_text(f"K = {rank}\ndef solve():\n    return K")
        exec(f"{where}\n    return helper.solve()", code := {"__name__": "mine"})
        found.append(identity(code["fit"]))
        del sys.modules["helper"]
    assert found[0] == found[2] != found[1]


def test_a_search_over_settings_gets_the_labels():
    a, b = np.random.default_rng(0).normal(size=(2, 30, 4))
    adapters.fit(search := GridSearchCV(LCFS(), {"l1": [1, 2]}, cv=2), a, b, np.arange(30) % 3)
    assert adapters.embed(search, a, b)[0].shape == (30, 3)
