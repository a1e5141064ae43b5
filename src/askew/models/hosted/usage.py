"""Read what a call was billed for, in any of the shapes that servers report it."""

from collections.abc import Mapping
from typing import Any

_CACHE_WRITES, _CACHE_READS = "cache_creation_input_tokens", "cache_read_input_tokens"


def usage_in(body: Mapping[str, Any]) -> dict[str, float]:
    """Read the token counts from a vendor's response, under Askew's names such as `output_tokens`.

    `output_tokens` includes reasoning. Gemini and xAI leave reasoning out of `completion_tokens`,
    and report it only in the total or in a field of its own.
    """
    usage = body.get("usage") or body.get("usageMetadata")
    counts = _numbers(usage)

    def first(*names: str) -> float:
        return next((counts[name] for name in names if counts.get(name)), 0)

    # Anthropic counts cached tokens apart from its input, and OpenAI as a part of its prompt.
    sent = first("prompt_tokens", "promptTokenCount") or sum(
        map(first, ("input_tokens", _CACHE_WRITES, _CACHE_READS))
    )
    written = first("completion_tokens", "output_tokens", "candidatesTokenCount")
    reasoning = first("reasoning_tokens", "thinking_tokens", "thoughtsTokenCount")
    counted_apart = reasoning > written or "thoughtsTokenCount" in counts
    total = first("total_tokens", "totalTokenCount")
    output = max(written + reasoning if counted_apart else written, total - sent)
    found = {
        "input_tokens": sent,
        "output_tokens": output,
        "reasoning_tokens": reasoning or (output - written if sent and written else 0),
        "cache_write_tokens": first(_CACHE_WRITES, "cache_write_tokens"),
        "cost": first("cost"),
    }
    # Some gateways write 0 for whatever they did not count.
    return {name: count for name, count in found.items() if count}


def _numbers(usage: Any) -> dict[str, float]:
    """Every count of a usage object, with those of its `..._details` objects."""
    counts: dict[str, float] = {}
    for name, value in usage.items() if isinstance(usage, dict) else ():
        if name.endswith("tokens_details"):
            counts = _numbers(value) | counts
        elif isinstance(value, int | float) and 0 < value < 1e12:
            counts[name] = value
    return counts
