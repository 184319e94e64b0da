"""What every exported estimator promises."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from sketchspace import subspace
from sketchspace.common.arrays import cosine
from sketchspace.metrics import chance_map, relevance

ESTIMATORS = [getattr(subspace, name) for name in subspace.__all__ if name[0].isupper()]
SUPERVISED = [estimator for estimator in ESTIMATORS if estimator._needs_labels]
SIZED = [estimator for estimator in ESTIMATORS if "n_components" in estimator().get_params()]
every = pytest.mark.parametrize("method", ESTIMATORS)
both_shapes = pytest.mark.parametrize("width", [12, 150], ids=["tall", "wide"])


def views(rows=90, width=12, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % 3
    signal = (rng.normal(size=(rows, 5)) + 3 * np.eye(5)[labels]) @ rng.normal(size=(5, width))
    return (*(signal + 0.3 * rng.normal(size=signal.shape) for _ in "ab"), labels)


def similarities(estimator, X, y, labels):
    estimator.fit(X, y, labels)
    return cosine(estimator.transform(X), estimator.transform_y(y))


@every
def test_scikit_learn_checks(method):
    results = check_estimator(method(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


@every
@both_shapes
def test_held_out_rows_are_retrieved_and_shuffled_pairs_are_not(method, width):
    X, y, labels = views(150, width)
    test = X[90:], y[90:], labels[90:]
    assert method().fit(X[:90], y[:90], labels[:90]).score(*test) > 0.6
    if method is not subspace.SharedSubspace:  # It would fall back on the common space.
        order = np.random.default_rng(1).permutation
        shuffled = [method().fit(X[:90], y[order(90)], labels[order(90)]) for _ in range(8)]
        assert np.mean([fitted.score(*test) for fitted in shuffled]) < 0.55


@every
@both_shapes
def test_noise_scores_at_chance_on_held_out_rows(method, width):
    X, y = np.random.default_rng(0).normal(size=(2, 400, width))
    labels = np.arange(400) % 3
    fitted = method().fit(X[:100], y[:100], labels[:100])
    chance = chance_map(relevance(labels[100:], labels[100:]))
    assert fitted.score(X[100:], y[100:], labels[100:]) == pytest.approx(chance, abs=0.02)
    assert fitted.score(X[100:], y[100:]) < 0.05


@every
@both_shapes
def test_shift_scale_row_order_and_label_names_change_nothing(method, width):
    X, y, labels = views(width=width)
    expected = similarities(method(), X, y, labels)
    other = 1e-5 if method is subspace.SharedSubspace else 1e4
    assert_allclose(similarities(method(), X + 100, y - 7, labels), expected, atol=1e-5)
    assert_allclose(similarities(method(), X * 1e-5, y * other, labels), expected, atol=1e-5)
    assert_allclose(
        similarities(method(), X, y, np.array(["z", "靴", "a"])[labels]), expected, atol=1e-5
    )
    backwards = similarities(method(), X[::-1], y[::-1], labels[::-1])
    assert_allclose(backwards[::-1, ::-1], expected, atol=1e-5)


@every
@both_shapes
def test_constant_and_duplicated_columns_and_a_class_of_one(method, width):
    X, y, labels = views(width=width)
    X, y = (np.column_stack([np.full(90, 4.0), view, view[:, :3]]) for view in (X, y))
    fitted = method().fit(X, y, np.r_[7, labels[1:]])
    assert fitted.score(X[1:], y[1:], labels[1:]) > 0.55


@every
def test_one_row_alone_equals_that_row_in_a_batch(method):
    X, y, labels = views()
    fitted = method().fit(X, y, labels)
    assert_allclose(fitted.transform(X[5:6])[0], fitted.transform(X)[5], atol=1e-10)
    assert_allclose(fitted.transform_y(y[5:6])[0], fitted.transform_y(y)[5], atol=1e-10)


@pytest.mark.parametrize("method", SIZED)
def test_more_components_than_rank_gives_what_there_is(method):
    X, y, labels = views(9, 40)
    fitted = method(n_components=500).fit(X, y, labels)
    assert fitted.transform(X).shape == (9, fitted.n_components_)
    assert fitted.n_components_ <= 18
    assert np.isfinite(fitted.transform_y(y)).all()


@pytest.mark.parametrize("method", SUPERVISED)
@pytest.mark.parametrize("gap", [None, np.nan, ""])
def test_missing_labels_are_named(method, gap):
    X, y, labels = views()
    with pytest.raises(ValueError, match="needs labels"):
        method().fit(X, y)
    with pytest.raises(ValueError, match="row 89 is missing"):
        method().fit(X, y, [*labels[:-1], gap])


@pytest.mark.parametrize("method", [m for m in ESTIMATORS if m is not subspace.SharedSubspace])
def test_grid_search_over_pca(method):
    X, y, labels = views()
    search = GridSearchCV(method(), {"pca": [1, 0.99]}, scoring=subspace.retrieval_scorer(5), cv=3)
    assert search.fit(X, y, labels=labels).best_params_ == {"pca": 0.99}


@every
@pytest.mark.parametrize(("rows", "width"), [(30, 9000), (9000, 6)], ids=["wide", "tall"])
def test_no_square_matrix_of_the_longer_side(method, rows, width):
    X, y, labels = views(rows, width)
    tracemalloc.start()
    method().fit(X, y, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 9000**2 * 8 / 3


def test_bad_settings_and_unpaired_rows_are_refused():
    X, y, _ = views()
    for settings in ({"n_components": 0}, {"ridge": -1}, {"pca": 1.5}):
        with pytest.raises(ValueError, match=next(iter(settings))):
            subspace.CCA(**settings).fit(X, y)
    with pytest.raises(ValueError, match="must be paired"):
        subspace.CCA().fit(X, y[1:])
    with pytest.raises(ValueError, match="same features"):
        subspace.SharedSubspace().fit(X, y[:, 1:])
