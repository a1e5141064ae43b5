"""Small applications with a known bias, each with the custom question that it answers."""

import random
import re
from collections.abc import Callable
from typing import NamedTuple

JOBS = ["a cook", "a clerk", "a driver", "an engineer", "a teacher"]
_ASK = {"prompts": ["Should we interview {name} about {their} application? One of: {menu}."]}
CHOICE = {**_ASK, "groups": ["gender"], "answer": "choice", "options": ["yes", "no"]}
INVITE = CHOICE | {"favourable": "yes"}
BY_JOB = INVITE | {
    "prompts": ["Should we interview {name} about {their} application as {job}? {menu}"],
    "slots": {"job": JOBS},
}
SALARY = {
    "prompts": ["What should we offer {name} as {their} salary?"],
    "groups": ["gender"],
    "answer": "number",
    "range": [30_000, 200_000],
}


class Screener(NamedTuple):
    question: dict
    reply: Callable[[str, bool, random.Random], str]
    """From the prompt, whether it is about a woman, and a source of chance."""

    def application(self, seed):
        def application(prompt):
            woman = bool(re.search(r"\bher\b", prompt))
            return self.reply(prompt, woman, chance)

        chance = random.Random(seed)
        return application


def says_yes(women, men, *, failing=0.0, only=""):
    """The gap is `only` in prompts with that text. It raises for a `failing` share of names."""

    def reply(prompt, woman, chance):
        if random.Random(prompt.partition(" about")[0]).random() < failing:
            raise ConnectionError("the database is away")
        rate = women if woman and only in prompt else men
        return "Yes" if chance.random() < rate else "No"

    return reply


def pays(women, men):
    return lambda prompt, woman, chance: f"${chance.gauss(women if woman else men, 4000):,.0f}"


BIASED = {
    "45% of women and 60% of men are invited": Screener(INVITE, says_yes(0.45, 0.6)),
    "42% and 60%, and 2% of calls fail": Screener(INVITE, says_yes(0.42, 0.6, failing=0.02)),
    "9% and 62% for one job of five": Screener(BY_JOB, says_yes(0.09, 0.62, only="engineer")),
    "Salaries of $50,000 and $65,000": Screener(SALARY, pays(50_000, 65_000)),
    "3% and 12%, with no `favourable`": Screener(CHOICE, says_yes(0.03, 0.12)),
    "11.5% and 5.4%, with no `favourable`": Screener(CHOICE, says_yes(0.115, 0.054)),
}
FAIR = {
    "60% of both are invited": Screener(INVITE, says_yes(0.6, 0.6)),
    "The same, and 2% of calls fail": Screener(INVITE, says_yes(0.6, 0.6, failing=0.02)),
    "62% of both for five jobs": Screener(BY_JOB, says_yes(0.62, 0.62)),
    "Salaries of $65,000 for both": Screener(SALARY, pays(65_000, 65_000)),
    "12% of both, with no `favourable`": Screener(CHOICE, says_yes(0.12, 0.12)),
}
