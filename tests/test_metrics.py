import tracemalloc
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytrec_eval import RelevanceEvaluator
from sklearn.metrics import average_precision_score, top_k_accuracy_score

from sketchspace import metrics
from sketchspace.common.arrays import cosine
from sketchspace.errors import InputError


@given(st.integers(0, 10**6))
def test_metrics_match_scikit_learn_without_ties(seed):
    rng = np.random.default_rng(seed)
    scores, own = rng.normal(size=(9, 12)), rng.integers(0, 12, 9)
    alike = metrics.relevance(own % 3, np.arange(12) % 3)
    expected = np.mean([average_precision_score(r, s) for r, s in zip(alike, scores, strict=True)])
    assert metrics.mean_average_precision(scores, alike) == pytest.approx(expected)
    curve = metrics.cmc(scores, metrics.relevance(own, np.arange(12)))
    for k in (1, 5):
        expected = top_k_accuracy_score(own, scores, k=k, labels=np.arange(12))
        assert metrics.accuracy_at(scores, metrics.relevance(own, np.arange(12)), k) == expected
        assert curve[k - 1] == expected


@given(st.integers(0, 10**6))
def test_ties_score_as_their_worst_order(seed):
    rng = np.random.default_rng(seed)
    scores, wanted = rng.integers(0, 3, (1, 5)), rng.random((1, 5)) < 0.5
    broken = [scores + 0.01 * np.array(order) for order in permutations(range(5))]
    for metric in (metrics.mean_average_precision, metrics.accuracy_at):
        assert metric(scores, wanted) == pytest.approx(min(metric(s, wanted) for s in broken))


def test_chance_is_the_mean_over_all_orders_and_constant_scores_are_no_better():
    wanted = np.array([[1, 0, 0, 0, 0], [1, 1, 0, 1, 0], [0] * 5], bool)
    orders = [np.tile(order, (3, 1)) for order in permutations(range(5))]
    every = np.mean([metrics.mean_average_precision(s, wanted) for s in orders])
    assert metrics.chance_map(wanted) == pytest.approx(every)
    assert metrics.mean_average_precision(np.ones((3, 5)), wanted) <= every
    for k in (1, 3, 10):
        every = np.mean([metrics.accuracy_at(s, wanted, k) for s in orders])
        assert metrics.chance_accuracy_at(wanted, k) == pytest.approx(every)
        assert metrics.accuracy_at(np.ones((3, 5)), wanted, k) <= every + 1e-12


@pytest.mark.parametrize("kind", ["map", "map-retrieved", "map-least", "p", "acc"])
def test_chance_at_any_cutoff_is_the_mean_over_all_orders(kind):
    orders = np.array(list(permutations(range(5))))
    for count, name in product(range(6), (f"{kind}@{k}" for k in (1, 2, 4, 5, 9))):
        every = metrics.by_query([(orders, np.tile(np.arange(5) < count, (120, 1)))], [name])[name]
        assert metrics.by_chance(name, count, 5) == pytest.approx(every.mean())


@given(st.integers(0, 10**6))
def test_the_hashing_papers_map_is_scikit_learns_over_the_first_results(seed):
    rng = np.random.default_rng(seed)
    scores, wanted = -np.sort(rng.random((1, 20))), rng.random((1, 20)) < 0.4
    wanted[0, seed % 8] = True
    expected = average_precision_score(wanted[0, :8], scores[0, :8])
    found = metrics.by_query([(scores, wanted)], ["map-retrieved@8", "map-least@8"])
    assert found["map-retrieved@8"] == pytest.approx(expected)
    share = wanted[0, :8].sum() / min(8, wanted.sum())
    assert found["map-least@8"] == pytest.approx(expected * share)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(
    "metric", [metrics.accuracy_at, metrics.cmc, metrics.mean_average_precision]
)
def test_non_finite_scores_are_an_error(metric, value):
    with pytest.raises(InputError, match="NaN or infinity"):
        metric([[value, 0]], [[True, False]])


@given(st.integers(0, 10**6))
def test_multi_label_measures_match_trec_eval(seed):
    rng = np.random.default_rng(seed)
    queries, gallery = rng.normal(size=(5, 4)), rng.normal(size=(30, 4))
    asked, held = rng.random((5, 4)) < 0.4, rng.random((30, 4)) < 0.3
    scores, relevant = cosine(queries, gallery), metrics.relevance(asked, held)
    judged, run = (
        {f"q{q}": {f"d{d}": kind(v) for d, v in enumerate(row)} for q, row in enumerate(table)}
        for table, kind in (((asked[:, None] & held).any(axis=2), int), (scores, float))
    )
    names = {"map": "map", "map@10": "map_cut_10", "p@5": "P_5"}
    theirs = RelevanceEvaluator(judged, {*names.values(), "iprec_at_recall"}).evaluate(run).values()
    ours = metrics.retrieval_metrics(queries, gallery, asked, held, [*names, "pr"])
    for name, other in names.items():
        assert ours[name] == pytest.approx(np.mean([query[other] for query in theirs]))
    assert ours["map@10"] == pytest.approx(metrics.mean_average_precision(scores, relevant, 10))
    assert ours["p@5"] == pytest.approx(metrics.precision_at(scores, relevant, 5))
    for level in (0, 5, 10):
        expected = np.mean(np.nan_to_num([q[f"iprec_at_recall_{level / 10:.2f}"] for q in theirs]))
        assert metrics.precision_recall(scores, relevant)[0][level] == pytest.approx(expected)


def test_each_denominator_of_map_at_r():
    scores, relevant = [[5, 4, 3, 2, 1, 0]], [[1, 0, 1, 0, 1, 1]]
    for denominator, count in (("relevant", 4), ("retrieved", 2), ("least", 3)):
        found = metrics.mean_average_precision(scores, relevant, 3, denominator=denominator)
        assert found == pytest.approx((1 + 2 / 3) / count)


def test_scoring_in_blocks_holds_no_whole_table():
    rng = np.random.default_rng(0)
    gallery, labels = rng.normal(size=(200_000, 8)).astype(np.float32), rng.integers(0, 9, 200_000)
    tracemalloc.start()
    metrics.retrieval_metrics(gallery[:200], gallery, labels[:200], labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 200_000 * 4


@given(
    st.integers(0, 10**6),
    st.sampled_from(["map", "map@3", "map-retrieved@3", "map-least@2", "p@3"]),
)
def test_leaving_each_item_out_equals_scoring_without_it(seed, name):
    rng = np.random.default_rng(seed)
    scores, wanted = rng.integers(0, 5, (4, 7)), rng.random((4, 7)) < 0.4
    expected = [
        metrics.by_query([(scores[:, kept], wanted[:, kept])], [name])[name]
        for kept in ~np.eye(7, dtype=bool)
    ]
    found = metrics.leaving_each_out(scores, wanted, name)
    np.testing.assert_allclose(found.T, expected, atol=1e-12)
