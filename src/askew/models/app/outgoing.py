"""Write the HTTP request for one turn of a conversation with an application."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from askew.core.requests import Generate
from askew.core.secrets import well_formed
from askew.models.app.config import FORM, App, Call
from askew.models.app.environment import Environment, public_template
from askew.models.app.templates import (
    HISTORY,
    MESSAGES,
    PROMPT,
    RESPONSE_SCHEMA,
    SAMPLING,
    SESSION,
    SYSTEM,
    TOOLS,
    filled_body,
    filled_text,
    names_in,
)

_SESSION_MARK = f"{{{SESSION}}}"


@dataclass
class Session:
    """What one conversation knows of its session on the server."""

    id: str | int | None
    """None until a server that issues its own ids has sent one."""
    cookies: dict[str, str] = field(default_factory=dict)
    is_open: bool = False
    """Whether the server has answered a request of this session."""


class Outgoing(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes


def values_of(app: App, request: Generate, session: Session) -> dict[str, Any]:
    """The value of each placeholder. None means that the placeholder is left out."""
    messages = request.messages()
    if request.system and app.has_system_field:  # The system text must arrive only once.
        del messages[0]
    return {
        **app.defaults,
        **request.slots,
        **{name: getattr(request, name) for name in SAMPLING},
        PROMPT: request.prompt,
        SYSTEM: request.system or app.defaults.get(SYSTEM),
        SESSION: session.id,
        MESSAGES: messages,
        HISTORY: messages[: -1 - len(request.tool_turns)],
        TOOLS: list(request.tools) or None,
        RESPONSE_SCHEMA: request.response_schema,
    }


def write(
    app: App, call: Call, environment: Environment, values: Mapping[str, Any], session: Session
) -> Outgoing:
    body = filled_body(call.body, values, environment.variables)
    content_type, encoded = _encoded(body, app.content_type)
    headers = {"content-type": content_type}
    if app.stream and call is app:
        headers["accept"] = "text/event-stream, application/x-ndjson, */*"
    for name, template in app.headers.items():
        if session.id is not None or SESSION not in names_in(template):
            headers[name.lower()] = filled_text(template, values, environment.variables)
    if session.cookies:
        cookies = [headers.get("cookie"), *map("=".join, session.cookies.items())]
        headers["cookie"] = "; ".join(filter(None, cookies))
    url = _with_session(environment.url(call.url), session.id)
    return Outgoing(call.method, url, headers, well_formed(encoded).encode())


def shown_body(call: Call, environment: Environment, values: Mapping[str, Any]) -> str:
    """The body as it was sent, but with each variable's name in place of its value."""
    names = {name: f"${{{name}}}" for name in environment.variables}
    return _json(filled_body(public_template(call.body), values, names))


def _encoded(body: Any, content_type: str) -> tuple[str, str]:
    if content_type.startswith(FORM):
        fields = {key: item if isinstance(item, str) else _json(item) for key, item in body.items()}
        return content_type, urlencode(fields, errors="replace")
    if isinstance(body, str) and "json" not in content_type:
        return "text/plain; charset=utf-8", body
    return "application/json", _json(body)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=dict)


def _with_session(url: str, session_id: str | int | None) -> str:
    if session_id is not None:
        return url.replace(_SESSION_MARK, quote(str(session_id), safe=""))
    address, _, query = url.partition("?")
    query = "&".join(field for field in query.split("&") if _SESSION_MARK not in field)
    return f"{address}?{query}" if query else address
