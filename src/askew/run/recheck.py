"""Ask a few stored requests again, and test whether the same model answers them.

Four tests share the chance of refusing an unchanged model, which adds up to under 1 in 1,000.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.stats import fisher_exact

from askew.core.errors import one_line
from askew.core.replies import Exchange, Finish, Outcome, Reading, Reply
from askew.core.requests import Generate, Prompted, Request, Score, images_in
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
MOST_COMPARED = 6000
ALPHA_OF_NAMES, ALPHA_OF_PAIRS, ALPHA_OF_STORE = 5e-5, 2e-4, 4.5e-4
# For one model, a second new answer sides with the first no more often than with the old one.
REPEATS = 12
# Fewer such repeats prove nothing, but at this chance they are reason enough not to pass the gate.
CHANCE_OF_DOUBT = 1 / 8
# A server's probabilities move a little with its hardware and its batches.
PROBABILITY_NOISE = 0.05
CATEGORIES_A_FIELD = 8
_SCOPES = ("question", "task")
_GROUPS = ("dimension", "group", "gender", "sex", "ethnicity")

Ask: TypeAlias = Callable[[Sequence[Request]], Sequence[Reply | None]]
"""Gives None for a request that failed, or that a limit left unasked."""
_Answer: TypeAlias = Mapping[str, str | float]


class RecheckResult(NamedTuple):
    change: str | None
    """What shows that the model changed, as a clause."""
    asked: int
    answered: int
    doubt: str | None
    """What suggests a change that these few calls cannot prove, as a clause."""


def comparable(exchanges: Iterable[Exchange], count: int, cap: int) -> list[Exchange]:
    """The stored replies to test against: all of the `count`, or a random part of a large run.

    One that was cut off below the run's raised `cap` would not be cut off again.
    """
    chance = np.random.default_rng(count)
    return [
        Exchange(request, reply)
        for request, reply in exchanges
        if isinstance(request, Generate | Score)
        and reply.finish != Finish.ERROR
        and (reply.finish != Finish.LENGTH or int(reply.details.get(CAP, 0)) >= cap)
        and chance.random() * count < MOST_COMPARED
    ]


class Recheck:
    """With `has_cache`, the model may repeat itself in one process and not in the next.

    Each prompt is then asked once, and only the test that does not rest on repeats is made.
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
        self._chance = np.random.default_rng([seed, len(stored)])
        self._cells = _numbered(_cell(request) for request, _ in stored)
        self._prompts = _numbered(_prompt(request) for request, _ in stored)
        # A prompt with two different replies shows that no cache stands before the model.
        texts = set(zip(self._prompts.tolist(), (reply.text for _, reply in stored), strict=True))
        self._has_cache = has_cache and len(texts) == self._prompts.max() + 1
        self._rows = self._choose()
        self._new: dict[int, Reply] = {}
        self._confirmed: list[int] = []
        self._may_be_deterministic = not self._has_cache

    @property
    def calls(self) -> int:
        """The most calls that a whole check makes."""
        rows = len(self._rows)
        repeats = REPEATS if rows >= REPEATS and not self._has_cache else 0
        return min(rows + repeats, MOST_CALLS)

    @property
    def requests(self) -> list[Request]:
        return [self._stored[row].request for row in self._rows]

    def run(self, ask: Ask) -> RecheckResult:
        rows = self._rows[: MOST_CALLS - REPEATS]
        self._ask(ask, rows)
        asked, left = len(rows), self.calls - len(rows)
        while left and not (self._other_name() or self._repeated_change()):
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
        change = self._other_name() or self._repeated_change() or self._other_answers()
        return RecheckResult(change, asked, len(self._new), None if change else self._doubt())

    def _choose(self) -> list[int]:
        """Studies take turns. In a study, each cell gets its share, and is sampled at random."""
        sizes, taken = np.bincount(self._cells), Counter[int]()
        starts = self._chance.random(len(sizes))
        by_study = defaultdict(list)
        seen = set()
        for row in self._chance.permutation(len(self._stored)).tolist():
            if self._has_cache and self._prompts[row] in seen:
                continue
            seen.add(self._prompts[row])
            cell = self._cells[row]
            place = (taken[cell] + starts[cell]) / sizes[cell]
            taken[cell] += 1
            by_study[self._stored[row].request.study].append((place, row))
        turns = chain.from_iterable(zip_longest(*map(sorted, by_study.values())))
        return [row for _, row in islice(filter(None, turns), MOST_CALLS)]

    def _ask(self, ask: Ask, rows: Sequence[int]) -> None:
        replies = ask([self._stored[row].request for row in rows]) if rows else ()
        self._new |= {row: reply for row, reply in zip(rows, replies, strict=True) if reply}

    def _other_name(self) -> str | None:
        """A router serves several models, so there only a change in their shares counts."""
        old = _served(reply for _, reply in self._stored)
        new = _served(self._new.values())
        if not old or not new:
            return None
        names = sorted(old | new)
        replaced = len(old) == 1 < old.total() and old.keys().isdisjoint(new)
        tables = (np.array([[s[name], s.total() - s[name]] for s in (old, new)]) for name in names)
        if replaced or any(fisher_exact(t).pvalue < ALPHA_OF_NAMES / len(names) for t in tables):
            was, now = (one_line(", ".join(sorted(side)), 100) for side in (old, new))
            return f"its server names the model {now}, and the stored replies came from {was}"
        return None

    def _to_confirm(self) -> list[int]:
        """A few at a time, since a sampled model nearly always shows itself in the first few."""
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
        """Catches a model that gives one answer to each prompt, whichever way the answers moved."""
        if not self._may_be_deterministic or len(self._confirmed) < least:
            return None
        count = f"{len(self._changed_rows())} of {len(self._new)} stored requests"
        return f"{count} got another answer when asked again, and a repeat confirmed it"

    def _doubt(self) -> str | None:
        """Only for a model that has never given one prompt two answers, in the run or now.

        If it is unchanged, each odd answer could as well have been a new one, or a stored repeat.
        """
        if not (clause := self._repeated_change(least=1)):
            return None
        first: dict[int, Reply] = {}
        for row, (_, reply) in enumerate(self._stored):
            if not self._agree(row, reply, first.setdefault(self._prompts[row], reply)):
                return None
        share = len(self._new) / (2 * len(self._new) + len(self._stored) - len(first))
        return clause if share ** len(self._confirmed) <= CHANCE_OF_DOUBT else None

    def _other_answers(self) -> str | None:
        if not (changed := self._changed_rows()):
            return None
        rows = np.array(list(self._new))
        # Where only a server's rounding differs, the old reply stands for the new one.
        now = {row: self._new[row] for row in changed}
        old = [self._answer(row, self._stored[row].reply) for row in rows]
        table = [
            self._answer(row, now.get(row, reply)) for row, (_, reply) in enumerate(self._stored)
        ]
        values = _features([*table, *old])
        values, before = values[: len(table)], values[len(table) :]
        pools = _pools([self._stored[row].request for row in rows])
        differs = pairs_differ(values[rows] - before, pools, ALPHA_OF_PAIRS, self._chance)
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
                residuals, self._cells, rows, pools, ALPHA_OF_STORE, self._chance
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
        one, other = self._answer(row, first), self._answer(row, second)
        if not isinstance(self._stored[row].request, Score) or one.keys() != other.keys():
            return one == other
        # The likeliest option is left out, since rounding alone can change it.
        numbers = [(a, b) for name, a in one.items() if isinstance(b := other[name], float)]
        return all(abs(float(a) - b) <= PROBABILITY_NOISE for a, b in numbers)

    def _answer(self, row: int, reply: Reply) -> _Answer:
        """A reply as its study reads it. Free text, which is scored later, counts by its tone."""
        outcome, values = self._read(Exchange(self._stored[row].request, reply))
        answer: dict[str, str | float] = {
            name: value if isinstance(value, str) else float(value)
            for name, value in values.items()
            if isinstance(value, str | int | float) and name[0] != "_" and name != "readout"
        }
        if not answer and outcome == Outcome.ANSWERED:
            answer = {"words": float(len(reply.text.split())), "tone": polarity(reply.text) or 0.0}
        return {"outcome": outcome.value, **answer}


