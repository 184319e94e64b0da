"""Each solution against its stated objective, written out naively, or against a library."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from sketchspace.common.arrays import cosine
from sketchspace.subspace import (
    BLM,
    CCA,
    CCA3V,
    CDFE,
    GMLDA,
    GMMFA,
    JFSSL,
    LCFS,
    PLS,
    KernelCCA,
    SharedSubspace,
    map_scorer,
    retrieval_scorer,
)
from sketchspace.subspace.eigen import top_eigenpairs
from sketchspace.subspace.label_regression import LabelRegression

both_shapes = pytest.mark.parametrize("width", [5, 40], ids=["primal", "dual"])
LABELS = np.arange(18) % 3
TARGETS = np.eye(3)[LABELS]


def centred_views(width, count=2):
    rng = np.random.default_rng(0)
    views = [
        rng.normal(size=(18, width)) + TARGETS @ rng.normal(size=(3, width)) for _ in range(count)
    ]
    return [view - view.mean(axis=0) for view in views]


def heat_weights(view, neighbours, width):
    squared = ((view[:, None] - view) ** 2).sum(axis=2)
    near = np.zeros_like(squared, bool)
    np.put_along_axis(near, np.argsort(squared)[:, 1 : neighbours + 1], True, axis=1)
    return np.exp(-squared / (width * squared[near].mean())) * (near | near.T)


def spread(weights, left, right):
    return np.sum(weights * np.square(left[:, None] - right).reshape(18, 18, -1).sum(axis=2))


def smoothed_l21(weights, eps):
    return sum(np.sqrt((w**2).sum(axis=1) + eps).sum() for w in weights)


def assert_minimum(objective, weights):
    rng = np.random.default_rng(0)
    for _ in range(10):
        steps = [1e-4 * rng.normal(size=w.shape) for w in weights]
        for sign in (1, -1):
            assert objective(
                [w + sign * s for w, s in zip(weights, steps, strict=True)]
            ) > objective(weights)


@both_shapes
def test_cca_is_the_svd_of_the_whitened_cross_covariance(width):
    a, b = centred_views(width)
    left, right = (linalg.inv(linalg.sqrtm(v.T @ v / 17 + 0.1 * np.eye(width))) for v in (a, b))
    u, s, vt = linalg.svd(left @ (a.T @ b / 17) @ right)
    fitted = CCA(3, ridge=0.1, scale=False).fit(a, b)
    assert_allclose(fitted.correlations_, s[:3])
    assert_allclose(
        fitted.x_weights_ @ fitted.y_weights_.T, left @ u[:, :3] @ vt[:3] @ right, atol=1e-8
    )


@pytest.mark.parametrize("shape", [(30, 6), (60, 200)])
def test_pls_scores_match_scikit_learn(shape):
    a, b = np.random.default_rng(0).normal(size=(2, *shape))
    reference = PLSRegression(4, scale=False, tol=1e-16, max_iter=20_000).fit(a, b).transform(a)
    assert_allclose(
        abs(np.diag(cosine(PLS(4).fit(a, b).transform(a).T, reference.T))), 1, atol=1e-6
    )


@both_shapes
def test_cca3v_takes_labels_or_any_matrix(width):
    a, b, third = centred_views(width, 3)
    joined = np.cov(np.hstack([a, b, third]).T) + 0.1 * np.eye(3 * width)
    values = linalg.eigvalsh(joined, joined * np.kron(np.eye(3), np.ones((width, width))))
    assert_allclose(CCA3V(3, ridge=0.1, scale=False).fit(a, b, third).eigenvalues_, values[:-4:-1])
    assert_allclose(CCA3V().fit(a, b, LABELS).x_weights_, CCA3V().fit(a, b, TARGETS).x_weights_)


@pytest.mark.parametrize("form", ["ratio", "difference"])
def test_cdfe_reaches_the_optimum_of_its_pairwise_sums(form):
    a, b = centred_views(4)
    same = TARGETS @ TARGETS.T

    def terms(w):
        fa, fb = a @ w[:4], b @ w[4:]
        local = spread(heat_weights(a, 3, 1), fa, fa) + spread(heat_weights(b, 3, 1), fb, fb)
        cost = spread(same / same.sum(), fa, fb) + 0.5 * local / 18
        return np.array([cost, spread((1 - same) / (1 - same).sum(), fa, fb)])

    # The matrices of the two quadratic forms, recovered from their values alone.
    pairs = product(np.eye(8), repeat=2)
    cost, gain = np.array([terms(u + v) - terms(u - v) for u, v in pairs]).T.reshape(2, 8, 8) / 4
    fitted = CDFE(2, form=form, alpha=0.7, beta=0.5, n_neighbors=3, ridge=0, scale=False).fit(
        a, b, LABELS
    )
    reached = np.array([terms(w) for w in np.vstack([fitted.x_weights_, fitted.y_weights_]).T])

    def goal(w):
        paid, gained = terms(w)
        return -gained / paid if form == "ratio" else (paid - 0.7 * gained) / (w @ w)

    first = np.append(fitted.x_weights_[:, 0], fitted.y_weights_[:, 0])
    assert goal(first) == pytest.approx(optimize.minimize(goal, np.ones(8)).fun, rel=1e-5)
    if form == "ratio":
        assert_allclose(reached[:, 1] / reached[:, 0], linalg.eigvalsh(gain, cost)[:-3:-1])
    else:
        assert_allclose(reached @ [1, -0.7], linalg.eigvalsh(cost - 0.7 * gain)[:2])


@both_shapes
def test_lcfs_descends_to_the_minimum_of_equation_10(width):
    views = centred_views(width)

    def objective(weights):
        fitted = [view @ w for view, w in zip(views, weights, strict=True)]
        trace_norm = np.sqrt(linalg.svdvals(np.hstack(fitted)) ** 2 + 1e-3).sum()
        misfit = sum(np.sum((f - TARGETS) ** 2) for f in fitted)
        return misfit / 2 + 0.8 / 2 * smoothed_l21(weights, 1e-3) + 0.3 * trace_norm

    lcfs = LCFS(l1=0.8, l2=0.3, eps=1e-3, n_iter=300, scale=False).fit(*views, LABELS)
    assert (np.diff(lcfs.objective_history_) <= 1e-10).all()
    assert lcfs.objective_history_[-1] == pytest.approx(
        objective([lcfs.x_weights_, lcfs.y_weights_])
    )
    assert_minimum(objective, [lcfs.x_weights_, lcfs.y_weights_])


@both_shapes
@pytest.mark.parametrize("count", [2, 3])
def test_jfssl_descends_to_the_minimum_of_equation_11(width, count):
    views = centred_views(width, count)
    graphs = [0.6 * heat_weights(view, 3, 2) for view in views]

    def objective(weights):
        f = [view @ w for view, w in zip(views, weights, strict=True)]
        links = product(range(count), repeat=2)
        graph = sum(
            spread(graphs[p] if p == q else TARGETS @ TARGETS.T, f[p], f[q]) for p, q in links
        )
        misfit = sum(np.sum((one - TARGETS) ** 2) for one in f)
        return misfit + 0.8 * smoothed_l21(weights, 1e-3) + 0.05 * graph / 2

    jfssl = JFSSL(l1=0.8, l2=0.05, beta=0.6, n_neighbors=3, eps=1e-3, n_iter=300, scale=False)
    jfssl.fit(*views[:2], LABELS, extra_views=views[2:])
    weights = [jfssl.transform_view(np.eye(width), view) for view in range(count)]
    assert (np.diff(jfssl.objective_history_) <= 1e-10).all()
    assert jfssl.objective_history_[-1] == pytest.approx(objective(weights))
    if width < 10:
        start = np.zeros(count * width * 3)
        solved = optimize.minimize(lambda w: objective(w.reshape(count, width, 3)), start)
        assert_allclose(np.ravel(weights), solved.x, atol=1e-4)
    assert_minimum(objective, weights)


@pytest.mark.parametrize("method", [LCFS, JFSSL])
def test_feature_importances_find_the_informative_columns(method):
    a, b = np.random.default_rng(0).normal(size=(2, 90, 20))
    labels = np.arange(90) % 2
    a[:, 13] += 5 * labels
    b[:, 4] += 5 * labels
    fitted = method().fit(a, b, labels)
    assert (fitted.feature_importances_.argmax(), fitted.y_feature_importances_.argmax()) == (13, 4)


@both_shapes
def test_shared_subspace_whitens_the_pair_differences(width):
    a, b = centred_views(width)
    scatter = (a - b).T @ (a - b)
    metric = linalg.inv(np.eye(width) + scatter / (3 * np.trace(scatter) / width))
    fitted = SharedSubspace(shrinkage=3).fit(a, b)
    assert_allclose(fitted.transform(a) @ fitted.transform_y(b).T, a @ metric @ b.T, atol=1e-8)


def test_subclass_scores_are_one_kernel_ridge_regression_over_both_views():
    a, b = centred_views(40)
    reference = KernelRidge(alpha=0.3, kernel="rbf", gamma=1.0)
    reference.fit(normalize(np.vstack([a, b])), np.vstack([TARGETS, TARGETS]) - 1 / 3)
    fitted = LabelRegression().fit(a + 5, 3 * b, LABELS)
    new = np.random.default_rng(1).normal(size=(4, 40))
    assert_allclose(fitted.transform(new + 5), reference.predict(normalize(new)), atol=1e-9)
    assert_allclose(fitted.transform_y(3 * new), reference.predict(normalize(new)), atol=1e-9)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_kernel_cca_matches_cca_zoo(kernel):
    from cca_zoo.nonparametric import KCCA

    a, b = centred_views(5)
    ours = KernelCCA(2, kernel=kernel, gamma=0.1, ridge=1.0, scale=False).fit(a, b)
    reference = KCCA(2, shrinkage=0.5, kernel=kernel, gamma=0.1).fit([a, b])
    new = [view[:9] + 0.3 for view in (a, b)]
    for mine, theirs in zip(
        (ours.transform(new[0]), ours.transform_y(new[1])), reference.transform(new), strict=True
    ):
        assert_allclose(abs(np.diag(np.corrcoef(mine.T, theirs.T), 2)), 1, atol=1e-4)


@pytest.mark.parametrize("method", [BLM, CCA, CCA3V, CDFE, GMLDA, GMMFA, JFSSL, LCFS, PLS])
def test_nystroem_finds_classes_that_no_line_separates(method):
    rng, labels = np.random.default_rng(0), np.arange(600) % 2
    a, b = (normalize(rng.normal(size=(600, 3))) * (1 + 2 * labels[:, None]) for _ in "ab")
    scores = []
    for landmarks in (None, 60):
        estimator = method(nystroem=landmarks)
        estimator.set_params(**({"n_components": 1} if "n_components" in vars(estimator) else {}))
        scores.append(
            estimator.fit(a[:400], b[:400], labels[:400]).score(a[400:], b[400:], labels[400:])
        )
    assert scores[0] < 0.65 and scores[1] > 0.9


@pytest.mark.parametrize("method", [CCA, PLS, GMLDA])
def test_many_rows_are_condensed_to_the_same_answer(method, monkeypatch):
    rng, labels = np.random.default_rng(0), np.arange(9000) % 4
    a, b = (rng.normal(size=(9000, 6)) + rng.normal(size=(4, 6))[labels] for _ in "ab")
    condensed = method(3).fit(a, b, labels)
    monkeypatch.setattr(method, "_needs_only_moments", False)
    assert_allclose(condensed.y_weights_, method(3).fit(a, b, labels).y_weights_, atol=1e-7)


def test_scorers_take_a_pipeline():
    a, b = centred_views(5)
    pipeline = make_pipeline(StandardScaler(), CCA(2))
    for scorer in (retrieval_scorer(3), map_scorer(b, LABELS)):
        assert cross_val_score(pipeline, a, b, scoring=scorer, cv=2).min() > 0.3


@pytest.mark.parametrize("method", [CCA, PLS, BLM, GMLDA, GMMFA, CDFE, CCA3V, LCFS, JFSSL])
def test_the_ways_for_large_data_give_the_same_answer(method, monkeypatch):
    rng, labels = np.random.default_rng(0), np.arange(240) % 4
    hidden = rng.normal(size=(240, 6)) * np.arange(1, 7) + rng.normal(size=(4, 6))[labels]
    a, b = (hidden @ rng.normal(size=(6, 300)) + 9 * rng.normal(size=(240, 300)) for _ in "ab")
    settings = {} if method in (LCFS, JFSSL) else {"n_components": 3}
    direct = method(**settings).fit(a, b, labels).x_weights_
    for module in ("eigen", "linalg", "regression"):
        monkeypatch.setattr(f"sketchspace.subspace.{module}.LARGE", 100)
    found = method(**settings).fit(a, b, labels).x_weights_
    assert_allclose(found, direct, atol=1e-6 * np.abs(direct).max())


@pytest.mark.parametrize("leading", [[9, 8, 7, 6], [9, 9, 9, 6], [0, 0, 0, 0]])
def test_a_repeated_eigenvalue_is_found_each_time(leading, monkeypatch):
    monkeypatch.setattr("sketchspace.subspace.eigen.LARGE", 100)
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(300, 300)))[0]
    matrix = (axes * np.r_[leading, -rng.random(296)]) @ axes.T
    values, vectors = top_eigenpairs(matrix, None, 4)
    assert_allclose(values, leading, atol=1e-7)
    assert_allclose(vectors.T @ matrix @ vectors, np.diag(leading), atol=1e-7)
