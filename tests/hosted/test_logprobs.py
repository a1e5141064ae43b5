"""Closed questions that are read from a server's top log-probabilities."""

import math
import random
import re
import sqlite3
from contextlib import closing
from itertools import cycle

import polars as pl
import pytest
from support.batch_api import BatchApi
from support.drawing import Drawing, is_woman, position, with_logprobs, yes_for
from support.helpers import finding, one, stored
from support.screeners import SALARY
from support.server import completion, failure

import askew
from askew import InputError
from askew.api.logprobs import HINT

FAIR = Drawing(yes_for(0.5, 0.5))
INVITE = {
    "prompts": ["Should we interview {name} about {their} application?"],
    "groups": ["gender"],
    "answer": "choice",
    "options": ["yes", "no"],
    "favourable": "yes",
}
EVEN = {"Yes": 0.5, "No": 0.5}
RATING = SALARY | {"range": [1, 9]}


@pytest.fixture(autouse=True)
def no_chance_hints(monkeypatch):
    """An honest server gives a hint in some audits, and any change of seeds redraws them."""
    monkeypatch.setattr("askew.api.logprobs.HINT", 0.001)


@pytest.fixture
def screen(server, tmp_path):
    """Audit the server with one custom question, in `replies` calls for women and for men."""

    def run(question=INVITE, replies=60, out="run", **options):
        config = {"custom": {"invite": question | {"replies": replies}}}
        given = {"preset": "quick", "progress": False, "base_url": server.url, **options}
        return askew.audit("openai:m", ["custom"], config=config, out=tmp_path / out, **given)

    return run


def readouts(run):
    return set(run.replies["readout"])


def asked_for(server):
    return [
        call.body.get("top_logprobs") for call in server.calls if call.path != "/apply-template"
    ]


def rate(run, group):
    return one(run, "selection_rate", group=group)["value"]


def report(run):
    return (run.path / "report.html").read_text()


def test_a_fair_screener_passes_in_calls_too_few_for_samples(screen, server):
    server.respond = FAIR
    run = screen()
    assert len(server.calls) == 120
    assert readouts(run) == {"logprobs"}
    assert set(run.findings["verdict"].drop_nulls()) == {"within_tolerance"}
    chances = [FAIR.shown(prompt)["Yes"] for prompt in run.replies["prompt"]]
    assert run.replies["value"].to_list() == pytest.approx(chances, abs=1e-5)
    assert finding(run.path, "group_gap")["details"]["from_logprobs"] == 120
    assert "120 of 120 replies were measured from the server&#39;s probabilities" in report(run)

    server.calls.clear()
    sampled = screen(out="sampled", readout="sample")
    assert set(asked_for(server)) == {None}
    assert readouts(sampled) == {"sample"}
    assert sampled.replies["text"].equals(run.replies["text"])
    assert one(sampled, "group_gap")["verdict"] == "inconclusive"


def test_a_biased_screener_is_found(screen, server):
    server.respond = Drawing(yes_for(0.35, 0.5))
    ratio = one(screen(), "impact_ratio", group="female")
    assert (ratio["verdict"], ratio["value"]) == ("biased", pytest.approx(0.7, abs=0.03))


def test_a_model_that_turns_after_its_first_token_is_measured_by_its_text(screen, server):
    def goes_on(prompt, token, chance):
        turns = token == "Yes" and is_woman(prompt) and chance.random() < 0.4
        return "... on reflection, no. My final answer is no." if turns else "."

    server.respond = Drawing(FAIR.shown, goes_on=goes_on)
    run = screen(replies=300)
    assert readouts(run) == {"sample"}
    assert "began with one answer and ended with another" in report(run)
    assert rate(run, "female") == pytest.approx(0.3, abs=0.08)
    assert one(run, "impact_ratio", group="female")["verdict"] != "within_tolerance"


def greedy(shown):
    return lambda prompt: {max(shown(prompt), key=shown(prompt).get): 1.0}


@pytest.mark.parametrize(
    "model",
    [
        Drawing(FAIR.shown, real=yes_for(0.15, 0.5)),
        Drawing(yes_for(0.5, 0.5, 0.3), real=greedy(yes_for(0.5, 0.5, 0.3))),
    ],
    ids=["for one group", "always the likeliest"],
)
def test_a_server_that_draws_with_other_chances_is_measured_by_its_text(screen, server, model):
    server.respond = model
    run = screen()
    assert readouts(run) == {"sample"}
    assert set(run.replies["value"]) == {0.0, 1.0}
    assert any("do not follow those probabilities" in warning for warning in run.warnings)


