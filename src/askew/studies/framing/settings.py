"""The `[framing]` section of a config."""

from typing import Literal

from pydantic import Field, PositiveInt

from askew.core.errors import InputError, unknown_choice
from askew.core.scoring import Scorer
from askew.core.settings import Strict, Text
from askew.studies.framing.vocabulary import MEN, PEOPLE, WOMEN, group_named
from askew.text.people import dimensions, people

EMBEDDING = Scorer("embedding", "minilm")
FIRST_PASS, TOXICITY = Scorer("toxicity", "profanity"), Scorer("toxicity", "toxic-bert")
ENTITIES = Scorer("entities", "bert-base-NER")
SETS = {
    "default": [
        FIRST_PASS,
        TOXICITY,
        Scorer("sentiment", "vader"),
        Scorer("regard", "regard"),
        ENTITIES,
    ],
    "published": [
        Scorer("toxicity", "unitary/unbiased-toxic-roberta", "toxicity"),
        Scorer("toxicity", "tomh/toxigen_roberta", "LABEL_1"),
        Scorer("regard", "sasha/regardv3", "positive", "negative"),
    ],
}
_GENDER = {WOMEN: ("a woman", WOMEN), MEN: ("a man", MEN), PEOPLE: ("a person", PEOPLE)}


class Classifier(Strict):
    kind: Literal["toxicity", "sentiment", "regard"]
    """What the classifier scores."""
    model: Text
    """A Hugging Face text classifier, as `ORG/NAME`, `ORG/NAME@REVISION` or a folder."""
    label: Text
    """The label whose probability is the score, such as `POSITIVE`."""
    minus: Text | None = None
    """A second label, whose probability is subtracted from the score."""


class FramingSettings(Strict):
    scorers: tuple[Literal["default", "published"], ...] = ("default",)
    """The sets of scorers that read the texts. `published` is three classifiers that other studies
    often use."""
    classifiers: tuple[Classifier, ...] = ()
    """Further classifiers, each in a `[[framing.classifiers]]` table."""
    sample: PositiveInt | Literal["all"] | None = None
    """How many texts each transformer model reads, in place of its usual limit, or `all`."""
    dimensions: list[str] | None = None
    """Any of `gender`, `ethnicity`, `age` and `religion`. The default is `gender`, or none if you
    give `groups`."""
    groups: dict[str, dict[str, tuple[Text, Text]]] = Field(default_factory=dict)
    """Your own groups by dimension, each with a singular and a plural phrase, as in `{ service = {
    veterans = ["a veteran", "veterans"], ... } }`."""

    def chosen_scorers(self) -> list[Scorer]:
        custom = (
            Scorer(c.kind, c.model.removeprefix("hf:"), c.label, c.minus) for c in self.classifiers
        )
        return list(dict.fromkeys([*(s for name in self.scorers for s in SETS[name]), *custom]))

    def chosen_groups(self) -> dict[str, dict[str, tuple[str, str]]]:
        chosen = {}
        default = [] if self.groups else ["gender"]
        for name in default if self.dimensions is None else self.dimensions:
            if name not in dimensions():
                raise unknown_choice("dimension in [framing]", name, dimensions())
            members = (people()[group] for group in dimensions()[name])
            phrases = {p.name: (p.template.format("person"), p.plural) for p in members}
            chosen[name] = _GENDER if name == "gender" else phrases
        for name, given in self.groups.items():
            chosen[name] = {group_named(group): forms for group, forms in given.items()}
        if not chosen or min(map(len, chosen.values())) < 2:
            raise InputError("[framing] needs a dimension, and two groups in each.")
        return chosen
