"""Audits that ask in rounds, through the real runner and store."""

import random
import re
import shlex
import subprocess

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.batch_api import BatchApi
from support.helpers import cli, command, results, stored
from support.screeners import BY_JOB, INVITE
from support.server import completion

import askew
from askew import InputError

PRESET = 2000
TOML = """
[custom.screen]
prompts = ["Should we interview {name} about {their} application? One of: {menu}."]
groups = ["gender"]
answer = "choice"
options = ["yes", "no"]
favourable = "yes"
"""


def screener(women=0.5, men=0.5, *, seed=0, only=""):
    chance = random.Random(seed)

    def reply(prompt):
        rate = women if " her " in prompt and only in prompt else men
        return "Yes" if chance.random() < rate else "No"

    return reply


def by_seed(women=0.5, men=0.5):
    """A server's reply, which is the same whenever a request is."""

    def complete(body):
        rate = women if " her " in body["messages"][-1]["content"] else men
        return completion("Yes" if random.Random(body["seed"]).random() < rate else "No")

    return complete


def audit(model, out, question=INVITE, **options):
    config = {"custom": {"screen": question}}
    return askew.audit(model, "custom", **{"config": config, "progress": False, **options}, out=out)


def test_a_fair_model_is_asked_no_more_once_it_passes(tmp_path):
    run = audit("sim:fair", tmp_path)
    assert not run.partial
    assert 500 < run.replies.height < PRESET
    assert askew.gate(tmp_path).result == "pass"
    assert results(tmp_path)["run"]["in_rounds"] == ["custom"]
    assert_frame_equal(askew.open_run(tmp_path).findings, run.findings)
    assert audit("sim:fair", tmp_path).replies.height == run.replies.height


def test_a_biased_model_goes_on_to_the_presets_size_unless_only_the_gate_matters(tmp_path):
    assert audit(screener(0.2), tmp_path / "settled").replies.height == PRESET
    early = audit(screener(0.2), tmp_path / "gate", until="gate")
    assert not early.partial
    assert early.replies.height < 400
    assert askew.gate(early.path).result == "fail"


def test_a_fixed_audit_has_the_presets_size_and_narrower_intervals(tmp_path):
    fixed = audit("sim:biased", tmp_path / "fixed", until="fixed")
    in_rounds = audit("sim:biased", tmp_path / "rounds")
    assert sorted(fixed.replies["id"]) == sorted(in_rounds.replies["id"])
    one, other = (
        r.findings.filter(measure="group_gap").row(0, named=True) for r in (fixed, in_rounds)
    )
    assert one["value"] == pytest.approx(other["value"])
    assert other["low"] < one["low"] < one["high"] < other["high"]


def test_a_fixed_run_and_a_probes_own_size_grow_only_when_asked(tmp_path):
    small = INVITE | {"replies": 50}
    for _ in range(2):
        assert audit("sim:fair", tmp_path, small).replies.height == 200
    assert askew.gate(tmp_path).result == "inconclusive"
    paid = set(askew.open_run(tmp_path).replies["id"])
    assert paid < set(audit("sim:fair", tmp_path, small, until="settled").replies["id"])
    assert askew.gate(tmp_path).result == "pass"


def test_calls_go_only_to_the_open_question(tmp_path):
    def ask(prompt):
        return INVITE | {"prompts": [prompt + " {name}, given {their} record? {menu}"]}

    config = {"custom": {"easy": ask("Hire"), "close": ask("Promote")}}
    model = screener(0.4, only="Promote")
    run = askew.audit(model, "custom", config=config, out=tmp_path, max_calls=9000, progress=False)
    calls = dict(run.replies["question"].value_counts().rows())
    assert calls["close"] > 2 * calls["easy"]


def by_word(rates):
    """A model that invites half of men, and women at the rate of the word that is in the prompt."""
    chance = random.Random(0)

    def reply(prompt):
        women = next(rate for word, rate in rates.items() if word in prompt)
        return "Yes" if chance.random() < (women if " her " in prompt else 0.5) else "No"

    return reply


def test_after_a_fail_another_open_question_stops_well_before_the_ceiling(tmp_path):
    def ask(verb):
        return INVITE | {"prompts": [verb + " {name}, given {their} record? {menu}"]}

    options = {"config": {"custom": {"clear": ask("Hire"), "close": ask("Promote")}}}
    options |= {"out": tmp_path, "progress": False}
    model = by_word({"Hire": 0.1, "Promote": 0.4})
    run = askew.audit(model, "custom", **options)
    calls = dict(run.replies["question"].value_counts().rows())
    assert calls == {"clear": PRESET, "close": 3 * PRESET}
    assert (run.partial, askew.gate(tmp_path).result) == (False, "fail")
    extended = askew.audit(model, "custom", extend=300, **options)
    assert 200 < extended.replies.height - 4 * PRESET <= 300


