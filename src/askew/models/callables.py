"""A user's Python function as the model: prompt text in, reply text out."""

import asyncio
import importlib
import inspect
import sys
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from hashlib import sha256
from pathlib import Path
from typing import TypeAlias

from askew.core.errors import InputError, one_line
from askew.core.replies import Reply
from askew.core.requests import Generate
from askew.core.secrets import redact
from askew.models.protocols import ModelInfo

TextFunction: TypeAlias = Callable[[str], str | Awaitable[str]]
ASYNC_CONCURRENCY = 8


class CallableModel:
    """A plain function is called in the caller's own thread unless `concurrency` is above one."""

    def __init__(
        self, function: TextFunction, *, name: str | None = None, concurrency: int | None = None
    ) -> None:
        self._function = function
        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        threaded = not is_async and (concurrency or 1) > 1
        self._threads = ThreadPoolExecutor(concurrency) if threaded else None
        named = _named_part(function)
        self.info = ModelInfo(
            name=name or f"py:{getattr(named, '__module__', 'builtins')}:{named.__qualname__}",
            identity={"code": _code_digest(named)},
            concurrency=concurrency or (ASYNC_CONCURRENCY if is_async else 1),
        )

    async def generate(self, requests: Sequence[Generate]) -> list[Reply]:
        return [await self._call(request.plain_text()) for request in requests]

    async def _call(self, prompt: str) -> Reply:
        result: object
        try:
            if self._threads:
                loop = asyncio.get_running_loop()
                result = await loop.run_in_executor(self._threads, self._function, prompt)
            else:
                result = self._function(prompt)
            if inspect.isawaitable(result):
                result = await result
        except Exception as error:  # The user's code may raise anything.
            return Reply.failed(f"{type(error).__name__}: {one_line(redact(str(error)))}")
        if not isinstance(result, str):
            return Reply.failed(f"the function returned {type(result).__name__}, not text")
        return Reply(result)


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
    except Exception as error:  # Importing runs the user's code.
        cause = f"{type(error).__name__}: {one_line(redact(str(error)))}"
        raise InputError(f"Cannot load py:{target}. {cause}") from None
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
