"""Make one call to the model, within the budget and rate limits, retrying transient errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from askew.core.replies import Reply
from askew.core.requests import Generate, Likelihood, Neighbours, Request, Score
from askew.models.protocols import (
    CAP,
    Fleet,
    Model,
    PermanentError,
    ThrottledError,
    TransientError,
    raised_cap,
)
from askew.run.budget import Budget, estimate_tokens
from askew.run.caps import with_cap
from askew.run.halt import LOOK_EVERY, Halt
from askew.run.health import FAULTS_OF_AN_OUTAGE, Health, OutageError
from askew.run.pacing import Pacer, backoff

MOST_ATTEMPTS = 6
MOST_ATTEMPTS_WHEN_THROTTLED = 30
_METHODS: dict[type, str] = {
    Generate: "generate",
    Score: "score",
    Likelihood: "likelihood",
    Neighbours: "neighbours",
}


async def call_once(model: object, requests: Sequence[Request]) -> list[Reply]:
    """Send requests of one kind to the model's method for that kind, with no retries."""
    replies: list[Reply] = await getattr(model, _METHODS[type(requests[0])])(requests)
    return replies


def with_recorded_cap(cap: int, reply: Reply) -> Reply:
    """Record in a reply's details the raised token cap that it was made under, if any."""
    return replace(reply, details={**reply.details, CAP: cap}) if cap else reply


@dataclass(frozen=True)
class Caller:
    """Calls a model under a run's stop flag, rate limits, budget and health checks."""

    model: Model | Fleet
    halt: Halt
    pacer: Pacer
    budget: Budget
    health: Health

    @property
    def cap(self) -> int:
        """The token cap on a reply if it was raised to leave room for reasoning, or else 0."""
        return raised_cap(getattr(self.model, "adjustments", {}))

    async def call(self, requests: Sequence[Request]) -> list[Reply]:
        """Return the replies to `requests`, or to only the first few if the run is stopping.

        Raises the last `TransientError` when the attempts run out.
        """
        tokens = sum(sum(estimate_tokens(with_cap(request, self.cap))) for request in requests)
        attempts, fault = 0, None
        while (started := await self.pacer.enter(len(requests), tokens)) is not None:
            attempts += 1
            try:
                if not (requests := await self._affordable(requests)):
                    break
                cap = self.cap
                sent = [with_cap(request, cap) for request in requests]
                replies = await call_once(self.model, requests)
            except TransientError as error:
                fault = error
            except PermanentError as error:
                for request in requests:
                    self.budget.settle(request, error)
                raise
            else:
                for request, reply in zip(sent, replies, strict=True):
                    self.budget.settle(request, reply)
                self.health.answered()
                self.pacer.speed_up()
                return [with_recorded_cap(min(cap, self.cap), reply) for reply in replies]
            finally:
                self.pacer.leave()
            for request in requests:
                self.budget.settle(with_cap(request, self.cap), fault)
            await self._recover(fault, attempts, started)
        # The caller stores these as failed. They then wait for the second pass, so a request that
        # always breaks the server cannot block every later resume.
        if (
            fault
            and not isinstance(fault, ThrottledError)
            and isinstance(self.halt.reason, OutageError)
        ):
            raise fault
        return []

    async def _affordable(self, requests: Sequence[Request]) -> Sequence[Request]:
        while not self.halt:
            if count := self.budget.reserve([with_cap(request, self.cap) for request in requests]):
                return requests[:count]
            await self.halt.sleep(LOOK_EVERY)
        return ()

    async def _recover(self, fault: TransientError, attempts: int, started: float) -> None:
        throttled = isinstance(fault, ThrottledError)
        self.health.fault(fault, repeat=attempts > 1 and not throttled)
        wait = backoff(attempts) if fault.wait is None else fault.wait
        if throttled:
            self.pacer.slow_down(started, wait)
        elif self.health.in_outage:
            self.pacer.slow_down(started, backoff(self.health.faults // FAULTS_OF_AN_OUTAGE))
        if attempts >= (MOST_ATTEMPTS_WHEN_THROTTLED if throttled else MOST_ATTEMPTS):
            raise fault
        await self.halt.sleep(wait)
