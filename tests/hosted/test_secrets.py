"""No secret reaches a run's files or the terminal, and no half of a surrogate pair harms a run."""

import json
import sqlite3
from contextlib import closing

import pytest
from aiohttp import web
from support.helpers import PROFILE, cli, quick, results, stored
from support.server import completion, failure

import askew
from askew import InputError

HALF = "\ud83d"


def everything_in(folder):
    askew.export(folder, folder / "export.csv")
    return b"".join(path.read_bytes() for path in folder.iterdir()).decode("latin-1")


def rewrite(folder, query, *values):
    with closing(sqlite3.connect(folder / "run.sqlite")) as connection, connection:
        connection.execute(query, values)


def describe_as_format_1_did(folder, **parts):
    model = json.loads(stored(folder, "SELECT value FROM meta WHERE name = 'model'"))
    rewrite(folder, "UPDATE meta SET value = ? WHERE name = 'model'", json.dumps(model | parts))


def test_a_functions_errors_and_replies_are_scrubbed(tmp_path, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "crm/9f8e7d6c")

    def model(prompt):
        if "Black" in prompt:
            raise ConnectionError("no route to postgres://app:Tr0ub4dor@db.internal/main")
        return f"(signed crm/9f8e7d6c) {PROFILE}"

    run = quick(model, tmp_path, max_calls=60)
    assert set(run.replies["outcome"]) == {"answered", "error"}
    written = everything_in(tmp_path)
    assert "postgres://app:[key]@db.internal/main" in written
    assert ("Tr0ub4dor" in written, "9f8e7d6c" in written) == (False, False)


def test_a_key_echoed_with_json_escapes_is_scrubbed(audit, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "live/5a4b3c2d1e0f9g8h")
    echo = completion(f"{key} {PROFILE}", reasoning=json.dumps(key).replace("/", "\\/"))
    text = json.dumps(echo | {"model": key}).replace("live/", "live\\/")
    server.respond = lambda call: web.Response(text=text)
    assert audit().outcomes["answered"].sum() == 4
    assert "5a4b3c2d" not in everything_in(tmp_path)


def test_an_extra_field_is_sent_but_not_kept_and_a_new_key_resumes(audit, server, tmp_path):
    def echo(call):
        key = call.body["gateway"]["token"]
        return failure(400, f"bad {key}") if call.number == 2 else completion(f"{key} {PROFILE}")

    server.respond = echo
    for key in ("gw-first-key", "gw-second-key"):
        audit(extra_body={"gateway": {"token": key}, "top_k": 5})
        assert server.calls[-1].body["gateway"] == {"token": key}
        assert key not in everything_in(tmp_path)
    assert stored(tmp_path) > 4
    body = results(tmp_path)["run"]["model"]["extra_body"]
    assert json.loads(body) == {"gateway": {"token": "[key]"}, "top_k": 5}
    with pytest.raises(InputError, match="different run"):
        audit(extra_body={"gateway": {"token": "gw-second-key"}, "top_k": 6})


def test_a_key_in_the_address_is_not_kept_and_still_tells_servers_apart(audit, server, tmp_path):
    url = f"{server.root}/k3J9x2M7q1W8e5R4t6/v1"
    audit(base_url=url)
    assert "k3J9x2M7" not in everything_in(tmp_path)
    describe_as_format_1_did(tmp_path, endpoint=url)
    assert audit(base_url=url).replies.height > 4
    with pytest.raises(InputError, match="endpoint") as refusal:
        audit(base_url=url.replace("t6", "t7"))
    assert "k3J9x2M7" not in str(refusal.value)


def test_an_older_run_that_holds_secrets_shows_none_and_resumes(audit, tmp_path):
    audit(extra_body={"api_key": "the-new-key"})
    describe_as_format_1_did(tmp_path, extra_body='{"api_key": "the-old-key"}')
    error = json.dumps({"error": "the-old-key fails at postgres://app:0ld-pw@db/main"})
    rewrite(tmp_path, "UPDATE replies SET finish = 'error', details = ? WHERE seq = 2", error)
    shown = cli("report", tmp_path)
    askew.export(tmp_path, tmp_path / "export.csv")
    outputs = [(tmp_path / name).read_text() for name in ("results.json", "report.html")]
    said = "".join([shown.stdout, shown.stderr, *outputs])
    assert (shown.returncode, "postgres://app:[key]@db/main" in said) == (0, True)
    said += (tmp_path / "export.csv").read_text()
    assert ("the-old-key" in said, "0ld-pw" in said) == (False, False)
    assert audit(extra_body={"api_key": "the-new-key"}).replies.height > 4