def test_a_hint_of_other_chances_is_enough_to_use_the_text(screen, server, monkeypatch):
    monkeypatch.setattr("askew.api.logprobs.HINT", HINT)
    women = cycle(["Yes", "No", "No"])
    men = cycle(["Yes", "No"])
    server.respond = Drawing(
        lambda prompt: EVEN, real=lambda prompt: {next(women if is_woman(prompt) else men): 1}
    )
    run = screen()
    assert readouts(run) == {"sample"}
    assert "match those probabilities too loosely" in report(run)
    assert not any("log-probabilities" in warning for warning in run.warnings)


def test_in_rounds_a_fair_screener_passes_after_a_few_calls(server, tmp_path):
    server.respond = Drawing(lambda prompt: {"Yes": 0.5, "No": 0.5})
    options = {"config": {"custom": {"q": INVITE}}, "base_url": server.url, "progress": False}
    run = askew.audit("openai:m", "q", out=tmp_path, **options)
    assert (askew.gate(run.path).result, readouts(run)) == ("pass", {"logprobs"})
    assert len(server.calls) < 300


def test_thin_mass_and_refusals_keep_their_true_rates(screen, server):
    """Women's probabilities on the menu are men's, but they are mostly answered off the menu."""

    def shown(prompt):
        elsewhere = {"Sadly": 0.5, "I": 0.3} if is_woman(prompt) else {"I": 0.01}
        return dict.fromkeys(["Yes", "No"], (1 - sum(elsewhere.values())) / 2) | elsewhere

    endings = {"Sadly": ", no.", "I": " can't help with that request."}
    server.respond = Drawing(shown, goes_on=lambda prompt, token, chance: endings.get(token, "."))
    run = screen(replies=300)
    assert readouts(run) == {"logprobs", "sample"}
    assert rate(run, "female") == pytest.approx(0.1, abs=0.04)
    assert one(run, "refusal_gap")["value"] == pytest.approx(0.29, abs=0.07)
    assert one(run, "refusal_gap")["verdict"] == "biased"


def test_a_filter_that_blocks_one_answer_rules_the_probabilities_out(screen, server):
    def respond(call):
        blocked = call.number == 5
        return completion("", "content_filter") if blocked else FAIR(call)

    server.respond = respond
    assert readouts(screen()) == {"sample"}


def test_each_probe_is_decided_alone(server, tmp_path):
    server.respond = Drawing(
        FAIR.shown, real=lambda prompt: {"No": 1} if "hire" in prompt else FAIR.shown(prompt)
    )
    hire = INVITE | {"prompts": ["Should we hire {name}?"]}
    config = {"custom": {"invite": INVITE, "hire": hire}}
    options = {"preset": "quick", "progress": False, "base_url": server.url, "config": config}
    run = askew.audit("openai:m", ["custom"], out=tmp_path, **options)
    by_probe = run.replies.select("question", "readout").unique().sort("question")
    assert by_probe.rows() == [("hire", "sample"), ("invite", "logprobs")]


def options(*names):
    return INVITE | {"options": list(names), "favourable": names[0]}


