"""Find the arguments of a wrapped function that the model will read."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from askew.core.errors import InputError

_PROMPTS = ("messages", "prompt")
_SYSTEM_TEXTS = ("system", "system_prompt", "instructions")
_HISTORY = "history"


class Arguments:
    """One call's arguments. Those that hold texts are joined into one conversation."""

    def __init__(
        self, function: Callable[..., Any], positional: Sequence[Any], keywords: Mapping[str, Any]
    ) -> None:
        names = _positional_names(function)
        self._positional = [names.get(place, str(place)) for place in range(len(positional))]
        self._keywords = list(keywords)
        self._values = {**dict(zip(self._positional, positional, strict=True)), **keywords}
        # A function whose only argument is called `instructions` has that as its prompt.
        others = (*_SYSTEM_TEXTS, _HISTORY)
        own = [name for name in self._positional if name not in ("self", "cls")]
        prompts = [name for name in _PROMPTS if self._values.get(name) is not None]
        if not (prompts := prompts or sorted(own, key=others.__contains__)[:1]):
            raise InputError(
                "Give a blinded function its prompt first, or as messages= or prompt=."
            )
        given = (name for name in others if self._values.get(name) and name not in prompts)
        self._parts = {name: self._messages_of(name) for name in (*given, *prompts)}
        self.messages = [message for part in self._parts.values() for message in part]

    def with_messages(self, messages: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
        """The positional and keyword arguments, with these in the place of `self.messages`."""
        values, remaining = dict(self._values), iter(messages)
        for name, part in self._parts.items():
            changed = [next(remaining) for _ in part]
            values[name] = changed[0]["content"] if self._is_content(name) else changed
        return [values[n] for n in self._positional], {n: values[n] for n in self._keywords}

    def _is_content(self, name: str) -> bool:
        """Whether the argument is one message's content, and not a list of messages."""
        return name in _SYSTEM_TEXTS or not isinstance(self._values[name], list | tuple)

    def _messages_of(self, name: str) -> list[Any]:
        role, value = "system" if name in _SYSTEM_TEXTS else "user", self._values[name]
        return [{"role": role, "content": value}] if self._is_content(name) else list(value)


def _positional_names(function: Callable[..., Any]) -> dict[int, str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return {}
    return {n: p.name for n, p in enumerate(parameters) if p.kind <= p.POSITIONAL_OR_KEYWORD}
