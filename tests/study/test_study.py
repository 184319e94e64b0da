import csv
import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from helpers import cli
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSCanonical
from sklearn.model_selection import GridSearchCV

from sketchspace.datasets import read_pairs
from sketchspace.errors import InputError
from sketchspace.study import run_study, schedule
from sketchspace.study.data import Views
from sketchspace.study.formatting import Table
from sketchspace.study.protocol import Study, run_split
from sketchspace.study.rows import rows_for
from sketchspace.study.splits import held_out_rows
from sketchspace.subspace import CCA, LCFS, external


@pytest.fixture
def files(arrays, tmp_path):
    np.savez(tmp_path / "views.npz", **arrays)
    return [f"{tmp_path}/views.npz:{key}" for key in arrays]


def test_a_study_of_pairs_writes_every_part(demo, tmp_path):
    pairs = [replace(pair, label=f"<i>{pair.label}") for pair in read_pairs(demo)]
    with ThreadPoolExecutor(1) as executor:
        means = run_study(pairs, output=tmp_path, repeats=2, executor=executor)
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert list(rows[0]) == ["method", "direction", "repeat", "metric", "value"]
    assert len(rows) == 15 * 2 * 2 * 3
    assert means["sketch_to_photo"]["Chance"]["acc@1"] == pytest.approx(1 / 5)
    assert means["sketch_to_photo"]["SharedSubspace"]["acc@1"] > 0.5
    page = (tmp_path / "report.html").read_text()
    assert "<i>" not in page
    assert page.count("<img") == page.count('src="data:') == 5
    assert len(list(tmp_path.glob("figures/*"))) == 10
    assert len(list(tmp_path.glob("tables/*"))) == 18
    assert not any(b"/Type3" in file.read_bytes() for file in tmp_path.glob("figures/*.pdf"))


def test_views_without_labels_keep_the_unsupervised_rows(files, tmp_path):
    printed = cli("study", "--views", *files[:2], "-o", tmp_path / "out", "--repeats", 1).stdout
    methods = [line.split()[0] for line in printed.splitlines()[1:5]]
    assert methods == ["PCA+CCA", "PCA+PLS", "PCA+BLM", "Chance"]
    assert ",map," not in (tmp_path / "out" / "results.csv").read_text()


