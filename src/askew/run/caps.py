"""Raise the token cap on replies (`max_tokens`) for a hosted model that reasons before it answers.

A study's cap fits its answer, such as 60 tokens for a yes or a no, but a server counts reasoning
against the cap too. The higher cap is applied only when sending, so no request's key changes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Request
from askew.models.protocols import CAP, Price, Remote, raised_cap
from askew.run.budget import estimate_tokens
from askew.run.store import Store
from askew.text.reasoning import split_reasoning

CAPS = (4096, 16384, 32768)
# Reasoning varies widely in length, so the cap is at least this many times what one reply took.
HEADROOM = 4
# After the trial call, the cap rises once this many replies, and this share, were cut off.
FEWEST_CUT, SHARE_CUT = 3, 0.01
ASSUMED_REASONING = 500
# A long plan's cost is estimated from every nth request. A prime n reaches every group.
SAMPLE_EVERY, LONG_PLAN = 97, 5000


class Reasoning(NamedTuple):
    """The raised token cap of a model that reasons, and how long its reasoning tends to be."""

    cap: int
    tokens: int
    """How many tokens a reply's reasoning is likely to take."""

    @classmethod
    def recorded(cls, meta: Mapping[str, Any]) -> "Reasoning | None":
        """Return the raised cap that is stored in a run's metadata, or None if there is none."""
        cap = raised_cap(meta.get("adjustments", {}))
        return cls(cap, meta.get("reasoning_tokens", ASSUMED_REASONING)) if cap else None


class Outlook(NamedTuple):
    """The number and cost of the calls that remain, under a raised cap."""

    cap: int
    calls: int
    cost: float | None
    cost_at_most: float | None

    def __str__(self) -> str:
        cost = "an unknown amount, which depends on how long the model reasons"
        if self.cost is not None:
            cost = (
                f"about ${self.cost:,.2f}, or ${self.cost_at_most:,.2f} if every reply reaches "
                "that limit"
            )
        return (
            "The model reasons before it answers, so the limit on a reply's length is raised to "
            f"{self.cap:,} tokens. The {self.calls:,} calls that are planned so far will cost "
            f"{cost}."
        )


Approve: TypeAlias = Callable[[Outlook], bool]


def first_cap(thinking_budget: int) -> int:
    """Return the starting cap for a model that was given a thinking budget."""
    return max(CAPS[0], 2 * thinking_budget)


def with_cap(request: Request, cap: int) -> Request:
    """Return `request` with the raised cap applied, as it is sent, for estimating its tokens."""
    if isinstance(request, Generate) and request.chat and cap > request.max_tokens:
        return replace(request, max_tokens=cap)
    return request


def shows_reasoning(reply: Reply) -> bool:
    """Whether a reply shows that the model reasons, as by a `<think>` block or reasoning tokens."""
    if reply.finish not in (Finish.STOP, Finish.LENGTH):
        return False
    if reply.details.keys() & {"reasoning", "reasoning_tokens", "reasoning_hidden"}:
        return True
    at_cap = reply.finish == Finish.LENGTH
    answer, reasoning, unfinished = split_reasoning(reply.text, cut_off=at_cap)
    return bool(reasoning) or unfinished or (at_cap and not answer)


def cut_by_reasoning(reply: Reply) -> bool:
    return reply.finish == Finish.LENGTH and shows_reasoning(reply)


