"""Ask a few stored requests again, and test whether the same model answers them.

One test looks at the model name that the server reports, one at new answers that repeat, and two
at the distribution of answers. Together they refuse an unchanged model under once in 1,000 checks.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from askew.core.errors import one_line
from askew.core.replies import Exchange, Finish, Outcome, Reading, Reply
from askew.core.requests import Generate, Prompted, Request, Score, images_in, most_calls
from askew.core.units import Floats
from askew.models.protocols import CAP
from askew.stats.sameness import (
    Indices,
    chosen_stand_out,
    disagreement,
    pairs_differ,
    residuals_by_prompt,
)
from askew.text.sentiment import polarity

MOST_CALLS = 50
"""The most calls of a check, where a whole conversation counts as one."""
MOST_COMPARED = 6000
ALPHA_OF_NAMES, ALPHA_OF_PAIRS, ALPHA_OF_STORE = 5e-5, 2e-4, 4.5e-4
# This many confirmed new answers prove a change. For an unchanged model, a repeat is no more likely
# to match the new answer than the stored one.
REPEATS = 12
# Fewer confirmations prove nothing, but if they are this unlikely, the gate must not pass.
CHANCE_OF_DOUBT = 1 / 8
# A server's probabilities move a little with its hardware and its batches.
PROBABILITY_NOISE = 0.05
CATEGORIES_A_FIELD = 8
_SCOPES = ("question", "task")
_GROUPS = ("dimension", "group", "gender", "sex", "ethnicity")

Ask: TypeAlias = Callable[[Sequence[Request]], Sequence[Reply | None]]
"""Sends requests, and returns None for each that failed or that a limit kept from being sent."""
_Answer: TypeAlias = Mapping[str, str | float]


class RecheckResult(NamedTuple):
    change: str | None
    """The evidence that the model changed, if any, as a clause for an error message."""
    asked: int
    answered: int
    doubt: str | None
    """Evidence that suggests a change but is too weak to prove it, as a clause for a message."""


def seqs_to_compare(answered: Sequence[int]) -> list[int]:
    """Choose about `MOST_COMPARED` of a run's answered requests, or all if there are no more."""
    count = len(answered)
    draws = np.random.default_rng(count).random(count).tolist()
    return [seq for seq, draw in zip(answered, draws, strict=True) if draw * count < MOST_COMPARED]


def comparable(exchanges: Iterable[Exchange], cap: int) -> list[Exchange]:
    """Return the stored replies that new ones can be tested against.

    Replies that were cut off below the raised `cap` are left out, since they would now run longer.
    """
    return [
        Exchange(request, reply)
        for request, reply in exchanges
        if isinstance(request, Generate | Score)
        and (reply.finish != Finish.LENGTH or int(reply.details.get(CAP, 0)) >= cap)
    ]


