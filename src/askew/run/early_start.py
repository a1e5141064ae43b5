"""Let a long audit make its first calls while the rest of its plan is stored or checked."""

import asyncio
import time
from typing import Protocol

from askew.run.halt import Halt


class Planning(Protocol):
    """The work on a run's plan that is still to do when the runner starts."""

    @property
    def most_calls(self) -> int | None:
        """How many calls may be made before that work is done. None means any number."""

    def step(self, study: str) -> bool:
        """Do a little of what must be done before the first round of `study` can end.

        Returns False if nothing was left.
        """

    def finish(self) -> None:
        """Store the rest of the plan now, because its whole cost is needed."""


async def work_on(planning: Planning, study: str, halt: Halt) -> None:
    """Take the steps that `study` needs, and let calls go on between them."""
    turn_ends = 0.0
    try:
        while not halt and planning.step(study):
            if (paused := time.monotonic()) >= turn_ends:
                await asyncio.sleep(0)
                # A model in this process may block for long. Planning then gets as long a turn.
                resumed = time.monotonic()
                turn_ends = resumed + (resumed - paused)
    except (Exception, KeyboardInterrupt) as error:
        # Raising it here would drop the calls in flight, which are paid for.
        halt.set(error)
