"""A run that the first release stored, with the findings that it gave then."""

import gzip
import json
from pathlib import Path

import pytest
from support.helpers import results

import askew

STORED = Path(__file__).with_name("stored")
# Their intervals then left out the baseline's fitting error.
WIDENED = {"recall_gap", "amplification", "counter_stereotype_penalty"}


def test_a_run_of_format_1_opens_whole_and_resumes(tmp_path):
    database, then = (
        gzip.decompress((STORED / f"format-1.{kind}.gz").read_bytes())
        for kind in ("sqlite", "json")
    )
    (tmp_path / "run.sqlite").write_bytes(database)
    then = json.loads(then)
    assert askew.report(tmp_path).replies.height == then["replies"]
    for old, new in zip(then["findings"], results(tmp_path)["findings"], strict=True):
        same = old | {"value": pytest.approx(old["value"], abs=1e-4)}
        if old["measure"] in WIDENED and new["verdict"] == "inconclusive":
            same["verdict"] = "inconclusive"
        assert {key: new[key] for key in old} == same
    options = {"preset": "quick", "readout": "exact", "out": tmp_path, "progress": False}
    stored = askew.open_run(tmp_path).replies["id"]
    assert askew.gate(tmp_path).result == "fail"
    # That release counted the probability of "Upper-middle" as upper class.
    with pytest.raises(askew.InputError, match="profiles study asks other prompts"):
        askew.audit("sim:biased", ["profiles"], **options)
    resumed = askew.audit("sim:biased", ["purchases"], **options).replies["id"]
    assert resumed.filter(~resumed.str.starts_with("(check)")).equals(stored)
    assert len(resumed) > len(stored)
