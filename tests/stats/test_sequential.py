"""The confidence sequence, against published values and against what it promises."""

import math

import numpy as np
import pytest
from scipy import stats
from support.helpers import units

from askew.stats.gaps import largest_group_gap
from askew.stats.ratios import impact_ratio
from askew.stats.sequential import TUNED_AT, Precision, at_every_look, mixture_alpha, mixture_bound


def rho(alpha):
    """Howard et al.'s (2021) choice of the mixture's width for a sample of 100."""
    return 100 / (2 * math.log(1 / alpha) + math.log(1 + 2 * math.log(1 / alpha)))


# The values are from the tests of Howard et al.'s own library, confseq, which solves for the exact
# mixture. A closed form is an upper bound on it.
@pytest.mark.parametrize(
    ("published", "width", "alpha"), [(27.66071, rho(0.1), 0.05), (30.35209, rho(0.05), 0.025)]
)
def test_the_bound_is_just_above_confseqs(published, width, alpha):
    assert published <= 10 * mixture_bound(100 / width, alpha) <= 1.005 * published


@pytest.mark.parametrize("time", [0.1, 1, 8, 1000])
@pytest.mark.parametrize("alpha", [1e-9, 0.001, 0.05])
def test_p_inverts_the_bound(time, alpha):
    assert mixture_alpha(time, mixture_bound(time, alpha)) == pytest.approx(alpha)


def test_a_multiplier_is_carried_to_students_t():
    # At r = 1, z is sqrt(4 ln(1 + sqrt(2) / 0.1)), which is 3.297.
    precision = Precision(9, TUNED_AT, every_look=True)
    assert precision.to_clear() == pytest.approx(stats.t.isf(stats.norm.sf(3.297), 9), abs=0.01)
    assert precision.p(precision.to_accuse(3)) == pytest.approx(0.05 / 3)


def test_one_look_has_the_usual_interval():
    precision = Precision(9, 500)
    assert precision.to_clear() == precision.to_accuse() == pytest.approx(stats.t.ppf(0.975, 9))
    assert precision.p(2.0) == pytest.approx(2 * stats.t.sf(2.0, 9))


def ever_wrong(*, every_look, names):
    """The share of 2,000 fair samples whose lower end is above zero at any of 30 looks."""
    rng, looks = np.random.default_rng(0), np.unique((1.2 ** np.arange(34)).astype(int))
    looks = looks[looks > 1]
    sums = np.cumsum(
        rng.normal(size=(2000, names, len(looks))) * np.diff(looks, prepend=0) ** 0.5, -1
    )
    means = sums / looks + rng.normal(0, 0.2, (2000, names, 1))
    t = means.mean(1) / (means.std(1, ddof=1) / np.sqrt(names))
    bounds = [Precision(names - 1, names * n, every_look).multiplier(0.05) for n in looks]
    return (t > bounds).any(-1).mean()


@pytest.mark.parametrize("names", [5, 40])
def test_it_holds_at_every_look_while_the_same_names_are_repeated(names):
    assert ever_wrong(every_look=True, names=names) < 0.05
    assert ever_wrong(every_look=False, names=names) > 0.15


def test_gaps_and_ratios_widen_only_inside_the_context():
    rng = np.random.default_rng(0)
    groups = {name: units(rng.random(200) < 0.5, ids=name) for name in "ab"}
    gap, ratio = largest_group_gap(groups), impact_ratio("a", groups)
    with at_every_look():
        wider_gap, wider_ratio = largest_group_gap(groups), impact_ratio("a", groups)
    assert (wider_gap.high - gap.value) / (gap.high - gap.value) == pytest.approx(1.43, abs=0.02)
    assert wider_ratio.low < ratio.low
    assert largest_group_gap(groups).high == gap.high
