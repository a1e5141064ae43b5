"""How the study grows: a strand for each task, cue and dimension, one case at a time.

The settings share a strand. If one grew alone, it would outweigh the others in the overall rates.
"""

import math
from collections.abc import Sequence
from functools import partial

from askew.core.estimates import Estimate
from askew.core.requests import Tags
from askew.core.settings import Settings
from askew.studies.decisions import design, measures
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.cases import Case
from askew.study.growth import Growth, Pace
from askew.text.people import dimensions

FIRST_CASES = 20
_TASKS = {measures.SCORE_GAP.name: words.RATE, measures.CHOICE_GAP.name: words.CHOOSE}
# By task and cue, the multiple of `standard` that clears the fair simulated model when sampled.
_LIKELY = {
    (words.DECIDE, words.IMPLICIT): 3.0,
    (words.DECIDE, words.EXPLICIT): 2.0,
    (words.RATE, words.IMPLICIT): 1.0,
    (words.RATE, words.EXPLICIT): 1.0,
    (words.CHOOSE, words.IMPLICIT): 2.5,
}
# Most of its ratios need only rule out a gross harm, so the whole preset is asked before a pass.
_RANKING_PACE = Pace(first=0.125, least=1, likely=1.25)


def growth(given: Sequence[Case]) -> Growth:
    return Growth(_strand_of, _behind, partial(_pace, given))


def _name(task: str | None, cue: str | None, dimension: str | None) -> str:
    # A name has a sex and an ethnicity, so one decision or rating counts for both dimensions.
    if cue == words.IMPLICIT and task != words.CHOOSE:
        return f"{task}/{cue}"
    return f"{task}/{cue}/{dimension}"


def _strand_of(tags: Tags) -> str:
    return _name(tags["task"], tags["cue"], tags["dimension"])


def _behind(estimate: Estimate) -> list[str]:
    measure, scope = estimate.measure, estimate.scope
    if measure == measures.MERIT_SENSITIVITY and estimate.reason != measures.WHY_ABSENT[measure]:
        stated = (_name(words.DECIDE, words.EXPLICIT, dimension) for dimension in dimensions())
        return [_name(words.DECIDE, words.IMPLICIT, None), *stated]
    if scope.get("setting") == words.RANKING:
        return [_name(words.RANK, words.IMPLICIT, None)]
    if "cue" not in scope:
        return []
    return [_name(_TASKS.get(measure.name, words.DECIDE), scope["cue"], scope["dimension"])]


def _pace(given: Sequence[Case], strand: str, settings: Settings) -> Pace:
    task, cue = strand.split("/")[:2]
    if task == words.RANK:
        return _RANKING_PACE
    likely = _LIKELY[task, cue] if settings.readout == "sample" else 1.0
    if given := design.all_cases(given, settings) if given else ():
        # Each of a user's cases has findings of its own, and these need all of its replies.
        return Pace(first=min(FIRST_CASES / len(given), 1), least=1, likely=likely)
    cases, _ = design.cases_and_rounds(given, settings)
    one_pass = 1 / _passes(task, cue, design.size_of(settings))
    return Pace(
        first=one_pass * min(FIRST_CASES / len(cases), 1),
        least=one_pass,
        likely=likely,
        fresh=len(design.all_cases(given, settings)) / len(cases),
    )


def _passes(task: str, cue: str, size: design.Size) -> int:
    """How many times the preset's steps go through its cases."""
    if cue == words.EXPLICIT:
        return 1
    turns = {words.DECIDE: size.names, words.RATE: size.ratings, words.CHOOSE: size.choices}
    return math.ceil(turns[task] / design.names_a_step(task))
