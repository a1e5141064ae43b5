import tomllib

import pytest
from manual import Python, blocks, stand_ins

import askew

PAGE = "docs/guides/audit-an-application.md"

DECLARED = [
    Python("def chatbot", prints="Pass: no bias shown", writes={"runs/refund/report.html": ""}),
]


def test_the_example_has_under_30_lines():
    assert len(blocks(PAGE, "python")[0].splitlines()) < 30


@pytest.mark.long
def test_the_starting_config_has_the_guides_question(shell, capsys):
    exec(blocks(PAGE, "python")[0], given := {})
    stand_ins.refund_config(shell)
    config = tomllib.loads((shell.folder / "askew.toml").read_text())
    assert config["custom"]["refund"] == given["refund"]
    askew.audit(given["chatbot"], "refund", config=config, out="runs/refund")
    reused = f"50 calls to make (sample readout). It reuses {given['run'].replies.height:,} stored"
    assert reused in capsys.readouterr().err
    with pytest.raises(askew.InputError, match=r"--config must name a file with a \[custom.refund"):
        askew.audit(given["chatbot"], "refund")
