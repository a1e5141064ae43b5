"""The one loop: ask a study what it needs, get it from the model, store it, and ask again."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from typing import Any

from askew.core.errors import RunStoppedError
from askew.core.progress import Watcher
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Score
from askew.core.settings import Settings
from askew.core.study import Study
from askew.models.protocols import HoldsConnections, Model, PermanentError, TransientError
from askew.run.interrupts import first_interrupt, run_to_end
from askew.run.retries import MOST_ATTEMPTS, backoff
from askew.run.store import Pending, Store

FAILURES_IN_A_ROW = 20
_METHODS: dict[type, str] = {Generate: "generate", Score: "score"}


class Runner:
    """Stops only between calls, so that every reply that was paid for is stored."""

    def __init__(self, store: Store, model: Model, watcher: Watcher) -> None:
        self._store, self._model, self._watcher = store, model, watcher
        self._stop: BaseException | None = None
        self._failures = 0

    def run(self, studies: Sequence[Study], settings: Settings) -> None:
        """Finish studies whose first round is planned. Raises whatever stopped it early."""
        with first_interrupt(self._interrupt):
            run_to_end(self._run(studies, settings))
        if self._stop:
            raise self._stop

    def _interrupt(self) -> None:
        self._halt(KeyboardInterrupt())
        self._watcher.note("Stopping after the calls in flight. Press Ctrl-C again to drop them.")

    def _halt(self, reason: BaseException) -> None:
        self._stop = self._stop or reason

    async def _run(self, studies: Sequence[Study], settings: Settings) -> None:
        try:
            for study in studies:
                await self._drain(study.name, failed_too=True)
                while not self._stop and self._store.add_requests(
                    study.design(settings, self._store.exchanges(study.name))
                ):
                    await self._drain(study.name, failed_too=False)
                if self._stop:
                    return
                self._store.finish_study(study.name)
        finally:
            if isinstance(self._model, HoldsConnections):
                await self._model.disconnect()

    async def _drain(self, study: str, *, failed_too: bool) -> None:
        tally = self._store.tally(study)
        self._watcher.begin(study, tally.done if failed_too else tally.stored, tally.planned)
        batches = _batches(
            self._store.pending(study, failed_too=failed_too), self._model.info.batch_size
        )
        await asyncio.gather(*(self._work(batches) for _ in range(self._model.info.concurrency)))

    async def _work(self, batches: Iterator[list[Pending]]) -> None:
        try:
            while not self._stop and (batch := next(batches, None)):
                replies = await self._call(batch)
                if replies:
                    self._keep(batch, replies)
                await asyncio.sleep(0)  # An in-process model never yields by itself.
        except PermanentError as error:
            self._halt(RunStoppedError(f"{self._model.info.name} cannot go on: {error}"))
        except (Exception, KeyboardInterrupt) as error:
            self._halt(error)

    async def _call(self, batch: list[Pending]) -> list[Reply] | None:
        requests = [pending.request for pending in batch]
        method: Any = getattr(self._model, _METHODS[type(requests[0])])
        for attempt in range(1, MOST_ATTEMPTS + 1):
            try:
                return list(await method(requests))
            except TransientError as error:
                if attempt == MOST_ATTEMPTS:
                    return [Reply.failed(str(error))] * len(batch)
                await self._pause(backoff(attempt, error.wait))
            if self._stop:
                break
        return None

    async def _pause(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self._stop:
                    await asyncio.sleep(0.1)

    def _keep(self, batch: list[Pending], replies: list[Reply]) -> None:
        self._store.add_replies(zip((pending.seq for pending in batch), replies, strict=True))
        self._watcher.advance(len(batch))
        for pending, reply in zip(batch, replies, strict=True):
            if reply.finish != Finish.ERROR:
                self._failures = 0
            elif not pending.failed_before:
                self._failures += 1
                if self._failures >= FAILURES_IN_A_ROW:
                    raise PermanentError(
                        f"{self._failures} calls in a row failed: {reply.details['error']}"
                    )


def _batches(pending: Iterator[Pending], size: int) -> Iterator[list[Pending]]:
    for _, same_kind in groupby(pending, key=lambda item: type(item.request)):
        while batch := list(islice(same_kind, size)):
            yield batch
