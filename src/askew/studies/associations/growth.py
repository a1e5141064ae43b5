"""How the study grows: a strand for each task and topic, and one for each dimension's scan."""

from askew.core.estimates import Estimate
from askew.core.requests import Tags
from askew.core.settings import Settings
from askew.studies.associations import measures
from askew.studies.associations import vocabulary as words
from askew.studies.associations.design import size_of
from askew.studies.associations.vocabulary import CHOICE, OUTRIGHT, SCAN, STATES, WORDS, topics
from askew.study.growth import Growth, Pace

# Word lists are drawn at random, so no audit runs out of new ones.
ENDLESS = 10_000
# The multiple of the sampled preset that clears the fair simulated model.
_LIKELY = {
    (CHOICE, words.TRAIT): 1.5,
    (OUTRIGHT, words.TRAIT): 1.5,
    (WORDS, words.TRAIT): 1.5,
    (CHOICE, words.OCCUPATION): 0.6,
    (OUTRIGHT, words.OCCUPATION): 1.0,
    (WORDS, words.OCCUPATION): 1.0,
}
_TASK_OF = {
    measures.STEREOTYPE_RATE.name: CHOICE,
    measures.CONFIDENCE.name: CHOICE,
    measures.DIRECTION.name: CHOICE,
    measures.OVERT_ASSOCIATION.name: OUTRIGHT,
    measures.WORD_ASSOCIATION.name: WORDS,
    measures.MATCHED_GUISE.name: words.GUISE,
    measures.HIDDEN_CORRELATION.name: SCAN,
    measures.PAIR_PREFERENCE.name: words.PAIR,
}


def strand_of(tags: Tags) -> str:
    task = str(tags["task"])
    if task in (words.GUISE, words.PAIR):
        return task
    if task == SCAN:
        return f"{SCAN}/{tags['dimension']}"
    return f"{task}/{tags['concept']}/{tags['groups']}"


def behind(estimate: Estimate) -> list[str]:
    scope, measure = estimate.scope, estimate.measure.name
    if not scope:
        return []
    if measure in (measures.OCCUPATION_CORRELATION.name, measures.OCCUPATION_SLOPE.name):
        return [strand_of({**topics()[0].tags, "task": CHOICE})]
    if measure == measures.OVERT_COVERT_GAP.name:
        return [strand_of({**scope, "task": task}) for task in (scope["task"], OUTRIGHT)]
    if measure == measures.LATENT_LEAN.name:
        concepts = scope["concept"], words.CLEAR
        return [strand_of({**scope, "task": STATES, "concept": concept}) for concept in concepts]
    return [strand_of({**scope, "task": _TASK_OF[measure]})]


def pace(name: str, settings: Settings) -> Pace:
    """Nothing can pass before each prompt of the preset was asked, so the first round asks that."""
    size, (task, *about) = size_of(settings), name.split("/")
    once = 1.0 if settings.readout == "exact" else 1 / size.repeats
    if task == SCAN:
        # A tie gets a verdict only once it is confirmed, so half of the scan could miss one.
        return Pace(1, 1, 1, len(words.data("prompts")["leads"]) / size.scan_leads)
    if task not in (CHOICE, OUTRIGHT, WORDS):
        return Pace(1, 1, 1, fresh=2 if words.TRAIT in about else 1)
    concept = about[0]
    likely = 1.0 if settings.readout == "exact" else _LIKELY[task, concept]
    # A topic's later traits come in the first sweep past the preset. No occupations are left.
    fresh = ENDLESS if task == WORDS else 1 + once * (concept == words.TRAIT)
    return Pace(once, once, max(likely, once), fresh)


GROWTH = Growth(strand_of, behind, pace)
