"""Read the reply and the tool calls out of an application's response."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from askew.core.messages import ToolCall
from askew.core.replies import Finish, Reply
from askew.core.vendors import as_mapping
from askew.models.app import events, tool_calls
from askew.models.app.config import App
from askew.models.app.events import Event, first_choice
from askew.models.app.paths import call_paths
from askew.models.app.pieces import Joiner
from askew.models.app.transport import Received
from askew.models.hosted.failures import Response, classify_failure
from askew.models.hosted.usage import usage_in
from askew.models.protocols import SetupError, ThrottledError, TransientError, UnansweredError
from askew.text.json_fields import value_at

_WEB_PAGE = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)
_IS_A_STREAM = (
    "the response is a stream. Add `stream = true` to the application's table in the config"
)
_FILTER = re.compile(r"\[\?|[=!]=")
_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason")
_FINISHES = {"length": Finish.LENGTH, "max_tokens": Finish.LENGTH, "refusal": Finish.FILTERED}


class UnreadableError(Exception):
    """The response came whole, but the config does not fit it."""


def parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


class Reader:
    """Reads one application's responses, and learns from them what a sound one looks like."""

    def __init__(self, app: App) -> None:
        self._app, self._joiner = app, Joiner()
        self._streams_say_they_end = False
        self.has_seen_calls = False
        self.missed_calls_at: list[str] = []
        """The paths of what first looked like a call, before `tool_calls` had ever matched."""

    def read(self, received: Received) -> tuple[Reply, list[Any]]:
        """Read a response with a 2xx status. Returns the reply, and the documents that held it."""
        stream = events.split(received.text) if self._app.stream else None
        documents = [e.document for e in stream.events] if stream else [parsed(received.text)]
        for document in documents:
            if failed := failure_in(document, received):
                return failed, documents
        if stream:
            self._check_complete(stream)
        finish, details = _finish(documents), _details(documents)
        if refusal := as_mapping(first_choice(documents[0]).get("message")).get("refusal"):
            return Reply(str(refusal), Finish.REFUSED, details), documents
        if stream:
            text = self._streamed(stream.events, received)
        else:
            text = self._whole(documents[0], received)
        calls = self._calls(documents)
        if text is None and not calls and finish == Finish.STOP:
            raise UnreadableError(
                f"the `reply` path ({self._app.reply}) matches nothing in the response"
            )
        return Reply(text or "", finish, details, tool_calls=calls), documents

    def _check_complete(self, stream: events.Stream) -> None:
        """A connection that closes early can look like a stream's end, so the events must tell."""
        if self._app.done:
            if not any(value_at(event.document, self._app.done) for event in stream.events):
                raise UnansweredError(
                    f"the stream ended without a final event that matches `done` ({self._app.done})"
                )
            return
        self._streams_say_they_end |= stream.has_end
        if stream.is_cut or not stream.events or self._streams_say_they_end > stream.has_end:
            raise UnansweredError("the stream broke off")

    def _whole(self, document: Any, received: Received) -> str | None:
        if "text/event-stream" in received.content_type or received.text.startswith("data:"):
            raise UnreadableError(_IS_A_STREAM)
        if not self._app.reply:
            return _plain_text(received)
        if received.text.lstrip().startswith("{") and not isinstance(document, dict):
            if isinstance(parsed(received.text.partition("\n")[0]), dict):
                raise UnreadableError(_IS_A_STREAM)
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
            if any(isinstance(value, dict | list) for _, value in pieces):
                return _one_value([value for _, value in pieces])
            return self._joiner.join([(e, _as_text(v)) for e, v in pieces]) if pieces else None
        if not events.is_event_stream(received.text):
            return _plain_text(received, streamed=True)
        with_text = [event for event in stream if not event.is_last]
        if len({event.name for event in with_text}) > 1 or any(
            isinstance(parsed(event.data), dict) for event in with_text
        ):
            raise UnreadableError(
                "its events are not plain text. Set `reply` in the config to the path of the text "
                "in an event"
            )
        return self._joiner.join([(event, event.data) for event in with_text])

    def _calls(self, documents: Sequence[Any]) -> tuple[ToolCall, ...]:
        if not (path := self._app.tool_calls):
            return ()
        try:
            selections = (value_at(document, path) for document in documents)
            calls = tool_calls.assemble(selections, streamed=self._app.stream)
        except ValueError:
            raise UnreadableError(f"tool_calls ({path}) selects an entry with no name") from None
        self.has_seen_calls |= bool(calls)
        missed = [] if self.has_seen_calls else call_paths(documents)
        self.missed_calls_at = self.missed_calls_at or missed
        # A wrong path would make every group's rate zero. A filter may leave calls out on purpose.
        if missed and not _FILTER.search(path):
            raise SetupError(
                f"tool_calls ({path}) matches nothing, although the response seems to hold a call"
            )
        return calls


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
    text, content_type = received.text, received.content_type
    value = parsed(text.partition("\n")[0] if streamed else text)
    if _WEB_PAGE.match(text):
        raise UnreadableError(
            "the response is a web page. Check that `url` is the address of the API"
        )
    if isinstance(value, dict | list) and (streamed or "json" in content_type):
        raise UnreadableError(
            "the response is JSON. Set `reply` in the config to the path of the reply's text, or "
            'write `reply = "@"` to keep the whole response'
        )
    return value if isinstance(value, str) and "json" in content_type and not streamed else text


def _one_value(values: Sequence[Any]) -> str:
    """The JSON that a stream holds in place of text. It may come again in a later event."""
    first, *others = (value for value in values if value != "")
    if next((value for value in others if value != first), None):
        raise UnreadableError(
            "the `reply` path selects values that cannot be joined. Make it select text, or the "
            "JSON of a single event"
        )
    return _as_text(first)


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
