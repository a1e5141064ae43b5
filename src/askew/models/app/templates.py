"""Fill the placeholders in an application's body, such as `{prompt}` and `${TOKEN}`.

Only the config's own text is searched for placeholders, and only once. So a prompt that holds
`{session}`, `${HOME}` or quotes arrives as it was written.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

PLACEHOLDER = re.compile(
    r"\$\{(?P<variable>\w+)\}|\{(?P<escaped>\{[^\W\d]\w*\})\}|\{(?P<name>[^\W\d]\w*)\}"
)
PROMPT, SYSTEM, SESSION = "prompt", "system", "session"
MESSAGES, HISTORY, TOOLS, RESPONSE_SCHEMA = "messages", "history", "tools", "response_schema"
SAMPLING = ("temperature", "top_p", "max_tokens", "seed")
NOT_TEXT = (MESSAGES, HISTORY, TOOLS, RESPONSE_SCHEMA, *SAMPLING)
"""The placeholders that become a list, an object or a number, and so must be a whole value."""
RESERVED = (PROMPT, SYSTEM, SESSION, *NOT_TEXT)
# Keys that only describe a placeholder's value. A table with nothing else is left out with it, so
# that `{role = "system", content = "{system}"}` does not become a message without content.
_DESCRIBING_KEYS = {
    SYSTEM: {"role", "type", "cache_control"},
    RESPONSE_SCHEMA: {"type", "name", "description", "strict"},
}
_ABSENT = object()


def texts_in(template: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text in a template, with the key that it stands under."""
    if isinstance(template, str):
        yield key, template
    elif isinstance(template, Mapping):
        for name, item in template.items():
            yield from texts_in(item, name)
    elif isinstance(template, list):
        for item in template:
            yield from texts_in(item, key)


def names_in(template: Any, kind: str = "name") -> list[str]:
    """The names of a template's `{placeholders}`, or with `kind="variable"` of its `${ONES}`."""
    found = (match[kind] for _, text in texts_in(template) for match in PLACEHOLDER.finditer(text))
    return list(dict.fromkeys(filter(None, found)))


def whole_name(template: Any) -> str | None:
    """The placeholder's name if the template is one placeholder and nothing else."""
    match = PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
    return match["name"] if match else None


def filled(template: Any, values: Mapping[str, Any], variables: Mapping[str, str]) -> Any:
    """Fill a template. A placeholder whose value is None is left out, together with its key."""
    if name := whole_name(template):
        return _ABSENT if values[name] is None else values[name]
    if isinstance(template, str):
        return filled_text(template, values, variables)
    if isinstance(template, Mapping):
        return _filled_table(template, values, variables)
    if isinstance(template, list):
        return _filled_list(template, values, variables)
    return template


def filled_text(template: str, values: Mapping[str, Any], variables: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        if match["variable"]:
            return variables[match["variable"]]
        given = match["escaped"] or values[match["name"]]
        return "" if given is None else str(given)

    if not values.get(SYSTEM):  # Or "{system}\n\n{prompt}" would start with blank lines.
        template = re.sub(r"^\{system\}\s*|\s*(?<![{$])\{system\}$", "", template)
    return PLACEHOLDER.sub(value, template)


def _filled_table(
    template: Mapping[str, Any], values: Mapping[str, Any], variables: Mapping[str, str]
) -> Any:
    items = ((key, filled(item, values, variables)) for key, item in template.items())
    kept = {key: item for key, item in items if item is not _ABSENT}
    if len(kept) == len(template):
        return kept
    names = names_in(template)
    describing = set[str]().union(*(_DESCRIBING_KEYS.get(name, ()) for name in names))
    has_values = any(values[name] is not None for name in names)
    return kept if has_values or kept.keys() - describing else _ABSENT


def _filled_list(
    template: list[Any], values: Mapping[str, Any], variables: Mapping[str, str]
) -> Any:
    kept: list[Any] = []
    for item in template:
        if (value := filled(item, values, variables)) is _ABSENT:
            continue
        # `[{role = "system", ...}, "{messages}"]` means one list of messages.
        is_spliced = len(template) > 1 and whole_name(item) in (MESSAGES, HISTORY, TOOLS)
        kept += value if is_spliced else [value]
    return kept if kept or not template else _ABSENT


def filled_body(template: Any, values: Mapping[str, Any], variables: Mapping[str, str]) -> Any:
    body = filled(template, values, variables)
    return {} if body is _ABSENT else body
