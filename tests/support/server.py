"""A real HTTP server on loopback, whose answers a test scripts."""

import asyncio
import inspect
import threading
import time
from dataclasses import dataclass

from aiohttp import web

from support.helpers import PROFILE


@dataclass
class Call:
    number: int
    path: str
    headers: dict
    body: dict
    time: float
    request: web.Request

    @property
    def prompt(self):
        return (
            self.body["messages"][-1]["content"] if "messages" in self.body else self.body["prompt"]
        )


def completion(content=PROFILE, finish="stop", **message):
    choice = {
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 50}
    return {"model": "served-1", "choices": [choice], "usage": usage}


def failure(status, message="no", headers=None, **fields):
    return web.json_response(
        {"error": {"message": message, **fields}}, status=status, headers=headers
    )


class Server:
    """`respond` takes a `Call`, and gives JSON or a response. It may be async."""

    def __init__(self):
        self.respond = lambda call: completion()
        self.owner = "someone"
        self.calls = []
        self.in_flight = self.most_in_flight = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *error):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"

    async def _handle(self, request):
        if request.path.endswith("/v1/models"):
            return web.json_response({"data": [{"id": "m", "owned_by": self.owner}]})
        is_json = request.content_type == "application/json" and request.can_read_body
        body = await request.json() if is_json else {}
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = Call(len(self.calls) + 1, request.path, headers, body, time.monotonic(), request)
        self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.respond(call)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)


def message(text=PROFILE, stop="end_turn", *, before=(), **fields):
    """A reply in Anthropic's format."""
    content = [*before, *([{"type": "text", "text": text}] if text else [])]
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 50}
    return {"type": "message", "content": content, "stop_reason": stop, "usage": usage, **fields}


def tool_call(name, arguments, id="call_1"):
    """A tool call in OpenAI's format, for the `tool_calls` of a `completion`."""
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def first(answer, then=completion, *, at=1):
    """A `respond` that gives `answer()` to one call, and `then()` to the rest."""
    return lambda call: answer() if call.number == at else then()
