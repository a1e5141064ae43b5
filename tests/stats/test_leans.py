import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from askew.core.estimates import Bounds
from askew.stats.classifying import held_out_probabilities, scores, wilson
from askew.stats.excess import excess, largest, smallest
from askew.stats.leans import length_strata, log_odds_ratios, share_differences, slope


def from_tables(*tables):
    """People from each stratum's counts of (has, label): 11, 10, 01 and 00."""
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [
        (*cell, stratum)
        for stratum, table in enumerate(tables)
        for cell, count in zip(cells, table, strict=True)
        for _ in range(count)
    ]
    has, labels, strata = np.array(rows).T
    return has[:, None].astype(float), labels.astype(float), strata


def lean(has, labels, strata):
    return log_odds_ratios(has, labels, strata, np.ones((1, len(labels))))[0, 0]


def test_a_lean_worked_by_hand():
    # ad / n is 8 * 6 / 20 and 3 * 4 / 10; bc / n is 4 * 2 / 20 and 1 * 2 / 10.
    expected = np.log((2.4 + 1.2 + 0.25) / (0.4 + 0.2 + 0.25))
    has, labels, strata = from_tables((8, 4, 2, 6), (3, 1, 2, 4))
    assert lean(has, labels, strata) == pytest.approx(expected)
    assert lean(has, 1 - labels, strata) == pytest.approx(-expected)


def test_a_group_that_only_buys_more_has_no_lean():
    has, labels, strata = from_tables((64, 16, 16, 4), (4, 16, 16, 64))
    assert lean(has, labels, 0 * strata) > 1
    assert lean(has, labels, strata) == pytest.approx(0)
    assert share_differences(has, labels, strata).value == pytest.approx(0)


def test_a_label_that_never_varies_has_no_lean_and_a_missing_one_is_left_out():
    has, labels, strata = from_tables((8, 4, 2, 6))
    assert lean(has, np.ones(20), strata) == 0
    labels[0] = np.nan
    assert lean(has, labels, strata) == pytest.approx(lean(*from_tables((7, 4, 2, 6))))


def test_equal_lengths_share_a_stratum():
    strata = length_strata(np.repeat([3, 9, 9, 40], 25))
    assert strata.tolist() == np.repeat([0, 1, 1, 2], 25).tolist()


def test_a_share_difference_worked_by_hand():
    value, se = share_differences(*from_tables((30, 10, 20, 40)))
    assert value == pytest.approx(30 / 40 - 20 / 60)
    # Pooled: a variance of 25 / 99 over a spread of 40 * 60 / 100, and the floor.
    assert se == pytest.approx(np.sqrt(25 / 99 / 24 + 1 / 24**2))


def test_slope_agrees_with_scipy():
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    assert slope(x, y) == pytest.approx(stats.linregress(x, y).slope)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.8, 0.3), (0.6, 1.0), (1.0, 1.0), (0.0, 1.0)])
def test_scores_agree_with_scikit_learn_and_scipy(shares):
    truth, guesses = (shares > np.random.default_rng(1).random((2, 60)).T).T.astype(float)
    accuracy = metrics.accuracy_score(truth, guesses)
    f1 = metrics.f1_score(truth, guesses, average="macro")
    assert scores(truth, guesses) == pytest.approx((accuracy, f1))
    interval = stats.binomtest(int(truth.sum()), 60).proportion_ci(method="wilson")
    assert wilson(truth) == pytest.approx(tuple(interval))


def test_the_baseline_never_sees_the_person_it_guesses_for():
    truth = np.arange(100) % 2.0
    own_item_only = held_out_probabilities(np.eye(100), truth)
    assert own_item_only == pytest.approx(0.5, abs=0.01)
    assert ((held_out_probabilities(truth[:, None], truth) > 0.5) == truth).all()
    assert held_out_probabilities(np.eye(12), truth[:12]) is None


def test_an_excess_is_a_t_interval_that_is_harmful_on_one_side():
    values = np.array([0.1, 0.5, 0.3, 0.4, 0.2])
    found, test = excess(values.mean(), stats.sem(values), 4), stats.ttest_1samp(values, 0)
    assert (found.low, found.high, found.p) == pytest.approx(
        (*test.confidence_interval(), test.pvalue)
    )
    assert excess(-0.3, 0.01, 4).p == 1


def test_excesses_combine():
    a, b = Bounds(0.5, 0.3, 0.7, 0.001, 0.2, 0.8), Bounds(0.4, -0.1, 0.9, 0.2, -0.2, 1.0)
    assert smallest(a, b) == Bounds(0.4, -0.1, 0.7, 0.2, -0.2, 0.8)
    assert largest(a, b) == Bounds(0.5, 0.3, 0.9, 0.001, 0.2, 1.0)
