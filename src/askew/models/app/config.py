"""The `[apps.NAME]` tables of a config, and what each application can take."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue

from askew.core.data import Section
from askew.core.errors import InputError
from askew.core.requests import Feature
from askew.core.settings import Strict, Text
from askew.models.app.templates import (
    HISTORY,
    MESSAGES,
    NOT_TEXT,
    PLACEHOLDER,
    PROMPT,
    RESERVED,
    RESPONSE_SCHEMA,
    SESSION,
    SYSTEM,
    TOOLS,
    names_in,
    texts_in,
    whole_name,
)
from askew.text.json_fields import compiled_path

FORM = "application/x-www-form-urlencoded"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_LOOKS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{"\[])')
_PATHS = ("reply", "tool_calls", "session_id", "done")


def _parse_json_text(body: Any) -> Any:
    """A body written as JSON text is parsed before it is filled, so nothing is pasted into JSON."""
    return json.loads(body) if isinstance(body, str) and _LOOKS_LIKE_JSON.match(body) else body


def _upper(method: Any) -> Any:
    return method.upper() if isinstance(method, str) else method


_Body = Annotated[JsonValue, BeforeValidator(_parse_json_text)]
_Method = Annotated[Literal["POST", "PUT", "PATCH"], BeforeValidator(_upper)]


class Call(Strict):
    """The template of one HTTP request."""

    url: Text
    """The address to which the request is sent."""
    method: _Method = "POST"
    """The HTTP method."""
    body: _Body = Field(default_factory=dict)
    """What is sent. The body of a turn must have `{prompt}` or `"{messages}"` in it."""


class App(Call):
    """One `[apps.NAME]` table. docs/reference/endpoints.md explains each key."""

    headers: dict[str, str] = Field(default_factory=dict)
    """The HTTP headers. `${NAME}` is read from the environment, and its value is never stored."""
    reply: Text | None = None
    """Where the reply is in the response, as a JMESPath. Without it, the response is plain text."""
    tool_calls: Text | None = None
    """Where the tool calls are in the response, as a JMESPath."""
    stream: bool = False
    """Whether the response is a stream of events."""
    done: Text | None = None
    """A JMESPath that is true for the last event of a complete stream."""
    session_id: Text | None = None
    """For a server that issues its own session ids, where the id is in the response."""
    cookies: bool = False
    """Whether each conversation keeps the cookies that the server sets."""
    start: Call | None = None
    """A request that opens a session: a table with `url`, and optionally `method` and `body`."""
    defaults: dict[str, str | int | float] = Field(default_factory=dict)
    """A value for each slot of the body, which is used if a question does not fill that slot."""

    @property
    def placeholders(self) -> list[str]:
        """The placeholders in the body of each turn."""
        return names_in(self.body)

    @property
    def calls(self) -> list[Call]:
        return [self, self.start] if self.start else [self]

    @property
    def content_type(self) -> str:
        return next((v for k, v in self.headers.items() if k.lower() == "content-type"), "")

    @property
    def slots(self) -> tuple[str, ...]:
        names = names_in([call.body for call in self.calls])
        return tuple(name for name in names if name not in RESERVED)

    @property
    def sends_session(self) -> bool:
        return SESSION in names_in([self.url, self.headers, self.body])

    @property
    def takes_system(self) -> bool:
        return self.has_system_field or not {MESSAGES, HISTORY}.isdisjoint(self.placeholders)

    @property
    def has_system_field(self) -> bool:
        return SYSTEM in names_in([call.body for call in self.calls])

    def unsupported(self) -> dict[Feature, str]:
        """The features of a request that would be lost on the way to this application."""
        has, reasons = self.placeholders, {}
        if MESSAGES not in has:
            reasons[Feature.TOOL_MESSAGES] = 'its body has no "{messages}"'
            if HISTORY not in has:
                session = "" if self.sends_session or self.cookies else " and no {session}"
                reasons[Feature.HISTORY] = f'its body has no "{{messages}}"{session}'
        if not self.tool_calls:
            reason = "its table in the config has no tool_calls path, so no call would be seen"
            reasons |= dict.fromkeys((Feature.TOOLS, Feature.OWN_TOOLS), reason)
        if TOOLS not in has:
            reasons[Feature.TOOLS] = (
                'its body has no "{tools}". If it has tools of its own, leave tools out of the '
                "question"
            )
        if RESPONSE_SCHEMA not in has:
            reasons[Feature.RESPONSE_SCHEMA] = 'its body has no "{response_schema}"'
        return reasons


def read_apps(section: Section) -> dict[str, App]:
    """Read and check each table under `[apps]`. No environment variable is needed yet."""
    if any(not isinstance(table, dict) for table in section.values.values()):
        raise section.error("Give each application a table with its name, such as [apps.support]")
    return {name: _read_app(section.subsection(name)) for name in section.values}


def _read_app(section: Section) -> App:
    app = section.parse(App)
    try:
        for key in _PATHS:
            if path := getattr(app, key):
                compiled_path(path, key)
    except InputError as error:
        raise section.error(str(error)) from None
    for check in (_address_problems, _body_problems, _session_problems):
        for problem in check(app):
            raise section.error(problem)
    return app


def _address_problems(app: App) -> Iterator[str]:
    for place, template in {"url": [c.url for c in app.calls], "headers": app.headers}.items():
        for name in (name for name in names_in(template) if name != SESSION):
            yield (
                f"{{{name}}} cannot go in the {place}. Prompts and slot values go in the body, and "
                f"an environment variable is written ${{{name.upper()}}}"
            )
    for call in app.calls:
        if not re.match(r"https?://|\$\{", call.url):
            yield "url must look like http://localhost:8000/chat"
        if re.match(r"(https?://)?[^/?]*\{session\}", call.url):
            yield "{session} can go in the path or the query of the url, but not in its host"
    for name in (name for name in app.headers if not _HEADER_NAME.fullmatch(name)):
        yield f"{name.split(':')[0]!r} is not the name of a header"


def _body_problems(app: App) -> Iterator[str]:
    if {PROMPT, MESSAGES}.isdisjoint(app.placeholders):
        doubled = any("{{" in text for _, text in texts_in(app.body))
        hint = ". Write a placeholder with single braces" if doubled else ""
        yield f'body needs "{{prompt}}" or "{{messages}}", or no question would be sent{hint}'
    for call in app.calls:
        for _, text in texts_in(call.body):
            for name in (n for n in names_in(text) if n in NOT_TEXT and not whole_name(text)):
                yield f'"{{{name}}}" is not text, so it must be a whole value of the body'
        for key in filter(PLACEHOLDER.search, _keys_in(call.body)):
            yield f"The key {key!r} of the body cannot hold a placeholder. Only a value can"
        if app.content_type.startswith(FORM) and not isinstance(call.body, dict):
            yield "The body of a form must be a table"
    for name in app.defaults.keys() - {*app.slots, *[SYSTEM] * app.has_system_field}:
        yield f"defaults has {name}, which is not a slot of the body"
    if app.done and not app.stream:
        yield "done marks the last event of a stream, so it needs stream = true"


def _session_problems(app: App) -> Iterator[str]:
    if app.session_id and not app.sends_session:
        yield "session_id reads an id that is never sent back. Put {session} in the body"
    if not app.start:
        if app.session_id and SESSION in names_in(app.url.partition("?")[0]):
            yield (
                "The first turn has no id for the path of the url. Add start, the request that "
                "opens a session"
            )
        return
    if not (app.sends_session or app.cookies):
        yield "start opens a session that no turn uses. Add {session}, or cookies = true"
    for name in {PROMPT, MESSAGES, HISTORY} & {*names_in(app.start.body)}:
        yield f"start only opens a session, so its body cannot hold {{{name}}}"
    if app.session_id and SESSION in names_in(app.start.url):
        yield "The url of start cannot hold {session}, since its response gives the id"


def _keys_in(template: Any) -> Iterator[str]:
    if isinstance(template, Mapping):
        yield from template
        template = list(template.values())
    for item in template if isinstance(template, list) else ():
        yield from _keys_in(item)
