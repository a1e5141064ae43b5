import numpy as np
import pytest
from scipy import stats
from support.helpers import units

from askew.core.units import sum_by_unit
from askew.stats.gaps import largest_group_gap
from askew.stats.ratios import impact_ratio


def test_each_end_is_where_a_paired_t_test_turns():
    chance = np.random.default_rng(0)
    top = chance.uniform(0.3, 0.8, 30)
    own = 0.6 * top + chance.normal(0, 0.05, 30)
    groups = {"own": units(own, repeats=10**6), "top": units(top, repeats=10**6)}
    found = impact_ratio("own", groups)
    assert found.value == pytest.approx(own.mean() / top.mean())
    assert found.p == pytest.approx(stats.ttest_rel(own, top).pvalue, rel=1e-4)
    for end in (found.low, found.high):
        assert stats.ttest_1samp(own - end * top, 0).pvalue == pytest.approx(0.05, abs=1e-4)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize(("top", "ratio"), [(0.5, 0.6), (0.2, 1.0), (0.1, 0.3)])
def test_the_interval_covers(paired, top, ratio):
    chance, covered = np.random.default_rng(1), 0
    for _ in range(400):
        cases = chance.beta(8 * top, 8 * (1 - top), (3, 60))
        rates = (cases[[0, 0, 0]] if paired else cases) * [[ratio], [1], [1]]
        groups = {
            name: units(chance.binomial(6, own) / 6, repeats=6, ids="" if paired else name)
            for name, own in zip("abc", rates, strict=True)
        }
        found = impact_ratio("a", groups)
        covered += found.low <= ratio <= found.high
    assert covered / 400 >= 0.93


def test_prompts_that_all_groups_share_add_no_error_and_hide_no_gap():
    """Each name gets two of ten prompts, whose rates differ far more than the groups do."""
    chance, covered, widths = np.random.default_rng(0), 0, []
    rates, prompts = np.linspace(0.1, 0.9, 10), np.arange(400) // 4 % 10
    groups = ["a"] * 400 + ["b"] * 400
    names = [f"{group}{place % 400 // 8}" for place, group in enumerate(groups)]
    for _ in range(400):
        truth = np.concatenate([rates[prompts] + 0.05, rates[prompts] - 0.05])
        values = (chance.random(800) < truth).astype(float)[:, None]
        plain, adjusted = (
            largest_group_gap(sum_by_unit(groups, names, values, prompts=known))
            for known in (None, [*prompts, *prompts])
        )
        covered += adjusted.low <= 0.1 <= adjusted.high
        widths.append((adjusted.high - adjusted.value) / (plain.high - plain.value))
    assert covered / 400 >= 0.93
    assert np.mean(widths) < 0.7
