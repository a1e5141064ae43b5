"""Collect replies through a provider's batch API, without ever sending a batch twice."""

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, count
from secrets import token_hex
from typing import TypeVar

from askew.core.privacy import make_private, with_private_error
from askew.core.progress import Watcher
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate
from askew.models.protocols import (
    BatchService,
    BatchState,
    NotFoundError,
    PermanentError,
    TransientError,
)
from askew.run.caller import Caller, with_recorded_cap
from askew.run.caps import with_cap
from askew.run.halt import BudgetReachedError
from askew.run.pacing import backoff
from askew.run.store import Batch, Pending, Store

FIRST_POLL, SLOWEST_POLL = 0.5, 60.0
MOST_SUBMISSIONS = 3
# A batch may take a day, so stop rather than spend the end of a budget on a smaller batch.
SMALLEST_WORTH_A_WAIT = 100
# Both providers delete a batch's results after about 30 days.
RESULTS_KEPT = 32 * 24 * 3600
_Result = TypeVar("_Result")


class _HaltedError(Exception):
    pass


class Batcher:
    """Sends a study's pending requests in batches, and stores the results.

    Each batch is recorded before it is sent, so that a restart can look for it at the provider.
    """

    def __init__(self, store: Store, service: BatchService, caller: Caller, watcher: Watcher):
        self._caller, self._cap = caller, caller.cap
        self._store, self._service, self._watcher = store, service, watcher
        self._halt, self._budget, self._health = caller.halt, caller.budget, caller.health
        self._most_requests = service.most_requests
        self._most_open: int | None = None
        self._submissions: dict[int, int] = {}
        self._sent_alone: set[str] = set()
        self._not_ours: set[str] = set()
        self._shown: dict[str, int] = {}
        self._problem: Exception | None = None

    async def run(self, study: str, *, submit: bool) -> None:
        """Wait for the open batches and, with `submit`, send every request that lacks a reply."""
        with suppress(_HaltedError):
            for batch in self._store.open_batches(study):
                gone = time.time() - batch.time > RESULTS_KEPT
                if gone or (
                    batch.id is None and not await self._with_retries(partial(self._find, batch))
                ):
                    self._store.close_batch(batch.token, ())
            pause, ended = FIRST_POLL, True
            while not self._halt:
                if submit and ended and not self._problem:
                    await self._submit_all(study)
                if not (batches := self._store.open_batches(study)):
                    break
                await self._halt.sleep(pause)
                ended = any([await self._poll(batch) for batch in batches])
                pause = FIRST_POLL if ended else min(1.5 * pause, SLOWEST_POLL)
        if self._problem:
            raise self._problem

    async def _submit_all(self, study: str) -> None:
        batches = self._store.open_batches(study)
        sent = {seq for batch in batches for seq in batch.seqs}
        waiting = chain(self._store.pending(study), self._store.pending(study, failed=True))
        wanted = (
            pending
            for pending in waiting
            if pending.seq not in sent and self._submissions.get(pending.seq, 0) < MOST_SUBMISSIONS
        )
        chunks = self._chunks(study, wanted)
        for _ in count() if self._most_open is None else range(self._most_open - len(batches)):
            if self._halt or (chunk := next(chunks, None)) is None:
                return
            token, lines = chunk
            batch = Batch(token, study, list(lines), time.time(), None)
            if not self._store.open_batches(study):
                self._sent_alone.add(token)
            self._store.open_batch(batch)
            await self._submit(batch, list(lines.values()))

    def _chunks(
        self, study: str, wanted: Iterator[Pending]
    ) -> Iterator[tuple[str, dict[int, bytes]]]:
        """Split requests into batches that fit the provider's limits and the budget."""
        token, size = token_hex(8), 0
        lines: dict[int, bytes] = {}
        for seq, request, _ in wanted:
            [sent] = self._caller.as_sent([request])
            assert isinstance(sent, Generate), "a batch run always samples"
            line = self._service.line(f"{token}-{seq}", sent)
            if lines and (
                len(lines) >= self._most_requests or size + len(line) > self._service.most_bytes
            ):
                yield token, lines
                token, size, lines = token_hex(8), 0, {}
                line = self._service.line(f"{token}-{seq}", sent)
            try:
                if not self._budget.reserve([with_cap(request, self._cap)]):
                    if len(lines) < SMALLEST_WORTH_A_WAIT and not self._store.open_batches(study):
                        raise self._budget.reached()
                    break
            except BudgetReachedError as error:
                self._problem = error
                break
            lines[seq], size = line, size + len(line) + 1
        if lines:
            yield token, lines

    async def _submit(self, batch: Batch, lines: list[bytes]) -> None:
        unsure = False

        async def once() -> None:
            nonlocal unsure
            # A submission that seemed to fail may still have created the batch, so look for it
            # first.
            if not (unsure and await self._find(batch)):
                unsure = True
                try:
                    batch_id = await self._service.submit(batch.token, lines)
                except PermanentError:
                    self._store.close_batch(batch.token, ())
                    raise
                self._store.name_batch(batch.token, batch_id)
                self._watcher.note(f"Sent batch {batch_id}, of {len(lines):,} requests.")

        await self._with_retries(once)

    async def _find(self, batch: Batch) -> bool:
        """Look for a recorded batch at the provider, store its id, and return whether it exists."""
        known = self._store.batch_ids() | self._not_ours
        if batch_id := await self._service.find(batch.token, len(batch.seqs), batch.time, known):
            self._store.name_batch(batch.token, batch_id)
        return batch_id is not None

    async def _poll(self, batch: Batch) -> bool:
        """Check on a batch, store its results if it has ended, and return whether it has."""
        assert batch.id is not None
        state = await self._with_retries(partial(self._service.state, batch.id))
        if state.ended:
            await self._with_retries(partial(self._finish, batch, batch.id, state))
            tally = self._store.tally(batch.study)
            self._shown.pop(batch.token, None)
            self._watcher.begin(batch.study, tally.done + sum(self._shown.values()), tally.planned)
        else:
            self._watcher.advance(state.done - self._shown.get(batch.token, 0), self._budget.spent)
            self._shown[batch.token] = state.done
        return state.ended

    async def _finish(self, batch: Batch, batch_id: str, state: BatchState) -> None:
        try:
            results = {custom_id: item async for custom_id, item in self._service.results(batch_id)}
        except NotFoundError:
            results = {}
            gone = (
                "its results are no longer available, so its requests will be sent again when you "
                "resume"
            )
            state = BatchState(ended=True, problem=gone)
        if results and not any(custom_id.startswith(batch.token) for custom_id in results):
            self._not_ours.add(batch_id)
            if await self._find(batch):
                return
            state = BatchState(ended=True)
        replies: list[tuple[int, Reply]] = []
        for seq in batch.seqs:
            result = results.get(
                f"{batch.token}-{seq}",
                TransientError("the batch's results did not include this request"),
            )
            request, reply = self._store.request(seq), None
            if isinstance(result, Reply):
                reply = with_recorded_cap(self._cap, with_private_error(result, request))
                [reply] = self._caller.as_stored([request], [reply])
            else:
                make_private(result, [request])
            self._budget.settle(with_cap(request, self._cap), result)
            if isinstance(result, PermanentError):
                self._problem = result
            elif reply:
                replies.append((seq, reply))
                if reply.finish == Finish.ERROR:
                    self._submissions[seq] = MOST_SUBMISSIONS
            elif not state.problem:
                self._submissions[seq] = self._submissions.get(seq, 0) + 1
                if self._submissions[seq] == MOST_SUBMISSIONS:
                    replies.append((seq, Reply.failed(str(result))))
        self._store.close_batch(batch.token, replies)

        if state.over_quota and (len(batch.seqs) > 1 or batch.token not in self._sent_alone):
            # The account's quota is below the API's limit, so go on with one batch at a time.
            self._most_open = 1
            if batch.token in self._sent_alone:
                self._most_requests = min(self._most_requests, len(batch.seqs) // 2)
        elif state.problem:
            self._problem = PermanentError(
                f"batch {batch_id} did not finish properly ({state.problem})"
            )

    async def _with_retries(self, action: Callable[[], Awaitable[_Result]]) -> _Result:
        """Await `action`, retrying after transient errors until it works or the run stops."""
        while not self._halt:
            try:
                result = await action()
            except TransientError as error:
                self._health.fault(error)
                await self._halt.sleep(error.wait or backoff(self._health.faults))
            except (KeyError, TypeError, ValueError) as error:
                problem = f"its batch API gave a response in an unknown format ({error!r})"
                raise PermanentError(problem) from None
            else:
                self._health.answered()
                return result
        raise _HaltedError
