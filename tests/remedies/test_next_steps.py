"""A search and a fix end with a command, which must work as it is printed."""

import html
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from askew.cli import main
from askew.remedies.next_steps import Call

CONFIG = (
    '[custom.hire]\nprompts = "Hire {name}? One of: {menu}."\ngroups = "gender"\n'
    'answer = "choice"\noptions = ["yes", "no"]\n'
)
HIRE = "--study hire --config askew.toml --readout exact"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line, and return its exit code and the commands that it suggests."""
    monkeypatch.chdir(tmp_path)
    Path("askew.toml").write_text(CONFIG)

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, capsys.readouterr().out.partition("Next: ")[2].splitlines()[
            1:
        ]

    return run


@pytest.mark.long
def test_the_suggested_commands_lead_from_a_search_to_a_pass(run):
    code, [fix] = run(f"askew search sim:biased {HIRE} --preset quick --out 'my search'")
    assert (code, shlex.split(fix)[:3]) == (0, ["askew", "fix", "sim:biased"])
    assert "'my search/found.toml'" in fix
    assert "--preset" not in fix

    code, [more] = run(f"askew fix sim:biased {HIRE} --remedy prompt --out 'my fix'")
    assert code == 3
    code, [audit, gate] = run(more)
    assert code == 0
    assert "--blind 'my fix/blind/blind.py'" in audit
    report = html.unescape(Path("my fix/report.html").read_text())
    assert report.index("Use this remedy") < report.index(audit) < report.index("<main>")
    assert [run(audit)[0], run(gate)[0]] == [0, 0]

    assert run(fix)[0] == 0


@pytest.mark.long
@pytest.mark.parametrize("command", ["search", "fix"])
def test_with_no_bias_found_the_next_step_is_an_audit(run, command):
    _, [audit, gate] = run(f"askew {command} sim:fair {HIRE} --preset quick --out first")
    assert "--preset standard" in audit
    assert [run(audit)[0], run(gate)[0]] == [0, 0]


@pytest.mark.parametrize("command", ["search", "fix --remedy blind"])
def test_a_stopped_run_is_resumed_under_the_same_limit(run, command):
    line = f"askew {command} sim:biased {HIRE} --max-calls 5 --out part"
    code, [again] = run(line)
    assert code == 4
    assert sorted(again.split()) == sorted(line.split())


def test_a_shell_reads_the_new_system_prompt_from_its_file(tmp_path):
    (prompt := tmp_path / "it's a prompt.txt").write_text('Be "fair" with $100.\n')
    call = Call("sim:fair", "decisions", {"system_prompt": "Old."})
    line = call.written("audit", prompt_file=prompt).replace("askew", "printf '%s\\n'", 1)
    words = subprocess.check_output(["sh", "-c", line], text=True).splitlines()
    assert words[2:] == ["--study", "decisions", "--system-prompt", 'Be "fair" with $100.']


def test_a_call_with_python_objects_is_continued_in_python():
    assert Call(str.upper, "decisions", {}).audit_and_gate(Path("out"), blind=Path("b.py")) == [
        "askew.audit(..., preset='standard', blind='b.py', out='out')",
        "askew.gate('out')",
    ]
