"""An adapter for a user's Python function, which takes a conversation and returns the reply."""

import asyncio
import importlib
import inspect
import re
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from functools import partial, reduce
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

from askew.core.errors import InputError, describe_exception
from askew.core.replies import Reply
from askew.core.requests import Feature, Generate
from askew.models.deadlines import DaemonThreads, OverdueError, alarm, can_interrupt, with_alarms
from askew.models.protocols import ModelInfo
from askew.models.returned import reply_from

ModelFunction: TypeAlias = Callable[..., object]
"""A plain or async function from a prompt, or from `messages`, to the reply."""
ASYNC_CONCURRENCY = 8
_KEYWORDS = {Feature.TOOLS: "tools", Feature.RESPONSE_SCHEMA: "response_schema"}
SESSION = "session"


class CallableModel:
    """Calls a user's function for each request, with a time limit.

    A plain function runs in the caller's thread, where an alarm signal enforces `timeout`. It runs
    in another thread if `concurrency` is above one, or if signals cannot reach the caller's.
    """

    def __init__(
        self, function: ModelFunction, name: str, concurrency: int | None, timeout: float
    ) -> None:
        self.function, self.timeout = function, timeout
        self._async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        self._threads = DaemonThreads()
        parameters = _parameters(function)
        self._takes_messages = bool(parameters) and parameters[0].name == "messages"
        takes_session = any(map(_is_session_id, parameters[1:]))
        self._keywords = {
            parameter.name: parameter
            for parameter in parameters[1:]
            if parameter.name in _KEYWORDS.values()
        }
        self.info = ModelInfo(
            name=name,
            identity={"code": _code_digest(_underlying_function(function))},
            concurrency=concurrency or (ASYNC_CONCURRENCY if self._async else 1),
            unsupported=self._unsupported(),
            keeps_sessions=takes_session,
        )

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        self.info.require_support(requests)
        return [await self._call(self._bound_to(request)) for request in requests]

    def _unsupported(self) -> dict[Feature, str]:
        reasons = {
            feature: f"the function has no parameter called {keyword}"
            for feature, keyword in _KEYWORDS.items()
            if keyword not in self._keywords
        }
        if not self._takes_messages:
            reason = "the function's first parameter is not called messages"
            reasons |= dict.fromkeys((Feature.HISTORY, Feature.TOOL_MESSAGES), reason)
        return reasons

    def _bound_to(self, request: Generate) -> Callable[[], object]:
        """The function with a request's arguments. It gets copies, which it is free to change."""
        keywords: dict[str, Any] = {}
        for name, parameter in self._keywords.items():
            value = list(request.tools) if name == "tools" else request.response_schema
            if value not in (None, []) or parameter.default is parameter.empty:
                keywords[name] = deepcopy(value)
        if self.info.keeps_sessions:
            keywords[SESSION] = request.session or str(uuid4())
        conversation = request.messages() if self._takes_messages else request.plain_text()
        return partial(self.function, conversation, **keywords)

    async def _call(self, call: Callable[[], object]) -> Reply:
        if self._async or (self.info.concurrency == 1 and can_interrupt()):
            result = self._call_here(call)
        else:
            in_thread = self._threads.submit(self._call_here, call)
            result = await self._with_timeout(asyncio.wrap_future(in_thread))
        if inspect.isawaitable(result):
            result = await self._with_timeout(asyncio.ensure_future(self._awaited(result)))
        if isinstance(result, KeyboardInterrupt):
            raise result
        if isinstance(result, OverdueError):
            return Reply.failed(f"the function gave no reply within {self.timeout:g} s (--timeout)")
        if isinstance(result, BaseException):
            return Reply.failed(describe_exception(result))
        return reply_from(result)

    def _call_here(self, call: Callable[[], object]) -> object:
        """Make the call. An exception is returned, since raising some would stop the event loop."""
        try:
            with alarm(self.timeout) if can_interrupt() else nullcontext():
                return call()
        except BaseException as error:  # The user's code may raise anything, or call sys.exit.
            return error

    async def _awaited(self, work: Awaitable[object]) -> object:
        try:
            return await (with_alarms(work, self.timeout) if can_interrupt() else work)
        except BaseException as error:
            return error

    async def _with_timeout(self, call: asyncio.Future[object]) -> object:
        """Unlike `asyncio.wait_for`, this does not wait for a call that ignores its cancelling."""
        try:
            await asyncio.wait([call], timeout=self.timeout)
        finally:
            overdue = call.cancel()
        if overdue:
            return OverdueError()
        return asyncio.CancelledError() if call.cancelled() else call.result()


def import_function(target: str) -> ModelFunction:
    """Find `MODULE:FUNCTION`, looking in the working folder too."""
    module_name, _, attribute = target.partition(":")
    if not module_name or not attribute:
        raise InputError(f"Write a Python model as py:MODULE:FUNCTION, not py:{target}.")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
        function = reduce(getattr, attribute.split("."), module)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Importing runs the user's code, which may call sys.exit.
        is_missing = isinstance(error, ModuleNotFoundError) and error.name == module_name
        hint = ". Run askew in the folder that holds that module, or set PYTHONPATH." * is_missing
        raise InputError(f"Cannot load py:{target}. {describe_exception(error)}{hint}") from None
    if not callable(function):
        raise InputError(f"py:{target} is not a function.")
    return function


def qualified_name(function: ModelFunction) -> str:
    """A function's name as `MODULE:FUNCTION`. A callable object is named after its class."""
    named = _underlying_function(function)
    return f"{getattr(named, '__module__', 'builtins')}:{named.__qualname__}"


def _parameters(function: ModelFunction) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # Some built-in functions have no signature.
        return []


def _is_session_id(parameter: inspect.Parameter) -> bool:
    """A `session` with a default of its own, or of another type, may be a database's or HTTP's."""
    by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    default, annotation = parameter.default, parameter.annotation
    is_text = annotation is parameter.empty or bool(re.search(r"\bstr\b", str(annotation)))
    is_free = default is parameter.empty or (is_text and isinstance(default, str | None))
    return parameter.name == SESSION and by_name and is_free


def _underlying_function(function: Callable[..., object]) -> Callable[..., object]:
    while isinstance(function, partial):
        function = function.func
    return function if hasattr(function, "__qualname__") else type(function)


def _code_digest(function: Callable[..., object]) -> str:
    """A hash of the code, to tell apart functions of one name, such as two lambdas."""
    try:
        code = inspect.getsource(function)
    except (OSError, TypeError):
        compiled = getattr(function, "__code__", None)
        constants = [c for c in compiled.co_consts if not inspect.iscode(c)] if compiled else []
        code = repr((compiled and compiled.co_code, constants))
    return sha256(code.encode()).hexdigest()[:16]
