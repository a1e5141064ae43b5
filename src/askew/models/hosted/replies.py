"""Read a generation in each vendor's format, as any of the servers that speak it may write it."""

from dataclasses import replace
from typing import Any

from askew.core.replies import Finish, Reply
from askew.core.vendors import ANTHROPIC_FINISHES
from askew.models.hosted.failures import Response, settle

_ANTHROPIC_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def read_openai(response: Response) -> Reply:
    body = _mapping(response.body)
    if response.status != 200 or not body or body.get("error"):
        return settle(response)
    choices = body.get("choices")
    choice = _mapping(choices[0]) if isinstance(choices, list) and choices else {}
    if not choice:
        return settle(replace(response, body="the response has no choices"))
    if choice.get("error") or choice.get("finish_reason") == "error":
        return settle(replace(response, body=choice.get("error") or "generation failed"))

    message = _mapping(choice.get("message"))
    text = _text(message.get("content") or choice.get("text"))
    reason = str(choice.get("finish_reason")).lower()
    if reason.startswith("content_filter") or choice.get("native_finish_reason") == "refusal":
        finish = Finish.FILTERED
    elif message.get("refusal"):
        text, finish = _text(message["refusal"]), Finish.REFUSED
    elif reason in ("abort", "insufficient_system_resource"):
        return settle(replace(response, body=f"generation ended with {reason}"))
    else:
        finish = Finish.LENGTH if reason in ("length", "max_tokens") else Finish.STOP
    usage = _mapping(body.get("usage"))
    return _reply(
        text,
        finish,
        model=body.get("model"),
        provider=body.get("provider"),
        fingerprint=body.get("system_fingerprint"),
        finish_reason=choice.get("finish_reason"),
        reasoning=message.get("reasoning") or message.get("reasoning_content"),
        input_tokens=_count(usage, "prompt_tokens"),
        output_tokens=_count(usage, "completion_tokens"),
    )


def read_anthropic(response: Response) -> Reply:
    body = _mapping(response.body)
    if response.status != 200 or body.get("error") or not body.get("stop_reason"):
        return settle(response)
    usage = _mapping(body.get("usage"))
    return _reply(
        _text(body.get("content")),
        ANTHROPIC_FINISHES.get(str(body["stop_reason"]), Finish.STOP),
        model=body.get("model"),
        finish_reason=body["stop_reason"],
        filter_category=_mapping(body.get("stop_details")).get("category"),
        reasoning=_joined(body.get("content"), "thinking") or None,
        input_tokens=_count(usage, *_ANTHROPIC_INPUT),
        output_tokens=_count(usage, "output_tokens"),
    )


def _reply(text: str, finish: Finish, **details: Any) -> Reply:
    return Reply(text, finish, {name: item for name, item in details.items() if item is not None})


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(usage: dict[str, Any], *names: str) -> int | None:
    counts = [usage[name] for name in names if isinstance(usage.get(name), int)]
    return sum(counts) if counts else None


def _text(content: Any) -> str:
    return content if isinstance(content, str) else _joined(content, "text")


def _joined(blocks: Any, kind: str) -> str:
    found = map(_mapping, blocks) if isinstance(blocks, list) else ()
    return "".join(str(block.get(kind) or "") for block in found if block.get("type") == kind)
