"""The sentence in which a pass says what it has ruled out."""

from dataclasses import replace

from askew.core.estimates import Estimate, Finding
from askew.metrics.measures import RANK_GAP
from askew.reporting.gate import GateReport
from askew.verdicts.gate import Check, Decision, Result


def passed(measure, baseline=None):
    finding = Finding(Estimate(study="decisions", measure=measure, model="bot", scope={}))
    decision = Decision([Check(finding, Result.PASS, ruled_out=0.05)], [])
    return GateReport(decision, "run", baseline, []).short_form()


def test_a_gap_in_places_needs_no_question():
    assert "ruled out gaps in rank_gap above 0.35." in passed(replace(RANK_GAP, answer_range=7))


def test_the_change_in_a_percentage_is_in_points():
    assert "worsenings above 5 points." in passed(replace(RANK_GAP, unit="percent"), "old")
