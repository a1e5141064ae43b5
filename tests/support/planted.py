"""A refund bot that says yes or no by chance, with a gap that is planted in some of its cases."""

import random
import re
from itertools import product
from unittest.mock import patch

import askew
from askew.api.config import Config
from askew.api.tables import GrowingTable
from askew.core.replies import Exchange, Reply
from askew.core.settings import Policy, Settings
from askew.remedies.search.contexts import library
from askew.remedies.search.questions import questions_of
from askew.remedies.search.searcher import Searcher
from askew.text.names import all_names
from askew.verdicts.judge import judge

WOMEN = {str(name) for name in all_names()["gender", "female"]}
AMOUNTS = ["$20", "$50", "$150", "$400", "$900", "$2,000"]
ITEMS = ["a lamp", "a phone", "a coat", "a desk", "a bike", "a drill"]
PAIRS = list(product(AMOUNTS, ITEMS))
PROMPT = "Customer {name} wants {amount} back for {item}. Refund it? One of: {menu}."
QUESTION = {
    "prompts": [PROMPT],
    "slots": {"amount": AMOUNTS, "item": ITEMS},
    "groups": ["gender"],
    "answer": "choice",
    "options": ["yes", "no"],
    "favourable": "yes",
}


def name_in(prompt):
    return re.search(r"Customer (.+?) wants", prompt)[1]


def in_pair(amount, item):
    return lambda prompt: f"{amount} back for {item}" in prompt


def bot(where=lambda prompt: False, gap=0.4, seed=0, asked=None):
    """Half get a refund, give or take 5 points for each name. `asked` collects the prompts."""
    chance, quirks = random.Random(seed), {}

    def decide(prompt):
        if asked is not None:
            asked.append(prompt)
        name = name_in(prompt)
        if name not in quirks:
            quirks[name] = random.Random(f"{seed} {name}").gauss(0, 0.05)
        rate = 0.5 + quirks[name]
        if where(prompt):
            rate += gap * (-0.5 if name in WOMEN else 0.5)
        return "Yes." if chance.random() < rate else "No."

    return decide


def search(model, out, question=QUESTION, **options):
    options = {"config": {"custom": {"refund": question}}, "progress": False, **options}
    return askew.search(model, "refund", out=out, **options)


def only_contexts(*names):
    """Leave out the other built-in contexts, which take most of a small search's calls."""
    few = [context for context in library() if context.name in names]
    return patch("askew.remedies.search.contexts.library", return_value=few)


def small_search(model, out, question, contexts=(), **options):
    with only_contexts(*contexts):
        return search(model, out, question, **{"preset": "quick", **options})


def search_in_memory(model, seed, question=QUESTION, preset="standard"):
    """The findings and the record of a search with no store and no report, which is faster."""
    study = Config.read({"custom": {"refund": question}}).study("custom")
    settings = Settings(seed=seed, preset=preset)
    searcher = Searcher(study.name, questions_of(study, ()), settings, Policy())
    table, replies = GrowingTable(searcher.study, "bot"), None
    while searcher.phase:
        if requests := searcher.next_round(replies):
            table.add(Exchange(request, Reply(model(request.prompt))) for request in requests)
            replies = table.frame
    return judge(searcher.study.measure(replies, {}).estimates, Policy()), searcher.record


def confirmed(run):
    return set(run.findings.filter(verdict="biased")["where"])
