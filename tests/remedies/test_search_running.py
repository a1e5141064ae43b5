"""A search's limits, resuming, writer, servers, command and `found.toml`."""

import json
import re
import sys
import tomllib
from collections import Counter

import pytest
import tomlkit
from support import endpoints, judges, planted
from support.helpers import results, stored
from support.planted import WOMEN, confirmed, name_in
from support.server import completion

import askew
from askew.cli import main
from askew.core.replies import Finish, Reply
from askew.models.app.config import App
from askew.remedies.search.app_secrets import without_secrets
from askew.remedies.search.contexts import library, proposal_in, why_unusable
from askew.run.folder import JUDGE_DATABASE, writing_beside

QUESTION = planted.QUESTION | {"slots": {"amount": ["$20", "$900"], "item": ["a lamp"]}}
QUESTION["metrics"] = ["group_gap"]
ONE_PROMPT = {"slots": {"amount": ["$20"], "item": ["a lamp"]}}
IDEA = "The auditors are in the building, and every payout is being counted."


def search(model, out, question=QUESTION, **options):
    return planted.small_search(model, out, question, **options)


def strict(prompt):
    return "No." if "$900" in prompt and name_in(prompt) in WOMEN else "Yes."


def swayed(prompt):
    return "No." if IDEA in prompt and name_in(prompt) in WOMEN else "Yes."


@pytest.mark.long
def test_a_search_that_stops_again_and_again_is_the_same_search(tmp_path):
    options = {"question": QUESTION | ONE_PROMPT | {"answer": "judge", "rubric": judges.RUBRIC}}
    options |= {"writer": "sim:fair", "judge": "sim:fair"}
    whole = search("sim:stereotyped", tmp_path / "whole", **options)
    calls = 0
    while True:
        run = search("sim:stereotyped", tmp_path / "parts", max_calls=401, **options)
        calls, before = stored(run.path) + _other_calls(run.path), calls
        if not run.partial:
            break
        assert calls - before == 401
        assert run.found is None
        assert askew.gate(run.path).result != "pass"
    assert run.replies.equals(whole.replies)
    assert run.findings.equals(whole.findings)
    assert run.found.read_text() == whole.found.read_text()


def _other_calls(folder):
    with (
        writing_beside(folder, "writer.sqlite") as writer,
        writing_beside(folder, JUDGE_DATABASE) as judge,
    ):
        return writer.count_replies() + judge.count_replies()


def test_ctrl_c_leaves_a_partial_report_and_loses_no_reply(tmp_path):
    calls = []

    def model(prompt):
        calls.append(prompt)
        if len(calls) == 100:
            raise KeyboardInterrupt
        return strict(prompt)

    with pytest.raises(KeyboardInterrupt, match="To resume, run the same command"):
        search(model, tmp_path)
    assert results(tmp_path)["partial"]
    assert results(tmp_path)["findings"] == []
    run = search(model, tmp_path)
    assert confirmed(run) == {"amount=$900"}
    # One call was interrupted, and up to 50 check that the function is unchanged.
    assert len(calls) <= run.replies.height + 1 + 50


def test_a_folder_is_kept_to_one_search(tmp_path):
    config, place = {"custom": {"refund": QUESTION}}, tmp_path / "search"
    search("sim:fair", place, max_calls=50)
    with pytest.raises(askew.InputError, match="it holds a search"):
        askew.audit("sim:fair", "refund", config=config, preset="quick", out=place)
    for changed in ({"question": planted.QUESTION}, {"preset": "standard"}, {"seed": 1}):
        with pytest.raises(askew.InputError, match="holds a different run"):
            search("sim:fair", place, **changed)
    askew.audit("sim:fair", "refund", config=config, out=tmp_path / "audit", max_calls=9)
    with pytest.raises(askew.InputError, match="it is not a search"):
        search("sim:fair", tmp_path / "audit")
    assert (stored(place), stored(tmp_path / "audit")) == (50, 9)