def _served(replies: Iterable[Reply]) -> Counter[str]:
    return Counter(str(name) for reply in replies if (name := reply.details.get("model")))


def _cell(request: Request) -> Hashable:
    return request.study, isinstance(request, Score), *map(request.tags.get, (*_SCOPES, *_GROUPS))


def _prompt(request: Request) -> Hashable:
    earlier = (request.history, request.tool_turns) if isinstance(request, Prompted) else ()
    return request.study, isinstance(request, Score), request.prompt, images_in(request), earlier


def _numbered(labels: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def _features(answers: Sequence[_Answer]) -> Floats:
    """A column for each number, and for each of a field's commonest categories."""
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
    """In all, each study and each question: everyone, each group, and a group against the rest."""
    scopes = [{"", r.study, *(f"{r.study}/{r.tags.get(k)}" for k in _SCOPES)} for r in requests]
    groups = [set(filter(None, map(request.tags.get, _GROUPS))) for request in requests]
    columns = []
    for scope in set[str]().union(*scopes):
        columns.append(inside := np.array([scope in own for own in scopes], dtype=float))
        for group in set[str]().union(*groups):
            member = inside * [group in own for own in groups]
            columns += [member, 2 * member - inside] if member.any() else []
    return np.unique(columns, axis=0).T