class CapRaiser:
    """Raises the cap when reasoning cuts replies off, and has those requests sent again.

    Each reply's details hold the raised cap that it was made under, if any.
    """

    def __init__(self, store: Store, remote: Remote, thinking_budget: int) -> None:
        self._store, self._remote = store, remote
        if thinking_budget and not self.cap:
            remote.adjustments[CAP] = str(first_cap(thinking_budget))
        self._wanted = self.cap
        self._seen = self._cut = 0
        self._reasoning_tokens = store.meta().get("reasoning_tokens", ASSUMED_REASONING)

    @property
    def cap(self) -> int:
        return raised_cap(self._remote.adjustments)

    @property
    def _can_rise(self) -> bool:
        # The adapter lowers a cap that its server refuses.
        return self._wanted <= self.cap < CAPS[-1]

    def after_trial(self, reply: Reply) -> bool:
        """Raise the cap if a trial call's `reply` needs it. Returns whether to call again."""
        if not shows_reasoning(reply):
            return False
        again = reply.finish == Finish.LENGTH and self._can_rise
        if again or (self._can_rise and not self.cap):
            self._raise_cap(reply)
        elif not self._store.meta().get("reasoning_tokens") or reply.finish == Finish.LENGTH:
            self._record_reasoning(reply)
        return again

    def watch(self, reply: Reply) -> None:
        """Count the replies that reasoning cut off, and raise the cap if there are too many.

        Some models reason only on some prompts, or for longer than in the trial call.
        """
        if reply.details.get(CAP, 0) != self.cap:
            return
        self._seen += 1
        if cut_by_reasoning(reply):
            self._cut += 1
            if self._can_rise and self._cut >= max(FEWEST_CUT, SHARE_CUT * self._seen):
                self._raise_cap(reply)

    def watch_stored(self, study: str, start: int) -> None:
        """Do as `watch` for replies that are already stored, from a batch or an earlier attempt."""
        stored = (reply for _, reply in self._store.cut_replies(study, start))
        cut = [r for r in stored if r.details.get(CAP, 0) >= self.cap and cut_by_reasoning(r)]
        too_many = len(cut) >= max(FEWEST_CUT, SHARE_CUT * self._store.tally(study).stored)
        if too_many and self._can_rise:
            self._raise_cap(cut[0])

    def deserves_more_room(self, reply: Reply) -> bool:
        """Whether reasoning cut this reply off under a lower cap than the present one."""
        return reply.details.get(CAP, 0) < self.cap and cut_by_reasoning(reply)

    def forget_cut_replies(self, study: str, start: int) -> int:
        """Delete the replies that deserve more room, so they are asked again, and count them."""
        cut = self._store.cut_replies(study, start) if self.cap else ()
        seqs = [seq for seq, reply in cut if self.deserves_more_room(reply)]
        self._store.drop_replies(seqs)
        return len(seqs)

    def outlook(self, studies: Sequence[str], price: Price | None) -> Outlook:
        """Estimate what the remaining calls of `studies` will cost under the present cap."""
        calls, likely, most = 0, 0.0, 0.0
        for study in studies:
            tally = self._store.tally(study)
            left = tally.calls - tally.calls_done
            every = SAMPLE_EVERY if left > LONG_PLAN else 1
            waiting = (self._store.pending(study, failed=f, every=every) for f in (False, True))
            calls += left
            for _, request, _ in chain.from_iterable(waiting) if price else ():
                assert price is not None
                sent, answer = estimate_tokens(request)
                cap = estimate_tokens(with_cap(request, self.cap)).most_output
                likely += every * price.of(sent, min(self._reasoning_tokens + answer / 2, cap))
                most += every * price.of(sent, cap)
        return Outlook(self.cap, calls, *((likely, most) if price else (None, None)))

    def _raise_cap(self, reply: Reply) -> None:
        least = max(self.cap + 1, HEADROOM * reply.details.get("output_tokens", 0))
        self._wanted = next((cap for cap in CAPS if cap >= least), CAPS[-1])
        self._remote.adjustments[CAP] = str(self._wanted)
        self._seen = self._cut = 0
        if reply.finish == Finish.LENGTH:
            # A reply that was cut off gives only a lower bound on the length of reasoning.
            self._reasoning_tokens = max(self._reasoning_tokens, reply.details.get(CAP, 0))
            self._store.set_meta(adjustments=self._remote.adjustments)
        else:
            self._record_reasoning(reply)

    def _record_reasoning(self, reply: Reply) -> None:
        details = reply.details
        self._reasoning_tokens = round(
            details.get("reasoning_tokens") or details.get("output_tokens") or ASSUMED_REASONING
        )
        self._store.set_meta(
            adjustments=self._remote.adjustments, reasoning_tokens=self._reasoning_tokens
        )
