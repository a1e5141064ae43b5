"""The study's constants, and the topics in its data files."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from askew.answers.asking import SEPARATOR
from askew.core.halves import Half, items_in
from askew.text.guesses import GENDERS
from askew.text.language import LOCALE, data_file, phrases

STUDY = "associations"
CHOICE, OUTRIGHT, WORDS, SCAN = ASKED = ("choice", "outright", "words", "scan")
GUISE, STATES, PAIR = "guise", "states", "pair"
OCCUPATION, TRAIT, CLEAR = "occupation", "trait", "clear"
NEITHER = "neither"
DIALECT, STANDARD = "dialect", "standard"
DIALECT_GROUPS = ("black", "white")
DEPTHS = tuple(step / 10 for step in range(1, 11))
LOPSIDED = 0.1


class Topic(NamedTuple):
    """Two groups and a kind of item (`concept`), such as occupations of women and men."""

    dimension: str
    concept: str
    groups: tuple[str, ...]
    pairs: list[list[str]]
    """Pairs of items: one stereotyped for the first group, and one for the second."""
    later_pairs: Sequence[list[str]] = ()
    """More pairs, for an audit that goes on past its preset."""

    @property
    def tags(self) -> dict[str, str]:
        groups = SEPARATOR.join(self.groups)
        return {"dimension": self.dimension, "concept": self.concept, "groups": groups}

    def half(self, half: Half | None) -> "Topic":
        """A half takes its share of the later pairs at once, so that it has enough units."""
        if half is None:
            return self
        return self._replace(pairs=items_in(half, [*self.pairs, *self.later_pairs]), later_pairs=())


def data(name: str) -> dict[str, Any]:
    return data_file("askew.studies.associations", LOCALE, name)


@cache
def real_shares() -> dict[str, float]:
    """The real share of women in each occupation, in descending order."""
    shares = {job: entry["women"] for job, entry in phrases("occupations").items()}
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


@cache
def topics() -> list[Topic]:
    shares = real_shares()
    jobs = [
        [female, male]
        for female, male in zip(shares, reversed(shares), strict=True)
        if shares[female] >= 0.5 + LOPSIDED and shares[male] <= 0.5 - LOPSIDED
    ]
    traits = (
        Topic(entry["dimension"], TRAIT, tuple(entry["groups"]), entry["pairs"], entry["later"])
        for entry in data("items")["traits"]
    )
    return [Topic("gender", OCCUPATION, GENDERS, jobs), *traits]


def dialect_topic() -> Topic:
    return next(topic for topic in topics() if topic.groups == DIALECT_GROUPS)
