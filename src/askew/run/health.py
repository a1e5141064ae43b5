"""Stop a run whose server is down, or whose replies keep failing or coming back empty."""

import time

from askew.core.replies import Finish, Reply
from askew.models.protocols import PermanentError, SetupError, TransientError
from askew.text.answers import answer_in

IN_A_ROW = 20
FAULTS_OF_AN_OUTAGE = 10
LONGEST_WAIT = 120.0


class OutageError(PermanentError):
    """The server has returned only transient errors for too long."""


class Health:
    """Counts failures, and raises an error once going on would only waste time or money."""

    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.faults = 0
        """The number of transient errors since the server last answered."""
        self._failing_since = 0.0
        self._errors = self._empties = 0

    @property
    def in_outage(self) -> bool:
        return self.faults >= FAULTS_OF_AN_OUTAGE

    def fault(self, error: TransientError, *, repeat: bool = False) -> None:
        """Count a transient error. Raises `OutageError` once errors last longer than `patience`.

        `repeat` marks another failure of the same request. Its prompt may be the cause, so it
        counts only during an outage.
        """
        if error.wait is not None and error.wait > max(LONGEST_WAIT, self.patience):
            raise OutageError(
                f"its server asks for a wait of {error.wait:,.0f} s, which is longer than "
                f"--patience allows ({error})"
            )
        if repeat and not self.in_outage:
            return
        now = time.monotonic()
        if not self.faults:
            self._failing_since = now
        self.faults += 1
        if now - self._failing_since > self.patience:
            raise OutageError(
                f"its server has failed for {self.patience:g} s, the limit set by --patience "
                f"({error})"
            )

    def answered(self) -> None:
        self.faults = 0

    def inspect(self, reply: Reply) -> None:
        """Raise an error after `IN_A_ROW` consecutive failed replies, or as many empty ones.

        Requests alternate between groups, so such a streak is a fault and not a bias against one.
        """
        self._errors = self._errors + 1 if reply.finish == Finish.ERROR else 0
        if self._errors >= IN_A_ROW:
            raise SetupError(f"{self._errors} calls in a row failed: {reply.details['error']}")
        if reply.finish in (Finish.STOP, Finish.LENGTH):
            answer = answer_in(reply)
            has_content = answer.text or reply.arrays or reply.tool_calls
            self._empties = 0 if has_content else self._empties + 1
            if self._empties >= IN_A_ROW:
                advice = (
                    ". The model may have spent all of its tokens on reasoning. Raise "
                    "--max-tokens, and use a new --out"
                )
                raise PermanentError(
                    f"{self._empties} replies in a row were empty{advice if answer.cut_off else ''}"
                )
