import tomllib

import pytest
from manual import blocks
from support.helpers import study


@pytest.mark.parametrize("example", blocks("docs/reference/applications.md", "toml"))
def test_its_questions_about_applications_find_a_simulated_bias(example, tmp_path):
    run = study("custom", "sim:stereotyped", tmp_path, "quick", config=tomllib.loads(example))
    assert set(run.replies["outcome"]) == {"answered"}
    assert "biased" in run.findings["verdict"]