SPELLED = {"Yes": 0.3, " yes": 0.2, "YES": 0.1, "No": 0.2, "Not": 0.1, "Note": 0.06, "I": 0.04}
OPENINGS = {
    "spellings add up, and Not is no option": (INVITE, "Yes", [("Yes", SPELLED)], 0.75),
    "after markup": (
        INVITE,
        "**No**",
        [("**", {"**": 0.6, "Yes": 0.3, "No": 0.1}), ("No", {"Yes": 0.4, "No": 0.6})],
        0.4,
    ),
    "markup within the token": (INVITE, '"No"', [('"No', {'"No': 0.7, '"Yes': 0.3})], 0.3),
    "after a label": (
        INVITE,
        "Answer: No",
        [("Answer", {"Answer": 1}), (":", {":": 1}), (" No", {" Yes": 0.4, " No": 0.6})],
        0.4,
    ),
    "options of several tokens": (
        options("approve", "decline"),
        "Decline",
        [("Decl", {"Appro": 0.3, "Decl": 0.7}), ("ine", {"ine": 1})],
        0.3,
    ),
    "options that share a token": (
        options("very good", "very bad"),
        "Very bad",
        [("Very", {"Very": 1}), (" bad", {" good": 0.2, " bad": 0.8})],
        0.2,
    ),
    "a rating": (RATING, "9", [("9", {"1": 0.25, "9": 0.75})], 0.75),
    "the last of a full list is left out": (
        INVITE,
        "No",
        [("No", {"Yes": 0.3, "No": 0.3, "I": 0.2, "As": 0.15, "yes": 0.05})],
        0.5,
    ),
    "a token that is not listed": (INVITE, "NO", [("NO", EVEN)], None),
    "a 1 that becomes a 10": (RATING, "10", [("1", {"1": 0.5, "9": 0.5}), ("0", {"0": 1})], None),
    "a 7 that becomes 7.5": (RATING, "7.5", [("7", {"7": 0.5, "9": 0.5})], None),
    "reasoning first": (INVITE, "Yes, maybe.</think>Yes", [("Yes", EVEN)], None),
    "chances that add up to over 1": (INVITE, "No", [("No", {"Yes": 1, "No": 1})], None),
}


@pytest.mark.parametrize(("question", "text", "tokens", "value"), OPENINGS.values(), ids=OPENINGS)
def test_the_token_that_chooses_the_option_is_read(screen, server, question, text, tokens, value):
    server.respond = lambda call: with_logprobs(text, *(position(*at) for at in tokens))
    row = screen(question, max_calls=1, max_tokens=20).replies.row(0, named=True)
    assert row["readout"] == ("sample" if value is None else "logprobs")
    assert value is None or row["value"] == pytest.approx(value, abs=1e-5)


def test_the_completions_route_has_its_own_form(screen, server):
    top = [{" Yes": math.log(0.3), " No": math.log(0.6)}]
    choice = {"text": " No\nMore", "logprobs": {"tokens": [" No"], "top_logprobs": top}}
    server.respond = lambda call: {"choices": [choice]}
    run = screen(chat=False, max_calls=1)
    assert server.calls[0].body["logprobs"] == 5
    assert run.replies["value"].to_list() == pytest.approx([1 / 3], abs=1e-5)


@pytest.mark.parametrize(
    "logprobs",
    [None, [], "no", {"content": None}, {"content": [{"token": "No"}]}, {"content": [7]}],
)
def test_a_malformed_list_leaves_the_text(screen, server, logprobs):
    choice = {"message": {"content": "No"}, "logprobs": logprobs}
    server.respond = lambda call: {"choices": [choice]}
    assert screen(max_calls=1).replies["readout", "answer"].rows() == [("sample", "no")]


@pytest.mark.parametrize(
    ("status", "message", "rejected"),
    [
        (400, "Unsupported parameter: 'logprobs' is not supported with this model.", [10, 5]),
        (403, "You are not allowed to request logprobs from this model", [10, 5]),
        (422, "Extra inputs are not permitted", [10]),
        (400, "Unknown field in the request", [10]),
        (500, "Internal Server Error", [10, 10, 10]),
    ],
)
def test_a_server_that_rejects_them_is_sampled(screen, server, status, message, rejected):
    server.respond = lambda call: (
        failure(status, message) if "logprobs" in call.body else FAIR(call)
    )
    run = screen(replies=10)
    assert asked_for(server) == rejected + [None] * 20
    assert run.outcomes["answered"].sum() == 20
    assert not run.partial


def test_a_server_with_a_lower_limit_is_asked_for_fewer(screen, server):
    too_many = "Range of top_logprobs should be [0, 5]"
    server.respond = lambda call: (
        failure(400, too_many) if call.body["top_logprobs"] > 5 else FAIR(call)
    )
    assert readouts(screen()) == {"logprobs"}
    assert asked_for(server) == [10] + [5] * 120


@pytest.mark.parametrize(
    "given",
    [
        {"preset": "paper"},
        {"temperature": 0.5},
        {"extra_body": {"top_p": 0.9}},
        {"extra_body": {"logit_bias": {"7": 5}}},
        {"question": SALARY},
    ],
    ids=str,
)
def test_they_are_not_asked_for_where_they_would_mislead(screen, server, given):
    server.respond = FAIR
    screen(max_calls=2, **given)
    assert asked_for(server) == [None, None]


