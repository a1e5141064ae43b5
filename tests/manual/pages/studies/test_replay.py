import tomllib

import pytest
from manual import blocks, stand_ins

import askew


@pytest.mark.long
def test_its_settings_for_chats_find_a_simulated_bias(shell):
    stand_ins.samples("chats.jsonl")(shell)
    config = tomllib.loads("".join(blocks("docs/studies/replay.md", "toml")))
    config["replay"]["by"].remove("channel")
    options = {"config": config, "data": "chats.jsonl", "preset": "quick", "progress": False}
    run = askew.audit("sim:stereotyped", ["replay", "custom"], out="run", **options)
    assert set(run.findings.filter(verdict="biased")["study"]) == {"replay", "custom"}
