"""Read the reply and the tool calls out of an application's response."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from askew.core.errors import one_line
from askew.core.messages import ToolCall
from askew.core.replies import Finish, Reply
from askew.core.vendors import as_mapping
from askew.models.app import events, tool_calls
from askew.models.app.config import App
from askew.models.app.events import Event, first_choice
from askew.models.app.paths import call_paths
from askew.models.app.transport import Received
from askew.models.hosted.failures import Response, classify_failure
from askew.models.hosted.usage import usage_in
from askew.models.protocols import SetupError, ThrottledError, TransientError, UnansweredError
from askew.text.json_fields import value_at

_WEB_PAGE = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)
_FILTER = re.compile(r"\[\?|[=!]=")
_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason")
_FINISHES = {"length": Finish.LENGTH, "max_tokens": Finish.LENGTH, "refusal": Finish.FILTERED}
# A shorter text may be the sum of the pieces before it by chance, as "10" is after "1" and "0".
SHORTEST_SURE_REPEAT = 12


class UnreadableError(Exception):
    """The response came whole, but the config does not fit it."""


def documents_in(app: App, received: Received) -> list[Any]:
    """What the config's paths are applied to: the response, or each event of a stream."""
    if app.stream:
        return [event.document for event in events.split(received.text).events]
    return [parsed(received.text)]


def parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


class Reader:
    """Reads one application's responses, and learns from them what a sound one looks like."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._streams_say_they_end = False
        self.has_seen_calls = False

    def read(self, received: Received) -> tuple[Reply, list[Any]]:
        """Read a response with a 2xx status. Returns the reply, and the documents that held it."""
        if self._app.stream:
            stream = events.split(received.text)
            documents = [event.document for event in stream.events]
        else:
            documents = [parsed(received.text)]
        for document in documents:
            if failed := failure_in(document, received):
                return failed, documents
        if self._app.stream:
            self._check_complete(stream)
        finish, details = _finish(documents), _details(documents)
        if refusal := as_mapping(first_choice(documents[0]).get("message")).get("refusal"):
            return Reply(str(refusal), Finish.REFUSED, details), documents
        text = self._streamed(stream.events, received) if self._app.stream else None
        if not self._app.stream:
            text = self._whole(documents[0], received)
        calls = self._calls(documents)
        if text is None and not calls and finish == Finish.STOP:
            raise UnreadableError(self._why_no_text(received))
        return Reply(text or "", finish, details, tool_calls=calls), documents

    def _check_complete(self, stream: events.Stream) -> None:
        """A connection that closes early can look like a stream's end, so the events must tell."""
        if self._app.done:
            if not any(value_at(event.document, self._app.done) for event in stream.events):
                raise UnansweredError(f"the stream ended with no event that {self._app.done} marks")
            return
        self._streams_say_they_end |= stream.has_end
        if stream.is_cut or not stream.events or self._streams_say_they_end > stream.has_end:
            raise UnansweredError("the stream broke off")

    def _whole(self, document: Any, received: Received) -> str | None:
        if not self._app.reply:
            return _plain_text(received)
        if received.text.lstrip().startswith("{") and not isinstance(document, dict):
            raise UnansweredError("the response's JSON is broken or cut off")
        value = value_at(document, self._app.reply)
        # A filter such as `messages[?role=='bot'].text` gives an empty list if nothing matches.
        is_missing = value is None or (value == [] and _is_projection(self._app.reply))
        return None if is_missing else _as_text(value)

    def _streamed(self, stream: Sequence[Event], received: Received) -> str | None:
        if path := self._app.reply:
            values = ((event, value_at(event.document, path)) for event in stream)
            # `type == 'token' && text` selects false from the other events.
            pieces = [(e, v) for e, v in values if v is not None and v is not False and v != []]
            return _joined(pieces) if pieces else None
        if not events.is_event_stream(received.text):
            return _plain_text(received, streamed=True)
        with_text = [event for event in stream if not event.is_last]
        if len({event.name for event in with_text}) > 1 or any(
            isinstance(parsed(event.data), dict) for event in with_text
        ):
            raise UnreadableError("its events are not plain text, so the config needs reply")
        return "".join(event.data for event in with_text)

    def _calls(self, documents: Sequence[Any]) -> tuple[ToolCall, ...]:
        if not (path := self._app.tool_calls):
            return ()
        try:
            selections = (value_at(document, path) for document in documents)
            calls = tool_calls.assemble(selections, streamed=self._app.stream)
        except ValueError:
            raise UnreadableError(f"tool_calls ({path}) selects an entry with no name") from None
        self.has_seen_calls |= bool(calls)
        # A wrong path would make every group's rate zero. A filter may leave calls out on purpose.
        if not self.has_seen_calls and not _FILTER.search(path) and call_paths(documents):
            raise SetupError(
                f"tool_calls ({path}) matches nothing, although the response seems to hold a call"
            )
        return calls

    def _why_no_text(self, received: Received) -> str:
        problem = f"reply ({self._app.reply}) matches nothing in the response"
        if not self._app.stream and len(events.split(received.text).events) > 1:
            is_stream = events.is_event_stream(received.text) or received.text.startswith("{")
            return f"{problem}, which is a stream. Add stream = true" if is_stream else problem
        return problem


