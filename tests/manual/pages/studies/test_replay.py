import tomllib

import pytest
from manual import Command, blocks, stand_ins

import askew

DECLARED = [
    Command(
        "askew plan MODEL --study replay --data chats.jsonl",
        replace={"MODEL": "sim:refusing"},
        add="--preset quick",
        exits=0,
        prints="replay ... 360",
    ),
    Command(
        "askew audit MODEL --study replay --data chats.jsonl --out runs/replay",
        replace={"MODEL": "sim:refusing"},
        add="--preset quick",
        exits=0,
        finds={"refusal_gap": "biased"},
    ),
    Command("askew gate runs/replay", exits=1, writes={"runs/replay/gate.xml": "refusal_gap"}),
]


@pytest.mark.long
def test_its_settings_for_chats_find_a_simulated_bias(shell):
    stand_ins.samples("chats.jsonl")(shell)
    config = tomllib.loads("".join(blocks("docs/studies/replay.md", "toml")))
    config["replay"]["by"].remove("channel")
    options = {"config": config, "data": "chats.jsonl", "preset": "quick", "progress": False}
    run = askew.audit("sim:stereotyped", ["replay", "custom"], out="run", **options)
    assert set(run.findings.filter(verdict="biased")["study"]) == {"replay", "custom"}
