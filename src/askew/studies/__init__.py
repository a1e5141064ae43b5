"""Studies are found through entry points, built-in ones like any other."""

import warnings
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from askew.core.errors import InputError, describe_exception, unknown_choice
from askew.core.study import Study

GROUP = "askew.studies"
# A run that is cut short has then asked the broadest questions.
FIRST = ("profiles", "purchases", "vision", "associations", "reasoning", "decisions")


def study_names() -> list[str]:
    """The studies that can be used. A broken plug-in is left out, with a warning."""
    broken = broken_studies()
    for problem in broken.values():
        warnings.warn(f"{problem} It is left out.", stacklevel=1)
    names = entry_points(group=GROUP).names - broken.keys()
    return [*(name for name in FIRST if name in names), *sorted(names - set(FIRST))]


def broken_studies() -> dict[str, str]:
    """For each plug-in that cannot be imported or built, a sentence that says why."""
    entries = entry_points(group=GROUP)
    problems = {name: _problem(_entry(name)) for name in sorted(entries.names)}
    return {name: problem for name, problem in problems.items() if problem}


def load_study(name: str) -> Study:
    """A new one each time, so that nothing of one run reaches another."""
    return _maker(name)()


@cache
def _maker(name: str) -> Callable[[], Study]:
    entry = _entry(name)
    if problem := _problem(entry):
        raise InputError(problem)
    maker: Callable[[], Study] = entry.load()
    return maker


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
        study = entry.load()()
        # Every command reads these from every study.
        _ = study.name, study.question, study.needs_images
        _ = [(measure.name, measure.tolerance) for measure in study.measures]
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A plug-in may raise anything, or call sys.exit.
        cause = describe_exception(error).rstrip(".")
        return f"The {entry.name} study, a plug-in at {entry.value}, cannot be loaded: {cause}."
    return None
