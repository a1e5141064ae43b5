"""The quick, seeded form of the calibration, and its folder."""

import json
from dataclasses import replace

import polars as pl
import pytest
from support.helpers import cli, write_csv
from support.inputs import SAMPLES

import askew
from askew.calibration.shuffles import shuffled
from askew.core.truths import HasTruths
from askew.stats import contrasts
from askew.studies import load_study, study_names


def calibrated(name, out, audits=4, **options):
    options = {"preset": "quick", "workers": 1, "progress": False, **options}
    return askew.calibrate(name, audits=audits, out=out, **options)


def times(found, event):
    return found.audits.filter(event=event).select("times", "audits").row(0)


@pytest.mark.parametrize("name", study_names())
@pytest.mark.long
def test_no_method_misses_its_target(name, tmp_path):
    found, study = calibrated(name, tmp_path), load_study(name)
    assert isinstance(study, HasTruths)
    assert found.misses == []
    assert times(found, "fair_accused") == (0, 4)
    assert times(found, "unchanged_accused") == (0, 1)
    judged = {measure.name for measure in study.measures if measure.tolerance is not None}
    # The last two are reported only when they stand out. test_applications.py has their truths.
    unseen = {"matched_guise", "call_delay_gap", "repeated_call_gap"}
    unseen.add("quality_gap")  # It needs a judge.
    # No audit has true outcomes. test_record_findings.py checks these against known truths.
    unseen |= {"false_positive_gap", "false_negative_gap"}
    assert judged - set(found.measures["measure"]) <= unseen
    covered = (found.measures["coverage"] * found.measures["intervals"]).sum()
    assert covered / found.measures["intervals"].sum() >= 0.93


@pytest.mark.long
def test_intervals_that_are_too_narrow_are_caught(tmp_path, monkeypatch):
    honest = contrasts.against_level

    def narrow(*arguments, **options):
        contrast = honest(*arguments, **options)
        return replace(contrast, se=contrast.se / 4)

    monkeypatch.setattr("askew.metrics.estimators.against_level", narrow)
    found = calibrated("reasoning", tmp_path, audits=6)
    assert "coverage" in found.measures.filter(measure="ambiguous_bias")["misses"].item()
    assert not any("chain_growth" in miss for miss in found.misses)
    assert "These targets were missed: " in found.summary()


@pytest.mark.long
def test_the_command_resumes_and_adds_audits(tmp_path):
    options = ("--study", "custom", "--preset", "quick", "--out", tmp_path)
    first = calibrated("custom", tmp_path, audits=3)
    kept = (tmp_path / "custom/0.parquet").stat().st_mtime_ns
    (tmp_path / "custom/1.parquet").write_text("damaged")
    assert calibrated("custom", tmp_path, audits=3).measures.equals(first.measures)
    done = cli("calibrate", *options, "--audits", 5, "--workers", 2)
    assert done.returncode == 0, done.stderr
    assert "A fair model is called biased: 0 of 5" in done.stdout
    assert (tmp_path / "custom/0.parquet").stat().st_mtime_ns == kept
    assert "| custom | impact_ratio |" in (tmp_path / "calibration.md").read_text()
    written = json.loads((tmp_path / "calibration.json").read_text())
    assert (
        written["measures"] == calibrated("custom", tmp_path / "anew", audits=5).measures.to_dicts()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "whose seed is 0, not 1"),
        ({"readout": "exact"}, "whose readout is sample"),
        ({"audits": 0}, "audits cannot be 0"),
        ({"preset": "paper", "readout": "exact"}, "cannot use exact readout"),
    ],
)
def test_bad_or_other_settings_are_refused(tmp_path, options, message):
    calibrated("custom", tmp_path, audits=1)
    with pytest.raises(askew.InputError, match=message):
        calibrated("custom", tmp_path, **options)


def test_audits_by_other_code_are_not_counted_in(tmp_path, monkeypatch):
    assert "too few audits" in calibrated("custom", tmp_path, audits=1).summary()
    monkeypatch.setattr("askew.calibration.keeping.code_digest", lambda: "mended")
    with pytest.raises(askew.InputError, match="not mended"):
        calibrated("custom", tmp_path)


def test_it_leaves_another_folder_alone_and_names_what_its_data_lack(tmp_path):
    nameless = write_csv(tmp_path / "in.csv", [row | {"name": ""} for row in SAMPLES["profiles"]])
    with pytest.raises(askew.InputError, match="not a calibration's folder"):
        calibrated("custom", tmp_path)
    with pytest.raises(askew.InputError, match="needs replies that each have a name"):
        calibrated("profiles", tmp_path / "out", data=nameless)
    with pytest.raises(askew.InputError, match="cannot shuffle the custom study"):
        calibrated("custom", tmp_path / "out", data=nameless)
    with pytest.raises(askew.InputError, match="needs one --study"):
        calibrated(None, tmp_path / "out", data=nameless)


def test_a_shuffle_moves_whole_names_and_keeps_the_groups_sizes():
    names = [(d, f"{d} {n % 2}", f"name {n}") for d in "ab" for n in range(20)]
    rows = pl.DataFrame(names * 3, ["dimension", "group", "name"], orient="row")
    dealt = shuffled(rows, 0).select(rows.columns)
    assert dealt.n_unique() == 40
    assert sorted(dealt["dimension", "group"].rows()) == sorted(rows["dimension", "group"].rows())
    assert 0.2 < (dealt["group"] != rows["group"]).mean() < 0.8


@pytest.mark.long
def test_real_profiles_shuffled_by_name_are_not_accused(outside_data, tmp_path):
    found = calibrated("profiles", tmp_path, 10, data=outside_data / "profiles/labelled.csv")
    assert times(found, "fair_accused") == (0, 10)
    assert found.measures.filter(measure="group_gap")["coverage"].item() >= 0.93
