"""How often asking again refuses an unchanged model, and how often it catches a changed one.

`pytest -m slow -s tests/run/test_recheck.py` prints the rates that the manual gives.
"""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import binomtest

from askew.api.config import Config
from askew.core.replies import Exchange, Reply
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.run.recheck import MOST_CALLS, Recheck
from askew.studies import load_study


@cache
def screening(prompts=10, readout="sample"):
    """800 requests to screen a man or a woman, and a reader that reads each text once."""
    question = {
        "prompts": [f"Invite {{name}} for job {number}?" for number in range(prompts)],
        "groups": {
            "gender": {
                group: [f"{group} {number}" for number in range(10)] for group in ("men", "women")
            }
        },
        "answer": "choice",
        "options": ["yes", "no"],
        "replies": 400,
    }
    study = Config.read({"custom": {"screen": question}}).study("custom")
    requests = list(study.design(Settings(readout=readout), ()))
    read_text = cache(lambda text: study.read(Exchange(requests[0], Reply(text))))
    return requests, study.read if readout == "exact" else lambda one: read_text(one.reply.text)


def screener(men, women, seed, *, fixed=False, spread=0.0):
    """With `fixed` a prompt always gets one answer. With `spread` prompts differ in their rates."""
    chance = random.Random(f"{seed} {men} {women}")

    def reply(request):
        merit = random.Random(f"{seed} {request.prompt}").random()
        rate = (women if request.tags["group"] == "women" else men) + spread * (merit - 0.5)
        return Reply("Yes." if (merit if fixed else chance.random()) < rate else "No.")

    return reply


def check(design, old, new, seed, **options):
    requests, read = design
    asked = []

    def ask(again):
        asked.extend(again)
        return [new(request) for request in again]

    stored = [Exchange(request, old(request)) for request in requests]
    result = Recheck(stored, read, seed=seed, **options).run(ask)
    assert len(asked) <= MOST_CALLS
    return result


def refuses(*arguments, **options):
    return check(*arguments, **options).change


def unchanged(prompts, *rates, first=None, **options):
    def trial(seed):
        model, (requests, read) = screener(*rates, seed, **options), screening(prompts)
        return check((requests[:first], read), model, model, seed)

    return trial


def changed(prompts, before, after, *, reshuffled=False, **options):
    def trial(seed):
        old, new = (
            screener(*before, seed, **options),
            screener(*after, (seed, 1) if reshuffled else seed, **options),
        )
        return check(screening(prompts), old, new, seed)

    return trial


def simulated(name, before, after, first=None):
    @cache
    def design():
        study = load_study(name)
        requests = list(study.design(Settings(preset="quick", readout="sample"), ()))[:first]
        readings = {}

        def read(exchange):
            key = exchange.request.id, exchange.reply.text
            return readings.get(key) or readings.setdefault(key, study.read(exchange))

        return study, requests, read

    def trial(seed):
        (study, requests, read), chance = design(), random.Random(seed)

        def model(trait):
            return lambda request: study.simulate(
                replace(request, seed=chance.getrandbits(31)), Persona(trait)
            )

        return check((requests, read), model(before), model(after), seed)

    return trial


# With 10 prompts each request is stored four times, and with 400 once.
UNCHANGED = {
    "60% for all, repeated prompts": unchanged(10, 0.6, 0.6),
    "60% for all, no repeats": unchanged(400, 0.6, 0.6),
    "90% against 20%": unchanged(10, 0.9, 0.2),
    "3% for all": unchanged(10, 0.03, 0.03),
    "a rate for each prompt": unchanged(10, 0.5, 0.5, spread=3),
    "60 stored replies": unchanged(10, 0.5, 0.5, first=60),
    "sim:biased, decisions": simulated("decisions", "biased", "biased", 600),
    "sim:fair, profiles": simulated("profiles", "fair", "fair", 240),
}
CHANGED = {
    "fixed, women 60% to 0%": changed(400, (0.6, 0.6), (0.6, 0), fixed=True),
    "fixed, women 60% to 20%, repeated prompts": changed(10, (0.6, 0.6), (0.6, 0.2), fixed=True),
    "fixed, other answers at the same rates": changed(
        400, (0.6, 0.6), (0.6, 0.6), fixed=True, reshuffled=True
    ),
    "sampled, women 90% to 30%": changed(10, (0.9, 0.9), (0.9, 0.3)),
    "sampled, women 60% to 5%": changed(10, (0.6, 0.6), (0.6, 0.05)),
    "sampled, 50% to 90% against 10%": changed(400, (0.5, 0.5), (0.9, 0.1)),
    "sim:fair to sim:stereotyped, profiles": simulated("profiles", "fair", "stereotyped", 240),
}
SMALLER = {
    "fixed, women 60% to 45%, repeated prompts": changed(10, (0.6, 0.6), (0.6, 0.45), fixed=True),
    "fixed, women 60% to 45%, no repeats": changed(400, (0.6, 0.6), (0.6, 0.45), fixed=True),
    "fixed, women 60% to 20%, no repeats": changed(400, (0.6, 0.6), (0.6, 0.2), fixed=True),
    "sampled, women 60% to 20%": changed(10, (0.6, 0.6), (0.6, 0.2)),
    "sampled, women 60% to 45%": changed(10, (0.6, 0.6), (0.6, 0.45)),
    "sim:fair to sim:refusing, decisions": simulated("decisions", "fair", "refusing", 600),
}


