"""Show a failed call to an application, so that the user can correct its config."""

import json
from collections.abc import Mapping
from typing import Any

from askew.core.errors import one_line
from askew.core.secrets import redact
from askew.models.app import events
from askew.models.app.config import App, Call
from askew.models.app.environment import Environment
from askew.models.app.outgoing import shown_body
from askew.models.app.paths import call_paths, text_paths
from askew.models.app.reading import parsed
from askew.models.app.transport import Received

LONGEST_SHOWN = 600
# More than is shown is masked, since half of a secret would not be recognised.
LONGEST_MASKED = 20_000


def diagnosis(
    app: App,
    call: Call,
    environment: Environment,
    values: Mapping[str, Any],
    received: Received | None,
) -> str:
    """Indented lines with the request, the response, and the paths that would have matched."""
    lines = [f"Request: {call.method} {environment.public_url(call.url)}"]
    if headers := environment.public_headers():
        lines.append(f"Headers: {json.dumps(headers)}")
    lines.append(f"Body: {_shortened(shown_body(call, environment, values))}")
    if received:
        content_type = received.headers.get("content-type", "no content type").partition(";")[0]
        status = _shortened(f"HTTP {received.status}, {content_type}")
        lines.append(f"Response: {status}: {_shortened(received.text) or 'empty'}")
    if received and received.status < 300:
        lines += _suggestions(app, call, received)
    return "".join(f"\n  {line}" for line in lines)


def _suggestions(app: App, call: Call, received: Received) -> list[str]:
    whole = parsed(received.text)
    streamed = [event.document for event in events.split(received.text).events]
    documents = streamed if isinstance(whole, str) else [whole]
    if not app.stream and not any(isinstance(document, dict | list) for document in documents):
        return []
    found = {"reply" if call is app else "session_id": text_paths(documents)}
    found["tool_calls"] = call_paths(documents)
    return [f"Paths for {key}: {', or '.join(paths)}" for key, paths in found.items() if paths]


def _shortened(text: str) -> str:
    """The text on one line. The end is kept too, since a stream's error comes last."""
    head, tail = text[:LONGEST_MASKED], text[-LONGEST_MASKED:]
    line = one_line(redact(head), LONGEST_MASKED)
    if len(line) <= LONGEST_SHOWN:
        return line
    end = " ".join(redact(tail).split())[-LONGEST_SHOWN // 3 :]
    return f"{line[: LONGEST_SHOWN - len(end)]} … {end}"