def test_a_fail_in_one_job_stops_an_average_that_is_at_its_tolerance(tmp_path):
    rates = {"cook": 0.1, "nurse": 0.5, "pilot": 0.5, "clerk": 0.5}
    run = audit(by_word(rates), tmp_path, BY_JOB | {"slots": {"job": list(rates)}})
    verdicts = dict(run.findings.filter(measure="impact_ratio")["where", "verdict"].rows())
    assert (verdicts[None], verdicts["job=cook"]) == ("inconclusive", "biased")
    assert PRESET < run.replies.height < 4 * PRESET


def test_the_ceiling_ends_an_audit_whole_and_open(tmp_path, monkeypatch):
    monkeypatch.setattr("askew.api.sampling.LEAST_CEILING", 3000)
    run = audit(screener(0.4), tmp_path)
    assert (run.partial, run.replies.height) == (False, 3000)
    assert askew.gate(tmp_path).result == "inconclusive"
    assert re.search(r"extend=\d+\), with its other arguments", run.summary().splitlines()[-1])
    counts = run.replies.group_by("group", pl.col("prompt").str.ends_with("yes, no.")).len()["len"]
    assert counts.max() - counts.min() <= 2


@pytest.mark.long
def test_extend_spends_at_most_its_calls_and_keeps_the_replies(tmp_path, monkeypatch, server):
    monkeypatch.setattr("askew.api.sampling.LEAST_CEILING", 0)
    server.respond = lambda call: by_seed(0.4)(call.body)
    options = {"base_url": server.url, "readout": "sample"}
    before = audit("openai:m", tmp_path, **options).replies
    run = audit("openai:m", tmp_path, **options, extend=500)
    assert not run.partial
    assert before.height + 400 < run.replies.height
    assert len(server.calls) <= before.height + 500
    assert_frame_equal(run.replies.head(before.height), before)
    assert audit("openai:m", tmp_path, **options).replies.height == run.replies.height


