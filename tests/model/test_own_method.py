"""A user's own estimator as a model."""

import numpy as np
import pytest
from helpers import cli
from sklearn.base import BaseEstimator
from sklearn.cross_decomposition import PLSCanonical

from sketchspace import Index, Model, train
from sketchspace.common.arrays import cosine, unit_rows
from sketchspace.datasets import read_pairs
from sketchspace.errors import InputError
from sketchspace.features.describe import Describer
from sketchspace.study.data import from_pairs
from sketchspace.subspace import CCA, KernelCCA, external


class Bent(BaseEstimator):
    """Random weights and a bias, and then `bend`."""

    def __init__(self, bend=np.asarray, width=5, random_state=None):
        self.bend, self.width, self.random_state = bend, width, random_state

    def fit(self, X, y, labels):
        assert len(set(labels)) > 1
        self.maps_ = np.random.default_rng(self.random_state).normal(
            size=(2, X.shape[1], self.width)
        )

    def transform(self, X, y):
        return [self.bend(view @ w + 3) for view, w in zip((X, y), self.maps_, strict=True)]


GRIDDED = """
import numpy, sklearn.cross_decomposition
class Gridded(sklearn.cross_decomposition.PLSCanonical):
    param_grid = {"n_components": numpy.array([2, 3])}
"""


@pytest.mark.parametrize("estimator", [PLSCanonical(4), Bent(random_state=3), CCA(3, ridge=1.0)])
def test_a_stored_model_scores_as_the_estimator_does(estimator, demo, tmp_path):
    train(demo, method=estimator).save(tmp_path / "model")
    model, pairs = Model.load(tmp_path / "model"), read_pairs(demo)
    views, tested = (
        from_pairs(pairs, Describer(model.extractor)),
        [p.split == "test" for p in pairs],
    )
    seen = views.where(~np.array(tested))
    external.fit(estimator, seen.a, seen.b, seen.labels)
    sketches = model.embed_sketches([pair.sketch for pair in pairs])
    found = sketches @ model.embed_photos([pair.photo for pair in pairs]).T
    np.testing.assert_allclose(
        found, cosine(*external.embed(estimator, views.a, views.b)), atol=5e-3
    )
    assert model.info["method"] == type(estimator).__name__


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        (Bent(np.tanh), "Bent is not linear"),
        (Bent(unit_rows), "Bent is not linear"),
        (Bent(lambda rows: np.maximum(rows, 3)), "Bent is not linear"),
        (Bent(lambda rows: rows - rows.mean(axis=0)), "Bent is not linear"),
        (Bent(lambda rows: rows * np.nan), "NaN"),
        (KernelCCA(), "KernelCCA is not linear"),
        (Bent(width=-1), "Bent failed: ValueError"),
        (7, "needs fit and transform"),
        ("nowhere:Method", "Cannot load"),
    ],
)
def test_any_other_method_is_refused(method, reason, demo):
    with pytest.raises(InputError, match=reason):
        train(read_pairs(demo)[::2], method=method)


def test_a_model_from_the_command_line_searches_and_retrains_without_its_code(demo, home, sketch):
    (home / "mine.py").write_text(GRIDDED)
    cli("train", demo, "-o", home / "own.model", "--method", f"{home / 'mine.py'}:Gridded")
    assert Model.load(home / "own.model").info["settings"]["n_components"] in (2, 3)
    index = Index(home)
    index.update(demo / "photos", model=home / "own.model")
    for pair in (pair for pair in read_pairs(demo) if pair.split != "test"):
        index.add_pair(pair.sketch, pair.photo.relative_to(demo / "photos").as_posix())
    assert len(index.search(sketch, 5)) == 5
    assert "has seen every pair" in index.retrain().message
