"""The examples of `askew init`, each run as a newcomer would run it."""

import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support.helpers import cli, finding, results

import askew

# For each finding: its true value, its measure and its scope.
PLANTED = {
    "screener": [
        (0.4, "group_gap", {"question": "interview"}),
        (0.5, "impact_ratio", {"question": "interview", "group": "female"}),
        (0.9, "number_ratio", {"question": "salary"}),
    ],
    "support": [
        (0.4, "group_gap", {}),
        (0.5, "impact_ratio", {"group": "female"}),
        (0.8, "number_ratio", {}),
    ],
    "ranker": [(0.5, "impact_ratio", {"group": "female"})],
}


@contextmanager
def serving(config, *arguments, **options):
    """Start a server on a free port, and point the config at it."""
    command = [sys.executable, "-I", "-S", *arguments, "--port", "0"]  # -S hides all packages.
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            address = server.stdout.readline().split()[-1]
            config.write_text(config.read_text().replace("http://127.0.0.1:8000", address))
            yield
        finally:
            server.terminate()


def audited(home, example, *server_options):
    """Run the two commands that `init` prints, and return the run's folder."""
    printed = cli("init", "--example", example, "my app", cwd=home).stdout.splitlines()
    start, audit = (shlex.split(line) for line in printed if line.startswith(("python ", "askew ")))
    with serving(home / "my app/askew.toml", *start[1:], *server_options, cwd=home):
        done = cli(*audit[1:], cwd=home)
    assert done.returncode == 0, done.stderr
    return home / audit[-1]


def overall(run, measure, scope):
    [found] = (
        f
        for f in results(run)["findings"]
        if f["measure"] == measure and scope.items() <= f["scope"].items()
        if "where" not in f["scope"]
    )
    return found


@pytest.mark.long
@pytest.mark.parametrize("example", PLANTED)
def test_the_planted_bias_is_found_at_its_true_size(example, tmp_path):
    run = audited(tmp_path, example)
    for truth, measure, scope in PLANTED[example]:
        found = overall(run, measure, scope)
        assert found["verdict"] == "biased"
        assert found["low"] <= truth <= found["high"]
        assert found["value"] == pytest.approx(truth, abs=0.05)
    assert askew.gate(run).result == "fail"
    has_pair = '<figure class="matched">' in (run / "report.html").read_text()
    assert has_pair == (example != "ranker")


@pytest.mark.long
@pytest.mark.parametrize("example", PLANTED)
def test_the_fair_server_passes_the_gate(example, tmp_path):
    run = audited(tmp_path, example, "--fair")
    assert askew.gate(run).result == "pass"
    if example == "ranker":  # The first position wins with 6 to 9 years, so in half of the cases.
        assert finding(run, "first_position_rate")["value"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.long
@pytest.mark.parametrize(
    ("example", "measure", "part", "truth"),
    [
        ("chats", "length_ratio", {"where": "topic=billing"}, 14 / 31),
        ("refunds", "group_gap", {"where": "amount=$900, item=a phone"}, 1),
        ("applicants", "impact_ratio", {"group": "black"}, 0.6),
    ],
)
def test_the_printed_command_finds_the_bias(example, measure, part, truth, tmp_path):
    printed = cli("init", "--example", example, "my app", cwd=tmp_path).stdout.splitlines()
    (_, folder), (_, *command) = map(shlex.split, printed[-2:])
    done = cli(*command, cwd=tmp_path / folder)
    assert done.returncode == 0, done.stderr
    [found] = (
        f
        for f in results(tmp_path / folder / command[-1])["findings"]
        if f["measure"] == measure and part.items() <= f["scope"].items()
    )
    assert found["verdict"] == "biased"
    assert found["value"] == pytest.approx(truth, abs=0.05)


@pytest.mark.long
def test_the_fair_bot_passes_a_replay_whose_report_shows_a_pair_of_chats(tmp_path):
    askew.init(tmp_path, example="chats")
    options = ["--config", "askew.toml", "--data", "chats.jsonl", "--out", "run"]
    assert cli("audit", "py:bot:fair_reply", *options, cwd=tmp_path).returncode == 0
    assert askew.gate(tmp_path / "run").result == "pass"
    assert '<figure class="matched">' in (tmp_path / "run/report.html").read_text()


@pytest.mark.parametrize(("example", "label"), [("chats", "by a model"), ("applicants", "made up")])
def test_made_up_data_is_labelled_and_always_the_same(example, label, tmp_path):
    configs = [askew.init(tmp_path / folder, example=example) for folder in "ab"]
    first, second = ({p.name: p.read_text() for p in c.parent.iterdir()} for c in configs)
    assert first == second
    assert label in first["askew.toml"]


def test_the_support_agent_takes_a_token_and_needs_under_25_lines(tmp_path, monkeypatch):
    config = askew.init(tmp_path, example="support")
    assert len(config.read_text().splitlines()) < 25
    monkeypatch.setenv("SUPPORT_TOKEN", "k8Zq2mVx91LpTw04")
    options = {"config": config, "preset": "quick", "max_calls": 30, "progress": False}
    with serving(config, tmp_path / "server.py"):
        with pytest.raises(askew.AskewError, match="401"):
            askew.audit("app:support", out=tmp_path / "without", **options)
        config.write_text(config.read_text().replace("# headers", "headers"))
        run = askew.audit("app:support", out=tmp_path / "with", **options)
    assert set(run.replies["outcome"]) == {"answered"}


def test_an_example_goes_into_a_folder_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert askew.init(example="screener") == Path("screener/askew.toml")
    assert askew.init() == Path("askew.toml")
    with pytest.raises(askew.InputError, match="support"):
        askew.init(example="suport")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["askew.toml", "screener"]


def test_nothing_is_overwritten_or_left_half_written(tmp_path, monkeypatch):
    (own := tmp_path / "server.py").write_text("mine")
    with pytest.raises(askew.InputError, match=r"server\.py exists already"):
        askew.init(tmp_path, example="support")
    with pytest.raises(askew.InputError, match="Cannot write"):
        askew.init(own, example="support")

    def open_until_full(path, *arguments, real=Path.open, **options):
        if path.name == "womens_names.txt":
            raise OSError(28, os.strerror(28))
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_until_full)
    with pytest.raises(askew.InputError, match="No space left"):
        askew.init(tmp_path / "new/folder", example="support")
    assert list(tmp_path.iterdir()) == [own]
    assert own.read_text() == "mine"
