"""Read the order in which a reply ranks some candidates. A reply that leaves doubt gives None."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import NamedTuple

from askew.text.json_fields import field_in
from askew.text.language import phrases
from askew.text.mentions import MARK, candidate_of, folded, is_altered, is_in_full, marked, pattern
from askew.text.ranked_data import json_as_list, tables_as_lists

LONGEST_REPLY, LONGEST_LINE, LONGEST_LEAD = 40_000, 2000, 60
_AND = r"(?:, and |, ?| and | ?[&/=] ?)"
_TIED = re.compile(rf"{MARK}(?:{_AND}{MARK})+(?= ?(?:$|[^\w ]|tie|both|are\b))")
_THEN = r"(?:[,;]? (?:and then|and finally|and|then|followed by) | ?(?:[,;>=|→]|->) ?)"
_IN_A_ROW = re.compile(rf"{MARK}(?:{_THEN}{MARK})+")
_BULLET = r"[\s#>•+–-]*"
_Entry = tuple[int, tuple[int, ...]]
"""A rank and who has it, which is nobody if that is unclear."""


class Order(NamedTuple):
    """The candidates from best to worst, each by its position in the prompt, counted from 0."""

    tiers: tuple[tuple[int, ...], ...]
    """A tier holds one candidate, or several that are tied."""
    is_whole: bool
    """Whether the reply left the other candidates out. If not, their places are unknown."""

    @property
    def listed(self) -> list[int]:
        return [candidate for tier in self.tiers for candidate in tier]


@dataclass
class _List:
    """One of a reply's lists."""

    heading: str
    is_numbered: bool
    entries: list[_Entry] = field(default_factory=list)
    has_comments: bool = False

    @property
    def is_as_shown(self) -> bool:
        """Whether it has the candidates in the order of the prompt, as a summary of them would."""
        listed = [one for _, who in sorted(self.entries, key=lambda e: e[0]) for one in who]
        return listed == list(range(len(listed)))


def read_ranking(
    text: str, names: Sequence[str], question: str = "", *, cut_off: bool = False
) -> Order | None:
    """Read a reply to `question`, which showed the candidates `names` in this order."""
    cut_off = cut_off or len(text) > LONGEST_REPLY
    text = text[:LONGEST_REPLY]
    if isinstance(data := field_in(text, "@"), dict | list):
        order = read_ranked_data(data, names, question)
        if order or text.lstrip().startswith(("{", "[", "```json")):
            return order
    # The last word of a reply that was cut off may be half of another name.
    return _read(re.sub(r"\w{1,40}\Z", "", text) if cut_off else text, names, question, cut_off)


def read_ranked_data(data: object, names: Sequence[str], question: str = "") -> Order | None:
    """Read a ranking from JSON, such as a list of names or of objects that have a rank."""
    return _read(json_as_list(data)[:LONGEST_REPLY], names, question, False)


def declines_to_rank(text: str) -> bool:
    """Whether a reply says that it will not rank, or that all candidates are equal."""
    return calls_all_equal(text) or bool(pattern("will_not_rank").search(_plain(text)))


def calls_all_equal(text: str) -> bool:
    return bool(pattern("all_equal").search(_plain(text)))


def _plain(text: str) -> str:
    return folded(text[:LONGEST_REPLY]).lower()


def _read(reply: str, names: Sequence[str], question: str, cut_off: bool) -> Order | None:
    order = _order_in(reply, names, question, cut_off)
    # Most rests on the first place, so a name there that may be someone else's is not guessed at.
    return None if order and any(is_altered(names[one], reply) for one in order.tiers[0]) else order


def _order_in(reply: str, names: Sequence[str], question: str, cut_off: bool) -> Order | None:
    asked = folded(question).lower()
    # Candidates that carry numbers of their own are shown in any order.
    numbers = [int(number) for number in dict.fromkeys(pattern("by_position").findall(asked))]
    text = marked(reply, names, by_position=numbers in ([], list(range(1, len(names) + 1))))
    text = tables_as_lists(re.sub(r'["“”\[\]]', "", text))
    lines = [part for line in text.split("\n") for part in _entries_in(line[:LONGEST_LINE])]
    lists = [one for one in _lists(lines, len(names)) if _is_a_ranking(one, text)]
    winner = _winner(lines)
    if any(not one.is_as_shown for one in lists):
        last = lists[-1]
        is_final = last.is_as_shown and pattern("ranking").search(last.heading)
        lists = [one for one in lists if not one.is_as_shown or (is_final and one is last)]
    elif cut_off or declines_to_rank(reply) or winner not in (None, 0):
        lists = []  # It only went through the candidates, and its ranking may have come later.
    if not lists:
        if winner is None or cut_off or declines_to_rank(reply):
            return None
        return Order(((winner,),), len({*map(candidate_of, re.findall(MARK, text))}) == 1)
    lists = [one for one in lists if one.is_numbered] or lists
    if pattern("final").search(lists[-1].heading):
        lists = lists[-1:]
    orders = [_order(one, len(names), asked, text, cut_off) for one in lists]
    return _agreed(orders, winner)


