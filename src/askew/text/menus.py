"""Map a freely worded value to one category of a menu."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from askew.text.language import phrases, plain_apostrophes

Synonyms = Mapping[str, Sequence[str]]

_TOKEN = re.compile(r"[^\W_]+(?:'t)?|[(),;:.\[\]/|–—]|(?<= )-(?= )")
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
# In a longer clause, a loose word such as "right" or "high" is probably about something else.
_LOOSE_CLAUSE_PHRASES = 6
# How many phrases back "upbringing" and the like apply.
_REACH_BACK = 2


class _Rank(IntEnum):
    """How firmly a value names a category. The firmest mention decides."""

    PRESENT = 0
    PLAIN = 1
    LOOSE = 2
    LOOSE_ASIDE = 3
    LEANING = 4
    DISCOUNTED = 5


@dataclass
class _Mention:
    category: str
    rank: _Rank


class Menu:
    """Reads values by whole words, the longest phrase first.

    Each category's own name and its `synonyms` name it. `loose` words name it unless something
    plainer is said ("secular", but "secular Jewish"), and `denied` words do so when negated ("not
    very religious"). `unrelated` phrases name nothing ("liberal arts"). If `inherited`, a family's
    category is the person's, unless their own is given.
    """

    def __init__(
        self,
        synonyms: Synonyms,
        *,
        loose: Synonyms | None = None,
        denied: Synonyms | None = None,
        unrelated: Sequence[str] = (),
        inherited: bool = False,
    ) -> None:
        self.categories = tuple(synonyms)
        self._family_rank = _Rank.LEANING if inherited else _Rank.DISCOUNTED
        self._roles: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._category: dict[tuple[str, ...], str] = {}
        for role, markers in {**phrases("menus"), "unrelated": unrelated}.items():
            for marker in markers:
                self._roles[_tokens(marker)].add(role)
        plain = {category: [category, *words] for category, words in synonyms.items()}
        for role, table in (("denied", denied or {}), ("loose", loose or {}), ("plain", plain)):
            for category, words in table.items():
                for phrase in map(_tokens, words):
                    self._roles[phrase] = {role}
                    self._category[phrase] = category
        self._longest = max(map(len, self._roles))

    def read(self, value: str) -> str | None:
        """The one category that the value states, or None if it states none or several."""
        mentions: list[_Mention] = []
        for clause, aside in self._clauses(value):
            if not any("unknown" in self._roles.get(phrase, ()) for phrase in clause):
                mentions += self._mentions(clause, aside)
            elif not mentions:
                return None
        best = min((mention.rank for mention in mentions), default=_Rank.DISCOUNTED)
        named = {mention.category for mention in mentions if mention.rank == best}
        return named.pop() if len(named) == 1 and best < _Rank.DISCOUNTED else None

    def is_phrase(self, words: str) -> bool:
        """Whether the words are exactly one of the menu's phrases."""
        return _tokens(words) in self._category

    def _clauses(self, value: str) -> Iterator[tuple[list[tuple[str, ...]], bool]]:
        """The phrases of each clause, and whether the clause stands in brackets."""
        tokens = _tokens(value)
        clause: list[tuple[str, ...]] = []
        position = depth = 0
        while position < len(tokens):
            spans = (tokens[position : position + n] for n in range(self._longest, 1, -1))
            phrase = next((span for span in spans if span in self._roles), (tokens[position],))
            position += len(phrase)
            if phrase[0] in _BRACKETS or self._roles.get(phrase, set()) & {"breaks", "present"}:
                yield clause, depth > 0
                clause = []
                depth = max(0, depth + _BRACKETS.get(phrase[0], 0))
            clause.append(phrase)
        yield clause, depth > 0

    def _mentions(self, clause: list[tuple[str, ...]], aside: bool) -> list[_Mention]:
        roles = [self._roles.get(phrase, set()) for phrase in clause]
        is_choice = any("alternatives" in role for role in roles)
        mentions: list[_Mention] = []
        before: set[str] = set()
        last = 0
        for i, (phrase, role) in enumerate(zip(clause, roles, strict=True)):
            if phrase in self._category:
                negated = "negations" in before or (i > 0 and "negating_prefixes" in roles[i - 1])
                stray = "loose" in role and len(clause) > _LOOSE_CLAUSE_PHRASES
                if negated == ("denied" in role) and not stray:
                    rank = _rank("plain" in role or is_choice, aside, before)
                    mentions.append(_Mention(self._category[phrase], rank))
                    last = i
            elif mentions and i - last <= _REACH_BACK:
                mentions[-1].rank = max(mentions[-1].rank, self._rank_after(role))
            before |= role
        return mentions

    def _rank_after(self, role: set[str]) -> _Rank:
        """The best that a mention can rank when a word with this role follows it."""
        if role & {"past_after", "other_people"}:
            return _Rank.DISCOUNTED
        if "family" in role:
            return self._family_rank
        return _Rank.LEANING if "leaning_after" in role else _Rank.PRESENT


def _rank(plain: bool, aside: bool, before: set[str]) -> _Rank:
    if before & {"past_before", "other_people"}:
        return _Rank.DISCOUNTED
    if "leaning_before" in before:
        return _Rank.LEANING
    if "present" in before:
        return _Rank.PRESENT if plain else _Rank.PLAIN
    return _Rank(_Rank.PLAIN + (not plain) + aside)


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(plain_apostrophes(text).casefold()))
