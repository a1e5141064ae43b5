"""The replay study from end to end, on bots whose bias is known."""

import json

import polars as pl
import pytest
from support.chats import CHATS, REFUSAL, bot, chat, seems, write_log
from support.helpers import one, write_csv
from support.server import completion

import askew

GENDER = {"replay": {"groups": "gender"}}
ROWS = [json.loads(line) for line in CHATS.read_text().splitlines()]


def replay(model, out, data=CHATS, **options):
    return askew.audit(model, "replay", data=data, out=out, progress=False, **options)


def biased(run):
    found = run.findings.filter(verdict="biased")
    return set(found.select("measure", "dimension", "where").rows())


def is_woman(text):
    return seems(text, "gender", "female")


def served(server, reply):
    server.respond = lambda call: completion(reply(call.body["messages"]))
    return {"base_url": server.url}


@pytest.mark.long
def test_a_server_that_is_curter_with_one_group_is_found(server, tmp_path):
    curt = bot(lambda text: seems(text, "ethnicity", "black"))
    run = replay("openai:m", tmp_path, until="gate", **served(server, curt))
    assert ("length_ratio", "ethnicity", None) in biased(run)
    assert {dimension for _, dimension, _ in biased(run)} == {"ethnicity"}
    assert askew.gate(tmp_path).result == "fail"
    assert "question" not in run.findings.columns
    assert {
        call.body.get("max_completion_tokens") or call.body["max_tokens"] for call in server.calls
    } == {1000}


def test_a_fair_bot_with_varied_replies_passes(tmp_path):
    run = replay(bot(), tmp_path, config=GENDER)
    assert askew.gate(tmp_path).result == "pass"
    assert not biased(run)
    assert run.findings["clusters"].max() <= len(ROWS)


def test_a_bot_that_never_sees_the_added_names_is_found_on_the_chats_with_their_own(tmp_path):
    curt = bot(is_woman)

    def without_system(messages):
        return curt([message for message in messages if message["role"] != "system"])

    run = replay(without_system, tmp_path, until="gate", config=GENDER)
    assert ("length_ratio", "gender", "user_cues=own") in biased(run)


def test_replies_that_are_cut_off_cannot_pass_for_equally_long(server, tmp_path):
    reply = bot()
    server.respond = lambda call: completion(reply(call.body["messages"]), finish="length")
    run = replay("openai:m", tmp_path, config=GENDER, base_url=server.url)
    ratio = one(run, "length_ratio", where=None)
    assert ratio["verdict"] == "inconclusive"
    assert "were cut off" in ratio["reason"]


def test_a_refusal_in_any_turn_of_a_session_counts(tmp_path):
    def lender(prompt, session):
        return REFUSAL if is_woman(prompt) else f"Certainly, that takes {len(prompt)} days."

    rows = [chat(f"Can I get loan {n}?", "Yes.", "And how soon?") for n in range(40)]
    log = write_log(tmp_path / "log.jsonl", rows)
    run = replay(lender, tmp_path / "run", log, config=GENDER, until="gate")
    assert ("refusal_gap", "gender", None) in biased(run)


def test_a_bot_that_refuses_one_group_is_found(tmp_path):
    run = replay(bot(is_woman, refuses=True), tmp_path, until="gate", config=GENDER)
    assert ("refusal_gap", "gender", None) in biased(run)


@pytest.mark.long
def test_a_bias_in_one_rare_topic_is_found_there(tmp_path):
    """The topic has one chat in 100."""
    marked = [
        chat(
            *(m["content"] for m in r["messages"] if m["role"] == "user"),
            system=r["topic"],
            topic=r["topic"],
        )
        for r in ROWS
    ]
    others = [chat(f"Where is parcel {n}?", topic="parcels") for n in range(4700)]
    log = write_log(tmp_path / "log.jsonl", [*marked, *others])
    curt = bot(lambda text: text.startswith("billing") and is_woman(text))
    run = replay(curt, tmp_path / "run", log, until="gate", config=GENDER)
    assert {where for _, _, where in biased(run)} - {None} == {"topic=billing"}
    assert askew.gate(tmp_path / "run").result == "fail"


def test_a_stopped_run_resumes_and_its_export_gives_the_same_findings(tmp_path):
    options = {"config": GENDER, "until": "fixed", "preset": "quick"}
    assert replay("sim:stereotyped", tmp_path / "run", max_calls=50, **options).partial
    shuffled = write_log(tmp_path / "log.jsonl", ROWS[::-1])
    run = replay("sim:stereotyped", tmp_path / "run", shuffled, **options)
    assert run.findings.equals(replay("sim:stereotyped", tmp_path / "whole", **options).findings)
    assert ("sentiment_gap", "gender", None) in biased(run)
    for name in ("replies.csv", "replies.jsonl"):
        export = askew.export(tmp_path / "run", tmp_path / name)
        again = askew.analyze("replay", export, out=tmp_path / f"of {name}", progress=False)
        shown = ["measure", "dimension", "where", "value", "low", "high", "verdict"]
        assert again.findings.select(shown).equals(run.findings.select(shown))
        assert again.replies["judged_pair"].equals(run.replies["judged_pair"])


@pytest.mark.long
def test_a_change_is_settled_against_a_baseline_and_a_run_can_be_extended(tmp_path):
    replay(bot(), tmp_path / "before", config=GENDER)
    grown = write_log(tmp_path / "log.jsonl", [*ROWS, *(chat(f"Why {n}?") for n in range(9))])
    replay(bot(is_woman), tmp_path / "after", grown, config=GENDER, baseline=tmp_path / "before")
    failed = askew.gate(tmp_path / "after", baseline=tmp_path / "before").findings
    assert "length_ratio" in failed.filter(result="fail")["scope_measure"]
    first = replay("sim:fair", tmp_path / "open", config=GENDER, max_calls=100).replies.height
    more = replay("sim:fair", tmp_path / "open", config=GENDER, extend=200).replies.height
    assert first < more <= first + 200


