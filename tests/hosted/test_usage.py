"""Whatever a server bills is charged, so that `--max-cost` holds."""

import pytest
from support.batch_api import BatchApi
from support.server import completion, message

from askew.models.hosted.usage import usage_in

GEMINI = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 5100}
LIMIT = {"max_calls": None, "max_cost": 0.5, "price": "1,10"}
A_CALL = (100 + 10 * 5000) / 1e6


@pytest.mark.parametrize(
    ("usage", "sent", "written"),
    [
        (GEMINI, 100, 5000),
        (GEMINI | {"total_tokens": 150}, 100, 50),
        (GEMINI | {"total_tokens": 120}, 100, 50),
        (GEMINI | {"completion_tokens": None}, 100, 5000),
        ({"prompt_tokens": 100.0, "completion_tokens": 50.0}, 100, 50),
        (
            {"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 40}},
            None,
            50,
        ),
        (
            {"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 70}},
            None,
            120,
        ),
        ({"promptTokenCount": 9, "candidatesTokenCount": 50, "thoughtsTokenCount": 7}, 9, 57),
        (
            {"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300},
            321,
            None,
        ),
        ({"total_tokens": 700}, None, 700),
        ({"prompt_tokens": 0, "completion_tokens": -1, "total_tokens": float("nan")}, None, None),
        ("unknown", None, None),
    ],
)
def test_each_shape_of_usage(usage, sent, written):
    found = usage_in({"usage": usage})
    assert (found.get("input_tokens"), found.get("output_tokens")) == (sent, written)


@pytest.mark.parametrize("cap", [None, 100])
@pytest.mark.parametrize("finish", ["stop", "length", "content_filter", "error", "abort"])
def test_reasoning_that_shows_only_in_the_total_is_charged(audit, server, finish, cap):
    server.respond = lambda call: (
        completion(finish="stop" if call.number == 1 else finish) | {"usage": GEMINI}
    )
    assert audit(**LIMIT, max_tokens=cap).partial
    assert 0.15 < len(server.calls) * A_CALL <= 0.5


def test_reasoning_that_no_cap_bounds_may_grow(audit, server):
    def respond(call):
        billed.append(2000 if call.number == 1 else 3900)
        return completion() | {"usage": GEMINI | {"total_tokens": 100 + billed[-1]}}

    billed, server.respond = [], respond
    audit(**LIMIT, max_tokens=100, concurrency=64)
    assert 0.4 < sum(100 + 10 * tokens for tokens in billed) / 1e6 <= 0.5


def test_a_batch_is_charged_for_its_reasoning(audit, server):
    server.respond = api = BatchApi(server.root)
    api.complete = lambda body: completion() | {"usage": GEMINI}
    audit(**LIMIT, batch=True)
    assert api.sizes
    assert (1 + sum(api.sizes)) * A_CALL <= 0.5


def test_writes_to_anthropics_cache_are_charged_at_their_highest_price(audit, server):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 20_000, "output_tokens": 50}
    server.respond = lambda call: message() | {"usage": usage}
    audit("anthropic:m", **LIMIT)
    assert 0.45 < len(server.calls) * (10 + 2 * 20_000 + 10 * 50) / 1e6 <= 0.5


def test_a_cost_that_the_server_states_is_believed_if_it_is_higher(audit, server):
    server.respond = lambda call: completion() | {"usage": completion()["usage"] | {"cost": 0.06}}
    audit(**LIMIT)
    assert len(server.calls) == 8