def test_an_interrupted_study_resumes_with_the_same_results(files, study, tmp_path, monkeypatch):
    def interrupt(task, done, total):
        if done == 2:
            raise KeyboardInterrupt

    options = {"views": files[:2], "labels": files[2], "repeats": 3, "sweep": False}
    expected = run_study(output=tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        run_study(output=tmp_path / "cut", progress=interrupt, **options)
    ran = []
    monkeypatch.setattr(
        schedule, "run_split", lambda *args: ran.append(args[1]) or run_split(*args)
    )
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
    first, second = (
        run_split(Study(v, rows, [held_out] * 2, tune=True), 0, {}) for v in (views, spoiled)
    )
    assert first[0]["map"] != second[0]["map"]
    assert [r["settings"] for r in first] == [r["settings"] for r in second]
    assert any(r["settings"]["map"] != r["settings"]["acc"] for r in first)


def test_text_stays_text_in_latex():
    latex = Table("t", r"50% \input{x}", ["a_b"], ["c"], {"R&D": [1.0]}, ".1f").latex()
    assert "λ" not in Table("t", "", ["a"], ["c"], {}, "", heading="λ1").latex()
    assert all(
        text in latex for text in (r"50\% \textbackslash{}input\{x\}", r"a\_b", r"R\&D & 1.0")
    )


class Failing(BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("no luck")

    def transform(self, X, y):
        return X, y


def test_every_convention_runs_and_a_failure_costs_no_other(study, caplog):
    from cca_zoo.linear import RidgeCCA

    methods = {"Ours": CCA(4), "sklearn": PLSCanonical(4), "zoo": RidgeCCA(4), "Bad": Failing()}
    means = study(methods=methods, repeats=1)
    assert list(means) == ["Ours", "sklearn", "zoo", "Chance"]
    assert min(means[name]["acc@10"] for name in list(means)[:3]) > 0.9
    assert "Bad failed on split 0: RuntimeError: no luck" in caplog.text
    study(methods=[(CCA(), {"n_components": [1, 2]})], repeats=2, tune=True)
    assert "n_components=2" in caplog.text


def test_an_estimator_that_does_not_store_its_settings_is_refused(study):
    class Forgetful(Failing):
        def __init__(self, width=3):
            pass

    with pytest.raises(InputError, match=r"Cannot load Forgetful: AttributeError.*width"):
        study(methods=[Forgetful()])


def test_written_splits_rerun_and_unseen_classes_stay_unseen(arrays, study, tmp_path):
    arrays["labels"] = np.arange(60) % 6
    first = study(output=tmp_path / "a", methods="CCA", split="unseen", repeats=2, metrics="p@5")
    again = study(
        output=tmp_path / "b", methods="CCA", split=tmp_path / "a/splits.csv", metrics="p@5"
    )
    assert first == again
    rows = list(csv.DictReader((tmp_path / "a/splits.csv").read_text().splitlines()))
    sides = {(row["repeat"], int(row["row"]) % 6, row["split"]) for row in rows}
    assert len(sides) == 2 * 6
    facts = json.loads((tmp_path / "a/study.json").read_text())
    assert facts["seed"] == 0 and facts["versions"]["numpy"] == np.__version__


def test_a_photo_under_two_names_is_never_split(demo, study, table, tmp_path):
    pairs = read_pairs(demo)
    pairs[1] = replace(pairs[1], photo=Path(shutil.copy(pairs[0].photo, tmp_path)))
    with ThreadPoolExecutor(1) as executor:
        options = {"methods": "No learning", "repeats": 20, "features": "shape"}
        run_study(pairs, output=tmp_path, executor=executor, **options)
    sides = [[line["split"] for line in table("splits") if line["row"] == row] for row in "12"]
    assert sides[0] == sides[1] and set(sides[0]) == {"train", "test"}


def test_the_tables_compile_whatever_the_names(study, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    names = ["[50% R&D_x]", "*$a^b$ \\input{x} #~", "Müller's λ-ℓ² 靴 <b>"]
    methods = dict(zip(names, ("CCA", "PLS", "LCFS"), strict=True))
    study(methods=methods, repeats=8, baseline=names[2])
    main = (tmp_path / "tables/main.tex").read_text()
    assert all(part in main for part in (r"\toprule", r"$\pm$", r"\textbf", r"\dagger"))
    inputs = "".join(f"\\input{{{file}}}" for file in tmp_path.glob("tables/*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    paper = rf"{preamble}\begin{{document}}{inputs}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout[-900:]
    assert b"Overfull" not in done.stdout


def test_the_example_takes_a_pytorch_method_to_a_table_that_compiles(data, tmp_path, table):
    if not (shutil.which("pdflatex") and find_spec("torch")):
        pytest.skip("the example needs pdflatex and torch")
    example = Path(__file__).parents[2] / "examples" / "own_method.py"
    subprocess.run([sys.executable, example, data / "wikipedia", tmp_path], check=True)
    runs = [line for line in table("seeds") if line["metric"] == "map"]
    maps = {float(line["value"]) for line in runs if line["direction"] == "image_to_text"}
    assert len(maps) == 5 and min(maps) > 0.25
    assert len(table("tables/main")) == 11
    ours = table("tables/intervals")[0]
    low, high = (float(ours[f"Image queries text: MAP {end}"]) for end in ("from", "to"))
    assert low < np.mean(list(maps)) < high < low + 0.1
    assert re.search(r"\nCCA & [\d.]+\\rlap", (tmp_path / "tables/main.tex").read_text())
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0 and b"Overfull" not in done.stdout


def test_a_search_over_settings_gets_the_labels():
    a, b = np.random.default_rng(0).normal(size=(2, 30, 4))
    external.fit(search := GridSearchCV(LCFS(), {"l1": [1, 2]}, cv=2), a, b, np.arange(30) % 3)
    assert external.embed(search, a, b)[0].shape == (30, 3)
