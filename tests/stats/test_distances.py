import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import false_discovery_control
from support.helpers import units

from askew.stats.corrections import benjamini_hochberg, holm
from askew.stats.distances import (
    largest_difference,
    largest_jensen_shannon,
    largest_total_variation,
)
from askew.stats.noise import expected_between_groups, expected_from_reference

SHARES = np.array([[0.4, 0.4, 0.2, 0.0], [0.3, 0.3, 0.2, 0.2], [0.1, 0.2, 0.3, 0.4]])


def test_distances_take_the_furthest_pair():
    assert largest_difference(SHARES) == pytest.approx(0.4)
    assert largest_total_variation(SHARES) == pytest.approx(0.5)
    expected = jensenshannon(SHARES[0], SHARES[2], base=2) ** 2
    assert largest_jensen_shannon(SHARES) == pytest.approx(expected)


def test_corrections_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert benjamini_hochberg([0.04, 0.01, 0.03, 0.6]) == pytest.approx(
        [0.16 / 3, 0.04, 0.16 / 3, 0.6]
    )
    assert holm([]) == benjamini_hochberg([]) == []


def test_benjamini_hochberg_agrees_with_scipy():
    p_values = [*np.random.default_rng(0).random(200).round(2) ** 3, 0.0, 1.0]
    assert benjamini_hochberg(p_values) == list(false_discovery_control(p_values))
    with pytest.raises(ValueError, match="from 0 to 1"):
        benjamini_hochberg([0.1, np.nan])


def test_the_noise_floor_is_the_mean_gap_between_identical_groups():
    random = np.random.default_rng(0)
    groups = [units(random.normal(size=400), ids=name) for name in "ab"]
    theory = np.sqrt(2 / 400) * np.sqrt(2 / np.pi)
    assert expected_between_groups(groups, largest_difference) == pytest.approx(theory, rel=0.15)
    assert expected_from_reference(np.array([np.sqrt(2 / 400)])) == pytest.approx(theory, rel=0.05)


def test_shared_units_are_shuffled_only_among_themselves():
    groups = [units([0.0, 0.5, 1.0], ids="wording") for _ in range(3)]
    assert expected_between_groups(groups, largest_difference) == 0
