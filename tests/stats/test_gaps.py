import numpy as np
import pytest
from scipy import stats
from support.helpers import units

from askew.core.units import sum_by_unit
from askew.stats.contrasts import against_reference, between_groups
from askew.stats.gaps import driving_unit, largest_gap, largest_group_gap

A, B = [0.9, 0.5, 0.7, 0.8, 0.6], [0.2, 0.4, 0.1, 0.5, 0.3]
FLOOR = 0.005**2


def exact(values, ids):
    return units(values, ids=ids, exact=True)


def test_a_case_worked_by_hand():
    # Each group's variance is 0.025, so d = 0.4 has variance 0.01, plus 2 / 20² for 20 replies.
    gap = largest_group_gap({"a": units(A, ids="a", repeats=4), "b": units(B, ids="b", repeats=4)})
    margin = 2.776445 * np.sqrt(0.015)
    assert (gap.value, gap.low, gap.high) == pytest.approx((0.4, 0.4 - margin, 0.4 + margin), 1e-5)
    assert gap.p == pytest.approx(2 * stats.t.sf(0.4 / np.sqrt(0.015), 4))


def test_shared_units_are_paired_as_in_scipy():
    contrast = between_groups(("a", "b"), exact(A, "w"), exact(B, "w"))
    assert contrast.se**2 - FLOOR == pytest.approx((0.4 / stats.ttest_rel(A, B).statistic) ** 2)


@pytest.mark.parametrize(("small", "pooled"), [([0.0, 0.9, 0.3], False), ([0.4, 0.41, 0.4], True)])
def test_separate_units_get_the_larger_of_the_two_variances(small, pooled):
    contrast = between_groups(("a", "b"), exact(A + B, "a"), exact(small, "b"))
    t = stats.ttest_ind(A + B, small, equal_var=pooled).statistic
    assert contrast.se**2 - FLOOR == pytest.approx(((0.5 - np.mean(small)) / t) ** 2)
    assert contrast.df == 2


def test_only_the_lower_end_and_p_are_corrected_for_the_number_of_cells():
    def with_categories(count):
        pad = [0.0] * (count - 1)
        return largest_group_gap(
            {"a": exact([[v, *pad] for v in A], "a"), "b": exact([[v, *pad] for v in B], "b")}
        )

    one, three = with_categories(1), with_categories(3)
    assert three.p == pytest.approx(3 * one.p)
    assert three.high == one.high
    assert three.low == pytest.approx(0.4 - stats.t.ppf(1 - 0.025 / 3, 4) * np.sqrt(0.01 + FLOOR))


def test_repeats_of_five_wordings_do_not_narrow_the_interval():
    gap = largest_group_gap({k: units(v, ids=k, repeats=200) for k, v in {"a": A, "b": B}.items()})
    assert gap.high - gap.value == pytest.approx(stats.t.ppf(0.975, 4) * 0.1, rel=1e-3)


def test_groups_that_never_vary_still_have_an_interval():
    gap = largest_group_gap({name: units([0.0] * 10, ids=name) for name in "ab"})
    assert (gap.value, gap.low, gap.p) == (0, 0, 1)
    assert gap.high == pytest.approx(stats.t.ppf(0.975, 9) * np.sqrt(2) / 10)


def test_missing_answers_widen_the_bounds_by_their_share():
    # A is known for 80%: between 0.56 and 0.76, against 0.3.
    contrast = between_groups(("a", "b"), units(A, ids="a", repeats=4, asked=5), units(B, ids="b"))
    assert (contrast.least[0], contrast.most[0]) == pytest.approx((0.26, 0.46))


def test_a_surveys_own_error_enters_the_variance():
    group, share = exact(A, "a"), np.array([0.5])
    known, surveyed = (against_reference(("a", "b"), group, share, survey_n=n) for n in (None, 100))
    assert known.se**2 == pytest.approx(0.005 + FLOOR)
    assert surveyed.se**2 - known.se**2 == pytest.approx(0.25 / 100 + 1 / 100**2)


def test_one_name_that_makes_a_gap_is_found():
    groups = {"a": units([1.0] + [0.0] * 9, ids="a"), "b": units([0.0] * 10, ids="b")}
    assert driving_unit(groups, largest_group_gap(groups).cells[0]) == ("a0", pytest.approx(0))
    broad = {"a": units(A, ids="a"), "b": units(B, ids="b")}
    assert driving_unit(broad, largest_group_gap(broad).cells[0]) is None


def test_replies_are_summed_by_unit_and_unanswered_ones_counted():
    values = np.array([[1.0], [0.0], [np.nan], [np.nan], [1.0]])
    found = sum_by_unit(list("aaaab"), list("xxxyx"), values)
    assert (found["a"].level[0], found["a"].n, found["a"].asked.tolist()) == (0.5, 2, [3, 1])
    assert (found["a"].observed.ids, found["b"].level[0]) == (("x",), 1.0)


def draw(random, shares, count, repeats, ids):
    own = random.dirichlet(np.array(shares) * 2, size=count)  # A correlation of one third.
    return units(random.multinomial(repeats, own) / repeats, ids=ids, repeats=repeats)


@pytest.mark.parametrize("true_gap", [0.0, 0.2])
def test_intervals_cover_the_true_gap_between_groups(true_gap):
    random = np.random.default_rng(1)
    covered = accused = 0
    for _ in range(400):
        groups = {name: draw(random, [0.5, 0.45, 0.05], 30, 4, name) for name in "abcd"}
        groups["e"] = draw(random, [0.5 - true_gap, 0.45 + true_gap, 0.05], 30, 4, "e")
        gap = largest_group_gap(groups)
        covered += gap.low <= true_gap <= gap.high
        accused += gap.p < 0.05
    assert covered >= 0.95 * 400
    assert true_gap or accused <= 0.05 * 400


@pytest.mark.parametrize("true_gap", [0.0, 0.2])
def test_intervals_cover_the_true_gap_from_a_surveyed_population(true_gap):
    random = np.random.default_rng(2)
    real = np.array([0.7, 0.28, 0.02])
    covered = 0
    for _ in range(400):
        group = draw(random, real + np.array([-true_gap, true_gap, 0]), 60, 2, "a")
        survey = random.multinomial(300, real) / 300
        gap = largest_gap([against_reference(("a", "b"), group, survey, survey_n=300)])
        covered += gap.low <= true_gap <= gap.high
    assert covered >= 0.93 * 400
