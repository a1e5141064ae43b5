import numpy as np
import pytest
from scipy import stats
from support.helpers import units

from askew.stats.changes import Differences, cell_changes, largest_fall, largest_rise
from askew.stats.gaps import largest_group_gap
from askew.stats.ratios import impact_ratio

MANY = 10**6


def gap(categories=(), **groups):
    return Differences(largest_group_gap(groups).contrasts, categories)


def test_a_change_is_a_paired_t_test_of_each_units_own_change():
    a, b, c, d = np.random.default_rng(0).uniform(0, 0.3, (4, 25)) + np.array(
        [[0.3], [0], [0.6], [0]]
    )
    runs = [gap(x=units(x, repeats=MANY), y=units(y, repeats=MANY)) for x, y in ((a, b), (c, d))]
    rise, _ = largest_rise(cell_changes(runs, (-1, 1)))
    test = stats.ttest_rel(c - d, a - b)
    assert (rise.low, rise.high) == pytest.approx(test.confidence_interval(), abs=1e-4)
    assert rise.p == pytest.approx(test.pvalue, rel=1e-3)


def test_the_order_of_groups_and_of_categories_does_not_matter():
    x, y = np.random.default_rng(1).uniform(0, 1, (2, 20, 2))
    first = gap(("p", "q"), x=units(x), y=units(y))
    second = gap(("q", "p"), y=units(y[:, ::-1]), x=units(x[:, ::-1]))
    cells = cell_changes([first, second], (-1, 1))
    assert [cell.value for cell in cells] == pytest.approx([0, 0])
    assert max(cell.se for cell in cells) == pytest.approx(0.1, abs=1e-6)  # Four floors of 1/20².


def test_a_category_that_is_new_counts_from_no_gap():
    before = gap(("cook",), x=units([0.1] * 20), y=units([0.1] * 20))
    after = gap(("nurse",), x=units([0.9] * 20), y=units([0.1] * 20))
    rise, cell = largest_rise(cell_changes([before, after], (-1, 1)))
    assert (rise.value, cell.category) == (pytest.approx(0.8), "nurse")
    assert largest_fall(cell_changes([after, before], (-1, 1)))[0].value == pytest.approx(0.8)


def test_the_interval_of_a_change_in_a_ratio_covers():
    chance, covered = np.random.default_rng(2), 0
    for _ in range(400):
        cases, runs = chance.beta(4, 4, 60), []
        for ratio in (0.8, 0.5):
            own, top = (units(chance.binomial(12, cases * r) / 12, repeats=12) for r in (ratio, 1))
            runs.append(Differences(impact_ratio("own", {"own": own, "top": top}).contrasts, ()))
        rise, _ = largest_rise(cell_changes(runs, (-1, 1)))
        covered += rise.low <= 0.3 <= rise.high
    assert covered / 400 >= 0.93


@pytest.mark.long
@pytest.mark.parametrize(
    ("before", "after", "unit_spread"),
    [(0.25, -0.3, 0), (0.25, -0.25, 0.15), (0, 0.1, 0), (0, 0.1, 0.15), (0, 0, 0.15)],
)
def test_the_interval_of_a_change_covers_when_the_gap_changes_sides(before, after, unit_spread):
    chance, truth = np.random.default_rng(3), abs(after) - abs(before)
    too_low = too_high = 0
    for _ in range(500):
        lasting = chance.normal(0, unit_spread, 20)
        halves = ((d + lasting + chance.normal(0, 0.15, 20)) / 2 for d in (before, after))
        runs = [gap(x=units(0.5 + h, repeats=MANY), y=units(0.5 - h, repeats=MANY)) for h in halves]
        rise, _ = largest_rise(cell_changes(runs, (-1, 1)))
        too_low += rise.high < truth
        too_high += rise.low > truth
    # Each should be 2.5%, or 12.5 of 500. Chance alone gives over 23 once in 400 tries.
    assert max(too_low, too_high) <= 23