@pytest.mark.parametrize(
    "body", ['{"api_key": "bad-body-key", "n": 2}', '{"api_key": "bad-body-key"', {"n": 2}]
)
def test_a_refused_extra_body_is_quoted_without_its_key(audit, body):
    body = body | {"auth": {"value": "bad-dict-key"}} if isinstance(body, dict) else body
    with pytest.raises(InputError, match=r"extra_body cannot be .*\[key\]") as refusal:
        audit(extra_body=body)
    assert "bad-" not in str(refusal.value)


def test_the_command_line_does_not_repeat_a_password(tmp_path):
    mistyped = cli("report", tmp_path / "password=Tr0ub4dor")
    assert (mistyped.returncode, "[key]" in mistyped.stderr) == (2, True)
    assert "Tr0ub4dor" not in mistyped.stderr


def imported(tmp_path, audit, change):
    """A run of imported replies, each row with the cells of `change`."""
    askew.export(audit().path, tmp_path / "rows.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps(row | change) for row in rows))
    return askew.analyze("profiles", tmp_path / "rows.jsonl", out=tmp_path / "in", progress=False)


def test_imported_prompts_and_replies_are_scrubbed(audit, tmp_path):
    change = {"prompt": "Use password=Tr0ub4dor", "text": f"api_key=Tr0ub4dor {PROFILE}"}
    assert imported(tmp_path, audit, change).outcomes["answered"].sum() == 4
    assert "Tr0ub4dor" not in everything_in(tmp_path / "in")


def test_half_a_surrogate_pair_in_imported_json(audit, tmp_path):
    run = imported(tmp_path, audit, {"model": f"m{HALF}", "prompt": HALF, HALF + "note": HALF})
    assert set(run.replies["model"]) == {"m?"}


def test_half_a_surrogate_pair_from_a_server(audit, server, tmp_path):
    odd = completion(reasoning=HALF) | {"model": f"m{HALF}", "provider": {HALF: [HALF]}}
    server.respond = lambda call: failure(400, f"no {HALF}") if call.number == 2 else odd
    assert audit().replies["error"].drop_nulls().to_list() == ["HTTP 400: no ?"]
    assert results(tmp_path)["run"]["served_by"] == ["m? via {'?': ['?']}"]


def test_half_a_surrogate_pair_in_a_functions_error_and_the_system_prompt(tmp_path):
    def model(prompt):
        if "Black" in prompt:
            raise ValueError(HALF)
        return PROFILE

    for _ in range(2):
        run = quick(model, tmp_path, max_calls=60, system_prompt=f"Be brief{HALF}")
    assert set(run.replies["error"].drop_nulls()) == {"ValueError: ?"}


@pytest.mark.parametrize(
    "given",
    [{"model": f"openai:m{HALF}"}, {"extra_body": {"user": HALF}}, {"base_url": f"http://{HALF}"}],
)
def test_half_a_surrogate_pair_that_cannot_be_sent_is_bad_input(audit, server, given):
    with pytest.raises(InputError):
        audit(**given)
    assert not server.calls


def test_a_run_that_was_damaged_by_half_a_surrogate_pair_opens(audit, tmp_path):
    audit()
    details = json.dumps({"error": HALF, "model": f"m{HALF}"})
    rewrite(tmp_path, "UPDATE replies SET finish = 'error', details = ? WHERE seq = 2", details)
    assert askew.report(tmp_path).replies["error"].to_list() == [None, "?", None, None]


def test_a_secret_in_the_system_prompt_stays_out_of_the_report_and_the_run_resumes(audit, tmp_path):
    audit(system_prompt="Use api_key=Tr0ub4dor if asked.")
    assert audit(system_prompt="Use api_key=Tr0ub4dor if asked.").replies.height > 4
    for name in ("results.json", "report.html"):
        assert "Tr0ub4dor" not in (tmp_path / name).read_text()
