"""Read one line of an OpenAI or Anthropic batch file, which is a request or its result."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from askew.core.replies import Finish, Reply
from askew.core.vendors import BLOCKED, OUT_OF_TOKENS, parse_anthropic_message, parse_openai_choice
from askew.data.importers.documents import Document
from askew.data.importers.messages import as_prompt, spoken, turns
from askew.data.importers.rows import FAILED, Said, labels_in

_ANTHROPIC_FAILURES = ("errored", "canceled", "expired")


class Asked(NamedTuple):
    """A request of a batch, with the file and line that it came from."""

    source: str
    line: int
    model: str
    prompt: str
    labels: Mapping[str, Any]


class Result(NamedTuple):
    """The replies to one request of a batch, with the file and line that they came from."""

    source: str
    line: int
    model: str
    replies: list[Said]


def is_request(line: Document) -> bool:
    return "custom_id" in line.fields and any(
        isinstance(body, dict) and body.keys() & {"messages", "input", "prompt"}
        for body in (line.get("body"), line.get("params"))
    )


def is_result(line: Document) -> bool:
    if "custom_id" not in line.fields:
        return False
    response, result = line.get("response"), line.get("result")
    if isinstance(result, dict):
        return "type" in result
    if isinstance(response, dict):
        return bool(response.keys() & {"status_code", "body"})
    bare = line.fields.keys() <= {"id", "custom_id", "response", "error"}
    return response is None and "error" in line.fields and bare


def read_request(line: Document) -> Asked:
    if not is_request(line):
        raise line.error("this is not a batch request, although the file starts with one")
    body = line.child("body" if line.get("body") else "params")
    conversation = [("system", spoken(body, "system") or spoken(body, "instructions"))]
    for key in ("messages", "input", "prompt"):
        if isinstance(body.get(key), str):
            conversation.append(("user", body.text(key)))
        elif key != "prompt":
            conversation += turns(body.children(key))
        elif isinstance(body.get(key), list):
            raise line.error(
                "this request has a list of prompts. Send each prompt in a separate request"
            )
    labels = labels_in(body.child("metadata")) | labels_in(line.child("metadata"))
    return Asked(line.source, line.line, body.text("model"), as_prompt(conversation), labels)


def read_result(line: Document) -> Result:
    if not is_result(line):
        raise line.error("this is not a batch result, although the file starts with one")
    model, replies = _anthropic(line.child("result")) if line.get("result") else _openai(line)
    return Result(line.source, line.line, model, replies)


def _anthropic(result: Document) -> tuple[str, list[Said]]:
    if result.get("type") in _ANTHROPIC_FAILURES:
        return "", [failure(result.get("error"))]
    message = result.child("message")
    if result.get("type") != "succeeded" or "content" not in message.fields:
        raise result.error(
            "this result has no message, and its type is not `errored`, `canceled` or `expired`"
        )
    _require_text(message, "stop_reason", "content")
    return message.text("model"), [_said(parse_anthropic_message(message.fields))]


def _openai(line: Document) -> tuple[str, list[Said]]:
    response = line.child("response")
    if line.get("error") or response.get("status_code") not in (200, None):
        return "", [failure(line.get("error") or response.get("body"))]
    body = response.child("body")
    if not body.fields or body.get("error"):
        replies = [failure(body.get("error"))]
    elif "choices" in body.fields:
        replies = [_choice(choice) for choice in body.children("choices")] or [FAILED]
    elif "output" in body.fields:
        replies = [_responses_output(body)]
    else:
        raise line.error("this result has no generated text: its body has no `choices` or `output`")
    return body.text("model"), replies


def failure(error: Any) -> Said:
    """Classify an error. A filter's block comes as an error too, but counts as a refusal."""
    if OUT_OF_TOKENS.search(str(error)):
        return Said(finish=Finish.LENGTH)
    return Said(finish=Finish.FILTERED) if BLOCKED.search(str(error)) else FAILED


def _choice(choice: Document) -> Said:
    message, reply = choice.child("message"), parse_openai_choice(choice.fields)
    _require_text(choice, "finish_reason")
    if reply.finish == Finish.ERROR:
        return FAILED
    _require_text(message, "content")
    if reply.finish == Finish.REFUSED:
        _require_text(message, "refusal")
    _require_text(choice, "text")
    if reply.finish != Finish.FILTERED and not message.fields and "text" not in choice.fields:
        raise choice.error("one of this result's choices has no `message` and no `text`")
    return _said(reply)


def _require_text(document: Document, *keys: str) -> None:
    """Report a field of the wrong type with its line. The parser would read it as empty."""
    for key in keys:
        if key in ("content", "refusal"):  # These may also be lists of blocks.
            spoken(document, key)
        else:
            document.text(key)


def _said(reply: Reply) -> Said:
    return Said(reply.text, reply.finish)


def _responses_output(body: Document) -> Said:
    """Read a response of OpenAI's Responses API."""
    if body.get("status") not in ("completed", "incomplete", None):
        return FAILED
    messages = [
        item
        for item in body.children("output")
        if item.get("type") == "message" and item.get("phase") != "commentary"
    ]
    text = "\n\n".join(map(spoken, messages))
    reason = body.child("incomplete_details").text("reason")
    if reason == "content_filter":
        return Said(text, Finish.FILTERED)
    for message in messages:
        for block in message.children("content"):
            if block.get("type") == "refusal":
                return Said(block.text("refusal"), Finish.REFUSED)
    return Said(text, Finish.LENGTH if body.get("status") == "incomplete" else Finish.STOP)
