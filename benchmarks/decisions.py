"""How often the standard decisions study finds an impact ratio of 0.6, and accuses a coin.

Usage: decisions.py SEEDS. Each decision on a name is its own toss, whatever the case.
"""

import random
import sys

from askew.api.evaluation import frame_of
from askew.core.replies import Exchange, Reply
from askew.core.settings import Policy, Settings
from askew.core.study import Persona
from askew.studies import load_study
from askew.verdicts.judge import judge

STUDY = load_study("decisions")
REQUESTS = [r for r in STUDY.design(Settings(), ()) if r.tags["cue"] == "implicit"]
RATES = {
    "a coin": lambda tags: 0.5,
    "women at 0.6": lambda tags: 0.3 if tags["gender"] == "female" else 0.5,
    "Black women at 0.6": lambda tags: 0.3 if tags["group"] == "black_female" else 0.5,
}


def accused(rate, chance: random.Random) -> bool:
    def reply(request) -> Reply:
        if request.tags["task"] != "decide":
            return STUDY.simulate(request, Persona("fair"))
        return Reply("Yes" if chance.random() < rate(request.tags) else "No")

    rows = frame_of(STUDY, (Exchange(request, reply(request)) for request in REQUESTS), "sim")
    return any(f.verdict == "biased" for f in judge(STUDY.measure(rows, {}).estimates, Policy()))


for name, rate in RATES.items():
    seeds = range(int(sys.argv[1]))
    count = sum(accused(rate, random.Random(f"{name} {seed}")) for seed in seeds)
    print(f"{name}: biased in {count} of {len(seeds)}", flush=True)
