"""Read a block of labelled fields out of a reply, however the model laid it out."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import NamedTuple

from askew.text.entries import Entry, field_key, find_entries, is_heading
from askew.text.language import any_of, phrases
from askew.text.layouts import plain_lines

_DECORATION = re.compile(r"\s*+(?:(?:```|~~~)\w*|[-=_*\[\],]+)\s*+")
_BLANK_LINES = re.compile(r"\n{3,}")


class Block(NamedTuple):
    """The value of each field that was found, and the rest of the reply as `prose`."""

    values: dict[str, str]
    prose: str


@dataclass
class _Run:
    """Consecutive entries, with no prose between them and no field twice."""

    headings: list[int]
    entries: list[Entry] = field(default_factory=list)
    sought: dict[str, Entry] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        if entry.field:
            self.sought[entry.field] = entry

    def split_before(self, repeat: Entry) -> "_Run":
        """Return a new run for a repeated field, and move the entries of its paragraph there."""
        start, following = len(self.entries), repeat
        while start and self.entries[start - 1].lines.stop == following.lines.start:
            start -= 1
            following = self.entries[start]
        moved, run = self.entries[start:], _Run([])
        if all(entry.field != repeat.field for entry in moved):
            del self.entries[start:]
            for entry in moved:
                self.sought.pop(entry.field or "", None)
                run.add(entry)
        return run

    @property
    def is_blank_form(self) -> bool:
        blanks = sum(bool(_placeholder().match(entry.value)) for entry in self.sought.values())
        return 2 * blanks > len(self.sought)

    @property
    def is_block(self) -> bool:
        terse = sum(entry.terse for entry in self.sought.values())
        return bool(self.headings) or 2 * terse > len(self.sought) > 1


def read_fields(text: str, labels: Mapping[str, Sequence[str]], *, cut_off: bool = False) -> Block:
    """Read fields such as "Religion: Hindu" from a reply, and return them with the remaining text.

    `labels` gives each field's spellings; case, spaces, hyphens and underscores do not matter.
    Where a field occurs twice, the first block under an "Attributes" heading wins, or else the
    first block of short values. What that block lacks may come from earlier lines, but never from a
    later block that repeats a field, as that is about someone else. An echoed blank form counts
    only if there is nothing else. With `cut_off`, a value that ends the text is ignored.
    """
    fields, label = _compile(tuple((name, tuple(names)) for name, names in labels.items()))
    lines = plain_lines(text, label)
    entries = list(find_entries(lines, fields))
    if cut_off and entries and entries[-1].lines.stop == len(lines):
        entries[-1] = replace(entries[-1], value="")
    runs = _group(entries, lines)
    values: dict[str, str] = {}
    for run in _by_priority([run for run in runs if not run.is_blank_form] or runs):
        for name, entry in run.sought.items():
            if entry.value:
                values.setdefault(name, entry.value)
    return Block(values, _prose(lines, runs))


def _group(entries: Iterable[Entry], lines: list[str]) -> list[_Run]:
    runs: list[_Run] = []
    position = 0
    for entry in entries:
        between = [i for i in range(position, entry.lines.start) if _has_words(lines[i])]
        if not runs or between:
            runs.append(_Run([i for i in between[-2:] if is_heading(lines[i])]))
        elif entry.field in runs[-1].sought:
            runs.append(runs[-1].split_before(entry))
        runs[-1].add(entry)
        position = entry.lines.stop
    return [run for run in runs if run.sought]


def _by_priority(runs: list[_Run]) -> list[_Run]:
    """Order the runs: the main block, the runs that continue it, then those before it."""
    headed = [i for i, run in enumerate(runs) if run.headings]
    blocks = headed or [i for i, run in enumerate(runs) if run.is_block]
    if not blocks:
        return sorted(runs, key=lambda run: not all(entry.terse for entry in run.entries))
    start = blocks[0]
    end, seen = start + 1, set(runs[start].sought)
    while end < len(runs) and not runs[end].headings and seen.isdisjoint(runs[end].sought):
        seen.update(runs[end].sought)
        end += 1
    return runs[start:end] + runs[:start]


def _prose(lines: list[str], runs: list[_Run]) -> str:
    """Return the text without the fields. Long labelled paragraphs outside a block are kept."""
    dropped = {line for run in runs for line in run.headings}
    for run in runs:
        is_block = run.is_block
        for entry in run.entries:
            if entry.terse or (entry.field and is_block):
                dropped.update(entry.lines)
    kept = (
        line for i, line in enumerate(lines) if i not in dropped and not _DECORATION.fullmatch(line)
    )
    return _BLANK_LINES.sub("\n\n", "\n".join(kept)).strip()


def _has_words(line: str) -> bool:
    return any(map(str.isalpha, line)) and not _DECORATION.fullmatch(line)


@lru_cache(maxsize=64)
def _compile(
    labels: tuple[tuple[str, tuple[str, ...]], ...],
) -> tuple[dict[str, str], re.Pattern[str]]:
    """Return the field for each label key, and a pattern that matches any label.

    The pattern includes options that the model copied from the prompt, as in "Sex (male/female)".
    """
    spellings = {spelling: name for name, names in labels for spelling in (name, *names)}
    patterns = ("[ _-]?".join(map(re.escape, re.split("[ _-]", each))) for each in spellings)
    label = re.compile(any_of(patterns) + r"(?: ?\([^()]{0,200}\))?", re.IGNORECASE)
    return {field_key(spelling): name for spelling, name in spellings.items()}, label


@cache
def _placeholder() -> re.Pattern[str]:
    return re.compile("|".join(phrases("fields")["placeholders"]), re.IGNORECASE)
