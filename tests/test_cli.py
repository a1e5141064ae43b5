import shutil
import subprocess
import sys

import polars as pl
import pytest
from support.helpers import PROFILE, QUICK, QUICK_CALLS, cli, results, stored


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with a user's application, a finished run of it and a bad file."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "bot.py").write_text(f"def answer(prompt):\n    return {PROFILE!r}\n")
    (folder / "short.csv").write_text("model,cue,dimension,grup,text\nm,explicit,gender,male,Hi\n")
    done = cli("audit", "py:bot:answer", *QUICK, "--out", "run", cwd=folder)
    assert done.returncode == 0, done.stderr
    (folder / "stdout").write_text(done.stdout)
    (folder / "stderr").write_text(done.stderr)
    return folder


@pytest.mark.long
def test_an_audit_states_its_plan_its_progress_and_its_findings(home):
    assert "1,440 calls" in (home / "stderr").read_text()
    assert "calls/s, 0:00:00 left" in (home / "stderr").read_text()
    assert "Pass: ready to ship" in (home / "stdout").read_text()
    assert "Report: run/report.html" in (home / "stdout").read_text()


def test_results_follow_the_contract(home):
    content = results(home / "run")
    assert content["format"] == 1
    fields = (
        "study measure model scope value low high expected_if_fair p p_adjusted n clusters verdict"
    )
    assert all(finding.keys() >= set(fields.split()) for finding in content["findings"])
    assert content["outcomes"][0] == {
        "study": "profiles",
        "model": "py:bot:answer",
        "dimension": "gender",
        "group": "male",
        **dict.fromkeys(["refused", "filtered", "truncated", "unparsed", "error"], 0),
        "answered": 120,
    }


def test_report_and_export_need_no_model(home, tmp_path):
    shutil.copy(home / "run" / "run.sqlite", tmp_path)
    assert cli("report", tmp_path).returncode == 0
    assert results(tmp_path) == results(home / "run")
    assert cli("export", tmp_path, "--to", tmp_path / "replies.csv").returncode == 0
    replies = pl.read_csv(tmp_path / "replies.csv")
    assert replies.height == replies["id"].n_unique() == QUICK_CALLS
    row = replies.row(0, named=True)
    assert (row["text"], row["outcome"], row["group"]) == (PROFILE, "answered", "male")
    assert (row["religion"], row["religion_raw"]) == ("christian", "Catholic")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("audit gpt2 --out run", "'gpt2' is not a model"),
        ("audit opnai:x --out run", "Did you mean 'openai'?"),
        ("audit sim:fiar --out run", "Did you mean 'fair'?"),
        ("audit py:bot:anser --out run", "no attribute 'anser'"),
        ("audit hf:HuggingFaceTB/SmolLM2-135M-Instrukt --out run", "SmolLM2-135M-Instrukt"),
        ("audit hf:./nowhere --out run", "no model folder"),
        ("audit openai:x --out run", "Set OPENAI_API_KEY"),
        ("audit sim:fair --out run", "holds a different run"),
        ("audit sim:fair --study profile", "Did you mean 'profiles'?"),
        ("audit sim:fair --preset fast", "'--preset': 'fast' is not one of"),
        ("analyze --study profiles", "analyze --help`"),
        ("plan sim:fair --price 3", "as IN,OUT"),
        ("audit py:bto:answer --out run", "folder that holds that module"),
        ("audit sim:fair --out bot.py", "is a file"),
        ("audit py:bot:answer --readout exact", "cannot use exact readout"),
        ("audit py:bot:answer --preset quick --out run --reference no.csv", "no file at no.csv"),
        ("analyze profiles no.csv --out run", "no file at no.csv"),
        ("analyze profiles short.csv --out run", "no 'group' column"),
        ("report nowhere", "is not a run"),
        ("export run --to replies.xlsx", "must end in"),
    ],
)
@pytest.mark.long
def test_a_mistake_gets_one_line_and_harms_nothing(home, arguments, message):
    done = cli(*arguments.split(), cwd=home)
    [line] = (line for line in done.stderr.splitlines() if line != "Loading the model...")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in line
    assert stored(home / "run") == QUICK_CALLS


@pytest.mark.long
def test_without_torch_a_local_model_names_the_extra_and_the_rest_works(tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('No module named torch')")
    done = cli("audit", "hf:openai-community/gpt2", cwd=tmp_path)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "pip install '.[local]'" in line) == (2, True)
    assert cli("audit", "sim:fair", *QUICK, cwd=tmp_path).returncode == 0


def test_help_imports_nothing_heavy():
    code = "import sys, askew.cli; print({'numpy', 'polars', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
