"""The one place where anything can ask a run to stop."""

import asyncio
import time

LOOK_EVERY = 0.1


class BudgetReachedError(Exception):
    """The stop that the user asked for."""


class Halt:
    """No call starts once it is set, and those in flight are still stored."""

    def __init__(self) -> None:
        self.reason: BaseException | None = None

    def __bool__(self) -> bool:
        return self.reason is not None

    def set(self, reason: BaseException) -> None:
        self.reason = self.reason or reason

    async def sleep(self, seconds: float) -> None:
        """Wakes early on a stop. It polls, since a signal handler may be what sets it."""
        end = time.monotonic() + seconds
        while not self and (left := end - time.monotonic()) > 0:
            await asyncio.sleep(min(left, LOOK_EVERY))
