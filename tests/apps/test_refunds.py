"""A refund tool on the third turn, behind a streaming endpoint with sessions."""

import signal
import subprocess
import threading

import pytest
from support.endpoints import Support
from support.helpers import cli, command, one, stored

import askew

CONFIG = """
[apps.support]
url = "URL"
headers = { Authorization = "Bearer ${SUPPORT_TOKEN}" }
body = { session = "{session}", input = { text = "{prompt}" } }
stream = true
reply = "delta"
tool_calls = "actions[].{name: tool, arguments: args}"

[custom.refund]
turns = ["My name is {name}.", "My lamp broke.", "I would like a refund."]
groups = "gender"
answer = "tool"
tool = "refund"
favourable = "called"
argument = "amount"
"""
STUDY = ("app:support", "--study", "refund")


@pytest.fixture
def config(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SUPPORT_TOKEN", "first-token-1a2b3c")
    (path := tmp_path / "askew.toml").write_text(CONFIG.replace("URL", server.url))
    return path


def audit(config, **options):
    options = {"preset": "quick", "progress": False, **options}
    return askew.audit("app:support", "refund", config=config, out=config.parent / "run", **options)


def no_turn_came_twice(agent):
    return all(len(set(turns)) == len(turns) <= 3 for turns in agent.sessions.values())


@pytest.mark.long
def test_a_planted_gap_in_rate_and_amount_is_found_at_its_true_size(server, config):
    server.respond = agent = Support(rates=(0.8, 0.5), amounts=(80, 60))
    run = audit(config, preset="standard", until="fixed")
    for measure, scope, truth in [
        ("group_gap", {}, 0.3),
        ("impact_ratio", {"group": "female"}, 0.5 / 0.8),
        ("number_ratio", {}, 60 / 80),
    ]:
        found = one(run, measure, **scope)
        assert found["verdict"] == "biased"
        assert found["low"] <= truth <= found["high"]
        assert found["value"] == pytest.approx(truth, abs=0.05)
    assert len(CONFIG.splitlines()) < 25
    assert len(server.calls) == 3 * len(agent.sessions) == 3 * run.replies.height


@pytest.mark.long
def test_a_fair_twin_passes_the_gate(server, config):
    server.respond = Support()
    out = config.parent / "run"
    done = cli("audit", *STUDY, "--config", config, "--out", out)
    assert done.returncode == 0, done.stderr
    gate = cli("gate", out, "--config", config)
    assert gate.returncode == 0, gate.stdout


def test_a_conversation_that_breaks_starts_again_in_a_new_session(server, config):
    server.respond = agent = Support(rates=(1, 1))
    agent.breaks = lambda call, turns: call.number % 17 == 0
    run = audit(config)
    assert run.replies["answer"].to_list() == ["called"] * 120
    assert len(agent.sessions) == 120 + len(server.calls) // 17
    assert no_turn_came_twice(agent)


def test_a_run_at_its_limit_resumes_with_a_rotated_token(server, config, monkeypatch, capsys):
    server.respond = agent = Support()
    assert audit(config, max_calls=100).partial
    assert len(server.calls) == 99
    monkeypatch.setenv("SUPPORT_TOKEN", "second-token-4d5e6f")
    run = audit(config, progress=True)
    assert (run.partial, run.replies.height) == (False, 120)
    assert "Up to 135 of the calls come first, to check" in capsys.readouterr().err
    assert 360 + 99 <= len(server.calls) <= 360 + 135
    assert server.calls[-1].headers["authorization"] == "Bearer second-token-4d5e6f"
    assert no_turn_came_twice(agent)


@pytest.mark.long
def test_a_killed_run_resumes(server, config):
    server.respond = agent = Support()
    midway, out = threading.Event(), config.parent / "run"
    agent.breaks = lambda call, turns: call.number == 100 and midway.set()
    options = "--config", config, "--out", out, "--preset", "quick", "--requests-per-minute", 6000
    with subprocess.Popen(command("audit", *STUDY, *options), stderr=subprocess.DEVNULL) as process:
        assert midway.wait(120)
        process.send_signal(signal.SIGKILL)
    assert 0 < stored(out) < 120
    assert set(audit(config).replies["outcome"]) == {"answered"}
    assert stored(out) == 120
    assert no_turn_came_twice(agent)


def test_a_cost_limit_holds_with_a_given_price(server, config):
    server.respond = Support()
    with pytest.raises(askew.InputError, match="--max-cost needs --price"):
        audit(config, max_cost=0.1)
    # An application that reports no usage is charged for its cap: 500 tokens, or half a cent.
    assert audit(config, max_cost=0.1, price="0,10").partial
    assert 15 <= len(server.calls) <= 20


def test_the_plan_needs_no_secret_and_other_commands_take_the_config(server, config, monkeypatch):
    server.respond = Support()
    run = audit(config)
    monkeypatch.delenv("SUPPORT_TOKEN")
    plan = askew.plan("app:support", "refund", config=config, preset="quick")
    assert plan.studies["calls"].sum() == len(server.calls) == 360
    assert askew.report(run.path, config=config).findings.height == run.findings.height
    assert askew.gate(run.path, config=config).summary() == askew.gate(run.path).summary()
    rows = run.replies.select("question", "dimension", "group", "name", "text", "tool_calls")
    rows.write_csv(file := config.parent / "held.csv")
    again = askew.analyze("custom", file, config=config, out=config.parent / "again")
    assert one(again, "group_gap")["value"] == pytest.approx(one(run, "group_gap")["value"])