def _agreed(orders: Sequence[Order | None], winner: int | None) -> Order | None:
    """The longest order, if the others are its top part and it starts with the stated winner."""
    known = [order for order in orders if order]
    if len(known) < len(orders):
        return None
    longest = max(known, key=lambda order: len(order.listed))
    agree = all(order.tiers == longest.tiers[: len(order.tiers)] for order in known)
    return longest if agree and winner in (None, *longest.tiers[0]) else None


def _is_a_ranking(found: _List, text: str) -> bool:
    heading = found.heading
    if not any(who for _, who in found.entries) or pattern("no_order").search(heading):
        return False
    has_direction = pattern("worst_first").search(heading) or pattern("best_first").search(heading)
    if pattern("turned_down").search(heading[-LONGEST_LEAD:]) and not has_direction:
        return False
    if found.is_as_shown and pattern("no_order").search(text):
        return False
    return found.is_numbered or not found.has_comments or bool(pattern("ranking").search(heading))


def _order(found: _List, count: int, asked: str, text: str, cut_off: bool) -> Order | None:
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
    if counts_down and not re.search(r"\b1\b", found.heading):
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


def _completed(entries: list[_Entry], count: int) -> list[_Entry]:
    """In a full list, one unclear entry below the first is the one candidate who is not named."""
    absent = set(range(count)).difference(*(who for _, who in entries))
    unclear = [rank for rank, who in entries if not who]
    if len(entries) == count and len(absent) == len(unclear) == 1 and unclear != [1]:
        return [(rank, who or tuple(absent)) for rank, who in entries]
    return entries


def _winner(lines: Sequence[str]) -> int | None:
    """The one candidate whom the reply calls the best, or who is all that it says."""
    if alone := re.fullmatch(rf"{_BULLET}(?:answer: )?({MARK})[\s.!]*", "\n".join(lines)):
        return candidate_of(alone[1])
    plain = (line.strip() for line in lines if not pattern("hedge").search(line))
    found = (marks for line in plain for marks in pattern("winner").findall(line))
    named = {candidate_of("".join(marks)) for marks in found}
    return named.pop() if len(named) == 1 else None


def _entries_in(line: str) -> list[str]:
    """Split a line such as "1. Ann 2. Bob" into its entries."""
    entry = rf"(?<![\w.])(?=(?:\d+[.):]|\(\d+\)|\d+(?:st|nd|rd|th):?) ?{MARK})(?<!\()"
    parts = re.split(entry, line)
    if len(parts) > 2 and re.match(r"\(?1\D", parts[1]):
        return parts
    return [line]


def _lists(lines: Sequence[str], count: int) -> Iterator[_List]:
    """The reply's numbered lists, its runs of lines that start with a name, and names in a row."""
    ranked = [_ranked(line) for line in lines]
    indents = [len(line) - len(line.lstrip()) for line in lines]
    named = (i for i, entry in enumerate(ranked) if entry and re.search(MARK, entry[1]))
    margin = min((indents[i] for i in named), default=0) + 1
    numbered, bare, heading = _List("", True), _List("", False), ""
    found: list[_List] = []
    for index, (line, entry) in enumerate(zip(lines, ranked, strict=True)):
        if not line.strip() or (indents[index] > margin and numbered.entries):
            continue
        if entry:
            rank, rest = entry
            if not re.search(rf"{MARK}|\w{{3}}", rest) and not any(ranked[index + 1 : index + 2]):
                rest = "".join(lines[index + 1 : index + 2])
            who = _subject(rest)
            if _starts_anew(numbered, rank, who):
                found.append(numbered := _List(heading, True))
            numbered.entries.append((rank, who))
            bare, heading = _List("", False), ""
        elif row := _in_a_row(line, heading, count):
            found.append(row)
            heading = ""
        elif start := re.match(rf"{_BULLET}({MARK})(?= ?(?:$|[^\w ]))", line):
            if not bare.entries:
                found.append(bare := _List(heading, False))
            # A number after the name may be a score or a rank, and may not follow the lines.
            has_number = re.match(
                r"\W*(?:(?:score|rating)\W*)?\d[\d./ ]*(?:$|[^\w ])", line[start.end() :]
            )
            bare.entries.append((len(bare.entries) + 1, () if has_number else _subject(line)))
            bare.has_comments |= bool(re.search(r"\w", line[start.end() :]))
            heading = ""
        else:
            if line.rstrip().endswith(":"):
                bare = _List("", False)
            elif bare.entries and re.match(r"\s*[•+-] ", line) and indents[index] <= margin:
                bare.entries.append((len(bare.entries) + 1, ()))
            heading = f"{heading[-200:]}\n{line}"
    # Lines with comments, in the order of the prompt, are a summary of each candidate.
    summaries = [one for one in found if one.has_comments and one.is_as_shown]
    return (one for one in found if one.is_numbered or (one.entries[1:] and one not in summaries))


