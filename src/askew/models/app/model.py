"""An adapter for an application behind HTTP. It makes one call for each turn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin
from uuid import uuid4

from askew.core.errors import one_line
from askew.core.options import Options
from askew.core.privacy import is_private
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate
from askew.core.secrets import redact
from askew.models.app.config import App, Call
from askew.models.app.description import describe
from askew.models.app.diagnosis import diagnosis
from askew.models.app.environment import Environment
from askew.models.app.outgoing import Session, values_of, write
from askew.models.app.reading import Reader, UnreadableError, failure_in, parsed
from askew.models.app.transport import Received, TooLargeError, Transport
from askew.models.hosted.failures import Response, classify_failure
from askew.models.protocols import (
    PermanentError,
    SetupError,
    ThrottledError,
    TransientError,
    UnreachableError,
    raised_cap,
)
from askew.text.json_fields import value_at

_SESSION_IS_GONE = (404, 410)


class AppModel:
    """A `Remote`, so it gets the trial call, the retries and the recheck of a hosted model."""

    batches = None
    """An application has no batch API, and its spec refuses `--batch`."""

    def __init__(self, name: str, app: App, options: Options) -> None:
        self._app, self._environment = app, Environment(name, app)
        self.info = replace(describe(name, app, options), identity=self._environment.identity())
        self.on_trial = True
        self._adjustments: dict[str, str] = {}
        url, public_url = self._environment.url(app.url), self.info.identity["endpoint"]
        self._transport = Transport(url, public_url, options.timeout)
        self._reader = Reader(app)
        self._sessions: dict[str, Session] = {}
        self._answers = 0

    @property
    def adjustments(self) -> dict[str, str]:
        """Only the token cap can be adjusted. Where the body has none, a raised cap is not kept."""
        return self._adjustments if "max_tokens" in self._app.placeholders else {}

    async def probe(self, *, insist_on_exact: bool, chat: bool) -> None:
        """An application gives only text, so there is nothing to find out."""

    async def probe_thinking(self) -> None:
        """An application shows no chat template."""

    async def widen_sampling(self) -> None:
        """An application is audited with its own sampling settings."""

    async def disconnect(self) -> None:
        self._sessions.clear()
        await self._transport.disconnect()

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        self.info.require_support(requests)
        return [await self._generate(request) for request in requests]

    def closing_note(self) -> str | None:
        """A warning for the end of a run in which the `tool_calls` path never matched."""
        if not (self._app.tool_calls and self._answers) or self._reader.has_seen_calls:
            return None
        note = f"The tool_calls path of {self.info.name} matched nothing in {self._answers:,}"
        if missed := self._reader.missed_calls_at:
            return f"{note} responses, although there seem to be calls at {redact(missed[0])}."
        return f"{note} responses. If the application did call a tool, correct the path."

    async def _generate(self, request: Generate) -> Reply:
        if (cap := raised_cap(self.adjustments)) > request.max_tokens:
            request = replace(request, max_tokens=cap)
        session = Session(None if self._app.session_id else request.session or str(uuid4()))
        if request.session:
            session = self._sessions.setdefault(request.session, session)
        start = None if session.is_open else self._app.start
        if start and (failed := await self._call(start, request, session)).finish != Finish.STOP:
            return failed
        return await self._call(self._app, request, session)

    async def _call(self, call: Call, request: Generate, session: Session) -> Reply:
        """Make one HTTP request. A failure that may be the config's comes with a diagnosis."""
        app, environment, received = self._app, self._environment, None
        values = values_of(app, request, session)

        def explained(problem: object, *, always: bool = False) -> str:
            if self._answers and not always:
                return str(problem)
            shown = diagnosis(app, call, environment, values, received, private=is_private(request))
            return f"{problem}.{shown}"

        try:
            received = await self._transport.send(write(app, call, environment, values, session))
            reply = self._read(call, received, session, goes_on=bool(request.session))
        except (UnreadableError, TooLargeError) as error:
            return Reply.failed(explained(error, always=True))
        except (ThrottledError, UnreachableError):
            raise
        except (TransientError, PermanentError) as error:
            error.args = (explained(error, always=isinstance(error, SetupError)),)
            raise
        if reply.finish == Finish.ERROR:
            return Reply.failed(explained(reply.details["error"]))
        self._answers += call is app
        return reply

    def _read(self, call: Call, received: Received, session: Session, *, goes_on: bool) -> Reply:
        if 300 <= received.status < 400:
            raise SetupError(self._redirect(call, received))
        if received.status in _SESSION_IS_GONE and session.is_open and self._answers:
            raise TransientError(f"HTTP {received.status}: the server has lost the session")
        if received.status >= 400:
            body = parsed(received.text)
            return classify_failure(Response(received.status, received.headers, body))
        if call is self._app:
            reply, documents = self._reader.read(received)
        else:
            documents = [parsed(received.text)]
            reply = failure_in(documents[0], received) or Reply()
        if reply.finish in (Finish.STOP, Finish.LENGTH) and (goes_on or call is not self._app):
            self._keep(session, received, documents)
        return reply

    def _keep(self, session: Session, received: Received, documents: Sequence[Any]) -> None:
        """Keep what ties the next turn to this one. Without it, the turn would start afresh."""
        if self._app.cookies:
            session.cookies |= received.cookies
            if not session.cookies:
                raise UnreadableError("the config has cookies = true, but the response sets none")
        if path := self._app.session_id:
            found = (value_at(document, path) for document in documents)
            session.id = next(filter(_is_id, found), session.id)
            if session.id is None:
                raise UnreadableError(f"session_id ({path}) selects no id in the response")
        session.is_open = True

    def _redirect(self, call: Call, received: Received) -> str:
        location = received.headers.get("location", "").partition("?")[0]
        target = one_line(redact(urljoin(self._environment.public_url(call.url), location)))
        return (
            f"HTTP {received.status}: it redirects to {target}. Askew does not follow redirects, "
            "because that could send a secret elsewhere. If this is the application's address, set "
            "`url` to it"
        )


def _is_id(value: Any) -> bool:
    """Whether a value can go back in a header, or in a URL as one segment of the path."""
    if isinstance(value, str):
        return value.isprintable() and bool(value.strip(". "))
    return isinstance(value, int) and not isinstance(value, bool)