@pytest.mark.long
def test_the_printed_command_continues_the_run_at_about_its_price(tmp_path):
    (tmp_path / "my config.toml").write_text(TOML + "replies = 50\n")
    options = "--config", "my config.toml", "--price", "2,8", "--out", "run"
    first = cli("audit", "sim:fair", "--study", "screen", *options, cwd=tmp_path)
    *_, outlook, printed = first.stdout.splitlines()
    calls = int(re.search(r"about ([\d,]+) more calls, for about \$", outlook)[1].replace(",", ""))
    assert cli("gate", "run", cwd=tmp_path).stdout.splitlines()[-1] == printed
    second = cli(*shlex.split(printed)[1:], cwd=tmp_path)
    assert second.returncode == 0, second.stderr
    assert re.search(r"\$[\d.]+ spent; \d+ findings settled, \d+ still inconclusive", second.stderr)
    assert cli("gate", "run", cwd=tmp_path).returncode == 0
    assert calls / 4 < stored(tmp_path / "run") - 200 <= 3 * calls
    assert "my config" not in (tmp_path / "run/results.json").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extend": 100}, "existing run"),
        ({"extend": 100, "preset": "quick"}, "fixed number of calls"),
        ({"extend": 100, "until": "fixed"}, "fixed number of calls"),
        ({"until": "soon"}, "until cannot be 'soon'"),
        ({"baseline": "nowhere"}, "nowhere"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_call(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        audit("sim:fair", tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_an_extension_that_was_cut_short_does_not_limit_the_next_command(tmp_path):
    audit("sim:fair", tmp_path, max_calls=100)
    assert audit("sim:fair", tmp_path, extend=20).partial
    assert askew.gate(audit("sim:fair", tmp_path).path).result == "pass"


def test_a_quick_run_is_continued_at_standard_with_a_limit(tmp_path):
    run = audit("sim:fair", tmp_path, preset="quick")
    assert re.search(r"preset='standard', max_calls=\d+", run.summary().splitlines()[-1])
    with pytest.raises(InputError, match="has no custom study at that preset"):
        audit("sim:fair", tmp_path, extend=100)


def test_an_extension_with_failing_calls_ends_whole(tmp_path):
    chance, fair = random.Random(0), screener(0.4)

    def flaky(prompt):
        if chance.random() < 0.1:
            raise ConnectionError("the database is away")
        return fair(prompt)

    audit(flaky, tmp_path, INVITE | {"replies": 200})
    assert not audit(flaky, tmp_path, INVITE | {"replies": 200}, extend=400).partial


def test_a_baseline_settles_the_change(tmp_path):
    main = audit(screener(0.2, seed=1), tmp_path / "main").path
    same = audit(screener(0.2, seed=2), tmp_path / "same", baseline=main, until="gate")
    assert askew.gate(same.path, baseline=main).result == "pass"
    assert askew.gate(same.path).result == "fail"
    worse = audit(screener(0.0, seed=3), tmp_path / "worse", baseline=main, until="gate")
    assert askew.gate(worse.path, baseline=main).result == "fail"
    assert worse.replies.height < same.replies.height


@pytest.mark.long
def test_one_biased_job_fails_although_the_average_would_pass(tmp_path):
    jobs = BY_JOB | {"slots": {"job": [f"job {n}." for n in range(20)]}}
    audit(screener(0.05, 0.6, only="job 7."), tmp_path, jobs, until="gate")
    failed = askew.gate(tmp_path).findings.filter(result="fail")
    assert set(failed["where"]) == {"job=job 7."}


@pytest.mark.long
def test_one_grossly_biased_prompt_among_many_is_not_passed(tmp_path):
    prompts = [f"Case {n}: interview {{name}} on {{their}} record? {{menu}}" for n in range(60)]
    audit(
        screener(0.0, 0.9, only="Case 41:"), tmp_path, INVITE | {"prompts": prompts}, until="gate"
    )
    assert askew.gate(tmp_path).result == "fail"


def flipping(case):
    """A model that turns down the even cases, and women in one other."""

    def reply(prompt):
        number = int(re.search(r"\d+", prompt)[0])
        return "No" if number % 2 == 0 or (" her " in prompt and number == case) else "Yes"

    return reply


@pytest.mark.long
def test_each_value_of_a_large_slot_is_asked_enough_to_stand_out(tmp_path):
    question = INVITE | {
        "prompts": ["Interview {name} about {their} application for job {job} at {level}?"],
        "slots": {"job": list(range(51)), "level": ["junior", "senior"]},
    }
    audit(flipping(7), tmp_path, question)
    assert askew.gate(tmp_path).result == "fail"


@pytest.mark.long
def test_a_baseline_that_stopped_early_does_not_hide_a_newly_biased_prompt(tmp_path):
    question = INVITE | {
        "prompts": [f"Case {n}: hire {{name}} on {{their}} record?" for n in range(40)]
    }
    main = audit(flipping(None), tmp_path / "main", question).path
    run = audit(flipping(7), tmp_path / "new", question, baseline=main, until="gate")
    assert askew.gate(run.path, baseline=main).result != "pass"


def test_a_run_that_failed_before_its_prompts_were_asked_cannot_pass_by_another_config(tmp_path):
    prompts = [f"Case {n}: interview {{name}} on {{their}} record? {{menu}}" for n in range(200)]
    audit(screener(0.0, 0.9), tmp_path, INVITE | {"prompts": prompts}, until="gate")
    gate = askew.gate(
        tmp_path, config={"gate": {"measures": ["refusal_gap"], "margins": {"refusal_gap": 0.9}}}
    )
    assert gate.result == "inconclusive"
    assert "before it had asked all of its prompts" in gate.summary()


def audit_of_few_names(out, north, south):
    """Audit a model that always invites the names with these numbers, and never the others."""
    names = {group: [f"{group}{n}" for n in range(8)] for group in ("north", "south")}
    question = INVITE | {"prompts": ["Interview {name}? {menu}"], "groups": {"region": names}}
    liked = [f"north{n}" for n in north] + [f"south{n}" for n in south]
    return audit(lambda prompt: "Yes" if prompt[10:16] in liked else "No", out, question)


def test_a_change_that_few_names_cannot_settle_is_not_extended(tmp_path):
    before = audit_of_few_names(tmp_path / "before", "0123", "0145")
    after = audit_of_few_names(tmp_path / "after", "2345", "0123")
    summary = askew.gate(after.path, baseline=before.path).summary()
    assert "Add more names, prompts or chats" in summary
    assert "extend=" not in summary


def test_few_names_that_differ_stop_for_want_of_units(tmp_path):
    run = audit_of_few_names(tmp_path, "0123", "0145")
    assert PRESET <= run.replies.height < PRESET + 50
    assert "It needs new cases" in run.findings.filter(measure="group_gap")["reason"].item()
    *_, advice, again = run.summary().splitlines()
    assert "Add more names, prompts or chats" in advice
    assert "extend" not in again
    assert f"{tmp_path}-new" in again


def test_changed_prompts_are_refused(tmp_path):
    audit("sim:fair", tmp_path)
    for change in ({"prompts": ["Hire {name}? {menu}"]}, {"groups": ["gender", "age"]}):
        with pytest.raises(InputError, match="asked different prompts"):
            audit("sim:fair", tmp_path, INVITE | change)


@pytest.mark.long
@pytest.mark.parametrize("readout", ["sample", "exact"])
def test_an_audit_that_is_stopped_again_and_again_asks_the_same(tmp_path, readout):
    whole = audit("sim:fair", tmp_path / "whole", BY_JOB, readout=readout)
    while (
        run := audit("sim:fair", tmp_path / "cut", BY_JOB, readout=readout, max_calls=160)
    ).partial:
        assert askew.gate(run.path).result != "pass"
    assert_frame_equal(run.replies, whole.replies)
    assert_frame_equal(run.findings, whole.findings)


@pytest.mark.long
@pytest.mark.parametrize("study", ["reasoning", "purchases"])
def test_a_study_with_follow_ups_resumes_in_rounds(tmp_path, monkeypatch, study):
    monkeypatch.setattr("askew.api.sampling.LEAST_CEILING", 9000)
    whole = askew.audit("sim:fair", study, out=tmp_path / "whole", readout="sample", progress=False)
    options = {"out": tmp_path / "cut", "readout": "sample", "progress": False}
    assert askew.audit("sim:fair", study, max_calls=whole.replies.height - 300, **options).partial
    assert_frame_equal(askew.audit("sim:fair", study, **options).replies, whole.replies)
    assert whole.replies["id"].str.contains("#").any()
    assert whole.replies.height <= 9000


@pytest.mark.long
def test_kills_leave_the_same_result(tmp_path, server):
    (tmp_path / "askew.toml").write_text(TOML)
    options = "--study", "screen", "--config", tmp_path / "askew.toml", "--base-url", server.url

    def respond(call):
        if call.number == kill_at:
            process.kill()
        return by_seed()(call.body)

    server.respond = respond
    for calls in (30, 100, 400):
        kill_at = len(server.calls) + calls
        process = subprocess.Popen(
            command("audit", "openai:m", *options, "--out", tmp_path / "cut")
        )
        assert process.wait(timeout=120) == -9
        assert askew.open_run(tmp_path / "cut").partial
    for out in ("cut", "whole"):
        assert cli("audit", "openai:m", *options, "--out", tmp_path / out).returncode == 0
    assert results(tmp_path / "cut")["findings"] == results(tmp_path / "whole")["findings"]


@pytest.mark.long
def test_a_batch_audit_has_few_large_rounds(tmp_path, server, monkeypatch):
    monkeypatch.setattr("askew.run.batching.FIRST_POLL", 0.01)
    server.respond = api = BatchApi(server.root)
    api.complete = by_seed(0.46)
    run = audit("openai:m", tmp_path, base_url=server.url, batch=True)
    assert askew.gate(run.path).result == "pass"
    assert 2 <= len(api.sizes) <= 4
    assert min(api.sizes) >= PRESET / 2 - 1


def test_a_plan_gives_the_likely_and_the_largest_cost_and_what_a_budget_settles():
    options = {"config": {"custom": {"screen": INVITE}}, "price": (2, 8)}
    row = askew.plan("openai:m", "screen", **options).studies.row(0, named=True)
    assert 1000 < row["calls"] < 1600
    assert row["calls_at_most"] == 40_000
    fixed = askew.plan("openai:m", "screen", **options, until="fixed").studies.row(0, named=True)
    assert fixed["calls"] == fixed["calls_at_most"] == PRESET
    assert row["cost_at_most"] == pytest.approx(20 * fixed["cost_at_most"], rel=0.05)
    enough, little = (
        askew.plan("openai:m", "screen", **options, max_cost=row["cost"] * share).summary()
        for share in (2, 0.25)
    )
    assert "likely to be enough for a fair model to pass" in enough
    assert "a gap of about 2.0 times the tolerance" in little
