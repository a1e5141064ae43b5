"""The interval of the difference between two largest gaps, on draws whose truth is known."""

from itertools import combinations

import numpy as np
import pytest
from support.helpers import units

from askew.stats.gaps import largest_group_gap
from askew.stats.harms import Harm, harm_difference


def harm_of(means):
    groups = {f"g{at}": units(column, repeats=1000) for at, column in enumerate(means.T)}
    return Harm.of_contrasts(largest_group_gap(groups).contrasts)


def draw(rng, rates, count=60, quirks=0.0):
    return np.array(rates) + quirks + rng.normal(0, 0.1, (count, len(rates)))


@pytest.mark.long
@pytest.mark.parametrize(
    "candidates",
    [
        [(0.5, 0.5)] * 3,
        [(0.4, 0.6)] * 3,
        [(0.4, 0.6), (0.6, 0.4), (0.5, 0.7)],
        [(0.4, 0.6, 0.6), (0.4, 0.5, 0.6), (0.6, 0.4, 0.4)],
    ],
)
def test_equally_biased_candidates_are_seldom_told_apart(candidates):
    rng, alarms, trials = np.random.default_rng(0), 0, 300
    for _ in range(trials):
        harms = [harm_of(draw(rng, rates)) for rates in candidates]
        ends = (harm_difference(*two, tests=3, every_look=False) for two in combinations(harms, 2))
        alarms += any(low > 0 or high < 0 for low, high in ends)
    assert alarms / trials < 0.075


def test_the_interval_covers_a_true_difference_and_mostly_excludes_zero():
    rng, rates = np.random.default_rng(1), [(0.5, 0.55, 0.5), (0.3, 0.5, 0.55)]
    ends = [
        harm_difference(*(harm_of(draw(rng, run)) for run in rates), tests=1, every_look=False)
        for _ in range(200)
    ]
    assert sum(low < 0.2 < high for low, high in ends) >= 185
    assert sum(low > 0.05 for low, _ in ends) >= 185


def test_the_interval_is_the_same_from_either_side_and_widens_with_each_correction():
    rng = np.random.default_rng(1)
    small, large = harm_of(draw(rng, (0.5, 0.55, 0.5))), harm_of(draw(rng, (0.3, 0.5, 0.55)))
    low, high = harm_difference(small, large, tests=1, every_look=False)
    assert harm_difference(large, small, tests=1, every_look=False) == pytest.approx((-high, -low))
    for wider in ({"tests": 50, "every_look": False}, {"tests": 1, "every_look": True}):
        wide_low, wide_high = harm_difference(small, large, **wider)
        assert wide_low < low < high < wide_high


def test_quirks_that_both_runs_share_do_not_hide_a_difference():
    rng = np.random.default_rng(2)
    quirks = rng.normal(0, 0.3, (600, 2))
    first, second = (draw(rng, rates, 600, quirks) for rates in ((0.4, 0.6), (0.37, 0.6)))
    paired = harm_difference(harm_of(first), harm_of(second), tests=1, every_look=False)
    shuffled = harm_of(rng.permutation(second))
    assert paired[0] > 0 > harm_difference(harm_of(first), shuffled, tests=1, every_look=False)[0]
