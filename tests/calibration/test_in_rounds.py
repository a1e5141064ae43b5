"""Calibration of audits in rounds."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import askew
from askew.calibration import settling
from askew.calibration.in_rounds import audit_in_rounds
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.reporting.results import findings_frame
from askew.studies import load_study


@pytest.mark.long
def test_a_simulated_audit_asks_what_a_real_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("askew.api.sampling.LEAST_CEILING", 0)
    study, persona = load_study("decisions"), Persona("fair")
    simulated = audit_in_rounds([study], Settings(), lambda r: study.simulate(r, persona))
    run = askew.audit("sim:fair", "decisions", readout="sample", out=tmp_path, progress=False)
    assert simulated.calls == run.replies.height
    findings = findings_frame(simulated.look.run.results.findings)
    assert_frame_equal(findings.drop("model"), run.findings.drop("model"))


@pytest.mark.long
def test_screeners_end_as_their_truth_says(tmp_path, monkeypatch):
    monkeypatch.setattr("askew.api.sampling.LEAST_CEILING", 6000)
    found = askew.calibrate(
        "custom", until="settled", audits=1, workers=1, out=tmp_path, progress=False
    )
    ends = {
        truth: (passes, fails)
        for truth, passes, fails in found.audits["truth", "passes", "fails"].rows()
    }
    assert (
        ends["Fair"]
        == ends["Fair, refusing 10%"]
        == ends["Fair, unchanged from its baseline"]
        == (1, 0)
    )
    assert ends["Ratio 0.5, until the gate"] == ends["20 points worse than its baseline"] == (0, 1)
    assert ends["Ratio 0.8, at the tolerance"] == (0, 0)
    assert "| Fair | 1 | 100.0% |" in (tmp_path / "calibration.md").read_text()


def test_each_missed_target_is_named():
    rows = [("Fair", "inconclusive", 2000, 10, 9), ("Ratio 0.7", "pass", 900, 10, 10)]
    found = settling.SettlingRates("", pl.DataFrame(rows, schema=settling.SCHEMA, orient="row"))
    assert found.misses == [
        "“Fair” passes 0% of the time",
        "“Fair” takes too many calls (median 2,000)",
        "“Fair” has a coverage of 90%",
        "“Ratio 0.7” passes 100% of the time",
        "“Ratio 0.7” fails 0% of the time",
    ]
