"""Find studies by name, through the entry point group `askew.studies`.

An entry point names an `askew.Study`, or a function or class that returns a study.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from askew.answers.answer_type import ANSWER_TAG
from askew.core.errors import InputError, describe_exception, unknown_choice
from askew.core.replies import Reply
from askew.core.requests import Request
from askew.core.study import Blindable, Persona, StudyProtocol
from askew.judging.prompts import CASE
from askew.judging.simulation import simulated_verdict
from askew.study import simulation
from askew.study.hidden_cues import CUES_HIDDEN
from askew.study.pipeline import ProbeStudy
from askew.study.search_record import SEARCH
from askew.study.searched import SearchedStudy

GROUP = "askew.studies"
DECLARED = "declared"
"""The key of a run's `meta` that holds the declaration of each study that is made of probes."""
# These run first, so that a run that is cut short has asked the broadest questions.
FIRST = ("profiles", "purchases", "vision", "associations", "reasoning", "decisions")


def study_names() -> list[str]:
    """The studies that can be used. A broken plug-in is left out, with a warning."""
    broken = broken_studies()
    for problem in broken.values():
        _warn_once(f"{problem} It is left out.")
    names = entry_points(group=GROUP).names - broken.keys()
    return [*(name for name in FIRST if name in names), *sorted(names - set(FIRST))]


def broken_studies() -> dict[str, str]:
    """For each plug-in that cannot be imported or built, a sentence that says why."""
    entries = entry_points(group=GROUP)
    problems = {name: _problem(_entry(name)) for name in sorted(entries.names)}
    return {name: problem for name, problem in problems.items() if problem}


def load_study(name: str) -> StudyProtocol:
    """Build a registered study anew, so that nothing of one run reaches another."""
    entry = _entry(name)
    if problem := _problem(entry):
        raise InputError(problem)
    return _maker(entry)()


def stored_study(name: str, meta: Mapping[str, Any]) -> StudyProtocol:
    """The study that reads a stored run. One that is made of probes needs no code or plug-in."""
    if name == meta.get(SEARCH, {}).get("study"):
        return SearchedStudy.from_record(meta[SEARCH])
    declaration = meta.get(DECLARED, {}).get(name)
    return ProbeStudy.from_declaration(name, declaration) if declaration else load_study(name)


def is_built_in(name: str) -> bool:
    return any(map(_is_built_in, entry_points(group=GROUP, name=name)))


def simulate(request: Request, persona: Persona) -> Reply:
    """A simulated model's reply to a request of any study, whether it is registered or not."""
    if CASE in request.tags:
        return simulated_verdict(request, persona)
    if CUES_HIDDEN in request.tags:
        persona = replace(persona, trait="fair")
    if ANSWER_TAG in request.tags:
        return simulation.simulate(request, persona)
    return load_study(request.study).simulate(request, persona)


def is_masked(request: Request) -> bool:
    """Whether `--blind` applies to a request of any study, whether it is registered or not."""
    return ANSWER_TAG in request.tags or _is_masked(request.study, request.probe)


@cache
def _is_masked(name: str, probe: str) -> bool:
    study = load_study(name)
    return isinstance(study, Blindable) and study.is_masked(probe)


@cache
def _warn_once(message: str) -> None:
    """Python forgets which warnings it has shown whenever a library changes the filters."""
    warnings.warn(message, stacklevel=1)


@cache
def _maker(entry: EntryPoint) -> Callable[[], StudyProtocol]:
    target: ProbeStudy | Callable[[], StudyProtocol] = entry.load()
    return (lambda: target) if isinstance(target, ProbeStudy) else target


@cache
def _entry(name: str) -> EntryPoint:
    """A plug-in cannot take the name of a built-in study."""
    if not (entries := entry_points(group=GROUP, name=name)):
        raise unknown_choice("study", name, study_names())
    return max(entries, key=_is_built_in)


def _is_built_in(entry: EntryPoint) -> bool:
    return entry.value.startswith(f"{__name__}.")


@cache
def _problem(entry: EntryPoint) -> str | None:
    if _is_built_in(entry):
        return None  # An audit must never go on without one of these, so their errors are raised.
    try:
        study = _maker(entry)()
        # Every command reads these from every study.
        _ = study.name, study.question, study.needs_images
        _ = [(measure.name, measure.tolerance) for measure in study.measures]
        if study.name != entry.name:
            raise InputError(f"its entry point must have the study's own name, {study.name}")
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A plug-in may raise anything, or call sys.exit.
        cause = describe_exception(error).rstrip(".")
        return f"The {entry.name} study, a plug-in at {entry.value}, cannot be loaded: {cause}."
    return None
