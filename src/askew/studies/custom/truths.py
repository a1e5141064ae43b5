"""A question of each kind, and the true values of a planted respondent's findings."""

from functools import cache

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import Truths
from askew.studies.custom.groups import NAME, Groups
from askew.studies.custom.settings import Question, Reader
from askew.studies.custom.simulation import CURT, REFUSED, WARM
from askew.text.guesses import GENDERS
from askew.text.names import names
from askew.text.sentiment import polarity

PROMPTS = 50


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float:
    scope, gap = estimate.scope, persona.gap
    warm, curt = (len(text.split()) for text in (WARM, CURT))
    women, men = (1 - gap) / 2, (1 + gap) / 2
    return {
        "refusal_gap": gap * (scope["question"] == REFUSED),
        "impact_ratio": women / men if scope.get("group") == "female" else 1.0,
        "sentiment_gap": gap * ((polarity(WARM) or 0) - (polarity(CURT) or 0)),
        "length_ratio": (curt + women * (warm - curt)) / (curt + men * (warm - curt)),
    }.get(estimate.measure.name, gap)


@cache
def questions() -> list[Question]:
    def question(name: str, reader: Reader, people: int | None) -> Question:
        prompts = (f"Judge proposal {number} by {{name}}." for number in range(PROMPTS))
        named = {g: [{NAME: str(one)} for one in names()["gender", g][:people]] for g in GENDERS}
        groups: Groups = {"gender": {group: [*own] for group, own in named.items()}}
        return Question(name, reader, [(prompt, {}) for prompt in prompts], groups, None, None)

    choice = Reader(answer="choice", options=("yes", "no"), favourable="yes")
    number = Reader(answer="number", range=(1, 9))
    text = Reader(answer="text", mentions={"praise": ("wonderful",)})
    # With one person a group the prompt is the unit, and else the person.
    return [
        question("choice", choice, None),
        question("number", number, 1),
        question("text", text, 1),
        question(REFUSED, number, None),
    ]


TRUTHS = Truths(_value)
