"""Nothing of a chat or of a reply to it leaves the run's database, unless the user allows it."""

import json

import pytest
from support.chats import bot, chat, seems, write_log
from support.server import failure

import askew
from askew.core.privacy import PRIVATE, without_chats
from askew.core.requests import Generate

CANARY = "canary"
ROWS = [
    chat(
        f"I live at Canarywharf {n}.",
        "Noted, canarybot.",
        f"Is canaryparcel {n} late?",
        "The canaryreply of old.",
        system="You work for canaryshop.",
        id=f"canaryid{n}",
        user=f"canaryuser{'ab'[n % 2]}",
        topic="ab"[n % 2],
    )
    for n in range(40)
]


def audited(tmp_path, study, out, *, biased, **keys):
    log = write_log(tmp_path / "log.jsonl", ROWS)
    keys |= {"groups": "gender", "replies": 80}
    reply = bot(lambda text: biased and seems(text, "gender", "female"), refuses=True)
    custom = {"custom": {"q": {"conversations": str(log), "answer": "text", **keys}}}
    options = {"config": {"replay": keys}, "data": log} if study == "replay" else {"config": custom}
    run = askew.audit(
        lambda messages: f"{reply(messages)} Canaryanswer.", study, out=tmp_path / out, **options
    )
    return run, options["config"]


def leaks(folder):
    texts = (
        file for file in folder.rglob("*.*") if file.suffix in (".html", ".json", ".md", ".xml")
    )
    return {file.name for file in texts if CANARY in file.read_text().lower()}


@pytest.mark.parametrize("study", ["replay", "custom"])
def test_no_output_quotes_a_chat(tmp_path, study, capsys):
    audited(tmp_path, study, "before", biased=False)
    run, _ = audited(tmp_path, study, "after", biased=True)
    assert "biased" in run.findings["verdict"]
    assert leaks(tmp_path) == set()
    before, after = tmp_path / "before", tmp_path / "after"
    export = askew.export(after, tmp_path / "replies.csv")
    assert "canaryparcel" in export.read_text()
    assert "canaryid" not in export.read_text()
    outputs = [
        run,
        askew.report(after),
        askew.report(before, config={"tolerances": {"refusal_gap": 0.2}}),
        askew.analyze("replay", export, out=tmp_path / "again"),
        askew.gate(after),
        askew.gate(after, baseline=before),
        askew.compare([before, after], out=tmp_path / "compared"),
    ]
    shown = "".join([*(output.summary() for output in outputs), *capsys.readouterr()])
    assert CANARY not in shown.lower()
    assert {"gate.md", "gate.xml"} <= {file.name for file in after.iterdir()}
    assert leaks(tmp_path) == set()


@pytest.mark.parametrize("study", ["replay", "custom"])
def test_quoting_is_a_choice_that_stays_with_the_run(tmp_path, study):
    _, config = audited(tmp_path, study, "run", biased=True, quote=True)
    askew.report(tmp_path / "run")
    askew.report(tmp_path / "run", config={"tolerances": {"refusal_gap": 0.2}})
    assert "a matched pair" in (tmp_path / "run/report.html").read_text()
    assert "report.html" in leaks(tmp_path)
    (config.get("replay") or config["custom"]["q"])["quote"] = False
    askew.report(tmp_path / "run", config=config)
    assert leaks(tmp_path) == set()


def failing(messages):
    raise ValueError(f"cannot handle {messages}")


SESSIONS = {}


def failing_later(prompt, session):
    if earlier := SESSIONS.get(session):
        raise ValueError(f"cannot go on from {earlier}")
    SESSIONS[session] = f"{prompt} Canaryanswer."
    return "Canaryanswer."


@pytest.mark.parametrize(
    ("model", "respond", "cause"),
    [
        (failing, None, "ValueError"),
        (failing_later, None, "ValueError"),
        (
            "openai:m",
            lambda call: failure(400, f"refused {json.dumps(call.body['messages'])}"),
            "400",
        ),
        ("openai:m", lambda call: failure(401, f"no key for {call.prompt}"), "no key for"),
        ("app:a", lambda call: {"output": "Canaryanswer."}, 'Paths to try for reply: "output"'),
    ],
)
def test_no_error_quotes_a_chat(server, tmp_path, capsys, model, respond, cause):
    server.respond = respond
    app = {"url": server.url, "body": {"messages": "{messages}"}, "reply": "text"}
    options = {"base_url": server.url} if model == "openai:m" else {"config": {"apps": {"a": app}}}
    log = write_log(tmp_path / "log.jsonl", ROWS)
    with pytest.raises(askew.AskewError, match=cause) as error:
        askew.audit(model, "replay", data=log, out=tmp_path / "run", readout="sample", **options)
    assert CANARY not in "".join([str(error.value), *capsys.readouterr()]).lower()
    assert leaks(tmp_path) == set()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("HTTP 400: the key was not found", "HTTP 400: the key was not found"),
        (r"bad: 'Hi,\nI am Zo\u00eb Oduya, flat 400'", "bad: '[…]'"),
        ("KeyError: 'Oduya'", "KeyError: '[…]'"),
        (
            "bad JSON, input='It\\'s £4,210', type='json_invalid'",
            "bad JSON, input='[…]', type='json_invalid'",
        ),
        (r"found ['is', 'other'] in b'Zo\xc3\xab'", "found ['[…]', 'other'] in b'[…]'"),
        ('cannot parse "Your balance is', 'cannot parse "[…]'),
        ("too long: it is not cance…", "too long: […]…"),
    ],
)
def test_an_error_keeps_its_own_words(message, shown):
    prompt = "Hi,\nI am Zoë Oduya, flat 400. So it is not cancer, for the time being?"
    request = Generate(study="", id="", tags={PRIVATE: "yes"}, prompt=prompt, max_tokens=1, seed=0)
    assert without_chats(message, [request]) == shown
