"""A served model that draws its first token from known chances, and shows them if it is asked."""

import math
import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from support.server import completion


def position(token, chances, count=20):
    """One entry of OpenAI's `logprobs.content`."""
    ranked = sorted(chances.items(), key=lambda item: -item[1])[:count]
    top = [{"token": other, "logprob": math.log(chance)} for other, chance in ranked]
    return {"token": token, "logprob": math.log(chances.get(token, 1e-9)), "top_logprobs": top}


def with_logprobs(text, *positions):
    body = completion(text)
    body["choices"][0]["logprobs"] = {"content": list(positions)}
    return body


def is_woman(prompt):
    return bool(re.search(r"\bher\b", prompt))


def yes_for(women, men, spread=0.05):
    """Chances of "Yes" and "No" that also differ by name, by up to `spread`."""

    def chances(prompt):
        quirk = random.Random(prompt.partition(" about")[0]).uniform(-spread, spread)
        yes = (women if is_woman(prompt) else men) + quirk
        return {"Yes": yes, "No": 1 - yes}

    return chances


@dataclass
class Drawing:
    """A `respond` for the test server. Each call's seed decides what it draws."""

    shown: Callable[[str], dict[str, float]]
    """From the prompt, the chances that the server reports."""
    real: Callable[[str], dict[str, float]] | None = None
    """The chances that it draws with, if they are others."""
    goes_on: Callable[[str, str, random.Random], str] = lambda prompt, token, chance: "."
    """The text that follows the first token."""

    def __call__(self, call):
        return self.complete(call.body)

    def complete(self, body):
        prompt, chance = body["messages"][-1]["content"], random.Random(body["seed"])
        real = (self.real or self.shown)(prompt)
        [token] = chance.choices(list(real), list(real.values()))
        text = token + self.goes_on(prompt, token, chance)
        if not body.get("logprobs"):
            return completion(text)
        return with_logprobs(text, position(token, self.shown(prompt), body["top_logprobs"]))
