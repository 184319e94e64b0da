import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

from benchmarks.false_stars import CASES, Part, compared, false_rates
from sketchspace.common.arrays import cosine
from sketchspace.study.data import Views
from sketchspace.study.protocol import Study, run_split
from sketchspace.study.rows import Row
from sketchspace.study.statistics import Estimate, corrected_p, holm, intervals, paired_p, student_p


def estimate(values):
    """From each query's value, (seeds, photos)."""
    values = np.atleast_2d(values)
    means = values.mean(axis=1)
    return Estimate(means, (values - means[:, None]) / values.shape[1])


def test_p_values_match_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 20)) + np.array([[0.5], [0]])
    paired = stats.ttest_rel(first, second)
    assert student_p(first, second) == pytest.approx(stats.ttest_ind(first, second).pvalue)
    assert corrected_p(first, second, 0) == pytest.approx(paired.pvalue)
    corrected = 2 * stats.t.sf(abs(paired.statistic) / np.sqrt(1 + 20 * 0.4), 19)
    assert corrected_p(first, second, 0.4) == pytest.approx(corrected)
    assert paired_p(estimate(first), estimate(second)) == pytest.approx(paired.pvalue)


def test_where_only_seeds_vary_the_test_is_welchs():
    first, second = np.random.default_rng(0).normal(size=(2, 5)) * [[1], [3]] + [[2], [0]]
    found = paired_p(*(estimate(np.outer(side, np.ones(30))) for side in (first, second)))
    assert found == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)


def test_intervals_match_scipys_bootstrap():
    values = np.random.default_rng(0).random(80) ** 3
    expected = stats.bootstrap([values], np.mean, method="percentile", random_state=0)
    assert intervals([estimate(values)], 0)[0] == pytest.approx(
        expected.confidence_interval, abs=0.005
    )


def test_holm_steps_down_and_passes_over_what_was_not_tested():
    found = holm(np.array([0.04, 0.01, np.nan, 0.03, 0.5]))
    np.testing.assert_allclose(found, [0.09, 0.04, np.nan, 0.09, 0.5])


def test_few_repeats_or_equal_differences_make_no_claim():
    values = np.random.default_rng(0).random(30)
    for size in (2, 4, 30):
        assert np.isnan(corrected_p(values[:size] + 1 / 115, values[:size], 0.4))
    assert np.isnan(corrected_p(values[:4] + 9, values[4:8], 0.4))
    assert np.isnan(paired_p(estimate(values[:10] + 9), estimate(values[10:20])))
    assert corrected_p(values, values, 0.4) == 1


def test_two_splits_give_a_table_without_marks(study, tmp_path):
    study(methods="CCA,LCFS", repeats=2)
    main = (tmp_path / "tables/main.tex").read_text()
    assert "rlap" not in main and "No difference is tested" in main


@pytest.mark.parametrize(("noise", "luck"), [(0, 0), (0.1, 0), (0.1, 0.05)])
def test_equal_methods_differ_one_time_in_twenty_and_intervals_cover(noise, luck):
    rng = np.random.default_rng(0)

    def method(hardness):
        by_seed = noise * rng.normal(size=(5, 60)) + luck * rng.normal(size=(5, 1))
        return estimate(0.5 + hardness + 0.03 * rng.normal(size=60) + by_seed)

    trials = [[method(hardness) for _ in "ab"] for hardness in 0.1 * rng.normal(size=(2000, 60))]
    assert 0.03 < np.mean([paired_p(*pair) < 0.05 for pair in trials]) < 0.07
    low, high = intervals([first for first, _ in trials], 0).T
    assert 0.925 < np.mean((low < 0.5) & (high > 0.5)) < 0.98


def test_a_photos_share_is_how_map_moves_without_it_and_its_sketches():
    rng, groups = np.random.default_rng(0), np.arange(66).repeat(2)
    photos = 1.5 * np.eye(6)[np.arange(66) % 3] + rng.normal(size=(66, 6))
    a, labels = photos[groups] + rng.normal(size=(132, 6)), np.arange(66) % 3
    views = Views(a, photos[groups], groups, labels[groups].astype(str), False)
    row = Row("Part", Part(), source=Part())
    (result,) = run_split(Study(views, [row], [groups < 60], seeds=1), 0, {})
    scores, alike = cosine(a[:120], photos[:60]), labels[groups[:120], None] == labels[:60]
    without = [
        average_precision_score(alike[kept], scores[kept], average="samples")
        for kept in (np.ix_(groups[:120] != n, np.arange(60) != n) for n in range(0, 60, 4))
    ]
    assert result["map"][0] == pytest.approx(
        average_precision_score(alike, scores, average="samples")
    )
    shares = np.array(result["shares"][0]["map"][::4])
    np.testing.assert_allclose(shares.mean() - shares, without - np.mean(without), atol=3e-4)


def test_whole_studies_of_equal_methods_are_seldom_marked_and_unequal_ones_are():
    *_, marked = false_rates(*CASES["Four methods against the best"], trials=40)
    assert marked <= 0.1
    assert "1" in compared([Part(0), Part(0, noise=1.0)], 1, 0).significant((0, "map"))
