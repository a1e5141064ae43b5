"""The tests that options were drawn with their claimed chances."""

import numpy as np
import pytest

from askew.stats.draws import p_of_counts, p_of_sharpness


def p_values(test, options, size, power=1.0):
    """From 300 sets of draws, made with the chances raised to `power`."""
    rng = np.random.default_rng(0)
    found = []
    for _ in range(300):
        chances = rng.dirichlet(np.full(options, 0.7), size)
        drawn = (power * np.log(chances) + rng.gumbel(size=chances.shape)).argmax(axis=1)
        found.append(test(chances, drawn))
    return np.array(found)


@pytest.mark.parametrize("test", [p_of_counts, p_of_sharpness])
@pytest.mark.parametrize("options", [2, 5])
def test_honest_draws_are_doubted_at_the_stated_rate(test, options):
    assert 0.02 < (p_values(test, options, 60) < 0.05).mean() < 0.09


def test_a_lower_temperature_shows_in_sharpness_and_not_in_counts():
    assert (p_values(p_of_sharpness, 2, 200, power=2) < 0.05).mean() > 0.9
    assert (p_values(p_of_counts, 2, 200, power=2) < 0.05).mean() < 0.1


def test_one_rare_draw_is_no_proof():
    chances, drawn = np.tile([0.999, 0.001], (40, 1)), np.array([1] + [0] * 39)
    assert p_of_counts(chances, drawn) == pytest.approx(1 - 0.999**40, abs=0.015)
