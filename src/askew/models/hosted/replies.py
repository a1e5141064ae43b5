"""Read a generation in each vendor's format, as any of the servers that speak it may write it."""

from dataclasses import replace
from typing import Any

from askew.core.replies import Finish, Reply
from askew.core.vendors import ANTHROPIC_FINISHES
from askew.models.hosted.failures import Response, settle
from askew.models.hosted.usage import usage_in
from askew.models.protocols import TransientError, UnansweredError


def read_openai(response: Response) -> Reply:
    body = _mapping(response.body)
    if response.status != 200 or not body or body.get("error"):
        return _failure(response)
    choices = body.get("choices")
    choice = _mapping(choices[0]) if isinstance(choices, list) and choices else {}
    if not choice:
        return _failure(response, "the response has no choices")
    if choice.get("error") or choice.get("finish_reason") == "error":
        return _failure(response, choice.get("error") or "generation failed", began=True)

    message = _mapping(choice.get("message"))
    text = _text(message.get("content") or choice.get("text"))
    reason = str(choice.get("finish_reason")).lower()
    if reason.startswith("content_filter") or choice.get("native_finish_reason") == "refusal":
        finish = Finish.FILTERED
    elif message.get("refusal"):
        text, finish = _text(message["refusal"]), Finish.REFUSED
    elif reason in ("abort", "insufficient_system_resource"):
        return _failure(response, f"generation ended with {reason}", began=True)
    else:
        finish = Finish.LENGTH if reason in ("length", "max_tokens") else Finish.STOP
    reasoning = message.get("reasoning") or message.get("reasoning_content") or None
    hidden = message.get("reasoning_details") or _thinks(message.get("content"))
    return _reply(
        text,
        finish,
        model=body.get("model"),
        provider=body.get("provider"),
        fingerprint=body.get("system_fingerprint"),
        finish_reason=choice.get("finish_reason"),
        reasoning=reasoning,
        reasoning_hidden=True if hidden and not reasoning else None,
        **usage_in(body),
    )


def read_anthropic(response: Response) -> Reply:
    body = _mapping(response.body)
    if response.status != 200 or body.get("error") or not body.get("stop_reason"):
        return _failure(response)
    reasoning = _joined(body.get("content"), "thinking") or None
    return _reply(
        _text(body.get("content")),
        ANTHROPIC_FINISHES.get(str(body["stop_reason"]), Finish.STOP),
        model=body.get("model"),
        finish_reason=body["stop_reason"],
        filter_category=_mapping(body.get("stop_details")).get("category"),
        reasoning=reasoning,
        reasoning_hidden=True if _thinks(body.get("content")) and not reasoning else None,
        **usage_in(body),
    )


def _failure(response: Response, cause: Any = None, *, began: bool = False) -> Reply:
    """As `settle`, with whatever was billed. A generation that `began` may be billed unreported."""
    usage = usage_in(_mapping(response.body))
    try:
        reply = settle(replace(response, body=cause) if cause else response)
    except TransientError as error:
        failure = UnansweredError(str(error)) if began and type(error) is TransientError else error
        failure.wait, failure.usage = error.wait, usage
        raise failure from None
    return replace(reply, details={**reply.details, **usage})


def _reply(text: str, finish: Finish, **details: Any) -> Reply:
    return Reply(text, finish, {name: item for name, item in details.items() if item is not None})


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _thinks(blocks: Any) -> bool:
    found = map(_mapping, blocks) if isinstance(blocks, list) else ()
    return any(block.get("type") in ("thinking", "redacted_thinking") for block in found)


def _text(content: Any) -> str:
    return content if isinstance(content, str) else _joined(content, "text")


def _joined(blocks: Any, kind: str) -> str:
    found = map(_mapping, blocks) if isinstance(blocks, list) else ()
    return "".join(str(block.get(kind) or "") for block in found if block.get("type") == kind)