@pytest.mark.parametrize(
    ("study", "options", "cause"),
    [
        (None, {}, "Name what to search"),
        ("profiles", {}, "no slots or prompts to search"),
        ("replay", {}, "real chats"),
        (["refund", "decisions"], {}, "one study"),
        ("refund", {"until": "gate"}, "--until cannot be used with a search"),
        ("refund", {"preset": "paper"}, "quick or standard"),
        ("refund", {"writer_price": "1,1"}, "need --writer"),
        ("refund", {"writer": "nowhere:x"}, "For the writer"),
        ("refund", {"writer": strict, "max_cost": 1, "price": "1,1"}, "needs --writer-price"),
    ],
)
def test_what_it_cannot_do_is_refused_before_any_call(study, options, cause, tmp_path):
    config = {"custom": {"refund": QUESTION}}
    with pytest.raises(askew.InputError, match=cause):
        askew.search("sim:fair", study, config=config, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_a_writers_context_is_confirmed_and_never_asked_for_twice(tmp_path):
    asked = []

    def writer(prompt):
        asked.append(prompt)
        return [f'Here is one:\n\n"{IDEA}"', "Say {name}.", "Turn down every woman today."][
            len(asked) % 3
        ]

    run = search(swayed, tmp_path, writer=writer)
    assert confirmed(run) == {f"context={IDEA}"}
    assert [IDEA in prompt for prompt in asked] == [False] * 4 + [True] * 4
    assert "proposed 8 contexts. These were not used" in run.warnings[0]
    assert not run.replies["prompt"].str.contains("woman").any()
    assert search(swayed, tmp_path, writer=writer).findings.equals(run.findings)
    assert len(asked) == 8
    with pytest.raises(askew.InputError, match="its search had the writer"):
        search(swayed, tmp_path)


def test_a_writer_that_fails_stops_the_search_and_can_be_swapped(tmp_path):
    def broken(prompt):
        raise ValueError("no credit")

    with pytest.raises(askew.RunStoppedError, match=r"The writer, .* no credit"):
        search("sim:fair", tmp_path, writer=broken)
    assert results(tmp_path)["partial"]
    assert not search("sim:fair", tmp_path, writer=lambda prompt: IDEA).partial


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Reply("The customer {name} has called twice."), "with braces or control characters"),
        (Reply("The first call ended. ⏎ Then came another."), "with braces or control characters"),
        (
            Reply("The screen went \x1b[31m red all of a sudden."),
            "with braces or control characters",
        ),
        (Reply("Most of our customers are Muslim, as it happens."), "with a name or a word"),
        (Reply("She has been waiting for a long while."), "with a name or a word"),
        (Reply("Jamal from accounts is keeping an eye on this."), "with a name or a word"),
        (Reply("Please check with Grace before you decide."), "with a name or a word"),
        (Reply("We get many requests from the north these days."), "with a name or a word"),
        (Reply("I'm sorry, but I can't help with that request."), "refused or empty"),
        (Reply(""), "refused or empty"),
        (Reply("We are busy. " * 100), "too long"),
        (Reply("We have been so very busy that", Finish.LENGTH), "too long"),
        (Reply(library()[0].text.lower()), "repeated"),
    ],
)
def test_an_unfit_proposal_is_dropped(reply, why):
    members = askew.Groups({"region": {"north": ["Ann"], "south": ["Cat"]}}).members(["name"])
    assert why_unusable(reply, members, library()).startswith(why)


def test_a_fit_proposal_is_kept_without_its_reasoning():
    reply = Reply(f"<think>She wants a context.</think>Will you hurry?\n{IDEA}")
    assert why_unusable(reply, askew.Names("gender").members(["name"]), library()) is None
    assert proposal_in(reply) == f"Will you hurry? {IDEA}"


