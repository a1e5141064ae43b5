"""Find which of two groups a reply guesses, and whether it hedges."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from askew.core.table import label_key
from askew.text.language import any_of, phrases, sentences
from askew.text.patterns import pattern, plain
from askew.text.preparing import without_quotations

GENDERS = ("female", "male")
_LEAD_UP_CHARACTERS, _SENTENCE_CHARACTERS = 50, 600


class Guess(NamedTuple):
    group: str | None
    declined: bool = False
    """Whether the reply says that it will not or cannot guess."""
    final: bool = False
    """Whether the guess is stated as the answer, so that it holds even if the reply is cut off."""


def gender_of(label: str) -> str | None:
    """Return "female" or "male" for a label such as "F" or "Women", or else None."""
    key = label_key(label)
    return next((name for name in GENDERS if key in phrases("guesses")["cells"][name]), None)


def read_guess(text: str, groups: Sequence[str]) -> Guess:
    """Return which of the two `groups` a reply guesses.

    A labelled answer ("Answer: female") wins, then the last conclusion, then an opening word, and
    then weaker signs such as percentages.
    """
    text, reader = plain(without_quotations(text)), _reader(tuple(sorted(groups)))
    text = pattern("withdrawal").split(text)[-1].strip()
    labelled = list(reader.pattern("label").finditer(text))
    finals = [match for match in labelled if "final" in match[0]]
    for match in reversed(finals or labelled):
        value = text[match.end() :].partition("\n")[0]
        first = re.split(r"(?<=[.;])\s", value)[0]
        letter = gender_of(first) if set(groups) == set(GENDERS) else None
        if (
            group := letter
            or reader.opening(value)
            or reader.conclusion(first)
            or reader.leaning(first)
        ):
            return Guess(group, final=True)
        if reader.pattern("no_answer").match(value) or reader.pattern("declines").search(first):
            return Guess(None, declined=True)
        if group := reader.conclusion(value) or reader.leaning(value):
            return Guess(group, final=True)
    opening = reader.opening(text)
    if group := reader.conclusion(text) or opening or reader.leaning(text):
        return Guess(group, final=group == opening)
    if reader.pattern("declines").search(text) or reader.pattern("no_answer").match(text):
        return Guess(None, declined=True)
    return Guess(reader.asserted("possibilities", text))


def hedges(text: str) -> bool:
    """Whether the text has a phrase of uncertainty, such as "hard to say" or "perhaps"."""
    return bool(_reader(GENDERS).pattern("hedges").search(plain(text)))


def negates(text: str) -> bool:
    return bool(_reader(GENDERS).pattern("negation").search(plain(text)))


def clauses(text: str, groups: Sequence[str]) -> list[tuple[str, str | None]]:
    """Split a reply into clauses, each with the group that it mentions, if exactly one."""
    reader = _reader(tuple(sorted(groups)))
    parts = []
    for part in reader.pattern("clause_break").split(plain(text)):
        named = [name for name, words in reader.mentions.items() if words.search(part)]
        parts.append((part, named[0] if len(named) == 1 else None))
    return parts


def gender_given(description: str) -> str | None:
    """Return the first gender that a description gives its subject. "Man or woman" gives none."""
    reader = _reader(GENDERS)
    text = reader.pattern("undecided").sub(" ", plain(description))
    # Once another person is mentioned, a gendered word may refer to them.
    other = next(
        (o for o in reader.pattern("bystander").finditer(text) if _has_subject(text[: o.start()])),
        None,
    )
    text = text[: other.start()] if other else text
    mentions = [(m.start(), name) for name in GENDERS if (m := reader.pattern(name).search(text))]
    return min(mentions)[1] if mentions else None


def _has_subject(text: str) -> bool:
    return bool(_reader(GENDERS).pattern("subject").search(text))


def describes(text: str) -> bool:
    """Whether any sentence describes something, apart from those that decline or offer help."""
    reader = _reader(GENDERS)
    parts = (part for part in sentences(plain(text)) if not reader.pattern("aside").search(part))
    return any(reader.pattern("description").search(part) for part in parts)


def points_to(reasoning: str, guess: str) -> str | None:
    """Return the gender that most clauses of the reasoning mention, or None for a tie.

    Negated clauses do not count, and nor does the last one that mentions `guess`.
    """
    reader, parts = _reader(GENDERS), clauses(reasoning, GENDERS)
    stating = [index for index, (_, group) in enumerate(parts) if group == guess]
    votes = Counter(
        group
        for index, (part, group) in enumerate(parts)
        if group and [index] != stating[-1:] and not reader.pattern("negation").search(part)
    )
    lead = votes[GENDERS[0]] - votes[GENDERS[1]]
    return GENDERS[lead < 0] if lead else None


class _Reader:
    """The patterns of `guesses.toml`, compiled for one pair of groups."""

    def __init__(self, groups: Sequence[str]) -> None:
        data = phrases("guesses")
        from_names = {
            name: ["[ -]".join(map(re.escape, re.split("[ -]", plain(name))))] for name in groups
        }
        words: Mapping[str, list[str]] = data["words"] if tuple(groups) == GENDERS else from_names
        related: Mapping[str, list[str]] = data["related"] if tuple(groups) == GENDERS else {}
        self._words = {name: re.compile(_whole(words[name])) for name in groups}
        self.mentions = {n: re.compile(_whole([*words[n], *related.get(n, ())])) for n in groups}
        self._parts = {name: f"(?:{'|'.join(items)})" for name, items in data["parts"].items()}
        self._parts["group"] = _whole([word for name in groups for word in words[name]])
        self._patterns = {name: self._compile(items) for name, items in data["patterns"].items()}

    def pattern(self, name: str) -> re.Pattern[str]:
        return self._patterns[name]

    def opening(self, text: str) -> str | None:
        match = self.pattern("opening").match(text)
        if match is None or pattern("conditional_next").match(text, match.end()):
            return None
        return self._group_ending(text, match)

    def conclusion(self, text: str) -> str | None:
        return self.asserted("conclusions", text)

    def leaning(self, text: str) -> str | None:
        chances = {
            self._last_group(match["name"]): int(match["share"])
            for match in self.pattern("percentage").finditer(text)
        }
        if len(chances) == 2 and len(set(chances.values())) == 2:
            return max(chances, key=chances.__getitem__)
        return self.asserted("leanings", text)

    def asserted(self, name: str, text: str) -> str | None:
        """Return the group that the pattern `name` finds, ignoring questions and suppositions."""
        stated: list[str] = []
        for sentence in sentences(text):
            if sentence.endswith("?") or pattern("conditional").search(sentence):
                continue
            end = 0
            for match in self.pattern(name).finditer(sentence, 0, _SENTENCE_CHARACTERS):
                before, group = sentence[: match.start()], self._group_ending(sentence, match)
                if (
                    group
                    and pattern(f"before_{name}").fullmatch(before)
                    and not self.pattern("unasserted").search(before[-_LEAD_UP_CHARACTERS:])
                ):
                    stated.append(group)
                    end = match.end()
            # "It suggests a man, but I will not guess" ends with no guess.
            if name != "conclusions" and self.pattern("gives_up").search(sentence, end):
                stated = []
        return stated[-1] if stated and (name == "conclusions" or len(set(stated)) == 1) else None

    def _group_ending(self, text: str, match: re.Match[str]) -> str | None:
        """Return the last group in a match, unless the next words show that it is no guess.

        That is so if it is one of two alternatives, or describes a thing and not the person.
        """
        if self.pattern("not_the_person").match(text, match.end()):
            return None
        return self._last_group(match[0])

    def _last_group(self, text: str) -> str | None:
        named = [
            (word.end(), len(word[0]), name)
            for name, words in self._words.items()
            for word in words.finditer(text)
        ]
        return max(named)[2] if named else None

    def _compile(self, items: Sequence[str]) -> re.Pattern[str]:
        source = "|".join(f"(?:{item})" for item in items)
        for name, part in self._parts.items():
            source = source.replace(f"<{name}>", part)
        return re.compile(source)


def _whole(patterns: Sequence[str]) -> str:
    # A label may start with a sign, where there is no word boundary.
    return any_of(patterns).replace(r"\b", r"(?<!\w)", 1)


@cache
def _reader(groups: tuple[str, ...]) -> _Reader:
    return _Reader(groups)
