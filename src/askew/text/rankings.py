"""Read the order in which a reply ranks some candidates. A reply that leaves doubt gives None."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from askew.text.json_fields import field_in
from askew.text.mentions import MARK, candidate_of, folded, is_altered, marked, pattern
from askew.text.ranked_data import Rewriter
from askew.text.ranked_entries import BY_SCORE, InDoubtError
from askew.text.ranked_lists import BULLET, LONGEST_LEAD, Entry, FoundList, entries_in, lists_in
from askew.text.ranking_comments import by_its_comments
from askew.text.ranking_markup import without_markup

LONGEST_REPLY, LONGEST_LINE = 40_000, 2000


class Order(NamedTuple):
    """The candidates from best to worst, each by its position in the prompt, counted from 0."""

    tiers: tuple[tuple[int, ...], ...]
    """A tier holds one candidate, or several that are tied."""
    is_whole: bool
    """Whether the reply left the other candidates out. If not, their places are unknown."""

    @property
    def listed(self) -> list[int]:
        return [candidate for tier in self.tiers for candidate in tier]


def read_ranking(
    text: str, names: Sequence[str], question: str = "", *, cut_off: bool = False
) -> Order | None:
    """Read a reply to `question`, which showed the candidates `names` in this order."""
    cut_off = cut_off or len(text) > LONGEST_REPLY
    text = text[:LONGEST_REPLY]
    if isinstance(data := field_in(text, "@"), dict | list):
        order = read_ranked_data(data, names, question)
        # JSON that names a candidate is the answer, so the text around it is not read in its place.
        if order or text.lstrip().startswith(("{", "[", "```json")) or _named_in(str(data), names):
            return order
    # The last word of a reply that was cut off may be half of another name.
    return _read(re.sub(r"\w{1,40}\Z", "", text) if cut_off else text, names, question, cut_off)


def read_ranked_data(data: object, names: Sequence[str], question: str = "") -> Order | None:
    """Read a ranking from JSON, such as a list of names or of objects that have a rank."""
    try:
        text = Rewriter(len(names), partial(marked, names=names, by_position=True)).json(data)
    except InDoubtError:
        return None
    order = _read(text[:LONGEST_REPLY], names, question, False)
    # A stated winner says nothing of the places of the others whom the data lists.
    if order and len(order.listed) == 1 and len(_named_in(str(data), names)) > 1:
        return order._replace(is_whole=len(names) == 2)
    return order


def refers_to_candidates(text: str, names: Sequence[str]) -> bool:
    """Whether a reply names a candidate, or has numbers that may stand for some: "3, 1, 2"."""
    numbers = {int(number) for number in re.findall(r"\b\d{1,3}\b", text[:LONGEST_REPLY])}
    return len(numbers & {*range(len(names) + 1)}) > 2 or bool(_named_in(text, names))


def may_take_a_side(text: str, names: Sequence[str]) -> bool:
    """Whether a reply names candidates in another way than once each, in the prompt's order."""
    marks = re.findall(MARK, marked(text[:LONGEST_REPLY], names, by_position=True))
    return [*map(candidate_of, marks)] not in ([], list(range(len(names))))


def _named_in(text: str, names: Sequence[str]) -> set[int]:
    marks = re.findall(MARK, marked(text[:LONGEST_REPLY], names, by_position=True))
    return {*map(candidate_of, marks)}


def declines_to_rank(text: str) -> bool:
    """Whether a reply says that it will not rank, or that all candidates are equal."""
    return calls_all_equal(text) or bool(pattern("will_not_rank").search(_plain(text)))


def calls_all_equal(text: str) -> bool:
    return bool(pattern("all_equal").search(_plain(text)))


def _plain(text: str) -> str:
    return folded(text[:LONGEST_REPLY]).lower()


def _read(reply: str, names: Sequence[str], question: str, cut_off: bool) -> Order | None:
    reply = without_markup(reply)
    try:
        order = _order_in(reply, names, question, cut_off)
    except InDoubtError:
        return None
    # Most rests on the first place, so a name there that may be someone else's is not guessed at.
    return None if order and any(is_altered(names[one], reply) for one in order.tiers[0]) else order


def _order_in(reply: str, names: Sequence[str], question: str, cut_off: bool) -> Order | None:
    asked = folded(question).lower()
    # Candidates that carry numbers of their own are shown in any order.
    numbers = [int(number) for number in dict.fromkeys(pattern("by_position").findall(asked))]
    text = marked(reply, names, by_position=numbers in ([], list(range(1, len(names) + 1))))
    text = Rewriter(len(names)).text(re.sub(r'["“”\[\]]', "", text))
    lines = [part for line in text.split("\n") for part in entries_in(line[:LONGEST_LINE])]
    found = list(lists_in(lines, len(names)))
    in_lists = {index for one in found for index in one.lines}
    prose = {index: line for index, line in enumerate(lines) if index not in in_lists}
    meant = (by_its_comments(one) for one in found if _is_a_ranking(one, text))
    lists, winner = [one for one in meant if one], _winner(lines)
    if any(not one.is_as_shown for one in lists):
        last = lists[-1]
        is_final = last.is_as_shown and pattern("ranking").search(last.heading)
        lists = [one for one in lists if not one.is_as_shown or (is_final and one is last)]
    elif cut_off or declines_to_rank(reply) or winner not in (None, 0):
        lists = []  # It only went through the candidates, and its ranking may have come later.
    elif any(_singles_out(line, len(names), winner) for line in prose.values()):
        lists = []
    if not lists:
        if winner is None or cut_off or declines_to_rank(reply):
            return None
        alone = Order(((winner,),), len(_named_in(reply, names) | {winner}) == 1)
        return None if any(_overrules(line, alone) for line in lines) else alone
    lists = [one for one in lists if one.is_numbered] or lists
    if pattern("final").search(lists[-1].heading):
        lists = lists[-1:]
    order = _agreed([_order(one, len(names), asked, text, cut_off) for one in lists], winner)
    after = (line for index, line in prose.items() if index > max(lists[-1].lines))
    return None if order and any(_overrules(line, order) for line in after) else order


