"""Call a model outside an audit."""

import sqlite3
from collections.abc import Awaitable, Sequence
from contextlib import closing
from typing import TypeVar

from askew.core.errors import AskewError, InputError
from askew.core.options import Options
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Request
from askew.models.protocols import Fleet, Model, PermanentError, Remote, SetupError, TransientError
from askew.run.caller import call_once
from askew.run.interrupts import run_to_end
from askew.run.runner import Runner
from askew.run.schema import SCHEMA
from askew.run.store import Store

_Result = TypeVar("_Result")


def ask(model: Model, requests: Sequence[Request], options: Options) -> list[Reply]:
    """Return a reply to each request, or raise an error. They must be of one kind and one study."""
    if not requests:
        return []
    try:
        # A model that batches can sort and split the whole list better than a runner can.
        if model.info.batch_size > 1:
            replies = run_to_end(call_once(model, requests))
        else:
            replies = _with_retries(model, requests, options)
        for reply in replies:
            if reply.finish == Finish.ERROR:
                raise PermanentError(reply.details["error"])
    except PermanentError as error:
        kind = InputError if isinstance(error, SetupError) else AskewError
        raise kind(f"{model.info.name} failed: {str(error).rstrip('.')}.") from None
    return replies


def probe(model: Remote, *, insist_on_exact: bool, chat: bool) -> None:
    """Find out whether a hosted model's server supports exact readout, then disconnect."""
    _then_disconnect(model, model.probe(insist_on_exact=insist_on_exact, chat=chat))


def probe_thinking(model: Remote) -> None:
    """Find out whether a hosted model thinks and how to switch that, then disconnect."""
    _then_disconnect(model, model.probe_thinking())


def ask_once(model: Model | Fleet, request: Generate) -> Reply:
    """Make one call with no retries. An error gives a failed reply."""
    try:
        if isinstance(model, Fleet):
            [(_, replies)] = model.spread(iter([[request]]))
            return replies[0]
        return _then_disconnect(model, model.generate([request]))[0]
    except (PermanentError, TransientError) as error:
        return Reply.failed(str(error))


def _then_disconnect(model: Model | Remote, work: Awaitable[_Result]) -> _Result:
    async def once() -> _Result:
        try:
            return await work
        finally:
            if isinstance(model, Remote):
                await model.disconnect()

    return run_to_end(once())


def _with_retries(model: Model, requests: Sequence[Request], options: Options) -> list[Reply]:
    study = requests[0].study
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        connection.executescript(SCHEMA)
        store = Store(connection)
        store.begin_study(study, requests)
        Runner(store, model, options, _Unwatched()).run([study], lambda _: (), (None, None))
        return [reply for _, reply in store.exchanges(study)]


class _Unwatched:
    def begin(self, task: str, done: int, total: int, unit: str = "calls") -> None: ...

    def advance(self, calls: int, spent: float | None = None) -> None: ...

    def note(self, message: str) -> None: ...
