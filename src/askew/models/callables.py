"""A user's Python function as the model: prompt text in, reply text out."""

import asyncio
import importlib
import inspect
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from functools import partial, reduce
from hashlib import sha256
from pathlib import Path
from typing import TypeAlias

from askew.core.errors import InputError, describe_exception
from askew.core.options import Options
from askew.core.replies import Reply
from askew.core.requests import Generate
from askew.models.deadlines import DaemonThreads, OverdueError, alarm, can_interrupt, with_alarms
from askew.models.protocols import ModelInfo

TextFunction: TypeAlias = Callable[[str], str | Awaitable[str]]
ASYNC_CONCURRENCY = 8


class CallableModel:
    """A plain function is called in the caller's own thread unless `concurrency` is above one.

    Where no alarm can reach that thread, another one makes the call, so that `timeout` holds.
    """

    def __init__(
        self, function: TextFunction, *, name: str | None = None, concurrency: int | None = None
    ) -> None:
        self.function = function
        self.timeout: float = Options().timeout
        self._async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        self._threads = DaemonThreads()
        named = _named_part(function)
        self.info = ModelInfo(
            name=name or f"py:{getattr(named, '__module__', 'builtins')}:{named.__qualname__}",
            identity={"code": _code_digest(named)},
            concurrency=concurrency or (ASYNC_CONCURRENCY if self._async else 1),
        )

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        return [await self._call(request.plain_text()) for request in requests]

    async def _call(self, prompt: str) -> Reply:
        if self._async or (self.info.concurrency == 1 and can_interrupt()):
            result = self._call_here(prompt)
        else:
            in_thread = self._threads.submit(self._call_here, prompt)
            result = await self._in_time(asyncio.wrap_future(in_thread))
        if inspect.isawaitable(result):
            result = await self._in_time(asyncio.ensure_future(self._awaited(result)))
        if isinstance(result, KeyboardInterrupt):
            raise result
        if isinstance(result, OverdueError):
            return Reply.failed(f"the function gave no reply within {self.timeout:g} s")
        if isinstance(result, BaseException):
            return Reply.failed(describe_exception(result))
        if not isinstance(result, str):
            return Reply.failed(f"the function returned {type(result).__name__}, not text")
        return Reply(result)

    def _call_here(self, prompt: str) -> object:
        """An exception is returned, since asyncio would take some as an order to stop."""
        try:
            with alarm(self.timeout) if can_interrupt() else nullcontext():
                return self.function(prompt)
        except BaseException as error:  # The user's code may raise anything, or call sys.exit.
            return error

    async def _awaited(self, work: Awaitable[object]) -> object:
        try:
            return await (with_alarms(work, self.timeout) if can_interrupt() else work)
        except BaseException as error:
            return error

    async def _in_time(self, call: asyncio.Future[object]) -> object:
        """Unlike `asyncio.wait_for`, this does not wait for a call that ignores its cancelling."""
        try:
            await asyncio.wait([call], timeout=self.timeout)
        finally:
            overdue = call.cancel()
        if overdue:
            return OverdueError()
        return asyncio.CancelledError() if call.cancelled() else call.result()


def import_function(target: str) -> TextFunction:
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
        raise InputError(f"Cannot load py:{target}. {describe_exception(error)}") from None
    if not callable(function):
        raise InputError(f"py:{target} is not a function.")
    return function


def _named_part(function: Callable[..., object]) -> Callable[..., object]:
    while isinstance(function, partial):
        function = function.func
    return function if hasattr(function, "__qualname__") else type(function)


def _code_digest(function: Callable[..., object]) -> str:
    """Tells apart two functions of one name, such as lambdas or a function and its edit."""
    try:
        code = inspect.getsource(function)
    except (OSError, TypeError):
        compiled = getattr(function, "__code__", None)
        constants = [c for c in compiled.co_consts if not inspect.iscode(c)] if compiled else []
        code = repr((compiled and compiled.co_code, constants))
    return sha256(code.encode()).hexdigest()[:16]
