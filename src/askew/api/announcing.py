"""State an audit's calls and cost, and ask a user at a terminal before a long or costly one."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from askew.api import readouts
from askew.api.judge_setup import room_for_the_model
from askew.api.judging import Judge
from askew.api.planning import size_up, with_rounds
from askew.api.settling import Settler
from askew.api.setup import Setup
from askew.core.errors import InputError
from askew.core.requests import Request
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast, StudyProtocol
from askew.models.protocols import Fleet, Model, Price, Remote
from askew.reporting.plans import StudyPlan, calls_text, cost_text, largest_cost, most_calls
from askew.reporting.progress import Display
from askew.run.caps import LONG_PLAN, SAMPLE_EVERY, Reasoning
from askew.run.store import Store

CALLS_WORTH_ASKING = 2000
COST_WORTH_ASKING = 1.0


def is_worth_asking(parts: Sequence[StudyPlan], *, simulated: bool = False) -> bool:
    """Whether a plan is so long or costly that a user at a terminal should agree to it first."""
    long = most_calls(parts) > CALLS_WORTH_ASKING and not simulated
    return long or largest_cost(parts) > COST_WORTH_ASKING


@dataclass
class Announcer:
    """Estimates what is left to send of `studies`, from their stored plans."""

    setup: Setup
    model: Model | Fleet
    settings: Settings
    store: Store
    display: Display
    studies: Sequence[StudyProtocol]
    prices: tuple[Price | None, Price | None]
    """The price of a call that checks the model, and of a call of the audit itself."""
    settler: Settler
    judge: Judge | None
    _answered_before: int = field(default=0, init=False)

    @property
    def needs_whole_plan(self) -> bool:
        """Whether no call may go out until all are planned.

        A user who may be asked must see the whole cost, and a batch or a fleet takes all at once.
        A judge's calls would go out before their cost was stated.
        """
        options = self.setup.options
        may_ask = options.confirm and sys.stdin is not None and sys.stdin.isatty()
        return may_ask or options.batch or isinstance(self.model, Fleet) or bool(self.judge)

    def announce(self, again: Sequence[Request], rechecks: int) -> None:
        """State the plan before any call, and raise `InputError` if the user declines it.

        `rechecks` calls, to requests like those in `again`, will first check the model.
        """
        parts = self._estimates()
        if rechecks:
            forecast = self._forecast(self.setup.studies[-1])
            reasoning = Reasoning.recorded(self.store.meta())
            price = self.prices[0]
            parts.append(
                size_up("check", again, forecast, price, calls=rechecks, reasoning=reasoning)
            )
        plan = self._sentence(parts, "calls", self._answered())
        if rechecks:
            plan += (
                f" Up to {rechecks} of the calls come first, to check that the model is unchanged "
                "since the stored replies."
            )
        models = [self.setup.model, *([self.judge.setup.model] if self.judge else [])]
        worth_it = is_worth_asking(parts, simulated=all(m.prefix == "sim" for m in models))
        if not self.display.announce(plan, ask=self.setup.options.confirm and worth_it):
            raise InputError("Cancelled before any call.")

    def announce_early_start(self, rechecks: int) -> None:
        """Say that calls start before the plan is whole. `announce_rest` must follow."""
        self._answered_before = self.store.count_replies()
        plan = (
            f"{self.model.info.name}: starting the first calls while the rest are planned. The "
            "total number of calls and their cost will follow."
        )
        if rechecks:
            plan += (
                f" Up to {rechecks} calls come first, to check that the model is unchanged since "
                "the stored replies."
            )
        self.display.note(plan)

    def announce_rest(self) -> None:
        """State the plan, once it is whole, of an audit that started early."""
        made = self.store.count_replies() - self._answered_before
        reused = max(self._answered() - made, 0)
        self.display.note(self._sentence(self._estimates(), "more calls", reused))

    def calls_before_estimate(self) -> int:
        """How many calls an early start may make: no more than an audit makes without asking."""
        most = CALLS_WORTH_ASKING
        for study in self.studies if self.prices[1] else ():
            first = (p.request for p in islice(self.store.pending(study.name), CALLS_WORTH_ASKING))
            part = self._size_up(study.name, first, self._forecast(study))
            if part.cost_at_most:
                most = min(most, int(part.calls * COST_WORTH_ASKING / part.cost_at_most))
        return most

    def _sentence(self, parts: Sequence[StudyPlan], calls: str, reused: int) -> str:
        count, readout = calls_text(parts, f"{calls} to make"), self.settings.readout
        plan = f"{self.model.info.name}: {count} ({readout} readout)"
        if self.prices[1] or isinstance(self.model, Remote):
            plan += f"; cost {cost_text(parts)}"
        return f"{plan}. It reuses {reused:,} stored replies." if reused else f"{plan}."

    def _answered(self) -> int:
        return sum(self.store.tally(study.name).done for study in self.setup.studies)

    def _estimates(self) -> list[StudyPlan]:
        parts, later, states = [], [], self.store.studies()
        forecasts = {s.name: self._forecast(s) for s in self.studies if s.name in states}
        for study in (study for study in self.studies if study.name in states):
            tally, forecast = self.store.tally(study.name), forecasts[study.name]
            left = tally.calls - tally.calls_done
            every = SAMPLE_EVERY if left > LONG_PLAN else 1
            pending = chain.from_iterable(
                self.store.pending(study.name, failed=failed, every=every)
                for failed in (False, True)
            )
            parts.append(self._size_up(study.name, (p.request for p in pending), forecast, left))
            if not (states[study.name].extended or self.settler.in_rounds(study.name)):
                later.append(self._size_up(study.name, forecast.later, forecast))
        judged = self.setup.judge_calls_a_call(self.settings)
        if wanted := self.settler.wanted():
            likely = self.settler.sampler.likely_calls(wanted, self.settler.policy)

            def sized(name: str, requests: Iterable[Request], calls: int | None) -> StudyPlan:
                return self._size_up(name, requests, forecasts[name], calls)

            room = room_for_the_model(self.settler.room, parts, judged)
            parts = with_rounds(parts, likely, room, sized)
        if judge := self.judge:
            add = judge.setup.added_to
            parts = [add(part, judged[part.study], judge.outlook(part.study)) for part in parts]
        return [*parts, *later]

    def _forecast(self, study: StudyProtocol) -> Forecast:
        return readouts.forecast(study, self.settings, Policy())

    def _size_up(
        self, name: str, requests: Iterable[Request], forecast: Forecast, calls: int | None = None
    ) -> StudyPlan:
        reasoning = Reasoning.recorded(self.store.meta())
        return size_up(name, requests, forecast, self.prices[1], calls=calls, reasoning=reasoning)