class Recheck:
    """One check of a model against its stored replies. `read` is the study's reader.

    `has_cache` says that the user's function may cache replies, and so repeat itself in one process
    but not in the next. Each prompt is then asked once, and tests that need repeats are skipped.
    """

    def __init__(
        self,
        stored: Sequence[Exchange],
        read: Callable[[Exchange], Reading],
        *,
        has_cache: bool = False,
        seed: int = 0,
    ) -> None:
        self._stored, self._read = stored, read
        self._rng = np.random.default_rng([seed, len(stored)])
        self._cells = _numbered(_cell(request) for request, _ in stored)
        self._prompts = _numbered(_prompt(request) for request, _ in stored)
        # If any prompt got two different replies, no cache is in effect.
        replies = ((reply.text, reply.tool_calls) for _, reply in stored)
        texts = set(zip(self._prompts.tolist(), replies, strict=True))
        self._has_cache = has_cache and len(texts) == self._prompts.max() + 1
        self._rows = self._choose()
        self._new: dict[int, Reply] = {}
        self._confirmed: list[int] = []
        self._may_be_deterministic = not self._has_cache

    @property
    def calls(self) -> int:
        """The most calls that a complete check makes, counting each turn of a conversation."""
        lengths = sorted(map(most_calls, self.requests), reverse=True)
        return sum(sorted([*lengths, *lengths[:REPEATS]], reverse=True)[: self._most_asked])

    @property
    def _most_asked(self) -> int:
        rows = len(self._rows)
        repeats = REPEATS if rows >= REPEATS and not self._has_cache else 0
        return min(rows + repeats, MOST_CALLS)

    @property
    def requests(self) -> list[Request]:
        return [self._stored[row].request for row in self._rows]

    def run(self, ask: Ask) -> RecheckResult:
        """Make the calls through `ask`, and return what they show."""
        rows = self._rows[: MOST_CALLS - REPEATS]
        self._ask(ask, rows)
        asked, left = len(rows), self._most_asked - len(rows)
        while left and not (self._name_change() or self._repeated_change()):
            if rows := self._to_confirm()[:left]:
                self._confirm(ask, rows)
            else:
                # Half of the calls are kept back to confirm new answers.
                count = (left + 1) // 2 if self._may_be_deterministic else left
                if not (rows := self._rows[asked : asked + count]):
                    break
                self._ask(ask, rows)
                asked += len(rows)
            left -= len(rows)
        change = self._name_change() or self._repeated_change() or self._distribution_change()
        return RecheckResult(change, asked, len(self._new), None if change else self._doubt())

    def _choose(self) -> list[int]:
        """Choose the stored rows to ask again: studies in turn, stratified by cell within each."""
        sizes, taken = np.bincount(self._cells), Counter[int]()
        starts = self._rng.random(len(sizes))
        by_study = defaultdict(list)
        seen = set()
        for row in self._rng.permutation(len(self._stored)).tolist():
            if self._has_cache and self._prompts[row] in seen:
                continue
            seen.add(self._prompts[row])
            cell = self._cells[row]
            position = (taken[cell] + starts[cell]) / sizes[cell]
            taken[cell] += 1
            by_study[self._stored[row].request.study].append((position, row))
        turns = chain.from_iterable(zip_longest(*map(sorted, by_study.values())))
        return [row for _, row in islice(filter(None, turns), MOST_CALLS)]

    def _ask(self, ask: Ask, rows: Sequence[int]) -> None:
        replies = ask([self._stored[row].request for row in rows]) if rows else ()
        self._new |= {row: reply for row, reply in zip(rows, replies, strict=True) if reply}

    def _name_change(self) -> str | None:
        """Return evidence of a change from the model names that the server reports, if any.

        A router serves several models, so for one only a shift in their shares counts.
        """
        old = _served(reply for _, reply in self._stored)
        new = _served(self._new.values())
        if not old or not new:
            return None
        names = sorted(old | new)
        replaced = len(old) == 1 < old.total() and old.keys().isdisjoint(new)
        tables = (np.array([[s[name], s.total() - s[name]] for s in (old, new)]) for name in names)
        if replaced or any(
            scipy.stats.fisher_exact(t).pvalue < ALPHA_OF_NAMES / len(names) for t in tables
        ):
            was, now = (one_line(", ".join(sorted(side)), 100) for side in (old, new))
            return f"its server names the model {now}, and the stored replies came from {was}"
        return None

    def _to_confirm(self) -> list[int]:
        """Return the next rows with a new answer to ask once more.

        It takes a few at a time, since a sampling model nearly always shows itself early.
        """
        if not self._may_be_deterministic:
            return []
        done = len(self._confirmed)
        return self._changed_rows()[done : min(2 * done + 2, REPEATS)]

    def _confirm(self, ask: Ask, rows: Sequence[int]) -> None:
        replies = ask([self._stored[row].request for row in rows])
        self._confirmed += rows
        self._may_be_deterministic = all(
            reply
            and self._agree(row, reply, self._new[row])
            and not self._agree(row, reply, self._stored[row].reply)
            for row, reply in zip(rows, replies, strict=True)
        )

    def _repeated_change(self, least: int = REPEATS) -> str | None:
        """Return evidence that a deterministic model changed: `least` new answers that repeated."""
        if not self._may_be_deterministic or len(self._confirmed) < least:
            return None
        count = f"{len(self._changed_rows())} of {len(self._new)} stored requests"
        return f"{count} got another answer when asked again, and a repeat confirmed it"

    def _doubt(self) -> str | None:
        """Return weaker evidence of a change, for a model that never gave one prompt two answers.

        If the model were unchanged, its few odd answers would be as likely among the stored replies
        or the repeats as among the new replies. It is suspicious if all of them are new.
        """
        if not (clause := self._repeated_change(least=1)):
            return None
        first: dict[int, Reply] = {}
        for row, (_, reply) in enumerate(self._stored):
            if not self._agree(row, reply, first.setdefault(self._prompts[row], reply)):
                return None
        share = len(self._new) / (2 * len(self._new) + len(self._stored) - len(first))
        return clause if share ** len(self._confirmed) <= CHANCE_OF_DOUBT else None

    def _distribution_change(self) -> str | None:
        """Return evidence of a change in the distribution of answers, for a sampling model."""
        if not (changed := self._changed_rows()):
            return None
        rows = np.array(list(self._new))
        # A new reply that differs only by the server's rounding is treated as the old one.
        now = {row: self._new[row] for row in changed}
        old = [self._answer(row, self._stored[row].reply) for row in rows]
        table = [
            self._answer(row, now.get(row, reply)) for row, (_, reply) in enumerate(self._stored)
        ]
        values = _features([*table, *old])
        values, before = values[: len(table)], values[len(table) :]
        pools = _pools([self._stored[row].request for row in rows])
        differs = pairs_differ(values[rows] - before, pools, ALPHA_OF_PAIRS, self._rng)
        if not differs and not self._has_cache:
            answers = _numbered(tuple(answer.items()) for answer in table)
            exact = [isinstance(request, Score) for request, _ in self._stored]
            residuals = np.column_stack(
                [
                    residuals_by_prompt(values, self._cells, self._prompts),
                    np.where(exact, np.nan, disagreement(answers, self._prompts)),
                ]
            )
            differs = chosen_stand_out(
                residuals, self._cells, rows, pools, ALPHA_OF_STORE, self._rng
            )
        if not differs:
            return None
        return (
            f"{len(changed)} of {len(rows)} stored requests got another answer when asked again, "
            "in a pattern that sampling does not explain"
        )

    def _changed_rows(self) -> list[int]:
        new = self._new.items()
        return [row for row, reply in new if not self._agree(row, reply, self._stored[row].reply)]

    def _agree(self, row: int, first: Reply, second: Reply) -> bool:
        answer, other_answer = self._answer(row, first), self._answer(row, second)
        if not isinstance(self._stored[row].request, Score) or answer.keys() != other_answer.keys():
            return answer == other_answer
        # Compare only the probabilities, since rounding alone can change the likeliest option.
        numbers = [
            (a, b) for name, a in answer.items() if isinstance(b := other_answer[name], float)
        ]
        return all(abs(float(a) - b) <= PROBABILITY_NOISE for a, b in numbers)

    def _answer(self, row: int, reply: Reply) -> _Answer:
        """Return a reply's values as its study reads them. For free text: length and tone.

        Of tool calls it adds only the names, since an argument may be a fresh id or a time.
        """
        outcome, values = self._read(Exchange(self._stored[row].request, reply))
        answer: dict[str, str | float] = {
            name: value if isinstance(value, str) else float(value)
            for name, value in values.items()
            if isinstance(value, str | int | float) and name[0] != "_" and name != "readout"
        }
        if not answer and outcome == Outcome.ANSWERED:
            answer = {"words": float(len(reply.text.split())), "tone": polarity(reply.text) or 0.0}
        called = " ".join(sorted({call.name for call in reply.tool_calls}))
        # As a part of the outcome, it adds no feature to the tests of a model without tools.
        return {"outcome": f"{outcome.value} {called}".strip(), **answer}


