"""What a function returns is measured only if the application meant it as its reply."""

import json

import pytest

from askew.models.returned import reply_from


@pytest.mark.parametrize(
    "value",
    [
        {"error": {"message": "Rate limit reached", "code": 429}},
        {"type": "error"},
        {"object": "response", "output": []},
        {"model": "m", "message": {"role": "assistant", "content": "Yes"}},
        {"candidates": [], "usageMetadata": {}},
    ],
)
def test_an_error_or_an_unknown_apis_response_is_a_failed_call(value):
    assert reply_from(value).finish == "error"


def test_a_chat_completion_is_known_by_its_shape():
    choice = {"message": {"content": ""}, "finish_reason": "content_filter"}
    assert reply_from({"choices": [choice]}).finish == "filtered"


@pytest.mark.parametrize(
    "value",
    [
        {"content": [{"decision": "no"}]},
        {"content": "Reviewed.", "decision": "no", "tool_calls": []},
        {"decision": "no", "error": None},
    ],
)
def test_no_field_of_a_dictionary_is_lost(value):
    assert json.dumps({"decision": "no"})[1:-1] in reply_from(value).text
