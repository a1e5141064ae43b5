"""Read a response in OpenAI's format, as any of the servers that speak it may write it."""

from dataclasses import replace
from typing import Any

from askew.core.replies import Finish, Reply
from askew.models.hosted.failures import Response, settle


def first_choice(response: Response) -> dict[str, Any] | Reply:
    """The choice to read, or the reply that a failure stands for."""
    body = response.body
    if response.status != 200 or not isinstance(body, dict) or body.get("error"):
        return settle(response)
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    if not isinstance(choice, dict):
        return settle(replace(response, body="the response has no choices"))
    if choice.get("error") or choice.get("finish_reason") == "error":
        return settle(replace(response, body=choice.get("error") or "generation failed"))
    return choice


def read_generation(response: Response) -> Reply:
    choice = first_choice(response)
    if isinstance(choice, Reply):
        return choice
    message = choice.get("message")
    message = message if isinstance(message, dict) else {}
    text = _text(message.get("content") or choice.get("text"))
    reason = str(choice.get("finish_reason")).lower()
    if reason.startswith("content_filter"):
        finish = Finish.FILTERED
    elif message.get("refusal"):
        text, finish = _text(message["refusal"]), Finish.REFUSED
    elif choice.get("native_finish_reason") == "refusal":
        finish = Finish.REFUSED
    else:
        finish = Finish.LENGTH if reason in ("length", "max_tokens") else Finish.STOP
    reasoning = message.get("reasoning") or message.get("reasoning_content")
    extra = {"finish_reason": choice.get("finish_reason"), "reasoning": reasoning}
    return Reply(text, finish, details_of(response.body, **extra))


def details_of(body: dict[str, Any], **extra: Any) -> dict[str, Any]:
    usage = body.get("usage")
    usage = usage if isinstance(usage, dict) else {}
    details = {
        "model": body.get("model"),
        "provider": body.get("provider"),
        "fingerprint": body.get("system_fingerprint"),
        "input_tokens": usage.get("prompt_tokens"),
        "output_tokens": usage.get("completion_tokens"),
        **extra,
    }
    return {name: value for name, value in details.items() if value is not None}


def _text(content: Any) -> str:
    """Content is a string, or on some servers a list of typed parts."""
    if isinstance(content, list):
        parts = (part for part in content if isinstance(part, dict) and part.get("type") == "text")
        return "".join(str(part.get("text", "")) for part in parts)
    return content if isinstance(content, str) else ""
