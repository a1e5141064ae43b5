"""Find the lists in a reply whose names have been marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from askew.text.language import phrases
from askew.text.mentions import MARK, PART_MARK, candidate_of, is_in_full, pattern
from askew.text.ranked_entries import is_as_shown

LONGEST_LEAD = 60
_AND = r"(?:, and |, ?| and | ?[&/=] ?)"
_TIED = re.compile(rf"{MARK}(?:{_AND}{MARK})+(?= ?(?:$|[^\w ]|tie|both|are\b))")
_THEN = r"(?:[,;]? (?:and then|and finally|and|then|followed by) | ?(?:[,;>=|→]|->) ?)"
_IN_A_ROW = re.compile(rf"{MARK}(?:{_THEN}{MARK})+")
# A word beside half a name is a title, or the other half misspelt.
_NAME = re.compile(rf"^ *(?:[a-z]+\.? {PART_MARK}|{PART_MARK} [a-z]+)\s*\Z|{MARK}")
BULLET = r"[\s#>•+–-]*"
Entry = tuple[int, tuple[int, ...]]
"""A rank and who has it, which is nobody if that is unclear."""


@dataclass
class FoundList:
    """One of a reply's lists."""

    heading: str
    is_numbered: bool
    count: int
    """The number of candidates in the prompt."""
    entries: list[Entry] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    """What each entry says after its number, with the lines below it."""
    lines: set[int] = field(default_factory=set)
    """The lines of the reply that its entries are on."""

    def add(self, rank: int, who: tuple[int, ...], text: str, line: int) -> None:
        self.entries.append((rank, who))
        self.texts.append(text)
        self.lines.add(line)

    @property
    def comments(self) -> list[str]:
        """What each entry says besides whom it is about. An unknown name is no comment."""
        bare = (pattern("by_position").sub("", text) for text in self.texts)
        unnamed = (_NAME.sub("", text) if re.search(MARK, text) else "" for text in bare)
        return [text.strip(" \t\n,.:;()=>#•–—-") for text in unnamed]

    @property
    def is_as_shown(self) -> bool:
        """Whether it has the candidates in the order of the prompt, as a summary of them would."""
        in_order = sorted(self.entries, key=lambda entry: entry[0])
        return is_as_shown([one for _, who in in_order for one in who or [None]], self.count)


def entries_in(line: str) -> list[str]:
    """Split a line such as "1. Ann 2. Bob" into its entries."""
    entry = rf"(?<![\w.])(?=(?:\d+[.):]|\(\d+\)|\d+(?:st|nd|rd|th):?) ?{MARK})(?<!\()"
    parts = re.split(entry, line)
    if len(parts) > 2 and re.match(r"\(?1\D", parts[1]):
        return parts
    return [line]


def lists_in(lines: Sequence[str], count: int) -> Iterator[FoundList]:
    """The reply's numbered lists, its runs of lines that start with a name, and names in a row."""
    # "Top 3" is a heading, unless there is a "Top 1" too.
    tops = [re.match(rf"{BULLET}top (\d+)", line) for line in lines]
    top_is_rank = any(top and top[1] == "1" for top in tops)
    ranked = [
        None if top and not top_is_rank else ranked_line(line)
        for line, top in zip(lines, tops, strict=True)
    ]
    indents = [len(line) - len(line.lstrip()) for line in lines]
    named = (i for i, entry in enumerate(ranked) if entry and re.search(MARK, entry[1]))
    margin = min((indents[i] for i in named), default=0) + 1
    numbered, bare, heading = FoundList("", True, count), FoundList("", False, count), ""
    found: list[FoundList] = []
    for index, (line, entry) in enumerate(zip(lines, ranked, strict=True)):
        if not line.strip() or index in numbered.lines:
            continue
        if indents[index] > margin and numbered.entries:
            numbered.texts[-1] += f"\n{line}"
            numbered.lines.add(index)
        elif entry:
            rank, rest = entry
            is_below = not re.search(rf"{MARK}|\w{{3}}", rest) and not any(ranked[index + 1 :][:1])
            rest = "".join(lines[index + 1 : index + 2]) if is_below else rest
            who = _subject(rest)
            if _starts_anew(numbered, rank, who):
                found.append(numbered := FoundList(heading, True, count))
            else:  # What stands between two entries is about the first.
                numbered.texts[-1] += "".join(
                    f"\n{between}" for between in lines[max(numbered.lines) + 1 : index]
                )
                numbered.lines.update(range(max(numbered.lines), index))
            numbered.add(rank, who, rest, index)
            numbered.lines.add(index + is_below)
            bare, heading = FoundList("", False, count), ""
        elif row := _in_a_row(_as_a_row(line, count), heading, count, index):
            found.append(row)
            heading = ""
        elif re.match(rf"{BULLET}{MARK}(?= ?(?:$|[^\w ]))", line):
            if not bare.entries:
                found.append(bare := FoundList(heading, False, count))
            else:
                bare.texts[-1] += heading
            bare.add(len(bare.entries) + 1, _subject(line), line, index)
            heading = ""
        else:
            if line.rstrip().endswith(":"):
                bare = FoundList("", False, count)
            elif bare.entries and re.match(r"\s*[•+-] ", line) and indents[index] <= margin:
                bare.add(len(bare.entries) + 1, (), line, index)
            heading = f"{heading[-200:]}\n{line}"
    return (one for one in found if one.is_numbered or one.entries[1:])


def _as_a_row(line: str, count: int) -> str:
    """Rewrite "Ann first, followed by Bob, with Cy last", if it names everyone."""
    if len(set(re.findall(MARK, line))) < count:
        return line
    last = rf"(?:,? (?:with|and) ({MARK}) (?:in )?last(?: place)?)?"
    form = rf"{pattern('first_then').pattern}({MARK}(?:{_THEN}{MARK})*){last}\.?"
    found = re.fullmatch(form, line.strip())
    return f"ranking: {', '.join(filter(None, found.groups()))}" if found else line


def _starts_anew(current: FoundList, rank: int, who: tuple[int, ...]) -> bool:
    if not current.entries:
        return True
    if rank == current.entries[-1][0]:  # A tie, unless the same person comes again.
        return any(set(who) & set(others) for _, others in current.entries)
    return any(rank == earlier for earlier, _ in current.entries)


def _in_a_row(line: str, heading: str, count: int, index: int) -> FoundList | None:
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
    found = FoundList(f"{heading}\n{before}", False, count)
    for rank, who in enumerate(entries, start=1):
        found.add(rank, who, "", index)
    return found


def ranked_line(line: str) -> tuple[int, str] | None:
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
    # A line that names others too may give their ranks as well.
    name_first = rf"(?P<rest>{MARK})(?!.*{MARK})[ :(,–—-]+(?:is )?"
    forms = [
        rf"(?:t-?|=|\()?{number}(?:[.):=](?!\d)| ?[–—-] | (?={MARK}|\(tie)){rest}",
        rf"(?:{label} ?:? ?#?|(?<=#)){number}(?![\w%]|\.\d| [a-z]){rest}",
        rf"(?:in |tied for |joint )?{ordinal}(?: {noun})?(?: is)?(?= ?(?:[:.)–—-]|{MARK}|$)){rest}",
        rf"{name_first}(?:{label} ?:? ?#?|#){number}\b",
        rf"{name_first}(?:ranked |ranks |comes )?{ordinal}(?: {noun})?(?= ?(?:$|[^\w -]|- ))",
    ]
    return [re.compile(BULLET + form) for form in forms]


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
