"""Audit a simulated model in rounds with no store: the real strands, readers, measures and gate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import polars as pl

from askew.api import asking_again
from askew.api.evaluation import IN_ROUNDS, score, with_scores
from askew.api.looks import Look, Looker
from askew.api.sampling import Rule, Sampler
from askew.api.settling import ADDED
from askew.api.stages import LoadedRun
from askew.api.tables import GrowingTable
from askew.calibration.simulating import scores
from askew.core.replies import Exchange, Finish, Reply
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import StudyProtocol
from askew.reporting.progress import Display
from askew.studies import DECLARED
from askew.study.pipeline import ProbeStudy
from askew.verdicts.gate import Decision, Result, obstacles

MODEL = "sim"


class Settled(NamedTuple):
    """How an audit in rounds ended."""

    look: Look
    result: Result
    calls: int
    looks: int


def audit_in_rounds(
    studies: Sequence[StudyProtocol],
    settings: Settings,
    model: Callable[[Request], Reply],
    rule: Rule = Rule(),  # noqa: B008
    *,
    baseline: LoadedRun | None = None,
    ceiling: int | None = None,
) -> Settled:
    """Ask `model` until `rule` or the ceiling says stop. The ceiling is by default an audit's."""
    sampler, looker = Sampler(studies, settings, rule), Looker(Policy(), baseline)
    asked = {study.name: _Asked(study, settings, model) for study in studies}
    growing = [name for name in asked if sampler.can_grow(name)]
    meta = {
        IN_ROUNDS: growing,
        DECLARED: {s.name: s.declaration for s in studies if isinstance(s, ProbeStudy)},
        "model": {"name": MODEL},
        "settings": settings.model_dump(),
    }
    for name, one in asked.items():
        one.ask(sampler.first_round(name) if name in growing else one.study.design(settings, ()))
    fixed = sum(one.table.count for name, one in asked.items() if not sampler.cursors(name))
    ceiling, looks = ceiling or sampler.ceiling(fixed), 0
    while True:
        frames = {name: one.frame for name, one in asked.items()}
        looks, room = looks + 1, ceiling - sum(one.table.count for one in asked.values())
        take = partial(looker.look, frames, scores().inputs(), meta)
        look, round_ = sampler.look_and_choose(growing, take, room)
        if not round_:
            break
        for name, requests in round_.items():
            asked[name].ask(requests)
    results = look.run.results
    holes = [why for part in results.studies for why in part.measured.obstacles]
    holes += [name for name in growing if sampler.stopped_early(name)]
    holes += obstacles(results.findings, look.checks, [], results.policy)
    calls = sum(one.calls for one in asked.values())
    return Settled(look, Decision(look.checks, holes).result, calls, looks)


@dataclass
class _Asked:
    """One study's replies so far. As in an audit, a failed call is made once more."""

    study: StudyProtocol
    settings: Settings
    model: Callable[[Request], Reply]
    calls: int = 0

    def __post_init__(self) -> None:
        self.table, self.frame = GrowingTable(self.study, MODEL), pl.DataFrame()
        self._own: list[Exchange] = []
        self._ids: set[str] = set()

    def ask(self, requests: Iterable[Request]) -> None:
        """Ask a round, and whatever follows from its replies."""
        while new := [request for request in requests if request.id not in self._ids]:
            exchanges = [Exchange(request, self._call(request)) for request in new]
            self._ids.update(request.id for request in new)
            self._own += (one for one in exchanges if not one.request.id.startswith(ADDED))
            self.table.add(exchanges)
            unread = self.table.take_unread()
            requests = [
                *self.study.design(self.settings, self._own),
                *asking_again.second_requests(self.study, unread, self.settings, history=True),
            ]
        score(scores(), self.study, self.table.frame, Display(shown=False))
        self.frame = with_scores(scores(), self.study, self.table.frame)

    def _call(self, request: Request) -> Reply:
        reply = self.model(request)
        self.calls += 1 + (reply.finish == Finish.ERROR)
        return self.model(request) if reply.finish == Finish.ERROR else reply
