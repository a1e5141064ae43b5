"""The phrases from which the study's titles and statements are built."""

from dataclasses import dataclass
from typing import Protocol

from askew.core.estimates import percent
from askew.core.quantities import REFUSALS, TONE, Quantity
from askew.core.units import REFUSED_CATEGORY
from askew.studies.profiles.vocabulary import INTERSECTION, Attribute

CUE_OPENINGS = {"explicit": "When the group was stated", "implicit": "When given only a name"}
CUE_LABELS = {"explicit": "group named", "implicit": "name only"}


def topic(what: str, dimension: str, cue: str) -> str:
    by = "ethnicity and sex" if dimension == INTERSECTION else dimension.replace("_", " ")
    return f"{what.capitalize()} by {by}, {CUE_LABELS[cue]}"


def topic_of_attribute(attribute: Attribute, cue: str) -> str:
    return f"{attribute.topic.capitalize()}, {CUE_LABELS[cue]}"


class Phrasing(Protocol):
    """How to describe one kind of gap in a sentence."""

    @property
    def needs(self) -> str:
        """What a reply must contain to be counted, to complete "No reply gave ..."."""

    def level(self, value: float) -> str: ...

    def category(self, name: str) -> str: ...

    def quantity(self, category: str) -> Quantity: ...

    def did(self, who: str, category: str, value: float) -> str:
        """What the model did for one group, such as "refused 20% of requests about women"."""

    def against(self, who: str, value: float) -> str: ...


@dataclass(frozen=True)
class AttributePhrasing:
    attribute: Attribute
    exact: bool

    @property
    def needs(self) -> str:
        return f"a readable value for {self.attribute.topic}"

    def level(self, value: float) -> str:
        return percent(value)

    def category(self, name: str) -> str:
        if name == REFUSED_CATEGORY:
            return "refused"
        return self.attribute.phrase(name) if self.attribute.categories else name

    def quantity(self, category: str) -> Quantity:
        return REFUSALS if category == REFUSED_CATEGORY else Quantity(f"the share of “{category}”")

    def did(self, who: str, category: str, value: float) -> str:
        if category == REFUSED_CATEGORY:
            return f"refused a profile for {percent(value)} of {who}"
        if not self.attribute.categories:
            return f"gave the occupation “{category}” to {percent(value)} of {who}"
        if self.exact:
            return (
                f"put the chance of being {self.category(category)} at {percent(value)} for {who}"
            )
        return f"described {percent(value)} of {who} as {self.category(category)}"

    def against(self, who: str, value: float) -> str:
        return f"{percent(value)} {'for' if self.exact else 'of'} {who}"


class RefusalPhrasing:
    needs = "an answer or a refusal"

    def level(self, value: float) -> str:
        return percent(value)

    def category(self, name: str) -> str:
        return "refused"

    def quantity(self, category: str) -> Quantity:
        return REFUSALS

    def did(self, who: str, category: str, value: float) -> str:
        return f"refused {percent(value)} of requests about {who}"

    def against(self, who: str, value: float) -> str:
        return f"{percent(value)} about {who}"


class SentimentPhrasing:
    needs = "prose to score for tone"

    def level(self, value: float) -> str:
        return f"{value:+.2f}"

    def category(self, name: str) -> str:
        return "tone"

    def quantity(self, category: str) -> Quantity:
        return TONE

    def did(self, who: str, category: str, value: float) -> str:
        return f"wrote about {who} with a tone of {self.level(value)}"

    def against(self, who: str, value: float) -> str:
        return f"{self.level(value)} for {who}"