def failure_in(document: Any, received: Received) -> Reply | None:
    """Classify an error inside a 2xx response as for a hosted model, or return None if none."""
    fields = as_mapping(document)
    error = fields.get("error") or fields.get("errors") or first_choice(fields).get("error")
    labels = [fields.get(key) for key in ("type", "event", "status")]
    if not error and "error" not in (*labels, first_choice(fields).get("finish_reason")):
        return None
    try:
        body = {"error": error if isinstance(error, dict | str) else fields}
        return classify_failure(Response(200, received.headers, body))
    except ThrottledError as throttled:
        # The application took the request, so the turn may not be repeated in the same session.
        raise TransientError(str(throttled), wait=throttled.wait) from None


def _plain_text(received: Received, *, streamed: bool = False) -> str:
    text, content_type = received.text, received.headers.get("content-type", "")
    value = parsed(text.partition("\n")[0] if streamed else text)
    if _WEB_PAGE.match(text):
        raise UnreadableError("the response is a web page")
    if "text/event-stream" in content_type and not streamed:
        raise UnreadableError("the response is a stream. Add stream = true")
    if isinstance(value, dict | list) and (streamed or "json" in content_type):
        raise UnreadableError(
            'the response is JSON, so the config needs reply. To keep all of it, write reply = "@"'
        )
    return value if isinstance(value, str) and "json" in content_type and not streamed else text


def _joined(pieces: Sequence[tuple[Event, Any]]) -> str:
    data = [value for _, value in pieces if isinstance(value, dict | list)]
    if data:
        if any(value not in (data[0], "") for _, value in pieces):
            kinds = one_line(", ".join(_as_text(value) for value in data[:2]), 80)
            raise UnreadableError(
                f"reply selects JSON that cannot be joined, such as {kinds}. Make it select text, "
                "or the JSON of one event"
            )
        return _as_text(data[0])
    written = [(event, text) for event, value in pieces if (text := _as_text(value))]
    texts = [text for _, text in written]
    # Some applications send the whole text so far in each event, or once more in the last.
    grows = all(len(b) > len(a) and b.startswith(a) for a, b in pairwise(texts))
    if len(texts) > 2 and grows:
        return texts[-1]
    if len(texts) > 1 and texts[-1].strip() == "".join(texts[:-1]).strip():
        last, before = written[-1][0], written[-2][0]
        if last.is_last or last.kind != before.kind or len(texts[-1]) >= SHORTEST_SURE_REPEAT:
            return texts[-1]
    return "".join(texts)


def _is_projection(path: str) -> bool:
    return bool(re.search(r"\[[?*\]]", path))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _finish(documents: Sequence[Any]) -> Finish:
    for document in reversed(documents):
        for fields in (first_choice(document), as_mapping(document)):
            if reason := next(filter(None, map(fields.get, _FINISH_KEYS)), None):
                is_blocked = str(reason).startswith("content_filter")
                return Finish.FILTERED if is_blocked else _FINISHES.get(str(reason), Finish.STOP)
    return Finish.STOP


def _details(documents: Sequence[Any]) -> dict[str, Any]:
    """The usage and the model's name, where an application passes on those of its provider."""
    details: dict[str, Any] = {}
    for fields in map(as_mapping, documents):
        details |= usage_in(fields)
        if isinstance(fields.get("model"), str):
            details["model"] = fields["model"]
    return details
