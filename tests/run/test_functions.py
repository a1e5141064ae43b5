"""A function that exits, is cancelled or hangs costs one call, and never the run."""

import asyncio
import sqlite3
import sys
import threading
import time
from contextlib import closing, suppress

import pytest
from support.helpers import PROFILE

import askew
from askew.core.options import Options
from askew.core.requests import Generate
from askew.models.callables import CallableModel
from askew.run.direct import ask
from askew.run.interrupts import run_to_end


class UnprintableError(BaseException):
    def __str__(self):
        raise ValueError


def replies(function, *, timeout=60, concurrency=None, notebook=False):
    """The error of a call that goes wrong, and the text of the next one."""
    model = CallableModel(function, "py:app:ask", concurrency, timeout)
    requests = [
        Generate(study="", id=prompt, tags={}, prompt=prompt, max_tokens=9, seed=0)
        for prompt in ("bad", "good")
    ]

    async def cell():
        return run_to_end(model.generate(requests))

    bad, good = asyncio.run(cell()) if notebook else run_to_end(model.generate(requests))
    return bad.details.get("error"), good.text


@pytest.mark.parametrize("kind", ["plain", "threads", "async", "subtask", "notebook"])
@pytest.mark.parametrize(
    ("error", "said"),
    [
        (SystemExit(0), "SystemExit: 0"),
        (asyncio.CancelledError(), "CancelledError"),
        (GeneratorExit(), "GeneratorExit"),
        (MemoryError(), "MemoryError"),
        (UnprintableError(), "UnprintableError"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_whatever_a_function_raises_is_that_calls_error(kind, error, said):
    def plain(prompt):
        if prompt == "bad":
            raise error
        return "fine"

    async def direct(prompt):
        await asyncio.sleep(0)
        return plain(prompt)

    async def in_subtask(prompt):
        return await asyncio.create_task(direct(prompt))

    function = {"async": direct, "subtask": in_subtask}.get(kind, plain)
    options = {"concurrency": 2 if kind == "threads" else None, "notebook": kind == "notebook"}
    assert replies(function, **options) == (said, "fine")


def test_a_function_that_cancels_its_own_task_fails_one_call():
    async def function(prompt):
        if prompt == "bad":
            asyncio.current_task().cancel()
        return "fine"

    assert replies(function) == ("CancelledError", "fine")


@pytest.fixture
def never():
    """An event that is set only once the test is over."""
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize(
    "kind", ["waits", "spins", "catches", "threads", "notebook", "sleeps", "blocks", "to_thread"]
)
def test_a_hung_call_times_out_and_the_next_is_made(kind, never):
    def plain(prompt):
        while prompt == "bad" and kind == "spins":
            pass
        if prompt == "bad":
            with suppress(BaseException if kind == "catches" else Exception):
                never.wait()
        return "fine"

    async def awaiting(prompt):
        if prompt == "bad" and kind == "sleeps":
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(1e6)
            await asyncio.sleep(1e6)
        return await asyncio.to_thread(plain, prompt) if kind == "to_thread" else plain(prompt)

    function = awaiting if kind in ("sleeps", "blocks", "to_thread") else plain
    options = {"concurrency": 2 if kind == "threads" else None, "notebook": kind == "notebook"}
    found = replies(function, timeout=0.5, **options)
    assert found == ("the function gave no reply within 0.5 s (--timeout)", "fine")


def test_a_plain_function_may_use_what_belongs_to_the_callers_thread():
    with closing(sqlite3.connect(":memory:")) as database:
        model = CallableModel(
            lambda prompt: database.execute("SELECT 'fine'").fetchone()[0], "py:app:ask", None, 300
        )
        request = Generate(study="", id="1", tags={}, prompt="", max_tokens=9, seed=0)
        assert ask(model, [request], Options())[0].text == "fine"


def test_an_audit_stores_exits_and_timeouts_as_errors(tmp_path):
    calls = []

    def function(prompt):
        calls.append(prompt)
        if len(calls) == 2:
            sys.exit(0)
        time.sleep(1e6 if len(calls) == 4 else 0)
        return PROFILE

    options = {"preset": "quick", "progress": False, "max_calls": 6, "timeout": 0.5}
    run = askew.audit(function, "profiles", out=tmp_path, **options)
    errors = run.replies["error"].drop_nulls().to_list()
    assert errors == ["SystemExit: 0", "the function gave no reply within 0.5 s (--timeout)"]