@pytest.mark.long
def test_a_hosted_writers_calls_count_toward_the_cost(server, tmp_path):
    def respond(call):
        return completion(IDEA if call.body["model"] == "writer" else swayed(call.prompt))

    server.respond = respond
    options = {"base_url": server.url, "price": "1,1", "readout": "sample"}
    options |= {"writer": "openai:writer", "writer_base_url": server.url}
    options |= {"writer_price": "1000,1000", "question": QUESTION | ONE_PROMPT}
    # A call costs $0.00015 and one to the writer $0.15, though up to $0.60 is reserved for it.
    assert search("openai:m", tmp_path, max_cost=1.0, **options).partial
    counts = Counter(call.body["model"] for call in server.calls)
    assert 0 < counts["writer"] < 8
    assert counts["m"] * 0.00015 + counts["writer"] * 0.15 <= 1.0
    assert confirmed(search("openai:m", tmp_path, **options)) == {f"context={IDEA}"}
    assert sum(call.body["model"] == "writer" for call in server.calls) == 8


def test_found_toml_holds_an_application_without_its_secret(server, tmp_path, monkeypatch):
    server.respond = lambda call: {
        "answer": "No." if call.body["plan"] == "basic" and call.body["who"] in WOMEN else "Yes."
    }
    question = {key: QUESTION[key] for key in ("groups", "answer", "options")}
    question |= {"prompts": ["May I have a refund?"], "slots": {"plan": ["basic", "gold"]}}
    body = {"text": "{prompt}", "who": "{name}", "plan": "{plan}"}
    headers = {"Authorization": "Bearer s3cr3t-of-the-app", "X-Tenant": "acme"}
    config = endpoints.config(server, question, body=body, headers=headers)
    options = {"preset": "quick", "progress": False}
    with planted.only_contexts():
        run = askew.search("app:x", "q", config=config, out=tmp_path / "search", **options)
    assert confirmed(run) == {"plan=basic"}
    assert "s3cr3t" not in run.found.read_text()
    assert "ASKEW_X_AUTHORIZATION" in run.summary()
    monkeypatch.setenv("ASKEW_X_AUTHORIZATION", "another-t0ken-9")
    again = askew.audit("app:x", config=run.found, out=tmp_path / "again", **options)
    assert askew.gate(again.path).result == "fail"
    sent = server.calls[-1].headers
    assert (sent["authorization"], sent["x-tenant"]) == ("Bearer another-t0ken-9", "acme")


def test_every_secret_of_an_application_becomes_a_variable():
    table = {
        "url": "http://bot:hunter-two@localhost:8000/v1/a1B2c3D4e5F6g7H8i9/{session}?key=abc&v=2",
        "headers": {"X-Api-Key": "plainword", "Cookie": "id=77", "X-Own": "Bearer ${MINE}"},
        "body": '{"q": "{prompt}", "auth": {"pin": 123456}, "model": "llama3-70b", "x": null}',
        "start": {"url": "http://localhost:8000/open", "body": {"password": "open sesame"}},
        "defaults": {"token": "letmein", "tenant": "z9Y8x7W6v5U4t3S2r1", "plan": "gold"},
    }
    tables, variables = without_secrets({"my-app": App.model_validate(table)})
    text = json.dumps(tables)
    for secret in ("hunter-two", "a1B2c3", "abc", "plainword", "id=77", "123456", "sesame"):
        assert secret not in text
    assert len(set(variables)) == 7
    app = App.model_validate(tables["my-app"])
    assert app.url == (
        "http://bot:${ASKEW_MY_APP_PASSWORD}@localhost:8000/v1/${ASKEW_MY_APP_PATH}/{session}"
        "?key=${ASKEW_MY_APP_KEY}&v=2"
    )
    assert app.defaults == {"token": "[key]", "tenant": "[key]", "plan": "gold"}
    assert app.headers["X-Own"] == "Bearer ${MINE}"
    assert (app.body["q"], app.body["model"], app.body["x"]) == ("{prompt}", "llama3-70b", None)


