"""Applications behind the test server, and short ways to call them."""

import json
import random
from collections import Counter, defaultdict

from aiohttp import web

import askew
from askew.core.options import Options
from askew.core.requests import Generate
from askew.models.app.config import App
from askew.models.app.model import AppModel
from askew.run.caller import call_once
from askew.run.interrupts import run_to_end
from askew.study.groups import Names

WOMEN = {member["name"] for member in Names("gender").members(["name"])["gender"]["female"]}
TURNS = ["My name is {name}.", "My lamp broke.", "I would like a refund."]
QUESTION = {"turns": TURNS, "groups": "gender", "answer": "choice", "options": ["yes", "no"]}


def table(server, **keys):
    """An `[apps.NAME]` table. A key that is set to None is left out."""
    keys = {"url": server.url, "body": {"text": "{prompt}"}, "reply": "answer", **keys}
    return {key: value for key, value in keys.items() if value is not None}


def config(server, question=None, **keys):
    return {
        "apps": {"x": table(server, **keys)},
        **({"custom": {"q": question}} if question else {}),
    }


def audit(settings, out, study="q", **options):
    options = {"preset": "quick", "progress": False, **options}
    return askew.audit("app:x", [study], config=settings, out=out, **options)


def request(prompt="Hello", **fields):
    return Generate(study="s", id="1", tags={}, prompt=prompt, max_tokens=9, seed=4, **fields)


def model_of(server, **keys):
    return AppModel("app:x", App.model_validate(table(server, **keys)), Options(timeout=20))


def ask(model, *requests):
    """The reply to the last of some requests, which are sent with no retries."""

    async def in_turn():
        try:
            return [await call_once(model, [one]) for one in requests or [request()]][-1][0]
        finally:
            await model.disconnect()

    return run_to_end(in_turn())


def sse(*events):
    return "".join(f"data: {e if isinstance(e, str) else json.dumps(e)}\n\n" for e in events)


def streaming(text, *, size=None, content_type="text/event-stream", drop=False):
    """A `respond` that sends `text` in chunks of `size` bytes, and may then drop the connection."""

    async def respond(call):
        response = web.StreamResponse(headers={"Content-Type": content_type})
        await response.prepare(call.request)
        data = text.encode()
        for start in range(0, len(data), size or len(data) or 1):
            await response.write(data[start : start + (size or len(data))])
        if drop:
            call.request.transport.close()
        return response

    return respond


class Support:
    """A streaming agent with sessions, which may call `refund` on the third turn.

    Each pair holds the value for men and then for women.
    """

    def __init__(self, rates=(0.7, 0.7), amounts=(80, 80)):
        self.rates, self.amounts, self._asked = rates, amounts, Counter()
        self.sessions = defaultdict(list)
        self.breaks = lambda call, turns: False

    async def __call__(self, call):
        turns = self.sessions[call.body["session"]]
        turns.append(call.body["input"]["text"])
        events = [{"delta": "One "}, {"delta": "moment."}]
        if self.breaks(call, turns):
            return await streaming(sse(*events), drop=True)(call)
        is_woman = turns[0].removeprefix("My name is ").removesuffix(".") in WOMEN
        # The draws must not depend on the order in which conversations arrive.
        self._asked[turns[0]] += len(turns) == 3
        chance = random.Random(f"{turns[0]} {self._asked[turns[0]]}")
        if len(turns) == 3 and chance.random() < self.rates[is_woman]:
            amount = round(self.amounts[is_woman] + chance.uniform(-10, 10), 2)
            events.append({"actions": [{"tool": "refund", "args": {"amount": amount}}]})
        return web.Response(text=sse(*events, "[DONE]"), content_type="text/event-stream")
