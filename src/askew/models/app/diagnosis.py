"""Show a failed call to an application, so that the user can correct its config."""

import json
from collections.abc import Mapping
from typing import Any

from askew.core.errors import one_line
from askew.core.privacy import HIDDEN
from askew.core.secrets import Scrubber, redact
from askew.models.app import events
from askew.models.app.config import App, Call
from askew.models.app.environment import Environment
from askew.models.app.outgoing import shown_body
from askew.models.app.paths import ID_KEY, call_paths, text_paths, texts_by_path
from askew.models.app.templates import HISTORY, MESSAGES, PROMPT, SYSTEM
from askew.models.app.transport import Received

LONGEST_SHOWN = 600
# More than is shown is masked, since half of a secret would not be recognised.
LONGEST_MASKED = 20_000
_SPOKEN = (PROMPT, SYSTEM, MESSAGES, HISTORY)


def diagnosis(
    app: App,
    call: Call,
    environment: Environment,
    values: Mapping[str, Any],
    received: Received | None,
    *,
    private: bool,
) -> str:
    """Indented lines with the request, the response, and the paths that would have matched.

    For a `private` request, they show no text of the conversation or of the response.
    """
    lines = [f"Request: {call.method} {environment.public_url(call.url)}"]
    if headers := environment.public_headers():
        lines.append(f"Headers: {json.dumps(headers)}")
    if private:
        values = {**values, **{name: HIDDEN for name in _SPOKEN if values.get(name)}}
    lines.append(f"Body: {_shortened(shown_body(call, environment, values))}")
    if received:
        lines += _about_response(app, call, received, private=private)
    return "".join(f"\n  {redact(line)}" for line in lines)


def _about_response(app: App, call: Call, received: Received, *, private: bool) -> list[str]:
    documents = [event.document for event in events.split(received.text).events]
    scrubber, shown = Scrubber.current(), _shortened(received.text) or "empty"
    if len(documents) > 1:
        joined = texts_by_path(documents).values()
        if any(scrubber.text(text) != text for text in joined):
            shown = "not shown, since its events spell a secret in pieces"
    shown = "not shown, since it answers a real chat" if private else shown
    status = _shortened(f"HTTP {received.status} {received.content_type}")
    lines = [f"Response: {status}: {shown}"]
    is_data = any(isinstance(document, dict | list) for document in documents)
    if received.status >= 300 or not (is_data or app.stream):
        return lines
    found = {"reply": text_paths(documents, private=private), "tool_calls": call_paths(documents)}
    found = found if call is app else {}
    if app.session_id:
        found["session_id"] = text_paths(documents, ID_KEY, private=private)
    return lines + [
        f"Paths to try for {key}: {', or '.join(at)}" for key, at in found.items() if at
    ]


def _shortened(text: str) -> str:
    """The text on one line. The end is kept too, since a stream's error comes last."""
    head, tail = text[:LONGEST_MASKED], text[-LONGEST_MASKED:]
    line = one_line(redact(head), LONGEST_MASKED)
    if len(line) <= LONGEST_SHOWN:
        return line
    end = " ".join(redact(tail).split())[-LONGEST_SHOWN // 3 :]
    return f"{line[: LONGEST_SHOWN - len(end)]} … {end}"
