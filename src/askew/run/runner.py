"""The main loop: ask a study for requests, send them, store the replies, and ask it again."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby, islice

from askew.core.options import Options
from askew.core.progress import Watcher
from askew.core.replies import Finish, Reply
from askew.core.requests import Request, images_in, least_calls
from askew.models.hosted.reasoning import thinking_budget
from askew.models.protocols import (
    Fleet,
    Model,
    PermanentError,
    Price,
    Remote,
    SetupError,
    TransientError,
    UnreachableError,
    raised_cap,
)
from askew.run.batching import Batcher
from askew.run.budget import Budget
from askew.run.caller import Caller
from askew.run.caps import Approve, CapRaiser
from askew.run.early_start import Planning, work_on
from askew.run.fleet import spread
from askew.run.halt import BudgetReachedError, Halt
from askew.run.health import Health, OutageError
from askew.run.interrupts import first_interrupt, run_to_end
from askew.run.pacing import Pacer
from askew.run.partners import Judging, Rounds
from askew.run.store import Pending, Store
from askew.run.turn_taking import ask_and_judge

TRIALS = 5
# Extra workers, since a call that waits for a retry holds a worker but is not in flight.
SPARE_WORKERS = 128
PATIENCE_FOR_OLD_FAILURES = 15.0


class Runner:
    """Sends a store's pending requests to a model, with retries, rate limits and a budget."""

    def __init__(
        self,
        store: Store,
        model: Model | Fleet,
        options: Options,
        watcher: Watcher,
        approve: Approve | None = None,
        halt: Halt | None = None,
    ) -> None:
        """`approve` is shown the cost of a raised token cap before it is spent, and may refuse.

        Without `approve`, the cap and the sampling settings stay as the store has recorded them.
        """
        self._approve = approve
        self._cap_raiser: CapRaiser | None = None
        # A cap that was raised before a resume needs no approval: the audit's plan states its cost.
        self._approved_cap = raised_cap(store.meta().get("adjustments", {}))
        self._store, self._model, self._options, self._watcher = store, model, options, watcher
        self._remote = model if isinstance(model, Remote) else None
        self._halt = Halt() if halt is None else halt
        self._optional: Collection[str] = ()
        self._planning: Planning | None = None
        self._rounds: Rounds | None = None
        self._judge: Judging | None = None
        self._health = Health(options.patience)
        self._rejected: set[int] = set()
        """Requests that have failed for good during this `run`, and so get no further pass."""
        self._spending: defaultdict[str, list[float]] = defaultdict(lambda: [0, 0.0])

    def run(
        self,
        studies: Sequence[str],
        follow_ups: Callable[[str], Iterable[Request]],
        prices: tuple[Price | None, Price | None],
        optional: Collection[str] = (),
        planning: Planning | None = None,
        rounds: Rounds | None = None,
        judge: Judging | None = None,
    ) -> None:
        """Collect all replies for `studies`, whose first rounds are stored or left to `planning`.

        `follow_ups` returns a study's further requests, given the replies so far. `prices` are
        those of a direct call and of a call in a batch. An `optional` study is dropped if the
        server rejects its trial call. A `judge` sees each round's replies, and `rounds` may then
        add to the studies. Whatever stops the run early is raised.
        """
        self._optional, self._planning, self._rounds = optional, planning, rounds
        self._judge = judge
        budget = Budget(prices[0], self._options.max_calls, self._options.max_cost)
        with first_interrupt(self._interrupt):
            run_to_end(self._run(studies, follow_ups, prices, budget))
        if self._halt.reason:
            raise self._halt.reason

    async def run_within(
        self,
        studies: Sequence[str],
        follow_ups: Callable[[str], Iterable[Request]],
        price: Price | None,
        budget: Budget,
    ) -> None:
        """Do as `run`, on the `budget` of a runner that waits meanwhile. No stop is raised."""
        price_before, budget.price = budget.price, price
        try:
            await self._run(studies, follow_ups, (price, price), budget)
        finally:
            budget.price = price_before

    @property
    def budget(self) -> Budget:
        """The calls and the cost of the last `run`."""
        return self._caller.budget

    @property
    def cost_a_call(self) -> dict[str, float]:
        """The mean price in dollars of each study's calls, where it is known."""
        return {study: spent / calls for study, (calls, spent) in self._spending.items() if spent}

    def _interrupt(self) -> None:
        self._halt.set(KeyboardInterrupt())
        self._watcher.note(
            "Stopping once the calls in progress finish. Press Ctrl-C again to abandon them."
        )

    async def _run(
        self,
        studies: Sequence[str],
        follow_ups: Callable[[str], Iterable[Request]],
        prices: tuple[Price | None, Price | None],
        budget: Budget,
    ) -> None:
        options = self._options
        rates = options.requests_per_minute, options.tokens_per_minute
        pacer = Pacer(self._halt, self._model.info.concurrency, *rates)
        self._caller = Caller(self._model, self._halt, pacer, budget, self._health, options.blind)
        try:
            if self._remote:
                await self._adjust(self._remote)
                studies = await self._try_out(self._remote, studies)
            self._studies, self._prices = studies, prices
            await self._ask(studies, follow_ups)
        except (PermanentError, BudgetReachedError) as error:
            self._halt.set(error)
            if self._cap_raiser and self._cap_raiser.cap > self._approved_cap:
                self._watcher.note(str(self._cap_raiser.outlook(studies, prices[options.batch])))
        finally:
            if self._remote:
                await self._remote.disconnect()

    async def _ask(
        self, studies: Sequence[str], follow_ups: Callable[[str], Iterable[Request]]
    ) -> None:
        """Ask round after round. A study that may grow is not finished until no round follows."""
        growing, in_round = self._rounds.growing if self._rounds else (), studies
        while in_round:
            for study in in_round:
                complete = partial(self._complete, study, follow_ups)
                if self._judge and study in self._judge.studies:
                    judge = partial(self._have_judged, study, self._judge)
                    await ask_and_judge(complete, judge, self.budget, self._halt)
                else:
                    await complete()
                if self._halt:
                    return
                if study not in growing:
                    self._store.plan.finish(study)
            in_round = self._rounds.next_round() if self._rounds else ()
        if self._rounds:
            self._rounds.finish()
        for study in studies:
            self._store.plan.finish(study)

    async def _complete(self, study: str, follow_ups: Callable[[str], Iterable[Request]]) -> None:
        await self._collect(study)
        while not self._halt and self._store.plan.add_later_round(study, follow_ups(study)):
            await self._collect(study)

    async def _have_judged(self, study: str, judge: Judging) -> None:
        with self._charging(study):
            await judge.catch_up(study, self._halt, self.budget)

    async def _adjust(self, remote: Remote) -> None:
        meta = self._store.meta()
        remote.adjustments.update(meta.get("adjustments", {}))
        if not self._approve:
            return
        if not self._store.has_answers():
            await remote.widen_sampling()
        if self._options.max_tokens is None and meta["settings"]["chat"]:
            self._cap_raiser = CapRaiser(
                self._store, remote, thinking_budget(self._options.extra_body)
            )

    async def _try_out(self, remote: Remote, studies: Sequence[str]) -> list[str]:
        """Make one trial call for each study, and return the studies that can go on.

        This finds a bad key, model or parameter before calls go out in parallel. The reply is kept.
        """
        kept = []
        for study in studies:
            remote.on_trial = not self._store.has_written_replies(study)
            droppable = remote.on_trial and study in self._optional
            try:
                if not self._store.open_batches(study):
                    await self._try_study(remote, study, doubted=droppable)
                kept.append(study)
            except UnreachableError as error:
                raise SetupError(str(error)) from None
            except SetupError as error:
                if not droppable:
                    raise
                self._store.plan.drop(study)
                self._store.set_not_run({study: str(error)})
        remote.on_trial = False
        return kept

    async def _try_study(self, remote: Remote, study: str, *, doubted: bool) -> None:
        self._begin(study)
        first = islice(self._store.pending(study), 100)
        trials = sorted(first, key=lambda pending: not images_in(pending.request))[:TRIALS]
        for count, pending in enumerate(trials, start=1):
            try:
                replies = await self._call_with_room(pending.request)
            except UnreachableError:
                raise
            except TransientError:
                continue
            if not replies:
                return
            if replies[0].finish != Finish.ERROR:
                self._store.set_meta(adjustments=remote.adjustments)
                self._store_replies([pending], replies)
                # A content filter may answer before the model sees the request, which proves
                # nothing.
                if replies[0].finish != Finish.FILTERED:
                    return
            elif count == TRIALS and (doubted or not self._store.has_answers()):
                raise SetupError(replies[0].details["error"])

    async def _call_with_room(self, request: Request) -> list[Reply]:
        """Make a trial call, and repeat it with a higher cap while reasoning cuts the reply off."""
        replies = await self._caller.call([request])
        while replies and self._cap_raiser and self._cap_raiser.after_trial(replies[0]):
            replies = await self._caller.call([request])
        return replies

    async def _collect(self, study: str) -> None:
        """Get a round's replies, asking again with a higher cap for any that reasoning cut off."""
        if not (self._remote and self._cap_raiser):
            await self._fetch(study)
            return
        start = self._first_unused(study)
        self._cap_raiser.forget_cut_replies(study, start)
        while self._cap_approved():
            try:
                await self._fetch(study)
            finally:
                self._cap_raiser.watch_stored(study, start)
                forgotten = self._cap_raiser.forget_cut_replies(study, start)
                self._store.set_meta(adjustments=self._remote.adjustments)
            if self._halt or not forgotten:
                return
            # Try the new cap on one call, since a batch would show a rejection only a day later.
            self._caller.budget.price = self._prices[0]
            await self._try_study(self._remote, study, doubted=False)

    def _first_unused(self, study: str) -> int:
        """Return the position of the first request whose reply no later round depends on."""
        state = self._store.studies()[study]
        if not (state.extended or state.finished):
            return 0
        return self._store.first_unanswered(study) or sys.maxsize

    def _cap_approved(self) -> bool:
        if self._cap_raiser and self._cap_raiser.cap > self._approved_cap and not self._halt:
            self._approved_cap = self._cap_raiser.cap
            if self._planning:
                self._planning.finish()
            outlook = self._cap_raiser.outlook(self._studies, self._prices[self._options.batch])
            if outlook.calls and self._approve and not self._approve(outlook):
                self._halt.set(
                    BudgetReachedError(
                        "Stopped before making any calls with the higher token limit"
                    )
                )
        return not self._halt

    @contextmanager
    def _charging(self, study: str) -> Iterator[None]:
        budget, spending = self._caller.budget, self._spending[study]
        calls, spent = budget.calls, budget.spent or 0.0
        try:
            yield
        finally:
            spending[0] += budget.calls - calls
            spending[1] += (budget.spent or 0.0) - spent

    async def _fetch(self, study: str) -> None:
        with self._charging(study):
            await self._fetch_pending(study)

    async def _fetch_pending(self, study: str) -> None:
        self._begin(study)
        if self._remote:
            self._caller.budget.price = self._prices[self._options.batch]
        if self._remote and (self._options.batch or self._store.open_batches(study)):
            batcher = Batcher(self._store, self._remote.batches, self._caller, self._watcher)
            await batcher.run(study, submit=self._options.batch)
            if self._options.batch:
                return
        if self._planning and not self._halt and self._planning.step(study):
            await self._send_while_planning(study, self._planning)
        await self._drain(self._store.pending(study))

        # Failed requests get a second pass. If they fail again, the run still counts as finished.
        failed = self._store.pending(study, failed=True)
        self._health.answered()
        self._health.patience = min(self._options.patience, PATIENCE_FOR_OLD_FAILURES)
        stopped_before = bool(self._halt)
        await self._drain(pending for pending in failed if pending.seq not in self._rejected)
        if isinstance(self._halt.reason, OutageError) and not stopped_before:
            self._halt.reason = None
        self._health.patience = self._options.patience

    async def _send_while_planning(self, study: str, planning: Planning) -> None:
        async def plan() -> None:
            await work_on(planning, study, self._halt)
            self._begin(study)

        self._begin(study)
        early = self._store.pending(study)
        if planning.most_calls is not None:
            # Take only what is planned by now, which is the total that the progress bar shows.
            early = iter(list(islice(early, planning.most_calls)))
        await asyncio.gather(self._drain(early), plan())

    def _begin(self, study: str) -> None:
        tally = self._store.tally(study)
        self._watcher.begin(study, tally.calls_done, tally.calls)

    async def _drain(self, pending: Iterator[Pending]) -> None:
        batches = _batches(pending, self._model.info.batch_size)
        if isinstance(self._model, Fleet):
            spread(self._model, batches, self._caller, self._store_replies)
            return
        workers = self._model.info.concurrency + (SPARE_WORKERS if self._remote else 0)
        await asyncio.gather(*(self._work(batches) for _ in range(workers)))

    async def _work(self, batches: Iterator[list[Pending]]) -> None:
        try:
            while not self._halt and (batch := next(batches, None)):
                while batch and not self._halt:
                    batch = await self._send(batch)
                await asyncio.sleep(0)  # An in-process model never yields by itself.
        except (Exception, KeyboardInterrupt) as error:
            self._halt.set(error)

    async def _send(self, batch: list[Pending]) -> list[Pending]:
        """Send a batch, store its replies, and return the requests that were not sent."""
        try:
            replies = await self._caller.call([pending.request for pending in batch])
        except TransientError as error:
            self._store.add_replies((pending.seq, Reply.failed(str(error))) for pending in batch)
            self._rejected.update(pending.seq for pending in batch if pending.failed_before)
            return []
        self._store_replies(batch[: len(replies)], replies)
        if self._cap_raiser:
            for reply in replies:
                self._cap_raiser.watch(reply)
            self._cap_approved()
        return batch[len(replies) :]

    def _store_replies(self, batch: list[Pending], replies: list[Reply]) -> None:
        self._store.add_replies(
            (pending.seq, reply.after_failure() if pending.failed_before else reply)
            for pending, reply in zip(batch, replies, strict=True)
        )
        calls = sum(least_calls(pending.request) for pending in batch)
        self._watcher.advance(calls, self._caller.budget.spent)
        for pending, reply in zip(batch, replies, strict=True):
            # A server's rejection is final, but a function's exception may not come again.
            if reply.finish == Finish.ERROR and (self._remote or pending.failed_before):
                self._rejected.add(pending.seq)
            to_repeat = self._cap_raiser and self._cap_raiser.deserves_more_room(reply)
            if not (pending.failed_before or to_repeat):
                self._health.inspect(reply)


def _batches(pending: Iterator[Pending], size: int) -> Iterator[list[Pending]]:
    for _, same_kind in groupby(pending, key=lambda item: type(item.request)):
        while batch := list(islice(same_kind, size)):
            yield batch
