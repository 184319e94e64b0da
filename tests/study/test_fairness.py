"""Which rows belong together, and what the tables say of themselves."""

import json

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV

from sketchspace.common.arrays import cosine
from sketchspace.errors import InputError
from sketchspace.study import run_study
from sketchspace.subspace import CCA, LCFS

HALF = np.arange(60) >= 30


class Unchanged(BaseEstimator):
    def fit(self, X, y, labels):
        Unchanged.labels = labels

    def transform(self, X, y):
        return X[:, :7], y[:, :7]


def test_an_image_with_five_captions_is_one_item_in_either_view(study, arrays, table, tmp_path):
    images, labels = arrays["a"].repeat(5, axis=0), arrays["labels"].repeat(5)
    texts = images[:, :7] + np.random.default_rng(0).normal(size=(300, 7))
    texts[5] = texts[0]  # One caption for two images ties them together.
    options = {"labels": labels, "output": tmp_path, "methods": [Unchanged()], "repeats": 6}
    forward = run_study(views=(images, texts), view_names=("image", "text"), **options)
    sides = np.array([line["split"] for line in table("splits")]).reshape(6, 60, 5)
    assert (sides == sides[..., :1]).all() and (sides[:, 0] == sides[:, 1]).all()
    assert forward == run_study(views=(texts, images), view_names=("text", "image"), **options)
    held_out = HALF.repeat(5)
    means = run_study(views=(images, texts), split=held_out, **options)
    scores = cosine(texts[held_out], arrays["a"][HALF, :7])
    found = np.mean(scores.argmax(axis=1) == np.arange(30).repeat(5))
    assert means["b_to_a"]["Unchanged"]["acc@1"] == pytest.approx(found)
    assert means["b_to_a"]["Chance"]["acc@1"] == pytest.approx(1 / 30)


def test_both_directions_and_each_class_match_scikit_learn(study, arrays, table):
    arrays["labels"] = np.array([2, 10, 1])[arrays["labels"]]
    arrays["a"][31] = arrays["a"][30]  # Equal rows of different classes stay two queries.
    study(methods=[Unchanged()], split=HALF, view_names=("fMRI", "text"))
    scores, labels = cosine(arrays["a"][HALF, :7], arrays["b"][HALF]), arrays["labels"][HALF]
    alike = labels[:, None] == labels
    # Ties count against a method.
    sides = (side - 1e-9 * alike for side in (scores, scores.T))
    each = np.mean([list(map(average_precision_score, alike, side)) for side in sides], axis=0)
    main = table("tables/main")[0]
    assert "fMRI queries text: MAP" in main
    assert float(main["Mean of both: MAP"]) == pytest.approx(each.mean())
    lines = table("tables/ap-by-class")
    assert [line["class"] for line in lines] == ["1", "2", "10"]
    expected = [each[labels == label].mean() for label in (1, 2, 10)]
    assert [float(line["Mean of both: Unchanged"]) for line in lines] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("names", "expected"),
    [([2, 10, -1], int), ([2.0, 10.0, 1.0], int), (["2", "10", "1"], str), (["a", "b", "7"], str)],
)
def test_labels_reach_a_method_as_they_were_given(names, expected, study):
    study(methods=[Unchanged()], labels=names * 20, split=HALF)
    assert Unchanged.labels.tolist() == names * 10
    assert type(Unchanged.labels.tolist()[0]) is expected


def test_tuning_says_when_a_row_is_two_models_and_can_make_it_one(study, arrays, table, tmp_path):
    options = {"methods": [(CCA(), {"n_components": [2, 3, 4]}), "PLS"], "split": HALF}
    study(tune=True, **options)
    chosen = {s["tuned_for"]: s["settings"] for s in table("settings") if s["method"] == "CCA"}
    assert chosen["map"] != chosen["acc"]
    main = (tmp_path / "tables/main.tex").read_text()
    assert r"CCA\rlap{$^\ddagger$}" in main and "two models in one row" in main
    assert table("tables/grids")[0]["Effort: fits"] == str(3 * 3 + 2)
    for goal, settings in chosen.items():
        one = study(tune_for=goal, **options)["CCA"]
        assert "ddagger" not in (tmp_path / "tables/main.tex").read_text()
        assert one == study(methods=[CCA(**json.loads(settings))], split=HALF)["CCA"]


def test_grids_and_fits_are_stated_and_unequal_ones_warned_of(study, table, tmp_path, caplog):
    study(methods=["CCA", "PLS"], repeats=2, tune=True)
    assert "unequal" not in caplog.text
    search = GridSearchCV(LCFS(), {"l1": [1, 2, 4]}, cv=2)
    study(methods={"Search": search, "Bare": CCA(2)}, repeats=2, tune=True)
    assert [list(line.values()) for line in table("tables/grids")] == [
        ["Search", "l1: 1, 2, 4", "3", "1", "7"],
        ["Bare", "none", "1", "1", "1"],
    ]
    warning = "Tuning was unequal: Search tried 3 settings, Bare 1."
    assert warning in caplog.text and warning in (tmp_path / "tables/main.tex").read_text()


@pytest.mark.parametrize(
    "options",
    [
        {"view_names": "ab"},
        {"view_names": ("x", "X")},
        {"seeds": 0},
        {"tune_for": "p"},
        {"seed": -1},
    ],
)
def test_bad_options_are_refused(options, study):
    with pytest.raises(InputError):
        study(**options)


def test_a_test_row_whose_photo_is_trained_on_is_not_scored(study, arrays, tmp_path, caplog):
    arrays["b"][[40, 50]] = arrays["b"][[3, 4]]
    options = {"methods": "CCA,LCFS", "metrics": "p@5"}
    kept = ~np.isin(range(60), [40, 50])
    a, b, labels = (array[kept] for array in arrays.values())
    expected = study(views=(a, b), labels=labels, split=HALF[kept], **options)
    assert "left out" not in caplog.text
    assert study(split=HALF, **options) == expected
    assert json.loads((tmp_path / "study.json").read_text())["left_out"] == 2
    note = "Test rows left out, since training has the same photo or row: 2."
    assert note in caplog.text and note in (tmp_path / "tables/main.tex").read_text()
    assert study(split=tmp_path / "splits.csv", output=tmp_path / "again", **options) == expected


def test_a_split_that_trains_on_every_test_photo_is_refused(study, arrays):
    arrays["b"][HALF] = arrays["b"][~HALF]
    with pytest.raises(InputError, match="30 of the split's 30 test rows have their photo"):
        study(split=HALF)


def test_the_official_split_of_chairs_runs_without_its_one_duplicate(data, study, tmp_path):
    means = run_study(data / "chairs", output=tmp_path, split="official", methods="No learning")
    assert means["sketch_to_photo"]["Chance"]["acc@1"] == pytest.approx(1 / 96)
