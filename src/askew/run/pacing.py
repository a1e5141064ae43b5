"""Limit the rate and concurrency of calls to what the server and the user allow."""

import asyncio
import random
import time

from askew.run.halt import Halt

FIRST_WAIT, LONGEST_BACKOFF = 0.25, 8.0
# Timers fire late. Up to this many seconds are made up, so that the delays do not add up.
RATE_SLACK = 0.05


def backoff(failures: int) -> float:
    """Return the seconds to wait before a retry: exponential backoff with jitter."""
    return min(FIRST_WAIT * 2.0 ** min(failures - 1, 20), LONGEST_BACKOFF) * random.uniform(0.5, 1)


class Pacer:
    """Admits calls within the rate limits and an adaptive limit on concurrency.

    The limit halves when the server throttles. A limit of n grows by about one after n successes.
    """

    def __init__(
        self,
        halt: Halt,
        concurrency: int,
        requests_per_minute: float | None,
        tokens_per_minute: float | None,
    ) -> None:
        self._halt = halt
        self._most = concurrency
        self._limit = float(concurrency)
        self._in_flight = 0
        self._seconds_a_request = 60 / requests_per_minute if requests_per_minute else 0.0
        self._seconds_a_token = 60 / tokens_per_minute if tokens_per_minute else 0.0
        self._next_start = self._paused_until = self._last_cut = 0.0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    async def enter(self, requests: int, tokens: int) -> float | None:
        """Wait until a call may start and return the time, or None if the run stops first."""
        async with self._queue:
            while not self._halt:
                now = time.monotonic()
                if (delay := max(self._next_start, self._paused_until) - now) > 0:
                    await self._halt.sleep(delay)
                elif self._in_flight >= int(self._limit):
                    self._freed.clear()
                    await self._freed.wait()
                else:
                    self._in_flight += 1
                    share = max(requests * self._seconds_a_request, tokens * self._seconds_a_token)
                    self._next_start = max(self._next_start, now - RATE_SLACK) + share
                    return now
        return None

    def leave(self) -> None:
        self._in_flight -= 1
        self._freed.set()

    def speed_up(self) -> None:
        self._limit = min(self._most, self._limit + 1 / self._limit)

    def slow_down(self, started: float, wait: float) -> None:
        """Pause all calls for `wait` seconds, and halve the concurrency.

        `started` is when the failed call began. Calls that were in flight together halve it once.
        """
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + wait)
        if started > self._last_cut:
            self._limit, self._last_cut = max(1.0, self._limit / 2), now
