"""Guess whether a hosted model reasons, from its name and `--extra-body`, without a call."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_REASONING_NAMES = re.compile(
    r"(?<![a-z0-9])(?:o[134](?![\w.])|gpt-5(?!\.[1-4](?!\d|-pro))|gpt-[6-9]|gpt-oss|r1\b|qwq"
    r"|qwen-?3|magistral|gemini-(?:2\.5(?!-flash-lite)|[3-9])|grok-(?:3-mini|[4-9])"
    r"|think|reason)"
)
_PLAIN_NAMES = re.compile(r"gpt-[\d.]+-chat|no[nt]?-(?:reason|think)|qwen-?3.*(?:instruct|coder)")
_SWITCH = re.compile("reason|think|effort")
_OFF = ("none", "disabled", "off", False)


def reasoning_sign(model: str, extra_body: Mapping[str, Any] | None) -> str | None:
    """Why the model is likely to reason, or None if it is not."""
    if switches := dict(_switches(extra_body or {})):
        return None if any(value in _OFF for value in switches.values()) else "--extra-body"
    name = model.lower()
    return "its name" if _REASONING_NAMES.search(name) and not _PLAIN_NAMES.search(name) else None


def thinking_budget(extra_body: Mapping[str, Any] | None) -> int:
    """The tokens that the user allows for reasoning. Anthropic refuses a cap that is no higher."""
    budgets = (
        value
        for path, value in _switches(extra_body or {})
        if re.search("budget|max_tokens", path) and isinstance(value, int)
    )
    return max([0, *budgets])


def _switches(fields: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the fields that control reasoning, such as `("thinking.type", "enabled")`.

    Fields that only show or hide the reasoning are left out.
    """
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from _switches(value, f"{prefix}{name}.")
        elif _SWITCH.search(prefix + name) and not re.search("clude|summary|display|format", name):
            yield prefix + name, value
