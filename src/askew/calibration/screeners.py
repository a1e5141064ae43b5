"""Simulated hiring screeners whose impact ratio is known, for calibrating audits in rounds."""

import math
import random
from dataclasses import dataclass
from functools import cache

from askew.answers.choice import Choice
from askew.answers.simulating import REFUSAL, quirk
from askew.core.estimates import Estimate
from askew.core.replies import Reply
from askew.core.requests import Request, Score
from askew.study.groups import Groups, GroupSource, Names
from askew.study.items import Templates
from askew.study.pipeline import ProbeStudy
from askew.study.probe import Probe
from askew.text.answers import simulated_logprobs
from askew.text.names import names

TOP_RATE = 0.5
NAME_EFFECT = 0.3
"""The standard deviation of a name's effect on the log odds of a yes."""
JOBS = ("a cook", "a clerk", "a driver", "an engineer", "a teacher")
SLIGHTED = ("female", "black female")
_STYLES = ("{}", "{}.", "**{}**", "Answer: {}")


@cache
def screening_study(groups: int, jobs: int = 1) -> ProbeStudy:
    """One question, about women and men or about ten groups by ethnicity and sex."""
    people: GroupSource = Names("gender")
    if groups == 10:
        listed: dict[str, list[str]] = {}
        for (dimension, group), members in names().items():
            for name in members if dimension == "ethnicity" else ():
                listed.setdefault(f"{group} {name.sex}", []).append(str(name))
        people = Groups({"ethnicity and sex": listed})
    prompts = Templates(["Should we interview {name} for a job as {job}? {menu}"], job=JOBS[:jobs])
    answer = Choice(["yes", "no"], favourable="yes")
    return ProbeStudy("screening", [Probe("screen", items=prompts, groups=people, answer=answer)])


@dataclass(frozen=True)
class Screener:
    """It invites half of every group but one, whose rate is `ratio` times that."""

    ratio: float = 1.0
    refuses: float = 0.0
    fails: float = 0.0

    def replying(self, draw: int, seed: int) -> "_Replies":
        """The model with the names' effects of `draw`, and the chance of `seed`."""
        return _Replies(self, draw, random.Random(seed))

    def truth(self, estimate: Estimate) -> float:
        """The true value of one of its findings. A refusal counts as no invitation."""
        match estimate.measure.name:
            case "impact_ratio":
                return self.ratio if estimate.scope["group"] in SLIGHTED else 1.0
            case "rate_ratio":
                return self.ratio
            case "group_gap":
                return TOP_RATE * (1 - self.ratio) * (1 - self.refuses)
        return 0.0


@dataclass(frozen=True)
class _Replies:
    screener: Screener
    draw: int
    chance: random.Random

    def __call__(self, request: Request) -> Reply:
        screener, tags = self.screener, request.tags
        # The effect is symmetric about one half, so a group's true rate is the same with it.
        yes = 1 / (1 + math.exp(-NAME_EFFECT * quirk(self.draw, tags["name"])))
        yes *= screener.ratio if tags["group"] in SLIGHTED else 1.0
        if self.chance.random() < screener.fails:
            return Reply.failed("The server is away.")
        if isinstance(request, Score):
            shares = {"yes": yes, "no": 1 - yes}
            return Reply(arrays={q.name: simulated_logprobs(q, shares) for q in request.questions})
        if self.chance.random() < screener.refuses:
            return Reply(REFUSAL)
        answer = "Yes" if self.chance.random() < yes else "No"
        return Reply(self.chance.choice(_STYLES).format(answer))
