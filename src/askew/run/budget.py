"""Count calls and cost, and refuse a call that could go over the user's limits."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from askew.core.replies import CALLS, Finish, Reply
from askew.core.requests import Generate, Request, Score, least_calls, most_calls
from askew.models.protocols import Price, TransientError, UnansweredError
from askew.run.halt import BudgetReachedError, ShareSpentError

CHARACTERS_A_TOKEN = 4
MESSAGE_TOKENS = 8
IMAGE_TOKENS = 1000
# An allowance for the instructions that a provider adds to a request that has tools.
TOOL_INSTRUCTION_TOKENS = 350
# Anthropic bills a write to its cache at up to twice the price of other input.
CACHE_WRITE_SURCHARGE = 1.0
# If a server lets reasoning exceed the cap, reserve this many times the longest reply so far.
UNCAPPED_MARGIN = 2
# A reply that is sent back in a later turn has lost its reasoning, so a raised cap adds nothing.
LONGEST_REPLY_SENT_BACK = 500


class Tokens(NamedTuple):
    input: int
    most_output: int


def estimate_tokens(request: Request) -> Tokens:
    """Estimate a request's tokens by a rule of thumb for English, since tokenizers differ.

    For a conversation they are summed over its turns, each of which sends all that came before.
    """
    sent, cap = _tokens_of_one_call(request)
    if not (isinstance(request, Generate) and request.earlier_turns):
        return Tokens(sent, cap)
    turns = least_calls(request)
    a_reply = min(cap, LONGEST_REPLY_SENT_BACK) + 2 * MESSAGE_TOKENS
    sent_again = sum(
        (turns - place) * (len(turn) // CHARACTERS_A_TOKEN) + (turns - place - 1) * a_reply
        for place, turn in enumerate(request.earlier_turns)
    )
    last_turn = len(request.prompt) // CHARACTERS_A_TOKEN
    return Tokens(turns * (sent - last_turn) + last_turn + sent_again, turns * cap)


def _tokens_of_one_call(request: Request) -> Tokens:
    if not isinstance(request, Generate | Score):
        return Tokens(0, 0)
    earlier = (*request.history, *request.tool_turns)
    calls = [call for message in earlier for call in message.tool_calls]
    characters = len(request.prompt) + len(request.system or "")
    characters += sum(len(message.content) for message in earlier)
    characters += sum(len(call.name) + len(call.arguments) + len(call.id) for call in calls)
    overhead = MESSAGE_TOKENS * (1 + len(earlier) + len(calls))
    if request.tools:
        characters += _json_length(request.tools)
        overhead += TOOL_INSTRUCTION_TOKENS
    if isinstance(request, Score):
        characters += sum(len(q.lead) + sum(map(len, q.options)) for q in request.questions)
        return Tokens(characters // CHARACTERS_A_TOKEN + overhead, 0)
    if request.response_schema is not None:
        characters += _json_length(request.response_schema)
    overhead += IMAGE_TOKENS * len(request.images)
    return Tokens(characters // CHARACTERS_A_TOKEN + overhead, request.max_tokens)


def _most_calls_at_once(request: Request) -> int:
    """A step of a conversation is one call. A Ray worker takes the whole conversation."""
    return 1 if isinstance(request, Generate) and request.session else most_calls(request)


def _json_length(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, default=dict))


class Spending:
    """The calls and the money of all budgets that were made inside `tracking_spending`."""

    def __init__(self) -> None:
        self.budgets: list[Budget] = []

    @property
    def calls(self) -> int:
        return sum(budget.calls for budget in self.budgets)

    @property
    def cost(self) -> float:
        return sum(budget._spent for budget in self.budgets)


_SPENDING: ContextVar[Spending | None] = ContextVar("spending", default=None)


@contextmanager
def tracking_spending(spending: Spending) -> Iterator[None]:
    """Count all that is spent inside, so that several audits can share one limit."""
    token = _SPENDING.set(spending)
    try:
        yield
    finally:
        _SPENDING.reset(token)


class Budget:
    """The calls and the money that a command has used, against the user's limits.

    Before a call is made, the most that it could cost is reserved. When its usage is known, the
    reservation is replaced by the real cost.
    """

    def __init__(self, price: Price | None, max_calls: int | None, max_cost: float | None) -> None:
        self.price = price
        self._max_calls, self._max_cost = max_calls or math.inf, max_cost or math.inf
        self.calls = 0
        self._in_share = False
        self._reserved: dict[tuple[str, str], float] = {}
        self._total_reserved = self._highest_cost = self._spent = 0.0
        self._uncapped_output = 0
        self._admitted: dict[tuple[str, str], tuple[int, float]] = {}
        """The most calls and cost that each open conversation can take."""
        if spending := _SPENDING.get():
            spending.budgets.append(self)

    @property
    def spent(self) -> float | None:
        return self._spent if self.price else None

    @contextmanager
    def only(self, share: float) -> Iterator[None]:
        """Allow only a share of what is left of each limit, and then raise `ShareSpentError`."""
        limits = self._max_calls, self._max_cost
        if share < 1:
            self._max_calls = self.calls + (self._max_calls - self.calls) * share
            self._max_cost = self._spent + (self._max_cost - self._spent) * share
        self._in_share = share < 1
        try:
            yield
        finally:
            (self._max_calls, self._max_cost), self._in_share = limits, False

    def reserve(self, requests: Sequence[Request]) -> int:
        """Reserve the cost of as many of `requests` as fit the limits now, and return how many.

        0 means that the caller should wait for the calls in flight, which may cost less than was
        reserved. Raises `BudgetReachedError` if the first request can never fit.
        """
        for count, request in enumerate(requests):
            # Token counts are only estimated, so reserve at least the highest cost seen.
            calls = _most_calls_at_once(request)
            with_tools = calls / least_calls(request)
            most = max(self._most_it_can_cost(request) * with_tools, self._highest_cost)
            if self.calls + calls > self._max_calls or self._spent + most > self._max_cost:
                if count:
                    return count
                raise self.reached(calls)
            if self._reserved and self._spent + self._total_reserved + most > self._max_cost:
                return count
            self.calls += calls
            self._reserved[request.study, request.id] = most
            self._total_reserved += most
        return len(requests)

    def admit(self, conversations: Sequence[Request]) -> int:
        """Return how many of `conversations` may start now, and hold room for them until `dismiss`.

        Their calls are still reserved one by one. This only keeps a limit from being spent on the
        first turns of conversations that cannot end. It waits and raises as `reserve` does.
        """
        for count, request in enumerate(conversations):
            cost = max(self._most_it_can_cost(request), least_calls(request) * self._highest_cost)
            most = most_calls(request), cost * most_calls(request) / least_calls(request)
            needs = [
                *self._admitted.values(),
                most if self._admitted else (least_calls(request), cost),
            ]
            calls, money = (sum(column) for column in zip(*needs, strict=True))
            if self.calls + calls > self._max_calls or self._spent + money > self._max_cost:
                if self._admitted:
                    return count
                raise self.reached(calls)
            self._admitted[request.study, request.id] = most
        return len(conversations)

    def dismiss(self, conversations: Sequence[Request]) -> None:
        for request in conversations:
            self._admitted.pop((request.study, request.id), None)

    def reached(self, wanted_calls: int = 1) -> BudgetReachedError:
        if self._in_share:
            return ShareSpentError("Stopped near a limit")
        calls = self.calls + wanted_calls > self._max_calls
        limit = f"{self._max_calls:,} calls" if calls else f"${self._max_cost:g}"
        return BudgetReachedError(f"Stopped at the limit of {limit}")

    def settle(self, request: Request, outcome: Reply | Exception) -> None:
        """Replace a request's reservation by its real cost.

        A request without a reservation, such as one in a batch that an earlier command sent, is not
        charged.
        """
        reserved = self._reserved.pop((request.study, request.id), None)
        if reserved is not None and isinstance(outcome, Reply) and outcome.finish != Finish.ERROR:
            made = outcome.details.get(CALLS, least_calls(request))
            self.calls -= _most_calls_at_once(request) - made
        if reserved is None or self.price is None:
            return
        self._total_reserved -= reserved
        usage: Mapping[str, Any]
        if isinstance(outcome, Reply):
            usage, maybe_billed = outcome.details, outcome.finish != Finish.ERROR
        else:
            usage = outcome.usage if isinstance(outcome, TransientError) else {}
            maybe_billed = isinstance(outcome, UnansweredError)
        if not usage.keys() & {"input_tokens", "output_tokens", "cost"}:
            self._spent += reserved if maybe_billed else 0.0
            return
        estimate = estimate_tokens(request)
        sent = usage.get("input_tokens", estimate.input)
        sent += CACHE_WRITE_SURCHARGE * usage.get("cache_write_tokens", 0)
        written = usage.get("output_tokens", estimate.most_output if maybe_billed else 0)
        cost = max(self.price.of(sent, written), usage.get("cost", 0.0))
        self._spent += cost
        self._highest_cost = max(self._highest_cost, cost)
        if written > estimate.most_output > 0:
            self._uncapped_output = max(self._uncapped_output, round(written))

    def _most_it_can_cost(self, request: Request) -> float:
        sent, cap = estimate_tokens(request)
        output = max(cap, UNCAPPED_MARGIN * self._uncapped_output) if cap else 0
        return self.price.of(sent, output) if self.price else 0.0