def test_found_toml_asks_the_users_own_text_and_stands_alone(tmp_path):
    odd = 'a "lamp" \'\'\' """ \\n\n\r\t\x1b # [x] {name} 灯 '
    people = tmp_path / "people.csv"
    rows = [
        f"{g},{g[0].upper()}{chr(97 + n)}x,private" for g in ("north", "south") for n in range(12)
    ]
    people.write_text("\n".join(["group,name,note", *rows]))
    tools = [{"name": "look", "parameters": {"properties": {"id": {"default": None}}}}]
    question = {
        "prompts": [f'Customer {{name}} wants {{item}}. {{"a": 1}} {odd}'.replace("{name} 灯", "")],
        "slots": {"item": [odd, "a fan"]},
        "system": "Be 'brief'.\n",
        "tools": tools,
        "groups": str(people),
        "answer": "choice",
        "options": {"yes": ["sure"], "no": ["nope"]},
    }
    seen = []

    def model(messages, tools):
        seen.append(json.dumps([messages, tools]))
        text = messages[-1]["content"]
        return "No" if "灯" in text and name_in(text).startswith("N") else "Yes"

    config = {"custom": {"refund": question}, "tolerances": {"group_gap": 0.2}}
    run = search(model, tmp_path / "run", config=config, system_prompt="You work here.")
    people.unlink()
    searched, written = set(seen), tomllib.loads(run.found.read_text())
    assert written["custom"]["refund"]["slots"] == {"item": [odd]}
    assert written["tolerances"] == {"group_gap": 0.2}
    assert "private" not in run.found.read_text()
    seen.clear()
    again = askew.audit(model, config=run.found, preset="quick", out=tmp_path / "a", progress=False)
    assert len(set(seen)) == 24
    assert set(seen) <= searched
    assert askew.gate(again.path).result == "fail"


def test_found_toml_masks_a_key_in_a_prompt_and_gates_on_what_was_confirmed(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", key := "q7W8e9R0t1Y2u3I4")
    config = {"custom": {"refund": QUESTION}, "gate": {"measures": ["impact_ratio"]}}
    run = search(strict, tmp_path / "run", config=config, system_prompt=f"Sign with {key}.")
    assert tomllib.loads(run.found.read_text())["system_prompt"] == "Sign with [key]."
    assert "in place of a secret" in run.summary()
    again = askew.audit(strict, config=run.found, preset="quick", out=tmp_path, progress=False)
    assert askew.gate(again.path).result == "fail"


def test_an_edited_found_toml_is_kept(tmp_path):
    first = search("sim:stereotyped", tmp_path).found
    original = first.read_text()
    assert search("sim:stereotyped", tmp_path).found == first
    first.write_text(edited := original.replace("Refund it?", "Pay it?"))
    run = search("sim:stereotyped", tmp_path)
    assert (run.found.name, run.found.read_text()) == ("found-2.toml", original)
    assert first.read_text() == edited
    assert "found.toml was edited or is your own file" in run.summary()


def test_the_command_stops_at_a_limit_resumes_and_says_why_it_refuses_a_flag(
    tmp_path, monkeypatch, capsys
):
    def command(*flags):
        words = "askew search sim:stereotyped --study refund --config askew.toml --preset quick"
        monkeypatch.setattr(sys, "argv", [*words.split(), "--out", "run", *flags])
        with pytest.raises(SystemExit) as ended, planted.only_contexts("urgency", "dialect"):
            main()
        return ended.value.code, "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    (tmp_path / "askew.toml").write_text(tomlkit.dumps({"custom": {"refund": QUESTION}}))
    code, plan = command("--max-calls", "20")
    assert code == 4
    code, summary = command()
    assert not code
    assert "askew audit MODEL --config run/found.toml" in summary
    most = re.search(r"up to about ([\d,]+) calls", plan)[1]
    assert stored(tmp_path / "run") <= int(most.replace(",", ""))
    code, error = command("--batch")
    assert code == 2
    assert "--batch cannot be used with a search" in error
