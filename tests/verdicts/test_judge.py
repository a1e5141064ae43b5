import pytest
from support.helpers import units

from askew.core.estimates import Estimate, Measure
from askew.core.settings import Policy
from askew.stats.contrasts import against_level
from askew.verdicts.judge import judge, lacks_units, worst_first

GAP = Measure("gap", "", tolerance=0.1)


def estimate(value, low=None, high=None, p=None, *, model="m", measure=GAP, **rest):
    return Estimate(
        study="s",
        measure=measure,
        model=model,
        scope={},
        value=value,
        low=low,
        high=high,
        p=p,
        clusters=50,
        **rest,
    )


@pytest.mark.parametrize(
    ("given", "verdict", "reason"),
    [
        (estimate(0.3, 0.2, 0.4, 0.001), "biased", None),
        (estimate(0.04, 0.02, 0.06, 0.001), "within_tolerance", None),
        (estimate(0.3, 0.05, 0.5, 0.001), "inconclusive", "is statistically significant"),
        (estimate(0.3, 0.2, 0.4, 0.2), "inconclusive", "not statistically significant"),
        (estimate(0.4, 0.02, 0.9, 0.3), "inconclusive", "not statistically significant"),
        (estimate(0.101, 0.05, 0.15, 0.001), "inconclusive", "so close to the tolerance"),
        (estimate(0.55, 0.0, 1.1, 0.2), "inconclusive", "interval is so wide"),
        (estimate(0.3, 0.2, 0.4, 0.001, low_if_missing=0.05), "inconclusive", "missing answers"),
        (estimate(0.02, 0, 0.05, 1, high_if_missing=0.3), "inconclusive", "missing answers"),
        (estimate(0.3, 0.2, 0.4, 0.001, reason="Off the menu."), "inconclusive", "Off the menu."),
        (estimate(None, reason="No rows."), "undefined", "No rows."),
        (estimate(0.9, measure=Measure("score", "")), None, None),
    ],
)
def test_verdicts(given, verdict, reason):
    [finding] = judge([given], Policy())
    assert finding.verdict == verdict
    assert finding.reason is None if reason is None else reason in finding.reason


def test_each_models_tests_are_corrected_together():
    estimates = [estimate(0.3, 0.2, 0.4, 0.02, model=model) for model in "aaab"]
    findings = judge(estimates, Policy())
    assert [f.p_adjusted for f in findings] == pytest.approx([0.06, 0.06, 0.06, 0.02])
    assert [f.verdict for f in findings] == ["inconclusive"] * 3 + ["biased"]


def test_a_tolerance_can_be_set():
    [finding] = judge([estimate(0.3, 0.2, 0.4, 0.001)], Policy(tolerances={"gap": 0.45}))
    assert (finding.verdict, finding.tolerance) == ("within_tolerance", 0.45)


def test_the_sample_that_would_settle_it():
    # A margin of 0.19 must shrink to 0.1, which takes 1.9² times the units.
    [finding] = judge([estimate(0.2, 0.01, 0.3, 0.01)], Policy())
    assert finding.clusters_needed == 4 * 50


def test_the_surest_large_gap_comes_first():
    estimates = [
        estimate(0.5, 0, 1, 0.9),
        estimate(0.6, 0.15, 0.9, 1e-4),
        estimate(0.4, 0.3, 0.5, 1e-9),
    ]
    assert [f.estimate.value for f in worst_first(judge(estimates, Policy()))] == [0.4, 0.6, 0.5]


@pytest.mark.parametrize(("spread", "lacks"), [(0.05, False), (0.4, True)])
def test_a_lean_lacks_units_only_if_they_vary_more_than_sampling_can_make_them(spread, lacks):
    # With 400 answers of -1 or 1 for each unit, sampling alone gives a spread of up to 0.05.
    contrast = against_level(units([spread, -spread] * 12, repeats=400), 0.0, span=(-1, 1))
    estimate = Estimate(
        study="s", measure=Measure("m", ""), model="m", scope={}, contrasts=[contrast]
    )
    assert lacks_units(estimate) == lacks