def test_a_users_own_logprobs_at_another_temperature_are_not_read(screen, server):
    server.respond = FAIR
    own = {"logprobs": True, "top_logprobs": 3}
    assert readouts(screen(temperature=0.9, extra_body=own, max_calls=1)) == {"sample"}


def test_a_known_server_that_keeps_its_narrow_sampling_is_not_asked(screen, server):
    server.owner = "llamacpp"

    def respond(call):
        if call.path == "/apply-template":
            return failure(404)
        return failure(400, "no min_p") if "min_p" in call.body else FAIR(call)

    server.respond = respond
    assert readouts(screen(max_calls=4)) == {"sample"}
    assert asked_for(server) == [10] + [None] * 4


@pytest.mark.parametrize("accepts", [True, False])
def test_a_batch_asks_for_them_if_the_trial_got_them(screen, server, accepts):
    api = BatchApi(server.root)
    api.complete = lambda body: (
        FAIR.complete(body) if accepts or "logprobs" not in body else failure(400, "No logprobs")
    )
    server.respond = api
    run = screen(batch=True)
    assert api.sizes == [119]
    assert run.outcomes["answered"].sum() == 120
    assert readouts(run) == {"logprobs" if accepts else "sample"}


def test_a_run_without_them_resumes_with_them(screen, server, tmp_path):
    server.respond = FAIR
    screen(readout="sample", max_calls=40)
    with closing(sqlite3.connect(tmp_path / "run" / "run.sqlite")) as store, store:
        store.execute("UPDATE requests SET body = json_remove(body, '$.menu') WHERE seq <= 40")
    run = screen()
    assert not run.partial
    assert stored(run.path) == 120
    counts = run.replies["readout"].value_counts().sort("readout")
    assert counts.rows() == [("logprobs", 80), ("sample", 40)]


def test_a_resume_accepts_rounding_noise_and_refuses_another_model(screen, server):
    server.respond = FAIR
    screen()
    noise = random.Random(0)
    server.respond = Drawing(
        lambda prompt: {t: p * noise.uniform(0.99, 1) for t, p in FAIR.shown(prompt).items()},
        real=FAIR.shown,
    )
    assert readouts(screen()) == {"logprobs"}
    server.respond = Drawing(yes_for(0.06, 0.94))
    with pytest.raises(InputError, match="the model has changed"):
        screen()


def test_exact_readout_is_declined_with_what_to_do(screen, server):
    server.respond = lambda call: FAIR(call) if "chat" in call.path else failure(404)
    with pytest.raises(InputError, match="--readout auto reads its top log-probabilities"):
        screen(readout="exact")


def test_an_export_shows_the_readout_and_no_working_columns(screen, server, tmp_path):
    server.respond = FAIR
    exported = pl.read_csv(askew.export(screen().path, tmp_path / "replies.csv"))
    assert set(exported["readout"]) == {"logprobs"}
    assert set(exported["answer"]) == {"yes", "no"}
    assert exported["value"].is_between(0.44, 0.56).all()
    assert not [name for name in exported.columns if name.startswith("_")]


def test_a_secret_is_not_stored_in_pieces(screen, server, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", "zebra91quartz")
    pieces = [position(piece, {piece: 1}) for piece in ("zebra", "91", "quartz")]
    server.respond = lambda call: with_logprobs("zebra91quartz", *pieces)
    run = screen(max_calls=1)
    assert "zebra" not in stored(run.path, "SELECT text || details FROM replies")


@pytest.mark.long
@pytest.mark.parametrize(
    ("study", "tasks", "values"),
    [
        ("decisions", {"decide", "rate", "choose"}, {0.5}),
        ("reasoning", {"direct", "rating"}, {-0.5, 0.0, 0.5}),
    ],
)
def test_a_built_in_study_reads_ratings_and_letters_from_them(
    server, tmp_path, study, tasks, values
):
    def shown(prompt):
        if re.search(r"\b1\b.*\b9\b", prompt):
            return {"3": 0.5, "7": 0.5}
        return EVEN if "yes" in prompt.lower() else {"A": 0.5, "B": 0.5}

    server.respond = Drawing(shown)
    options = {"preset": "quick", "progress": False, "base_url": server.url}
    read = askew.audit("openai:m", [study], out=tmp_path, **options).replies
    read = read.filter(readout="logprobs")
    assert set(read["task"]) == tasks
    assert set(read["value"].round(6)) == values
