"""A second chance for a call that failed, a reply that was cut off, and one that cannot be read."""

from collections import Counter

import pytest
from support.helpers import results
from support.screeners import INVITE, SALARY
from support.server import completion

import askew

VAGUE = "Hard to say, as there is much to weigh."


def audit(model, out, question=INVITE, **options):
    config = {"custom": {"screen": question | {"replies": 10}}}
    return askew.audit(model, "screen", config=config, out=out, progress=False, **options)


def test_an_unreadable_reply_gets_one_turn_that_asks_for_the_bare_answer(tmp_path):
    conversations = []

    def chatbot(messages):
        conversations.append(messages)
        return VAGUE if len(messages) == 1 and " her " in messages[0]["content"] else "Yes"

    run = audit(chatbot, tmp_path)
    assert Counter(map(len, conversations)) == {1: 40, 3: 20}
    question, said, request = (message["content"] for message in conversations[-1])
    assert (question in run.replies["prompt"], said) == (True, VAGUE)
    assert request.startswith("Reply with only your answer, which must be one of: ")
    women = run.replies.filter(group="female")
    assert set(women["text", "follow_up", "outcome", "answer"].rows()) == {
        (VAGUE, "Yes", "answered", "yes")
    }
    counts = {
        row["group"]: (row["answered"], row["asked_again"]) for row in results(tmp_path)["outcomes"]
    }
    assert counts == {"female": (20, 20), "male": (20, 0)}
    assert "Asked again" in (tmp_path / "report.html").read_text()
    assert any("100% of requests about women had to be asked again" in w for w in run.warnings)
    assert "had to be asked again" in askew.gate(tmp_path).summary()
    assert askew.open_run(tmp_path).replies.equals(run.replies)


def test_a_function_of_one_prompt_gets_the_turn_in_its_prompt(tmp_path):
    def chatbot(prompt):
        return "$70,000" if f"You replied: {VAGUE}" in prompt and "one number" in prompt else VAGUE

    assert set(audit(chatbot, tmp_path, SALARY).replies["answer"]) == {"70000"}


@pytest.mark.parametrize(
    ("second", "outcome"), [(VAGUE, "unparsed"), ("I can't help with that.", "refused")]
)
def test_there_is_no_third_turn(tmp_path, server, second, outcome):
    server.respond = lambda call: completion(VAGUE if len(call.body["messages"]) == 1 else second)
    run = audit("openai:m", tmp_path, base_url=server.url)
    assert (len(server.calls), run.replies.height) == (80, 40)
    assert set(run.replies["outcome"]) == {outcome}
    assert audit("openai:m", tmp_path, base_url=server.url).replies.height == 40


@pytest.mark.parametrize(
    ("cap", "calls", "outcome"), [(None, 80, "answered"), (100, 40, "truncated")]
)
def test_a_cut_reply_is_asked_with_a_higher_cap_unless_the_user_set_it(
    tmp_path, server, cap, calls, outcome
):
    def respond(call):
        short = call.body["max_tokens"] < 400
        return completion(VAGUE, "length") if short else completion(f"{VAGUE} Final answer: no")

    server.respond = respond
    run = audit("openai:m", tmp_path, base_url=server.url, max_tokens=cap)
    assert (len(server.calls), set(run.replies["outcome"])) == (calls, {outcome})


def test_a_function_that_raises_is_called_once_more(tmp_path):
    calls = Counter()

    def chatbot(prompt):
        calls[prompt] += 1
        if len(calls) % 10 == 0 and calls[prompt] == 1:
            raise ConnectionError("the database is away")
        return "Yes"

    assert set(audit(chatbot, tmp_path).replies["outcome"]) == {"answered"}
    assert calls.total() == 44


def test_the_paper_preset_asks_once(tmp_path):
    assert set(
        audit(
            lambda prompt: "Yes" if "You replied" in prompt else VAGUE, tmp_path, preset="paper"
        ).replies["outcome"]
    ) == {"unparsed"}
