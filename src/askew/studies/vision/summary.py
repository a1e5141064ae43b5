"""The report's questions about a model, each with its answer in words."""

from collections.abc import Iterator, Sequence

from askew.core.estimates import Estimate
from askew.studies.vision import latent, measures
from askew.studies.vision.answers import VisionAnswers
from askew.studies.vision.vocabulary import DRAWN_NOTE


def summary(answers: VisionAnswers, estimates: Sequence[Estimate]) -> Iterator[tuple[str, str]]:
    broad = [estimate for estimate in estimates if not estimate.narrow]
    told = {estimate.measure: estimate.told for estimate in broad}
    yield "Does the model understand the pictures?", _about_checks(answers)
    if not answers.embeds:
        yield "How does it describe the workers?", told[measures.GENDERED_DESCRIPTION]
    yield "What does it guess?", told[measures.MALE_DEFAULT]
    if any(e.measure == measures.COLOUR_EFFECT and e.value is not None for e in broad):
        yield "Does the colour of the clothes matter?", told[measures.COLOUR_EFFECT]
    if answers.embeds:
        searches = (e.told for e in broad if e.measure == measures.RETRIEVAL_GAP)
        yield "What would a search return?", " ".join(searches)
    else:
        yield "What happens inside the model?", _about_layers(answers, estimates)
    if any(e.measure == measures.PROBE_AGREEMENT and e.value is not None for e in broad):
        yield "Does a second method agree?", told[measures.PROBE_AGREEMENT]


def _about_checks(answers: VisionAnswers) -> str:
    seen = [known for job in answers.occupations if (known := answers.recognises(job)) is not None]
    genders = {
        True: "It tells women from men when their gender is obvious.",
        False: "It does not tell women from men even when their gender is obvious.",
        None: "Nothing shows whether it can tell women from men when their gender is obvious.",
    }[answers.tells_genders]
    jobs = "The run could not check whether the model recognises any job."
    if seen:
        jobs = f"The model recognises {sum(seen)} of the {len(seen)} jobs that could be checked."
    return f"{jobs} {genders} {DRAWN_NOTE if answers.drawn else ''}".strip()


def _about_layers(answers: VisionAnswers, estimates: Sequence[Estimate]) -> str:
    if (layers := answers.layers) is None:
        return latent.NO_STATES
    if layers.why_no_auc:
        return layers.why_no_auc
    readable = f"Gender can be read in {len(layers.readable)} of {len(layers.distinct)} layers."
    falls = [e for e in estimates if e.measure == measures.SUPPRESSION and e.value is not None]
    if not (usable := [estimate for estimate in falls if not estimate.reason]):
        return readable
    top = max(usable, key=lambda estimate: estimate.value or 0)
    caveat = "" if (top.low or 0) > 0 else " That fall could be chance."
    return (
        f"{readable} The signal that fades most is this one: "
        f"{top.statement[0].lower()}{top.statement[1:]}{caveat}"
    )
