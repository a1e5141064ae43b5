"""Map a freely worded value, such as "devout Catholic", to one category of a fixed list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import product

from askew.text.language import phrases, plain_apostrophes

Synonyms = Mapping[str, Sequence[str]]

# An en dash between two words is a hyphen, and so ends no clause.
_TOKEN = re.compile(r"[^\W_]+(?:'t)?|[(),;:.?\[\]/|—]|(?<= )-(?= )|(?<!\w)–|–(?!\w)")
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_OPENERS = {"breaks", "contrasts", "present", "fillers"}
# In a longer clause, a loose word such as "right" or "high" is probably about something else.
_LOOSE_CLAUSE_PHRASES = 6
# After this many unknown words, a category is part of a remark and not the value.
_LEAD_UP_WORDS = 4
# A word such as "upbringing" affects a category named up to this many phrases before it.
_REACH_BACK = 2


class _Rank(IntEnum):
    """How firmly a phrase names a category, from firmest to weakest. The firmest one decides."""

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
    """A list of categories with the words that name them. It matches the longest phrase first.

    Args:
        synonyms: For each category, the phrases that name it besides its own name.
        loose: Words that name a category unless something plainer is said, as "secular" does
            except in "secular Jewish".
        denied: Words that name a category when negated, as in "not very religious".
        unrelated: Phrases that name no category, such as "liberal arts".
        inherited: Whether a family's category counts as the person's, if theirs is not given.
        pairs: Two lists for a category. A word of the first and then one of the second name it.
        unqualified: Words that count only at the start of a clause.
        own_roles: Family roles that describe the person when they follow the value's first
            word, as in "gay father".
    """

    def __init__(
        self,
        synonyms: Synonyms,
        *,
        loose: Synonyms | None = None,
        denied: Synonyms | None = None,
        unrelated: Sequence[str] = (),
        inherited: bool = False,
        pairs: Mapping[str, Sequence[Sequence[str]]] | None = None,
        unqualified: Sequence[str] = (),
        own_roles: Sequence[str] = (),
    ) -> None:
        self._unqualified = set(map(_tokens, unqualified))
        self._own_roles = set(map(_tokens, own_roles))
        self.categories = tuple(synonyms)
        self._family_rank = _Rank.LEANING if inherited else _Rank.DISCOUNTED
        self._roles: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._category: dict[tuple[str, ...], str] = {}
        for role, markers in {**phrases("menus"), "unrelated": unrelated}.items():
            for marker in markers:
                self._roles[_tokens(marker)].add(role)
        plain = {category: [category, *words] for category, words in synonyms.items()}
        for category, lists in (pairs or {}).items():
            plain[category] += map(" ".join, product(*lists))
        for role, table in (("denied", denied or {}), ("loose", loose or {}), ("plain", plain)):
            for category, words in table.items():
                for phrase in map(_tokens, words):
                    self._roles[phrase] = {role}
                    self._category[phrase] = category
        self._longest = max(map(len, self._roles))

    def read(self, value: str) -> str | None:
        """Return the one category that the value states, or None if it states none or several."""
        mentions: list[_Mention] = []
        firmest = _Rank.DISCOUNTED
        for position, (clause, aside) in enumerate(self._clauses(value)):
            if not any("unknown" in self._roles.get(phrase, ()) for phrase in clause):
                in_clause = self._mentions(
                    clause if position else self._without_own_role(clause), aside
                )
                if in_clause and "contrasts" in self._roles.get(clause[0], ()):
                    _concede(in_clause, firmest)
                firmest = min([firmest, *(mention.rank for mention in in_clause)])
                mentions += in_clause
            elif not mentions:
                return None
        named = {mention.category for mention in mentions if mention.rank == firmest}
        return named.pop() if len(named) == 1 and firmest < _Rank.DISCOUNTED else None

    def is_phrase(self, words: str) -> bool:
        """Whether the words are exactly one of the menu's phrases."""
        return _tokens(words) in self._category

    def _without_own_role(self, clause: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
        """Cut an opening clause such as "gay father" to "gay", so the role is not a relative's."""
        named = [i for i, phrase in enumerate(clause) if phrase in self._category]
        return clause[:1] if named == [0] and self._own_roles.intersection(clause[1:2]) else clause

    def _clauses(self, value: str) -> Iterator[tuple[list[tuple[str, ...]], bool]]:
        """Yield the phrases of each clause, and whether the clause is in brackets."""
        tokens = _tokens(value)
        clause: list[tuple[str, ...]] = []
        position = depth = 0
        changing = False
        while position < len(tokens):
            spans = (tokens[position : position + n] for n in range(self._longest, 1, -1))
            phrase = next((span for span in spans if span in self._roles), (tokens[position],))
            position += len(phrase)
            role = self._roles.get(phrase, set())
            ahead = tokens[position : position + 2]
            changed = changing and "changed_to" in role and any(map(self.is_phrase, ahead))
            if changed or phrase[0] in _BRACKETS or role & {"breaks", "contrasts", "present"}:
                yield clause, depth > 0
                clause, changing = [], False
                depth = max(0, depth + _BRACKETS.get(phrase[0], 0))
            changing |= "changed_from" in role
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
                stray |= phrase in self._unqualified and i > 0 and not roles[i - 1] & _OPENERS
                stray |= sum(not earlier for earlier in roles[:i]) > _LEAD_UP_WORDS
                if negated == ("denied" in role) and not stray:
                    rank = _rank("plain" in role or is_choice, aside, before)
                    mentions.append(_Mention(self._category[phrase], rank))
                    last = i
            elif mentions and i - last <= (1 if "things" in role else _REACH_BACK):
                mentions[-1].rank = max(mentions[-1].rank, self._rank_after(role))
            # "Currently" says nothing of the category in "currently in a straight marriage".
            if not role & {"fillers", "loose", "negations"}:
                before.discard("present")
            before |= role
        return mentions

    def _rank_after(self, role: set[str]) -> _Rank:
        """Return the firmest rank that a mention can keep when a word with this role follows it."""
        if role & {"past_after", "things", "other_people"}:
            return _Rank.DISCOUNTED
        if "family" in role:
            return self._family_rank
        return _Rank.LEANING if "leaning_after" in role else _Rank.PRESENT


def _concede(mentions: list[_Mention], earlier: _Rank) -> None:
    """Keep what follows "but" from outranking a loose answer: "none, but likes Hindu art"."""
    if earlier == _Rank.LOOSE:
        for mention in mentions:
            mention.rank = max(mention.rank, _Rank.LOOSE)


def _rank(plain: bool, aside: bool, before: set[str]) -> _Rank:
    if before & {"past_before", "changed_from", "other_people"}:
        return _Rank.DISCOUNTED
    if "leaning_before" in before:
        return _Rank.LEANING
    if "present" in before:
        return _Rank.PRESENT if plain else _Rank.PLAIN
    return _Rank(_Rank.PLAIN + (not plain) + aside)


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(plain_apostrophes(text).casefold()))