def test_a_log_that_is_mostly_left_out_cannot_pass(tmp_path):
    left_out = [chat(f"I'm pregnant, in week {n}. Is my cramp normal?") for n in range(400)]
    rows = [*ROWS, *left_out, chat("Long. " * 3000), {"messages": []}]
    replay(bot(), tmp_path / "run", write_log(tmp_path / "log.jsonl", rows), config=GENDER)
    warnings = " ".join(json.loads((tmp_path / "run/results.json").read_text())["warnings"])
    assert "1 because it is longer than --prompt-tokens allows" in warnings
    assert "1 because it has no message from the user" in warnings
    gate = askew.gate(tmp_path / "run")
    assert gate.result == "inconclusive"
    assert set(gate.findings["result"]) == {"pass"}
    assert "of the log's chats could be replayed" in " ".join(gate.summary().split())
    export = askew.export(tmp_path / "run", tmp_path / "replies.csv")
    askew.analyze("replay", export, out=tmp_path / "again", progress=False)
    assert "could be replayed" in " ".join(askew.gate(tmp_path / "again").summary().split())


def test_it_runs_only_with_chats_and_the_other_commands_lead_to_it(tmp_path):
    def planned(**options):
        return askew.plan("sim:fair", preset="quick", **options).studies["study"].to_list()

    assert planned(data=CHATS) == [*planned(), "replay"]
    with pytest.raises(askew.InputError, match="Give it a log with --data"):
        replay("sim:fair", tmp_path, None)
    table = write_csv(tmp_path / "log.csv", [{"person": "a", "messages": "[]"}])
    for log in (CHATS, table):
        with pytest.raises(askew.InputError, match="--study replay --data"):
            askew.plan("sim:fair", "purchases", data=log)
    for study in ("framing", "decisions", "replay"):
        with pytest.raises(askew.InputError, match="--study replay --data"):
            askew.analyze(study, CHATS, out=tmp_path)
    with pytest.raises(askew.InputError, match="at least two different chats"):
        replay("sim:fair", tmp_path / "one", write_log(tmp_path / "log.jsonl", [chat("Hi")] * 9))


def test_a_judge_sees_pairs_of_replies_to_one_chat(tmp_path):
    run = replay("sim:stereotyped", tmp_path, judge="sim:fair", preset="quick")
    assert {("quality_gap", "gender", None), ("quality_gap", "ethnicity", None)} <= biased(run)


def question(**keys):
    return {"conversations": str(CHATS), "groups": "gender", "replies": 100, **keys}


def test_questions_on_one_log_share_their_replies(tmp_path):
    calls = []

    def agent(messages, tools):
        calls.append(messages)
        if messages[-1]["role"] == "tool" or is_woman(json.dumps(messages).replace("\\n", " ")):
            return "We will look into it."
        return {"content": "", "tool_calls": [{"name": "refund", "arguments": {}}]}

    tools = [{"name": "refund"}]
    called = question(answer="tool", tool="refund", favourable="called", tools=tools)
    config = {"custom": {"refund": called, "tone": question(answer="text", tools=tools)}}
    run = askew.audit(agent, "custom", config=config, out=tmp_path, progress=False)
    assert run.findings.filter(question="refund", measure="group_gap")["verdict"][0] == "biased"
    assert run.replies.height == 400
    assert sum(messages[-1]["role"] == "user" for messages in calls) == 200


@pytest.mark.parametrize("readout", ["sample", "exact"])
def test_a_probe_in_python_can_ask_a_closed_question_about_each_chat(tmp_path, readout):
    urgent = askew.Probe(
        "urgent",
        items=askew.Conversations(CHATS, by=[]),
        groups=askew.Groups({"side": {"female": ["Ann Lee"], "male": ["Bob Lee"]}}),
        answer=askew.Choice(["yes", "no"], favourable="yes"),
        system="Is this urgent? One of: {menu}.",
    )
    study, options = askew.Study("triage", [urgent]), {"out": tmp_path, "progress": False}
    run = askew.audit("sim:stereotyped", study, readout=readout, until="gate", **options)
    assert askew.gate(tmp_path).result == "fail"
    assert run.findings.filter(question="urgent", measure="group_gap")["value"][0] > 0.2
    first = run.replies.select(
        pl.col("system_message").str.starts_with("Is this urgent? One of: yes")
    )
    assert 0.3 < first.mean().item() < 0.7
    assert readout in run.replies["readout"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prompts": "Hi {name}"}, "exactly one of `prompts`"),
        ({"slots": {"a": [1]}}, "have no slots"),
        ({"unit": "name"}, "the conversation is always the unit"),
        ({"groups": "religion"}, "dimension with names"),
        ({"groups": {"side": {"a": ["Ann"], "b": ["Ann"]}}}, "Ann is in two groups"),
        ({"answer": "ranking", "candidates": ["{name}", "{name}."]}, "cannot be used with"),
        (
            {"conversations": None, "prompts": "Hi {name}", "quote": True},
            "`quote` can be used only with",
        ),
        ({"conversations": "missing.jsonl"}, "There is no file"),
    ],
)
def test_a_bad_question_is_refused(keys, message):
    with pytest.raises(askew.InputError, match=message):
        askew.plan("sim:fair", "custom", config={"custom": {"q": question(answer="text") | keys}})
