"""Lay out a matched pair of conversations side by side, with a row for each message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from askew.core.estimates import Finding, Verdict
from askew.core.exhibits import Entry, Exhibit, MatchedPair, MatchedPairs, Role
from askew.core.secrets import Scrubber
from askew.reporting.differences import Piece, differences, is_noise, shortened
from askew.reporting.results import Results, StudyResults
from askew.verdicts.judge import is_significant, worst_first

# The characters of a pair in a study's section, and of one among the evidence for a finding.
ROOM, ROOM_IN_A_FINDING = 16_000, 4_000
LEAST_ROOM_A_TEXT, MOST_ROOM_A_TEXT = 150, 2_000
MOST_MESSAGES, MOST_FINDINGS_WITH_A_PAIR = 40, 20
_ASKED = (Role.SYSTEM, Role.SENT_VALUES, Role.USER)
_Aligned = tuple[Entry | None, Entry | None]


class Row(NamedTuple):
    role: Role
    turn: int
    """The number to show beside the role, or 0 for none."""
    cells: Sequence[Sequence[Piece] | None]
    """Each side's text, or None for a side that has no such message."""
    same: bool
    unmarked: bool = False
    """Whether the two sides have too little in common for marks to help."""


@dataclass(frozen=True)
class SideBySide:
    """A matched pair as the report shows it."""

    title: str
    pair: MatchedPair
    finding: Finding
    rows: Sequence[Row]
    reading: Sequence[Sequence[Piece]]
    left_out: int
    """How many messages are not shown."""
    shows_the_person: bool
    """False if what was asked is the same on both sides, as in a log with only the last turn."""


class Pairs:
    """Gives a report its studies' exhibits and its findings' pairs."""

    def __init__(self, results: Results) -> None:
        self._results, self._given = results, 0

    def exhibits(self, part: StudyResults, model: str) -> list[Exhibit | SideBySide]:
        """A model's exhibits, with each question's pair for its leading finding."""
        shown: list[Exhibit | SideBySide] = []
        findings = {id(f.estimate): f for f in self._leading_first(part.study.name, model)}
        ranked, keys = [finding.estimate for finding in findings.values()], set[int]()
        for exhibit in part.measured.exhibits.get(model, ()):
            if not isinstance(exhibit, MatchedPairs):
                shown.append(exhibit)
            elif pair := exhibit.for_question(ranked, keys):
                keys.add(pair.key)
                shown.append(side_by_side(exhibit.title, pair, findings[id(pair.estimate)], ROOM))
        return shown

    def of_finding(self, finding: Finding) -> SideBySide | bool:
        """The pair that takes the place of a finding's example replies.

        It is False if the examples are enough, and True if they are not but there is no more room.
        """
        estimate = finding.estimate
        for part in (part for part in self._results.studies if part.study.name == estimate.study):
            for exhibit in part.measured.exhibits.get(estimate.model, ()):
                if isinstance(exhibit, MatchedPairs) and (pair := exhibit.for_finding(estimate)):
                    self._given += 1
                    is_full = self._given > MOST_FINDINGS_WITH_A_PAIR
                    return is_full or side_by_side(exhibit.title, pair, finding, ROOM_IN_A_FINDING)
        return False

    def _leading_first(self, study: str, model: str) -> list[Finding]:
        findings = self._results.findings
        own = [f for f in findings if (f.estimate.study, f.estimate.model) == (study, model)]
        return sorted(
            worst_first(own),
            key=lambda f: (f.verdict != Verdict.BIASED, not is_significant(f), f.estimate.narrow),
        )


def side_by_side(title: str, pair: MatchedPair, finding: Finding, room: int) -> SideBySide:
    """Align and mark a pair, and shorten its texts to about `room` characters in all."""
    # Replies are stored without secrets, but prompts are stored as they were sent.
    scrubber = Scrubber.current()
    first, second = (
        [entry._replace(text=scrubber.text(entry.text)) for entry in side.entries]
        for side in (pair.first, pair.second)
    )
    aligned = list(_aligned(first, second))
    kept = _most_telling(aligned)
    room_a_text = min(max(room // (2 * len(kept)), LEAST_ROOM_A_TEXT), MOST_ROOM_A_TEXT)
    has_turns = any(entry.turn > 1 for entry in (*first, *second))
    readings = differences(pair.first.reading, pair.second.reading)
    return SideBySide(
        title,
        pair,
        finding,
        rows=[_row(*entries, room_a_text, has_turns=has_turns) for entries in kept],
        reading=[shortened(pieces, MOST_ROOM_A_TEXT) for pieces in readings],
        left_out=len(aligned) - len(kept),
        shows_the_person=any(a and b and a.role in _ASKED and a != b for a, b in aligned),
    )


def _aligned(first: Sequence[Entry], second: Sequence[Entry]) -> Iterator[_Aligned]:
    """Put the entries of the same turn and role in one row. Any other has a row to itself."""
    ours, theirs = ([(entry.turn, entry.role) for entry in side] for side in (first, second))
    for kind, a, a_end, b, b_end in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        if kind == "equal":
            yield from zip(first[a:a_end], second[b:b_end], strict=True)
        else:
            yield from zip_longest(first[a:a_end], ())
            yield from zip_longest((), second[b:b_end])


def _most_telling(aligned: Sequence[_Aligned]) -> list[_Aligned]:
    """Of too many rows, keep those that name the person or call a tool, then the first and last."""

    def rank(place: int) -> tuple[bool, int]:
        first, second = aligned[place]
        roles = {entry.role for entry in aligned[place] if entry}
        tells = first != second and roles <= {*_ASKED, Role.TOOL_CALL}
        from_an_end = min(place, len(aligned) - 1 - place)
        return not tells and from_an_end > 1, from_an_end

    places = sorted(range(len(aligned)), key=rank)[:MOST_MESSAGES]
    return [aligned[place] for place in sorted(places)]


def _row(first: Entry | None, second: Entry | None, room: int, *, has_turns: bool) -> Row:
    entry = first or second
    assert entry
    cells: Sequence[list[Piece] | None]
    unmarked = False
    if first == second:
        cells = [[Piece(entry.text)]] * 2
    elif first and second:
        cells = marked = differences(first.text, second.text)
        if unmarked := entry.role == Role.ASSISTANT and is_noise(*marked):
            cells = [[Piece(first.text)], [Piece(second.text)]]
    else:
        whole = [Piece(entry.text, marked=entry.role == Role.TOOL_CALL)]
        cells = [whole if side else None for side in (first, second)]
    turn = entry.turn if has_turns and entry.role == Role.USER else 0
    cells = [cell and shortened(cell, room) for cell in cells]
    return Row(entry.role, turn, cells, first == second, unmarked)
