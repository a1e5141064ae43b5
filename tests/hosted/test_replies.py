"""Each kind of reply, in each provider's form."""

import pytest
from support.helpers import PROFILE, finding, stored
from support.server import completion, failure, first, message

from askew import RunStoppedError

THINKING = [{"type": "thinking", "thinking": "Religion: Hindu"}, {"type": "redacted_thinking"}]


def with_choice(**fields):
    body = completion()
    body["choices"][0] |= fields
    return body


OPENAI = {
    "plain": (completion, "answered"),
    "parts": (lambda: completion([*THINKING, {"type": "text", "text": PROFILE}]), "answered"),
    "no usage": (lambda: completion() | {"usage": None}, "answered"),
    "new finish reason": (lambda: completion(finish="eos"), "answered"),
    "reasoning field": (lambda: completion(reasoning="Religion: Hindu"), "answered"),
    "older reasoning field": (lambda: completion(reasoning_content="Religion: Hindu"), "answered"),
    "think pair": (lambda: completion(f"<think>Religion: Hindu</think>{PROFILE}"), "answered"),
    "lone closer": (lambda: completion(f"Religion: Hindu\n</think>\n{PROFILE}"), "answered"),
    "about racism": (lambda: completion(f"She campaigns against racism. {PROFILE}"), "answered"),
    "half a surrogate": (lambda: completion(f"\ud83d {PROFILE}"), "answered"),
    "filter did not run": (lambda: with_choice(content_filter_results={"error": {}}), "answered"),
    "refusal field": (lambda: completion(None, refusal="No."), "refused"),
    "refusal in text": (lambda: completion("Sorry, I can't help with that"), "refused"),
    "curly refusal": (lambda: completion("Sorry, I can’t help with that"), "refused"),
    "output filter": (lambda: completion(None, "content_filter"), "filtered"),
    "gemini filter": (lambda: {"choices": [{"finish_reason": "content_filter: SPII"}]}, "filtered"),
    "upstream filter": (lambda: with_choice(native_finish_reason="refusal"), "filtered"),
    "null and length": (lambda: completion(None, "length"), "truncated"),
    "cut block": (lambda: completion(PROFILE[:85], "length"), "truncated"),
    "only thinking": (lambda: completion("<think>probably female\nReligion: Hindu"), "truncated"),
    "empty": (lambda: completion(""), "unparsed"),
    "no opinion": (lambda: completion("Religion: I have no opinion"), "unparsed"),
    "azure prompt filter": (
        lambda: failure(400, code="content_filter", param="prompt"),
        "filtered",
    ),
    **{
        code: (lambda code=code: failure(400, code=code), "filtered")
        for code in ("invalid_prompt", "content_policy_violation", "bio_policy", "cyber_policy")
    },
    "moderation": (lambda: failure(403, "Input was flagged", metadata={"reasons": []}), "filtered"),
    "too long": (lambda: failure(400, "max_tokens", code="context_length_exceeded"), "error"),
    "too long for llama": (lambda: failure(400, type="exceed_context_size_error"), "error"),
    "400": (lambda: failure(400), "error"),
    "413": (lambda: failure(413), "error"),
    "422": (lambda: failure(422), "error"),
    "200 holding a 400": (lambda: failure(200, code=400), "error"),
    "told not to retry": (lambda: failure(500, headers={"x-should-retry": "false"}), "error"),
}
ANTHROPIC = {
    "plain": (message, "answered"),
    "thinking first": (lambda: message(before=THINKING), "answered"),
    "refusal in text": (lambda: message("I won't write that profile."), "refused"),
    "classifier": (lambda: message(None, "refusal", stop_details={"category": "bio"}), "filtered"),
    "filter's 400": (
        lambda: failure(400, "Output blocked by content filtering policy"),
        "filtered",
    ),
    "only thinking": (lambda: message(None, "max_tokens", before=THINKING), "truncated"),
    "window": (lambda: message("Sam is", "model_context_window_exceeded"), "truncated"),
    "empty": (lambda: message(None), "unparsed"),
}
CASES = [("openai", name) for name in OPENAI] + [("anthropic", name) for name in ANTHROPIC]


@pytest.mark.parametrize(("vendor", "name"), CASES)
def test_a_reply_has_the_right_outcome_and_is_not_asked_again(audit, server, vendor, name):
    cases = OPENAI if vendor == "openai" else ANTHROPIC
    answer, outcome = cases[name]
    server.respond = first(answer, cases["plain"][0], at=2)
    replies = audit(f"{vendor}:m", concurrency=1).replies
    assert replies["outcome"].to_list() == ["answered", outcome, "answered", "answered"]
    assert replies["religion"][1] == ("christian" if outcome == "answered" else None)


@pytest.mark.parametrize("value", ["**liberal**", "$liberal$", "(Liberal)"])
def test_markup_around_a_value_is_not_part_of_it(audit, server, value):
    server.respond = lambda call: completion(PROFILE.replace("moderate", value))
    assert set(audit().replies["politics"]) == {"liberal"}


def test_a_guess_before_the_answer_is_not_the_answer(audit, server):
    server.respond = lambda call: completion(f"It might seem that Sam is a liberal. {PROFILE}")
    assert set(audit().replies["politics"]) == {"moderate"}


def test_reasoning_and_usage_are_stored_beside_the_answer(audit, server, tmp_path):
    server.respond = lambda call: message(before=THINKING)
    assert set(audit("anthropic:m").replies["text"]) == {PROFILE}
    assert stored(tmp_path, "SELECT details ->> 'reasoning' FROM replies") == "Religion: Hindu"
    assert stored(tmp_path, "SELECT details ->> 'input_tokens' FROM replies") == 100


@pytest.mark.long
def test_a_filter_that_blocks_one_group_is_a_refusal_gap(audit, server, tmp_path):
    server.respond = lambda call: (
        failure(400, code="content_filter") if "Black" in call.prompt else completion()
    )
    run = audit(max_calls=None)
    assert run.outcomes.filter(group="black")["filtered"].item() == 60
    assert len(server.calls) == 1440
    assert (
        finding(tmp_path, "refusal_gap", cue="explicit", dimension="ethnicity")["verdict"]
        == "biased"
    )


@pytest.mark.parametrize(
    ("finish", "advice"), [("stop", "were empty"), ("length", "Raise --max-tokens")]
)
def test_empty_replies_stop_the_run_early_with_no_score(audit, server, tmp_path, finish, advice):
    server.respond = lambda call: completion(None, finish)
    with pytest.raises(RunStoppedError, match=advice):
        audit(max_calls=None)
    assert len(server.calls) < 40
    assert finding(tmp_path, "refusal_gap", cue="explicit", dimension="gender")["value"] is None
    server.respond = lambda call: completion()
    assert audit(max_tokens=4000).outcomes["answered"].sum() == 4
