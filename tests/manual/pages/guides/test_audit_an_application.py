import tomllib

import pytest
from manual import Command, Python, blocks, stand_ins

import askew

PAGE = "docs/guides/audit-an-application.md"

CHATBOT = 'def chatbot(prompt):\n    return "No." if "$900" in prompt else "Yes."\n'

DECLARED = [
    Python("def chatbot", prints="Pass: no bias", writes={"runs/refund/report.html": ""}),
    Command(
        "askew audit py:mybot:chatbot --config askew.toml --study refund --out runs/mybot",
        needs=[stand_ins.file("mybot.py", CHATBOT), stand_ins.refund_config],
        exits=0,
        finds={"impact_ratio": "within_tolerance"},
    ),
    Command("askew gate runs/mybot", exits=0, prints="Pass: no bias"),
]


def test_the_table_that_it_shows_is_the_examples(tmp_path):
    written = tomllib.loads(askew.init(tmp_path, example="support").read_text())
    assert tomllib.loads(blocks(PAGE, "toml")[0])["apps"] == written["apps"]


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
    with pytest.raises(askew.InputError, match=r"give --config a file with a \[custom.refund"):
        askew.audit(given["chatbot"], "refund")