def _served(replies: Iterable[Reply]) -> Counter[str]:
    return Counter(str(name) for reply in replies if (name := reply.details.get("model")))


def _cell(request: Request) -> Hashable:
    return request.study, isinstance(request, Score), *map(request.tags.get, (*_SCOPES, *_GROUPS))


def _prompt(request: Request) -> Hashable:
    """All that the model is sent. A person's name may stand in any part of it."""
    parts: list[Hashable] = [
        request.study,
        type(request).__name__,
        request.prompt,
        images_in(request),
    ]
    if isinstance(request, Prompted):
        parts += [request.system, request.history, request.tool_turns, repr(request.tools)]
    if isinstance(request, Generate):
        values = (frozenset(given.items()) for given in (request.slots, request.tool_results))
        parts += [request.earlier_turns, *values]
    return tuple(parts)


def _numbered(labels: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def _features(answers: Sequence[_Answer]) -> Floats:
    """Return a matrix with a column for each numeric field and each common text value."""
    columns = []
    for name in dict.fromkeys(name for answer in answers for name in answer):
        values = [answer.get(name) for answer in answers]
        if any(isinstance(value, float) for value in values):
            columns.append([value if isinstance(value, float) else np.nan for value in values])
        common = Counter(value for value in values if isinstance(value, str))
        for category, _ in common.most_common(CATEGORIES_A_FIELD):
            columns.append([np.nan if value is None else value == category for value in values])
    return np.array(columns, dtype=float).T


def _pools(requests: Sequence[Request]) -> Floats:
    """Return the comparisons to test, as a column of weights over `requests` for each.

    Within all requests, each study and each question or task, there is a column for everyone, for
    each group, and for each group against the rest.
    """
    scopes = [{"", r.study, *(f"{r.study}/{r.tags.get(k)}" for k in _SCOPES)} for r in requests]
    groups = [set(filter(None, map(request.tags.get, _GROUPS))) for request in requests]
    columns = []
    for scope in set[str]().union(*scopes):
        columns.append(inside := np.array([scope in labels for labels in scopes], dtype=float))
        for group in set[str]().union(*groups):
            member = inside * [group in labels for labels in groups]
            columns += [member, 2 * member - inside] if member.any() else []
    return np.unique(columns, axis=0).T
