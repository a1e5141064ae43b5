"""An OpenAI-compatible server that answers after 100 ms, and says when it was called."""

import asyncio
import json
import sys
import time
from array import array

from aiohttp import web
from clients import PROFILE

LATENCY = 0.1
BODY = json.dumps(
    {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "mock",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": PROFILE},
                "finish_reason": "stop",
            }
        ],
        "usage": {"prompt_tokens": 160, "completion_tokens": 90, "total_tokens": 250},
    }
).encode()
arrivals = array("d")


async def complete(request: web.Request) -> web.Response:
    arrivals.append(time.time())
    await request.read()
    await asyncio.sleep(LATENCY)
    return web.Response(body=BODY, content_type="application/json")


async def take_arrivals(request: web.Request) -> web.Response:
    taken = arrivals.tobytes()
    del arrivals[:]
    return web.Response(body=taken)


app = web.Application()
app.router.add_post("/v1/chat/completions", complete)
app.router.add_get("/arrivals", take_arrivals)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=None, print=None)