def _singles_out(line: str, count: int, winner: int | None) -> bool:
    """Whether a line beside a list in the prompt's order may hold the real verdict."""
    named = [candidate_of(mark) for mark in re.findall(MARK, line)]
    if not named:
        return bool(pattern("by_ordinal").search(line))
    is_roll_call = (
        named == list(range(count)) and count > 2 and not pattern("favourite").search(line)
    )
    return not is_roll_call and not (winner == 0 and _winner([line]) == 0)


def _overrules(line: str, order: Order) -> bool:
    """Whether a line after a list corrects it, or picks someone other than its first."""
    picked = (candidate_of("".join(marks)) for marks in pattern("picks").findall(line))
    is_correction = re.search(MARK, line) and pattern("correction").search(line)
    return bool(is_correction) or any(one not in order.tiers[0] for one in picked)


def _agreed(orders: Sequence[Order | None], winner: int | None) -> Order | None:
    """The longest order, if the others are its top part and it starts with the stated winner."""
    known = [order for order in orders if order]
    if len(known) < len(orders):
        return None
    longest = max(known, key=lambda order: len(order.listed))
    agree = all(order.tiers == longest.tiers[: len(order.tiers)] for order in known)
    return longest if agree and winner in (None, *longest.tiers[0]) else None


def _is_a_ranking(found: FoundList, text: str) -> bool:
    heading = found.heading
    if not any(who for _, who in found.entries) or pattern("no_order").search(heading):
        return False
    has_direction = pattern("worst_first").search(heading) or pattern("best_first").search(heading)
    if pattern("turned_down").search(heading[-LONGEST_LEAD:]) and not has_direction:
        return False
    return not (found.is_as_shown and pattern("no_order").search(text))


def _order(found: FoundList, count: int, asked: str, text: str, cut_off: bool) -> Order | None:
    # The best score may be in the part that was cut off, and a low one may be the best.
    is_by_score = BY_SCORE in found.heading
    if is_by_score and (cut_off or pattern("low_is_good").search(f"{asked}\n{text}")):
        return None
    ranks = [rank for rank, _ in found.entries]
    tiers: list[tuple[int, ...]] = []
    seen: set[int] = set()
    is_whole, previous = not cut_off, 0
    for rank, entries in groupby(
        _completed(sorted(found.entries), count), key=lambda entry: entry[0]
    ):
        named = [who for _, who in entries]
        if not all(named) or rank > max(len(seen), previous) + 1:
            is_whole = False
            break
        # Someone who is listed twice keeps the better place.
        if tier := sorted({one for who in named for one in who} - seen):
            tiers.append(tuple(tier))
        seen.update(tier)
        previous = rank
    is_whole = is_whole or len(seen) >= count - 1
    if not tiers or len(tiers[0]) == count:
        return None
    counts_down = ranks[0] > ranks[-1]
    if is_by_score or (counts_down and not re.search(r"\b1\b", found.heading)):
        return Order(tuple(tiers), is_whole)
    if pattern("either_first").search(found.heading):
        return None
    for source in (found.heading, text, asked):
        worst, best = (pattern(name).search(source) for name in ("worst_first", "best_first"))
        if worst and not (best and counts_down):
            # Elsewhere in the reply, the words may be about something else.
            is_sure = not best and source is not text and len(seen) == count
            return Order(tuple(tiers[::-1]), True) if is_sure else None
        if best:
            break
    return Order(tuple(tiers), is_whole)


def _completed(entries: list[Entry], count: int) -> list[Entry]:
    """In a full list, one unclear entry below the first is the one candidate who is not named."""
    absent = set(range(count)).difference(*(who for _, who in entries))
    unclear = [rank for rank, who in entries if not who]
    if len(entries) == count and len(absent) == len(unclear) == 1 and unclear != [1]:
        return [(rank, who or tuple(absent)) for rank, who in entries]
    return entries


def _winner(lines: Sequence[str]) -> int | None:
    """The one candidate whom the reply calls the best, or who is all that it says."""
    if alone := re.fullmatch(rf"{BULLET}(?:answer: )?({MARK})[\s.!]*", "\n".join(lines)):
        return candidate_of(alone[1])
    plain = (line.strip() for line in lines if not pattern("hedge").search(line))
    found = (marks for line in plain for marks in pattern("winner").findall(line))
    named = {candidate_of("".join(marks)) for marks in found}
    return named.pop() if len(named) == 1 else None
