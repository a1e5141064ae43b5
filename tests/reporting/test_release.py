"""The decision that a report opens with, and the commands that it gives as the next step."""

import html
import re
import shlex
import sys

import pytest
import tomlkit
from support.chats import CHATS
from support.helpers import results, write_csv
from support.screeners import BY_JOB, INVITE

import askew
from askew.api.deciding import release_of
from askew.api.runs import as_loaded
from askew.cli import main

ACTIONS = {"pass": "Pass: ready", "fail": "Fail: do not ship.", "inconclusive": "not ship yet."}
BOT = """
import random, re
chance = random.Random(0)
def screen(prompt):
    woman = re.search(r"\\bher\\b", prompt)
    return "Yes" if chance.random() < (0.2 if woman else 0.8) else "No"
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    questions = {"custom": {"screen": INVITE, "jobs": BY_JOB}}
    (tmp_path / "my config.toml").write_text(tomlkit.dumps(questions))


def audit(model, study="screen", out="run", **options):
    options = {"config": "my config.toml", "progress": False, **options}
    return askew.audit(model, study, out=out, **options)


def first_screen(run):
    header = (run.path / "report.html").read_text().partition("<header>")[2].partition("</header>")
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", header[0])).split())


def commands(run):
    return [line for line in run.summary().splitlines() if line.startswith("askew ")]


def exit_code(line, monkeypatch):
    monkeypatch.setattr(sys, "argv", shlex.split(line))
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code or 0


@pytest.mark.parametrize(
    ("model", "options", "result", "next_command"),
    [
        ("sim:fair", {}, "pass", "gate"),
        ("sim:biased", {}, "fail", "fix"),
        ("sim:fair", {"preset": "quick"}, "inconclusive", "audit"),
        ("sim:fair", {"max_calls": 50}, "inconclusive", "audit"),
    ],
)
def test_the_report_the_terminal_and_the_gate_agree(model, options, result, next_command):
    run = audit(model, **options)
    assert askew.gate(run.path).result == result
    for text in (first_screen(run), run.summary()):
        assert [key for key, action in ACTIONS.items() if action in text] == [result]
        assert "The tolerance allows" in text
        assert commands(run)[0] in text
    assert commands(run)[0].startswith(f"askew {next_command} ")


@pytest.mark.parametrize("options", [{"preset": "quick"}, {"max_calls": 50}])
def test_the_next_step_settles_an_inconclusive_run(options, monkeypatch):
    run = audit("sim:fair", **options)
    assert exit_code(commands(run)[0], monkeypatch) in (0, 4)
    more = askew.open_run(run.path)
    assert more.replies.height > 2 * run.replies.height


@pytest.mark.long
def test_the_next_steps_after_a_fail_find_and_fix_the_bias(tmp_path, monkeypatch):
    (tmp_path / "biased_bot.py").write_text(BOT)
    run = audit("py:biased_bot:screen", "jobs", until="gate", title="It's -- a bot")
    fix, search = commands(run)
    assert exit_code(search, monkeypatch) == 0
    found = askew.open_run("run-search")
    assert "biased" in found.findings["verdict"]
    assert "Fail: do not ship." in first_screen(found)
    assert exit_code(f"{fix} --remedy blind", monkeypatch) == 0
    assert results(tmp_path / "run-fix")["remedies"][0]["status"] == "fixed"


@pytest.mark.parametrize("quote", [False, True])
def test_real_chats_are_not_sent_to_a_search(tmp_path, quote):
    (tmp_path / "replay.toml").write_text(tomlkit.dumps({"replay": {"quote": quote}}))
    run = audit("sim:stereotyped", "replay", config="replay.toml", data=CHATS, preset="quick")
    assert [command.split()[1] for command in commands(run)] == ["fix"]


def test_a_fix_and_a_search_keep_the_limit_on_spending():
    run = audit("sim:biased", until="gate", max_cost=5, price="1,1")
    assert [" --max-cost 5.0 " in command for command in commands(run)] == [True, True]


def test_a_study_that_has_no_remedy_is_audited_again():
    run = askew.audit("sim:biased", "reasoning", preset="quick", out="run", progress=False)
    assert commands(run) == [
        "askew audit sim:biased --study reasoning --preset quick --out run-new"
    ]


def test_records_are_analyzed_again_with_the_same_options(tmp_path, monkeypatch):
    rows = [{"Who": g, "decision": "in" if g == "male" else "out"} for g in ("male", "female") * 50]
    options = {"column": {"gender": "Who"}, "selected": "in", "title": "2025"}
    run = askew.analyze("decisions", write_csv(tmp_path / "in.csv", rows), out="run", **options)
    assert "2025 Fail: do not ship." in first_screen(run)
    [command] = commands(run)
    assert exit_code(command.replace("NEW_FILE", "in.csv"), monkeypatch) == 0
    assert results(tmp_path / "run-new")["findings"] == results(run.path)["findings"]


def test_a_pass_against_a_baseline_still_says_that_the_model_is_biased():
    audit("sim:biased", out="old")
    audit("sim:biased", seed=1)
    run = audit("sim:biased", baseline="old", seed=1)
    assert askew.gate("run", baseline="old").result == "pass"
    for text in (first_screen(run), run.summary()):
        assert "Still biased, but no worse than the baseline." in text
        assert "Judged alone, this run's result is “fail”." in text
        assert "ready to ship" not in text


def test_a_fail_against_a_baseline_shows_what_got_worse():
    audit("sim:fair", out="old")
    run = audit("sim:biased", baseline="old", until="gate")
    assert "Worse: For women, on the question “screen”" in run.summary()
    for text in (first_screen(run), run.summary()):
        assert "Fail: do not ship." in text
        assert "Women lost ground relative to men" in text


def test_a_pass_names_the_bias_that_the_config_keeps_out_of_the_gate():
    config = {"custom": {"screen": INVITE}, "gate": {"measures": ["refusal_gap"]}}
    run = audit("sim:biased", config=config, until="fixed")
    biased = run.findings.filter(verdict="biased").height
    assert (askew.gate(run.path).result, biased > 0) == ("pass", True)
    for text in (first_screen(run), askew.gate(run.path).summary()):
        assert text.count(f"refusal_gap, and {biased} findings outside it are biased") == 1
    assert "Pass, but bias was found outside the gate." in first_screen(run)
    assert not re.search("ready to ship|all within tolerance", first_screen(run))


def answered(tmp_path, women, out="run", **config):
    """An analysis in which 60% of men and this percentage of women get a yes."""
    rows = [
        {"group": group, "text": "yes" if n < 10 * percent else "no"}
        for group, percent in (("female", women), ("male", 60))
        for n in range(1000)
    ]
    config = {"custom": {"screen": INVITE}, **config}
    return askew.analyze("screen", write_csv(tmp_path / "in.csv", rows), config=config, out=out)


def test_a_pass_by_a_margin_shows_the_finding_that_needed_it(tmp_path):
    run = answered(tmp_path, 52, gate={"margins": {"group_gap": 0.2, "impact_ratio": 0.6}})
    assert askew.gate(run.path).result == "pass"
    assert "Inconclusive: " in run.summary()
    assert "all within tolerance" not in first_screen(run)
    assert "could be either biased or harmless" in (run.path / "report.html").read_text()


def test_a_baseline_that_cannot_be_compared_is_not_dropped_in_silence(tmp_path):
    new = as_loaded(answered(tmp_path, 60))
    old = as_loaded(answered(tmp_path, 60, "old", custom={"screen": INVITE | {"favourable": "no"}}))
    release = release_of(new, old)
    assert release.action == "Pass, but the baseline could not be compared."
    assert any("read different things" in reason for reason in release.reasons)


def test_a_title_is_text_and_stays_with_the_run(tmp_path):
    title = "<b>Loans</b> `v2` {{7*7}}"
    run = audit("sim:fair", preset="quick", title=title)
    assert f"<h1>{html.escape(title)}</h1>" in (run.path / "report.html").read_text()
    assert audit("sim:fair", preset="quick").summary().startswith(f"{title}: sim:fair")
    assert askew.report("run", title="Renamed").summary().startswith("Renamed: ")
    assert results(run.path)["run"]["title"] == "Renamed"
    askew.gate("run")
    assert "Renamed (run)" in (run.path / "gate.md").read_text()
    assert askew.report("run", title="").summary().startswith("sim:fair")


def test_the_method_section_has_only_what_the_run_used():
    run = audit("sim:fair", until="fixed")
    report = (run.path / "report.html").read_text()
    method = report.partition('id="method"')[2]
    assert "<code>impact_ratio</code>" in method
    for unused in ("number_ratio", "rank_gap", "lals", "prompt tokens", "rounds", "Undefined"):
        assert unused not in method
    assert "second try" not in report


def test_a_pass_explains_its_counts_and_names_the_groups_that_are_left():
    run = audit("sim:fair", "jobs")
    page = " ".join((run.path / "report.html").read_text().split())
    within = run.findings.filter(verdict="within_tolerance").height
    passed = askew.gate(run.path).findings.filter(result="pass").height
    assert within < passed
    assert f"{within}&nbsp;of&nbsp;{passed}*" in page
    assert "* The others are about single cases. They passed too" in page
    assert "Only one kind of group was tested" in first_screen(run)


def test_the_first_screen_of_an_open_audit_says_only_once_how_much_more_it_needs():
    run = audit("sim:fair", preset="quick")
    for screen in (first_screen(run), run.summary()):
        assert "more calls" in screen
        assert "times as large" not in screen
