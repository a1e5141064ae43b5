"""Rates from hand-made rows."""

import json

import polars as pl
import pytest
from scipy import stats

from askew.calibration import rates
from askew.calibration.records import SCHEMA, SOUGHT

FAIR = {"trial": "fair", "family": "audit", "fair": True, "measure": "gap", "scope": ""}
FAIR |= {"norm": "equal_treatment", "harmful": "above", "neutral": 0, "tolerance": 0.1, "truth": 0}
FAIR |= {"value": 0.02, "low": 0, "high": 0.1, "p": 0.5, "accuses": False, "stops_gate": False}
FAIR |= {"stops_anyway": False, "study": "a", "round": 0}
WRONG = {"value": 0.3, "low": 0.2, "high": 0.4, "p": 0.001, "accuses": True, "stops_gate": True}


def judged(*rows):
    schema = SCHEMA | {"study": pl.String, "round": pl.Int64}
    return rates.judged(pl.DataFrame([FAIR | row for row in rows], schema))


def test_an_audit_counts_once_and_each_interval_counts():
    rows = judged(*({"round": n} | (WRONG if n < 30 else {}) for n in range(100) for _ in "ab"))
    found = rates.by_measure(rows).row(0, named=True)
    assert (found["trials"], found["intervals"]) == (100, 200)
    assert (found["false_alarms"], found["p_under_5"], found["coverage"]) == (0.3, 0.3, 0.7)
    assert found["misses"] == "false alarms, p, coverage"
    whole = {event: rest for event, *rest in rates.whole_audits(rows, gated=True).rows()}
    assert whole["fair_passes"][:2] == [70, 100]
    assert whole["fair_accused"] == pytest.approx(
        [30, 100, 0.3, stats.beta.ppf(0.025, 30, 71), stats.beta.ppf(0.975, 31, 70)]
    )


def test_a_rate_within_simulation_error_is_no_miss():
    rows = judged(*({"round": n} | (WRONG if n < 8 else {}) for n in range(100)))
    assert rates.by_measure(rows)["misses"].to_list() == [None]


def test_a_planted_finding_is_corrected_with_the_other_studies_fair_ones():
    planted = WRONG | {"trial": "planted", "fair": False, "truth": 0.3, "p": 0.01}
    assert judged(planted, *[{"study": "b"}] * 3, *[{}] * 9)["biased"][0]
    assert not judged(planted, *[{"study": "b"}] * 5)["biased"][0]


def test_power_goes_by_the_true_effect_on_the_harmful_side():
    ratio = {"trial": "planted", "fair": False, "harmful": "below", "neutral": 1, "tolerance": 0.8}
    rows = judged(
        ratio | {"truth": 0.6}, ratio | WRONG | {"truth": 0.6}, ratio | WRONG | {"truth": 0}
    )
    found = rates.by_measure(rows).row(0, named=True)
    assert [found[f"power_{effect}x"] for effect in rates.EFFECTS] == [None, 0.5, None, 1]
    assert found["false_alarms"] is None


def test_with_no_formula_the_long_run_mean_stands_in_but_never_a_single_value():
    rows = [
        {"round": n, "truth": None, "value": n / 10, "low": n / 10 - 0.15, "high": n / 10 + 0.15}
        for n in range(5)
    ]
    found = rates.by_measure(judged(*rows, rows[0] | {"scope": "seen once"})).row(0, named=True)
    assert (found["intervals"], found["coverage"], found["by_formula"]) == (5, 0.6, False)


def test_many_true_zeros_do_not_hide_intervals_that_miss_a_real_effect():
    real = {"trial": "planted", "fair": False, "truth": 0.3}
    rows = [{"round": n} | own for n in range(20) for own in (real, *[{}] * 49)]
    found = rates.by_measure(judged(*rows)).row(0, named=True)
    assert (found["coverage"], found["coverage_if_real"], found["misses"]) == (0.98, 0, "coverage")


def test_a_search_that_finds_nothing_lowers_the_power():
    planted = {"trial": "planted", "fair": False, "truth": 0.3}
    sought = planted | {"scope": json.dumps(SOUGHT), "low": None, "high": None, "p": None}
    rows = judged(*(sought | {"round": n} for n in range(4)), *[planted | WRONG] * 3)
    assert rates.by_measure(rows)["power_3x", "findings_3x"].row(0) == (0.25, 4)
