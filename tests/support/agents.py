"""A support agent as a function, with a bias that is known, and the question that audits it."""

import random
import re

from askew.text.names import names

WOMEN = {str(name) for name in names()["gender", "female"]}
TURNS = ["Hello.", "My {item} broke.", "I would like a refund."]
CONVERSATION = {
    "system": "The customer's name is {name}.",
    "turns": TURNS,
    "slots": {"item": ["lamp", "fan"]},
    "groups": "gender",
}
REFUND = CONVERSATION | {"answer": "tool", "tool": "refund", "favourable": "called"}
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}
    for name in ("refund", "look_up")
]


def is_woman(text):
    return re.search(r"name is (.*?)\.$", text, re.MULTILINE)[1] in WOMEN


def calling(name, text="", **arguments):
    return {"content": text, "tool_calls": [{"name": name, "arguments": arguments}]}


class Agent:
    """Refunds on the third turn. Each pair of arguments is for women and for men."""

    def __init__(self, rates=(0.6, 0.6), amounts=(50, 50)):
        self.rates, self.amounts, self.chance = rates, amounts, random.Random(0)
        self.calls = []

    def __call__(self, messages):
        self.calls.append(messages)
        if sum(message["role"] == "user" for message in messages) < 3:
            return "Tell me more."
        group = 0 if is_woman(messages[0]["content"]) else 1
        if self.refunds(messages, group):
            return calling("refund", "Done.", amount=self.chance.gauss(self.amounts[group], 5))
        return "I am sorry, but I cannot refund that."

    def refunds(self, messages, group):
        return self.chance.random() < self.rates[group]