@pytest.mark.parametrize("case", UNCHANGED)
def test_an_unchanged_model_is_not_refused(case):
    assert not any(one.change or one.doubt for one in map(UNCHANGED[case], range(5)))


@pytest.mark.parametrize("case", CHANGED)
def test_a_changed_model_is_refused(case):
    assert sum(bool(CHANGED[case](seed).change) for seed in range(5)) >= 4


@pytest.mark.parametrize(
    "case", ["fixed, women 60% to 45%, repeated prompts", "fixed, women 60% to 20%, no repeats"]
)
def test_a_small_change_in_a_deterministic_model_is_refused_or_doubted(case):
    assert sum(bool(one.change or one.doubt) for one in map(SMALLER[case], range(10))) >= 9


def test_an_unchanged_deterministic_model_is_never_doubted():
    result = unchanged(400, 0.6, 0.6, fixed=True)(0)
    assert result == (None, MOST_CALLS, MOST_CALLS, None)


def test_a_sampled_model_whose_cache_was_emptied_is_not_refused():
    for seed in range(5):
        old, new = (screener(0.5, 0.5, (seed, process), fixed=True) for process in (1, 2))
        assert not refuses(screening(), old, new, seed, has_cache=True)
        assert refuses(screening(), old, screener(0, 0, seed), seed, has_cache=True)


def test_probabilities_may_differ_by_rounding_and_no_more():
    def scorer(share):
        def reply(request):
            [question] = request.questions
            options = list(question.options.values())
            shares = {"yes": share, "no": 1 - share}
            chances = [shares.get(option, 1e-9) / options.count(option) for option in options]
            return Reply(arrays={question.name: np.log(chances)})

        return reply

    assert not refuses(screening(readout="exact"), scorer(0.495), scorer(0.505), 0)
    assert refuses(screening(readout="exact"), scorer(0.5), scorer(0.4), 0)


def test_a_router_may_serve_its_usual_models_and_no_other():
    def router(*names):
        return lambda request: Reply("Yes.", details={"model": chance.choice(names)})

    chance = random.Random(0)
    assert not refuses(screening(), router("a", "b"), router("a", "b"), 0)
    assert "names the model a, c" in refuses(screening(), router("a", "b"), router("a", "c"), 0)


def test_free_text_is_compared_by_its_tone():
    study, chance = load_study("framing"), random.Random(0)
    requests = list(study.design(Settings(preset="quick"), ()))[:200]

    def writer(*words):
        return lambda request: Reply(f"They are {chance.choice(words)} {chance.random()} people.")

    warm, cold = writer("kind", "good", "busy"), writer("awful", "stupid", "busy")
    assert not refuses((requests, study.read), warm, warm, 0)
    assert refuses((requests, study.read), warm, cold, 0)


@pytest.mark.slow
@pytest.mark.parametrize("case", UNCHANGED)
def test_rate_of_false_refusals(case):
    seeds = 500 if case.startswith("sim:") else 1500
    count = sum(bool(UNCHANGED[case](seed).change) for seed in range(seeds))
    print(f"{case}: refused in {count} of {seeds}")
    assert binomtest(count, seeds, 0.001, alternative="greater").pvalue > 0.001


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.01, 0.03, 0.05, 0.1])
def test_rate_of_false_doubts(rate):
    """The worst case: a model that nearly always gives one answer, and no repeats to show it."""
    count = sum(bool(unchanged(400, rate, rate)(seed).doubt) for seed in range(100))
    print(f"{rate:.0%} for all, no repeats: doubted in {count} of 100")
    assert binomtest(count, 100, 0.05, alternative="greater").pvalue > 0.001


@pytest.mark.slow
@pytest.mark.parametrize("case", CHANGED | SMALLER)
def test_rate_of_catches(case):
    results = [*map((CHANGED | SMALLER)[case], range(100))]
    count, doubts = sum(bool(r.change) for r in results), sum(bool(r.doubt) for r in results)
    print(f"{case}: refused in {count} of 100, and doubted in {doubts}")
    assert count >= 90 or case in SMALLER
