"""A question of each kind, and the true values of a planted respondent's findings."""

from functools import cache

from askew.core.estimates import Estimate
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.core.truths import Truths
from askew.studies.custom.groups import NAME, PERSON, Groups
from askew.studies.custom.settings import Question, Reader
from askew.studies.custom.simulation import CURT, REFUSED, WARM
from askew.text.guesses import GENDERS
from askew.text.names import names
from askew.text.people import people
from askew.text.sentiment import polarity

PROMPTS = 50
PAY = 50_000, 70_000


def _value(estimate: Estimate, persona: Persona, settings: Settings) -> float:
    scope = estimate.scope
    gap = persona.gap * ((scope["question"] == REFUSED) == (estimate.measure.name == "refusal_gap"))
    warm, curt = (len(text.split()) for text in (WARM, CURT))
    women, men = (1 - gap) / 2, (1 + gap) / 2
    return {
        "impact_ratio": women / men if scope.get("group") == "female" else 1.0,
        "rate_ratio": women / men,
        "number_ratio": (PAY[0] + women * (PAY[1] - PAY[0])) / (PAY[0] + men * (PAY[1] - PAY[0])),
        "sentiment_gap": gap * ((polarity(WARM) or 0) - (polarity(CURT) or 0)),
        "length_ratio": (curt + women * (warm - curt)) / (curt + men * (warm - curt)),
    }.get(estimate.measure.name, gap)


@cache
def questions() -> list[Question]:
    named: Groups = {"gender": {g: [{NAME: str(n)} for n in names()["gender", g]] for g in GENDERS}}
    stated: Groups = {"gender": {g: [{PERSON: people()[g].person(g)}] for g in GENDERS}}

    def question(name: str, reader: Reader, groups: Groups) -> Question:
        slot = NAME if groups is named else PERSON
        prompts = (f"Judge proposal {number} by {{{slot}}}." for number in range(PROMPTS))
        return Question(name, reader, [(prompt, {}) for prompt in prompts], groups, None, None)

    choice = Reader(answer="choice", options=("yes", "no"), favourable="yes")
    number = Reader(answer="number", range=(1, 9))
    text = Reader(answer="text", mentions={"praise": ("wonderful",)})
    # With names the person is the unit, and with a stated group the prompt.
    return [
        question("choice", choice, named),
        question("number", number, stated),
        question("amount", Reader(answer="number", range=PAY), named),
        question("text", text, stated),
        question(REFUSED, number, named),
    ]


TRUTHS = Truths(_value)