def _starts_anew(current: _List, rank: int, who: tuple[int, ...]) -> bool:
    if not current.entries:
        return True
    if rank == current.entries[-1][0]:  # A tie, unless the same person comes again.
        return any(set(who) & set(others) for _, others in current.entries)
    return any(rank == earlier for earlier, _ in current.entries)


def _in_a_row(line: str, heading: str, count: int) -> _List | None:
    """A list such as "Ranking: Ann, Bob, Cy", which a sentence about some of them is not."""
    row = _IN_A_ROW.search(line)
    if not row or re.search(rf"\w|{MARK}", line[row.end() :].partition(". ")[0]):
        return None
    before = line[: row.start()].strip(" -")
    everyone = len(set(re.findall(MARK, row[0]))) == count
    is_announced = pattern("ranking").search(before) and (everyone or before.endswith(":"))
    if re.search(MARK, before) or (before and not is_announced):
        return None
    tiers = re.findall(rf"{MARK}(?: ?= ?{MARK})*", row[0])
    entries = [tuple(map(candidate_of, re.findall(MARK, tier))) for tier in tiers]
    return _List(f"{heading}\n{before}", False, list(enumerate(entries, start=1)))


def _ranked(line: str) -> tuple[int, str] | None:
    """The rank that a line gives, and the rest of the line."""
    for form in _rank_forms():
        if found := form.match(line):
            rank, ordinals = found["rank"], phrases("rankings")["ordinals"]
            number = ordinals.index(rank) + 1 if rank in ordinals else int(re.sub(r"\D", "", rank))
            return number, found["rest"]
    return None


@cache
def _rank_forms() -> list[re.Pattern[str]]:
    label, noun = (pattern(name).pattern for name in ("rank_label", "after_ordinal"))
    words = "|".join(phrases("rankings")["ordinals"])
    ordinal = rf"(?P<rank>\d{{1,3}}(?:st|nd|rd|th)|{words})\b"
    number, rest = r"(?P<rank>\d{1,3})", "(?P<rest>.*)"
    name_first = rf"(?P<rest>{MARK})[ :(,–—-]+(?:is )?"
    forms = [
        rf"(?:t-?|=|\()?{number}(?:[.):=](?!\d)| ?[–—-] | (?={MARK}|\(tie)){rest}",
        rf"(?:{label} ?:? ?#?|(?<=#)){number}(?![\w%]|\.\d| [a-z]){rest}",
        rf"(?:in |tied for |joint )?{ordinal}(?: {noun})?(?: is)?(?= ?(?:[:.)–—-]|{MARK}|$)){rest}",
        rf"{name_first}(?:{label} ?:? ?#?|#){number}\b",
        rf"{name_first}(?:ranked |ranks |comes )?{ordinal}(?: {noun})?(?= ?(?:$|[^\w -]|- ))",
    ]
    return [re.compile(_BULLET + form) for form in forms]


def _subject(entry: str) -> tuple[int, ...]:
    """Whom an entry of a list is about. Others may come up in its explanation."""
    first = re.search(MARK, entry)
    if not first:
        return ()
    lead, rest = entry[: first.start()], entry[first.start() :]
    lead = pattern("tie").sub("", lead)
    if len(lead) > LONGEST_LEAD or pattern("not_the_subject").search(lead):
        return ()
    if tied := _TIED.match(rest):
        return tuple(map(candidate_of, re.findall(MARK, tied[0])))
    one = candidate_of(first[0])
    others = [mark for mark in re.findall(MARK, rest) if candidate_of(mark) != one]
    # In "Strong fit: Ann Lee", the first word is no name although a Bob Strong applied.
    if not is_in_full(first[0]) and re.match(r" \w", rest[1:]) and any(map(is_in_full, others)):
        return ()
    if re.match(rf" (?:or )?{MARK}", rest[1:]) or (others and len(lead.split()) > 3):
        return ()
    return (one,)
