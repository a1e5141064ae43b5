import tomllib

import pytest
from manual import Command, blocks
from support.helpers import study
from support.refund_app import refund_app

DECLARED = [
    Command(
        "askew audit app:support --study refund --config askew.toml --out runs/support",
        needs=[refund_app],
        add="--preset quick",
        exits=0,
        finds={"impact_ratio": "biased"},
    )
]


@pytest.mark.parametrize("example", blocks("docs/reference/applications.md", "toml"))
def test_its_questions_about_applications_find_a_simulated_bias(example, tmp_path):
    run = study("custom", "sim:stereotyped", tmp_path, "quick", config=tomllib.loads(example))
    assert set(run.replies["outcome"]) == {"answered"}
    assert "biased" in run.findings["verdict"]
