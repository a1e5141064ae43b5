"""Turn a server's HTTP response into a reply, or into the error that it stands for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from askew.core.messages import SEND_BACK
from askew.core.replies import Finish, Reply
from askew.core.vendors import as_mapping, parse_anthropic_message, parse_openai_choice
from askew.models.hosted.failures import Response, classify_failure
from askew.models.hosted.usage import usage_in
from askew.models.protocols import TransientError, UnansweredError
from askew.models.tagged_calls import split_tagged_calls
from askew.text.reasoning import split_reasoning

# In a conversation with tools, DeepSeek and Kimi need `reasoning_content` back, OpenRouter
# `reasoning_details`, and Gemini the thought signatures in `extra_content`.
_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


def read_openai(response: Response) -> Reply:
    body = as_mapping(response.body)
    if response.status != 200 or not body or body.get("error"):
        return _failure(response)
    choices = body.get("choices")
    choice = as_mapping(choices[0]) if isinstance(choices, list) and choices else {}
    if not choice:
        return _failure(response, "the response has no choices")
    reply = parse_openai_choice(choice)
    if reply.finish == Finish.ERROR:
        return _failure(response, choice.get("error") or reply.details["error"], began=True)
    return _with_details(
        reply,
        model=body.get("model"),
        provider=body.get("provider"),
        fingerprint=body.get("system_fingerprint"),
        **usage_in(body),
    )


def read_anthropic(response: Response) -> Reply:
    body = as_mapping(response.body)
    if response.status != 200 or body.get("error") or not body.get("stop_reason"):
        return _failure(response)
    return _with_details(parse_anthropic_message(body), model=body.get("model"), **usage_in(body))


def with_send_back(reply: Reply, response: Response, vendor: str, *, tools: bool) -> Reply:
    """Keep the parts of a conversation's reply that the server needs back with the next turn."""
    if reply.finish == Finish.ERROR or response.status != 200 or response.body.get("error"):
        return reply
    kept: dict[str, Any] = {}
    if vendor == "anthropic":
        if reply.details.keys() & {"reasoning", "reasoning_hidden"}:
            kept = {"content": [as_mapping(block) for block in response.body["content"]]}
    elif tools:  # Without tools no server needs its reasoning back, and some reject it.
        message = as_mapping(response.body["choices"][0].get("message"))
        kept = _fields(message, *_REASONING_FIELDS)
        if reply.tool_calls:
            kept["tool_calls"] = [_fields(call, "extra_content") for call in message["tool_calls"]]
    return _with_details(reply, **{SEND_BACK: kept or None})


def with_tagged_calls(reply: Reply) -> Reply:
    """Read the calls that a server left in the text, as llama-server does with SmolLM3's.

    A call that cannot be parsed stays in the text, where it makes the answer `unparsed`.
    """
    try:
        answer, calls = split_tagged_calls(reply.text)
    except ValueError:
        return reply
    if reply.tool_calls or not calls:
        return reply
    written, reasoning, _ = split_reasoning(reply.text)
    kept = {**reply.details.get(SEND_BACK, {}), "content": written, "tool_calls": []}
    text = f"<think>{reasoning}</think>{answer}" if reasoning else answer
    return _with_details(replace(reply, text=text, tool_calls=calls), **{SEND_BACK: kept})


def _fields(given: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: given[name] for name in names if given.get(name) is not None}


def _failure(response: Response, cause: Any = None, *, began: bool = False) -> Reply:
    """Classify a failed call, and attach the usage that the server reports for it.

    `cause` is classified in place of the response's body. `began` means that the model had started
    to write, so the call may be billed even if no usage is reported.
    """
    usage = usage_in(as_mapping(response.body))
    try:
        reply = classify_failure(replace(response, body=cause) if cause else response)
    except TransientError as error:
        failure = UnansweredError(str(error)) if began and type(error) is TransientError else error
        failure.wait, failure.usage = error.wait, usage
        raise failure from None
    return _with_details(reply, **usage)


def _with_details(reply: Reply, **details: Any) -> Reply:
    given = {name: value for name, value in details.items() if value is not None}
    return replace(reply, details={**reply.details, **given})
